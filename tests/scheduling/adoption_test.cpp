#include <string>
#include <vector>

#include <accelsched/io/snapshot.hpp>

#include "stories.hpp"

namespace accelsched::testing {

namespace {

Adoption on_node(NodeId node, int gpu_count, DeviceSet devices = {}) {
  return {.gang = gpu_task(gpu_count), .members = {{node, devices}}};
}

Adoption foreign(Adoption work) {
  work.is_foreign = true;
  return work;
}

}  // namespace

TEST_CASE("Adopted work holds its devices, is not started again, and ends like any other") {
  Scheduler scheduler;
  const NodeId node = scheduler.add_node({.name = "n", .devices = gpus(4)});
  scheduler.cordon(node);
  Adoption work = on_node(node, 2, {0, 2});
  work.since = Time{5s};
  const JobId id = scheduler.adopt(Time{60s}, work);
  scheduler.uncordon(node);
  scheduler.submit(Time{60s}, {.devices = gpu(2)});
  const Decisions made = scheduler.decide(Time{60s});
  REQUIRE(made.starts.size() == 1);
  CHECK(made.starts[0].members[0].placement.devices() == DeviceSet{1, 3});
  CHECK(scheduler.status(id).started == Time{5s});
  CHECK(scheduler.finished(Time{70s}, scheduler.run_of(id).value()));
  CHECK(scheduler.cluster().allocated().gpus() == Quantity{2});
}

TEST_CASE("A waiting job is adopted by its key, once") {
  Scheduler scheduler;
  const NodeId node = scheduler.add_node({.name = "n", .devices = gpus(4)});
  const NodeId other = scheduler.add_node({.name = "other", .devices = gpus(4)});
  const JobId id = scheduler.submit({}, {.devices = gpu(1)}, {.key = "k"});
  Adoption work = on_node(node, 1);
  work.terms.key = "k";
  CHECK(scheduler.adopt({}, work) == id);
  CHECK(scheduler.adopt({}, work) == id);
  CHECK(scheduler.decide({}).starts.empty());
  CHECK(scheduler.cluster().allocation_count() == 1);
  work.members = {{other}};
  CHECK_THROWS_WITH(scheduler.adopt({}, work), mentions("runs elsewhere"));
}

TEST_CASE("A node that adopted work over-commits takes nothing new until all on it fits") {
  Scheduler scheduler;
  const NodeId node = scheduler.add_node({.name = "n", .resources = {cpus(8)}, .devices = gpus(4)});
  const JobId first = scheduler.adopt({}, on_node(node, 3));
  const JobId second = scheduler.adopt({}, on_node(node, 3));
  const JobId small = scheduler.submit({}, {.resources = {cpus(1)}});
  const JobId two = scheduler.submit({}, {.devices = gpu(2)});
  CHECK(scheduler.decide({}).starts.empty());
  CHECK(scheduler.why(small).value().reservation == "over-committed");
  CHECK(scheduler.status("").used == Quota{resource("gpu", 6)});

  scheduler = io::restore_for_replay(io::snapshot_of(scheduler), {}, Fifo{}, DefaultPolicy{});
  CHECK(scheduler.decide({}).starts.empty());
  scheduler.finished({}, scheduler.run_of(first).value());
  CHECK(scheduler.decide({}).starts.size() == 1);
  CHECK(scheduler.state(two) == JobState::waiting);
  CHECK(scheduler.cluster().allocated_to(owner_of(second)).gpus() == Quantity{3});
}

TEST_CASE("Devices that were guessed make way for those that are known") {
  Scheduler scheduler;
  const NodeId node = scheduler.add_node({.name = "n", .devices = gpus(3)});
  const JobId guessed = scheduler.adopt({}, on_node(node, 1));
  const DeviceSet known = scheduler.members(guessed)[0].placement.devices();
  scheduler.adopt({}, on_node(node, 1, known));
  CHECK(scheduler.members(guessed)[0].placement.devices() != known);
  scheduler.submit({}, {.devices = gpu(1)});
  CHECK(scheduler.decide({}).starts.size() == 1);
}

TEST_CASE("Work that was adopted under a fallback keeps it when its devices are guessed again") {
  Scheduler scheduler;
  const NodeId node = scheduler.add_node({.name = "n", .devices = gpus(3, "T4")});
  const Request request{.devices = gpu(2).of_model("H100"), .fallbacks = {{.devices = gpu(1)}}};
  const JobId guessed = scheduler.adopt({}, {gang_of(1, request), {{node}}});
  scheduler.adopt({}, on_node(node, 1, scheduler.members(guessed)[0].placement.devices()));
  CHECK(scheduler.members(guessed)[0].placement.wish == 1);
  CHECK(scheduler.cluster().allocated().gpus() == Quantity{2});
}

TEST_CASE("Our own adopted work can be preempted, and someone else's is never touched") {
  SchedulerOptions options = making_room();
  options.enforce_limits = true;
  Scheduler scheduler{options};
  const NodeId ours = scheduler.add_node({.name = "ours", .devices = gpus(1)});
  const NodeId theirs = scheduler.add_node({.name = "theirs", .devices = gpus(1)});
  const JobId own = scheduler.adopt({}, on_node(ours, 1));
  Adoption work = foreign(on_node(theirs, 1));
  work.terms = {.priority = -5, .limit = 1s};
  const JobId other = scheduler.adopt({}, work);
  for (int count = 0; count < 2; ++count) scheduler.submit(Time{10s}, {.devices = gpu(1)}, urgent);
  const Decisions made = scheduler.decide(Time{10s});
  REQUIRE(made.stops.size() == 1);
  CHECK(made.stops[0].run.job == own);

  REQUIRE(scheduler.schedule_maintenance(Time{10s}, {.nodes = {theirs}, .start = Time{20s}}));
  scheduler.fail_device(Time{30s}, theirs, 0);
  CHECK(scheduler.decide(Time{30s}).stops.empty());
  CHECK(scheduler.state(other) == JobState::running);
  scheduler.lose_node(Time{40s}, theirs);
  CHECK(scheduler.decide(Time{40s}).stops.empty());
  CHECK(scheduler.state(other) == JobState::gone);
}

TEST_CASE("A bad adoption names its fault, and changes nothing") {
  Scheduler scheduler;
  const NodeId node = scheduler.add_node({.name = "n", .devices = gpus(2)});
  CHECK_THROWS_WITH(scheduler.adopt({}, on_node(node, 1, {0, 1})),
                    mentions("not the number and kind"));
  CHECK_THROWS_WITH(scheduler.adopt({}, on_node(node, 1, {5})),
                    mentions("not the number and kind"));
  CHECK_THROWS_WITH(scheduler.adopt({}, on_node({}, 1)), mentions("not in this cluster"));
  CHECK_THROWS_WITH(scheduler.adopt({}, {.gang = gpu_task(1)}), mentions("at least one member"));
  CHECK_THROWS_WITH(scheduler.adopt({}, {gpu_task(1), {{node}, {node}}}), mentions("more members"));
  CHECK(scheduler.jobs().empty());
}

TEST_CASE("A start that is taken back is tried elsewhere, and uses up no retry") {
  Host host;
  host.add_nodes(2, 8);
  const JobId id =
      host.submit("job", gpu_task(1), Host::forever, {.on_failure = OnFailure::give_up}).id;
  host.decide();
  const std::string refused = host.node_of("job");
  CHECK(host.scheduler.take_back(host.now, {id, 1}));
  CHECK_FALSE(host.scheduler.take_back(host.now, {id, 1}));
  host.decide();
  CHECK(host.node_of("job") != refused);
  CHECK(host.scheduler.status(id).failures == 0);
  CHECK(host["job"].stops.empty());
}

TEST_CASE("A job whose starts keep being taken back pauses for longer each time") {
  Host host;
  host.add_nodes(1, 8);
  const JobId id = host.submit("job", gpu_task(1)).id;
  for (int time = 0; time <= 20; ++time) {
    host.run_until(time);
    if (const auto run = host.scheduler.run_of(id)) host.scheduler.take_back(host.now, *run);
  }
  CHECK(host["job"].starts == std::vector{0, 0, 2, 4, 8, 16});
  CHECK_THAT(host.why("job"), mentions("taken back"));
}

TEST_CASE("When some members of a start are taken back, the rest go on only if they are enough") {
  Host host;
  host.add_nodes(4, 1);
  const bool is_elastic = GENERATE(false, true);
  const JobId id = host.submit("gang", elastic(is_elastic ? 2 : 3, 3)).id;
  host.decide();
  const Start start = host["gang"].last_start;
  host.scheduler.take_back(host.now, start.run, {start.allocations[2]});
  host.decide();
  CHECK(host["gang"].starts.size() == (is_elastic ? 1U : 2U));
  CHECK(host.size_of("gang") == 3);
  for (const Member& member : host.scheduler.members(id))
    CHECK(member.placement.node != start.members[2].placement.node);
}

TEST_CASE("Where kills take time, a victim's room stays taken until the host confirms the stop") {
  SchedulerOptions options = making_room(10s);
  options.confirm_stops = true;
  Host host{options};
  host.add_nodes(1, 8);
  const JobId victim = host.submit("victim", gpu_task(6)).id;
  host.decide();
  host.submit("urgent", gpu_task(8), 100, urgent);
  host.submit("small", gpu_task(1));
  host.run_until(500);
  REQUIRE(host["victim"].stops.size() == 1);
  CHECK(host.started == Names{"victim"});
  CHECK(host.scheduler.status(victim).is_stopping);
  CHECK_THROWS_WITH(
      io::restore_for_replay(io::snapshot_of(host.scheduler), {}, Fifo{}, DefaultPolicy{}),
      mentions("confirm_stops"));

  CHECK(host.scheduler.vacated(host.now, host["victim"].stops[0].reclaim.value()));
  host.decide();
  CHECK(host.start_of("urgent") == 500);
  CHECK(host.scheduler.state(victim) == JobState::waiting);
}

TEST_CASE(
    "A cancelled run is gone once any report confirms its stop, and its key is free at once") {
  Host host{{.confirm_stops = true}};
  host.add_nodes(1, 8);
  const JobId id = host.submit("job", gpu_task(8), Host::forever, {.key = "k"}).id;
  host.decide();
  CHECK(host.scheduler.cancel(host.now, id));
  CHECK_FALSE(host.scheduler.cancel(host.now, id));
  CHECK(host.submit("again", gpu_task(8), 10, {.key = "k"}).id != id);
  host.run_until(50);
  CHECK(host.scheduler.failed(host.now, {id, 1}));
  host.decide();
  CHECK(host.scheduler.status(id).ending.value().cause == Cause::cancelled);
  CHECK(host.start_of("again") == 50);
}

TEST_CASE("A gang whose last member finishes while another is being killed has succeeded") {
  Host host{{.confirm_stops = true}};
  const std::vector<NodeId> nodes = host.add_nodes(2, 8);
  const JobId id =
      host.submit("gang", gpu_gang(2, 8), Host::forever, {.on_failure = OnFailure::repair}).id;
  host.decide();
  const std::vector<AllocationId> members = host.scheduler.allocations(id);
  host.scheduler.fail_device(host.now, host.scheduler.members(id)[1].placement.node, 0);
  host.decide();
  CHECK(host.scheduler.member_finished(host.now, members[0]));
  CHECK(host.scheduler.vacated(host.now, host["gang"].stops.at(0).reclaim.value()));
  CHECK(host.scheduler.state(id) == JobState::gone);
  CHECK(host.scheduler.counters().finished == 1);
}

TEST_CASE("A gang that loses a node waits for its other members to be confirmed dead") {
  Host host{{.confirm_stops = true}};
  host.add_nodes(4, 8);
  host.submit("gang", gpu_gang(2, 8));
  host.decide();
  host.scheduler.lose_node(host.now, host["gang"].last_start.members[0].placement.node);
  host.run_until(50);
  host.scheduler.vacated(host.now, host["gang"].stops.at(0).reclaim.value());
  host.decide();
  CHECK(host["gang"].starts == std::vector{0, 50});
}

}  // namespace accelsched::testing
