#include <accelsched/probe/node.hpp>

#include "support/host.hpp"

namespace accelsched::testing {

TEST_CASE("A lost node, a cancellation and late messages leave nothing behind") {
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(2, 1);
  host.scheduler.set_queue({.name = "team"});
  const JobId job =
      host.submit("job", {.roles = {{.request = {.devices = gpu(1)}, .max_count = 4}}},
                  Host::forever, {.queue = "team", .on_failure = OnFailure::repair})
          .id;
  host.decide();
  const Start start = host["job"].last_start;
  CHECK(host.scheduler.cluster().allocated_to(owner_of(job)).gpus() == Quantity{2});

  CHECK(host.scheduler.lose_node(host.now, nodes[0]));
  CHECK(host.scheduler.cancel(host.now, job));
  host.submit("heir to the slot", gpu_task(1));
  host.decide();
  for (int repeat = 0; repeat < 2; ++repeat) {
    CHECK_FALSE(host.scheduler.finished(host.now, start.run));
    CHECK_FALSE(host.scheduler.member_failed(host.now, start.allocations[1]));
    CHECK_FALSE(host.scheduler.lose_node(host.now, nodes[0]));
  }
  CHECK(host.scheduler.cluster().allocated_to(owner_of(job)).is_zero());
  CHECK(host.scheduler.status("team").used.empty());
  CHECK(host.size_of("heir to the slot") == 1);
  CHECK(host.scheduler.counters().ignored == 6);
}

TEST_CASE("A gang that loses a node or a device is treated as it asked") {
  const OnFailure wish = GENERATE(OnFailure::requeue, OnFailure::repair, OnFailure::give_up);
  const bool loses_node = GENERATE(true, false);
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(3, 1);
  const JobId job = host.submit("gang", gpu_gang(2), Host::forever, {.on_failure = wish}).id;
  host.decide();
  const Start first = host["gang"].last_start;
  loses_node ? host.scheduler.lose_node(host.now, nodes[0])
             : host.scheduler.fail_device(host.now, nodes[0], 0);
  host.decide();

  const Stop& stop = host["gang"].stops.at(0);
  CHECK(stop.cause == (loses_node ? Cause::node_lost : Cause::device_failed));
  CHECK(stop.allocations.size() == (wish == OnFailure::repair ? 1 : 2));
  CHECK(host.scheduler.state(job) ==
        (wish == OnFailure::give_up ? JobState::gone : JobState::running));
  CHECK(host["gang"].last_start.run.attempt == (wish == OnFailure::requeue ? 2 : 1));
  CHECK(host.scheduler.finished(host.now, first.run) == (wish == OnFailure::repair));
}

TEST_CASE("A gang that cannot be repaired in time lets go of everything") {
  Host host{{.repair_timeout = 60s}};
  const std::vector<NodeId> nodes = host.add_nodes(2, 1);
  host.submit("gang", gpu_gang(2), Host::forever, {.on_failure = OnFailure::repair});
  host.decide();
  host.scheduler.lose_node(host.now, nodes[0]);
  host.run_until(59);
  CHECK(host.size_of("gang") == 1);
  SECTION("a node comes") {
    host.add_nodes(1, 1);
    host.run_until(100);
    CHECK(host.size_of("gang") == 2);
    CHECK(host["gang"].starts.size() == 1);
  }
  SECTION("none does") {
    host.run_until(60);
    CHECK(host["gang"].stops.back().cause == Cause::unrepaired);
    CHECK(host.why("gang") == "never on this cluster: room for 1 of 2 members, limited by gpu");
  }
}

TEST_CASE("A job that keeps failing is tried only so often") {
  Host host;
  host.add_nodes(1, 1);
  const JobId job = host.submit("flaky", gpu_task(1), Host::forever, {.max_retries = 2}).id;
  while (host.scheduler.state(job) != JobState::gone) {
    host.decide();
    REQUIRE(host.scheduler.failed(host.now, host["flaky"].last_start.run));
  }
  CHECK(host["flaky"].starts.size() == 3);
}

TEST_CASE(
    "A run that never reports its start has failed, and a late one's limit counts from then") {
  Host host{{.start_timeout = 60s}};
  host.add_nodes(1, 1);
  host.submit("slow", gpu_task(1), Host::forever, {.limit = 100s});
  host.submit("next", gpu_task(1));
  host.run_until(70);
  CHECK(host["slow"].stops.at(0).cause == Cause::start_timeout);
  CHECK(host.scheduler.started(host.now, host["slow"].last_start.run));
  CHECK_FALSE(host.scheduler.started(host.now, host["slow"].last_start.run));
  host.run_until(150);
  CHECK(host.scheduler.why(host["next"].id)->estimated_start == Time{170s});
}

TEST_CASE("Limits are enforced on request") {
  Host host{{.grace = 10s, .enforce_limits = true}};
  host.add_nodes(1, 1);
  host.submit("overruns", gpu_task(1), Host::forever, {.limit = 100s});
  host.submit("next", gpu_task(1));
  host.run_until(1000);
  CHECK(host["overruns"].reclaims.at(0).cause == Cause::time_limit);
  CHECK(host["overruns"].stops.at(0).leaves_job == JobState::gone);
  CHECK(host.start_of("next") == 110);
}

TEST_CASE("Running work follows its devices when its node is described anew") {
  Host host;
  const NodeId node = host.scheduler.add_node({.name = "n", .devices = {{.address = "b"}}});
  const JobId job = host.submit("job", gpu_task(1)).id;
  host.submit("next", gpu_task(1));
  host.decide();
  CHECK_FALSE(host.scheduler.resize_node(
      host.now, node, {.name = "n", .devices = {{.address = "a"}, {.address = "b"}}}));
  host.decide();
  CHECK(host.scheduler.members(job)[0].placement.devices() == DeviceSet{1});
  CHECK(host["next"].last_start.members.at(0).placement.devices() == DeviceSet{0});
}

TEST_CASE("A job moves when a probe finds its GPU gone") {
  Host host;
  probe::Inventory inventory{.gpus = {{.uuid = "GPU-a"}, {.uuid = "GPU-b"}}};
  const NodeId node = host.scheduler.add_node(probe::fill_in({.name = "n"}, inventory));
  host.submit("job", gpu_task(1));
  host.decide();
  inventory.gpus.erase(inventory.gpus.begin());
  CHECK(probe::refresh(host.scheduler, host.now, node, inventory).lost ==
        std::vector<std::string>{"GPU-a"});
  host.decide();
  CHECK(host["job"].stops.at(0).cause == Cause::device_failed);
  CHECK(host["job"].last_start.members.at(0).placement.devices() == DeviceSet{1});
}

TEST_CASE("A job says why it waits, in amounts") {
  Host host;
  host.scheduler.add_node({.name = "a", .resources = {cpus(32)}, .devices = gpus(8)});
  host.submit_timed("GPUs", gpu_task(5), 100);
  host.decide();
  host.scheduler.add_node(
      {.name = "b", .resources = {cpus(32)}, .devices = gpus(8), .labels = {{"b", ""}}});
  host.submit_timed("cores", gang_of(1, {.resources = {cpus(28)}, .labels = {label("b")}}), 200);
  host.submit("job", gang_of(1, {.resources = {cpus(16)}, .devices = gpu(5)}));
  host.submit("giant", gpu_task(9));
  host.decide();
  CHECK(host.why("job") ==
        "1 node short of cpus (at best 4 of 16), 1 node short of gpu (at best 3 of 5); "
        "expected to start by 100 s");
  CHECK(host.why("giant") == "never on this cluster: 2 nodes too small in gpu (at best 8 of 9)");
  CHECK_FALSE(host.scheduler.why(host["GPUs"].id));
}

TEST_CASE("A submission that is sent twice makes one job") {
  Scheduler scheduler;
  const JobId first = scheduler.submit({}, {.devices = gpu(1)}, {.key = "nightly"});
  CHECK(scheduler.submit({}, {.devices = gpu(1)}, {.key = "nightly"}) == first);
  CHECK_THROWS_WITH(scheduler.submit({}, {.devices = gpu(2)}, {.key = "nightly"}),
                    mentions("different job"));
  CHECK(scheduler.counters().waiting == 1);
}

TEST_CASE("An observer hears each event once, and one that throws loses no decision") {
  struct Diary : Observer {
    std::vector<JobEvent::Kind> kinds;
    SchedulerCounters last;
    void on_event(const JobEvent& event) override {
      kinds.push_back(event.kind);
      if (kinds.size() == 1) throw std::runtime_error("the metrics are down");
    }
    void on_counters(Time /*now*/, const SchedulerCounters& counters) override { last = counters; }
  } diary;
  Host host{{.observer = &diary}};
  host.add_nodes(1, 1);
  host.submit("job", gpu_task(1), 5);
  CHECK_THROWS_WITH(host.decide(), mentions("metrics"));
  host.run_until(10);
  using Kind = JobEvent::Kind;
  CHECK(diary.kinds == std::vector{Kind::submitted, Kind::started, Kind::finished});
  CHECK(diary.last.finished == 1);
}

TEST_CASE("A job or a setting that makes no sense is an error, and leaves no trace") {
  Scheduler scheduler;
  CHECK_THROWS_WITH(scheduler.submit({}, {}, {.queue = "typo"}), mentions("no queue 'typo'"));
  CHECK_THROWS_WITH(scheduler.submit({}, {}, {.limit = -1s}), mentions("limit is negative"));
  CHECK_THROWS_WITH(scheduler.submit(Time::max(), {}), mentions("years from the epoch"));
  CHECK_THROWS_WITH(scheduler.submit_gang({}, {.roles = {{}}, .required_level = "rack"}),
                    mentions("'rack' is not"));
  CHECK_THROWS_WITH(scheduler.reserve({}, {}), mentions("needs nodes"));
  CHECK(scheduler.counters().submitted == 0);
  CHECK_THROWS_WITH(Scheduler({.backfill = Backfill::easy(0)}), mentions("depth"));
  CHECK_THROWS_WITH(Scheduler({}, Fair{.half_life = 0s}), mentions("half-life"));
}

TEST_CASE("Freed room goes to a gang under repair before any waiting job") {
  Host host{{.repair_timeout = 1h}};
  const std::vector<NodeId> nodes = host.add_nodes(3, 4);
  host.submit("gang", gpu_gang(2, 4), Host::forever, {.on_failure = OnFailure::repair});
  for (int job = 1; job <= 40; ++job) host.submit(std::to_string(job), gpu_task(1), 10 * job);
  host.decide();
  host.scheduler.lose_node(host.now, nodes[0]);
  host.run_until(40);
  CHECK(host.size_of("gang") == 2);
}

TEST_CASE("An even role that loses a member gives up that node") {
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(2, 4);
  host.submit(
      "gang",
      {.roles = {{.request = {.devices = gpu(1)}, .count = 4, .max_count = 8, .per_node = 4}}},
      Host::forever, {.on_failure = OnFailure::repair});
  host.decide();
  host.scheduler.fail_device(host.now, nodes[0], 0);
  host.decide();
  CHECK(host.size_of("gang") == 4);
}

TEST_CASE("A run that fails as it is stopped for its limit is not tried again") {
  Host host{{.enforce_limits = true}};
  host.add_nodes(1, 1);
  const JobId job = host.submit("job", gpu_task(1), Host::forever, {.limit = 100s}).id;
  host.run_until(110);
  host.scheduler.failed(host.now, host["job"].last_start.run);
  CHECK(host.scheduler.state(job) == JobState::gone);
}

}  // namespace accelsched::testing
