#include "support/host.hpp"

namespace accelsched::testing {
namespace {

using Names = std::vector<std::string>;

SchedulerOptions with(Defrag defrag, DisruptionBudget budget = {}) {
  return {.backfill = Backfill::greedy(),
          .grace = {},
          .defrag = std::move(defrag),
          .disruption = budget};
}

DemandDefrag eager(bool must_move = false) {
  return DemandDefrag{
      {.patience = {}, .lost_work_cost = 4, .requeue_cost = {}, .must_move = must_move}};
}

/// Puts the job on a new node of 4 GPUs, whatever is free elsewhere.
void start_apart(Host& host, const std::string& name, int gpu_count, int runs_for = Host::forever,
                 JobTerms terms = {}) {
  std::vector<NodeId> others;
  others.reserve(host.scheduler.cluster().slot_count());
  for (std::size_t slot = 0; slot < host.scheduler.cluster().slot_count(); ++slot)
    others.push_back(host.scheduler.cluster().id_at(slot));
  host.add_nodes(1, 4);
  for (const NodeId node : others) host.scheduler.cordon(node);
  host.submit(name, gpu_task(gpu_count), runs_for, std::move(terms));
  host.decide();
  for (const NodeId node : others) host.scheduler.uncordon(node);
}

}  // namespace

TEST_CASE("One pod moves so that a large one fits, unless it may not") {
  const bool preemptible = GENERATE(true, false);
  SchedulerOptions options = with(eager(true));
  options.grace = 20s;
  Host host{options};
  for (const char* name : {"a", "b"})
    start_apart(host, name, 2, Host::forever, {.preemptible = preemptible});
  host.submit("large", gpu_task(4));
  host.run_until(1);
  host.submit("latecomer", gpu_task(2));
  host.run_until(10'000);
  CHECK(host.start_of("large") == (preemptible ? 20 : -1));
  CHECK(host.evicted.size() == (preemptible ? 1 : 0));
  CHECK(host.size_of("a") + host.size_of("b") == 2);
}

TEST_CASE("A drain waits for a job that is about to end, and backfills meanwhile") {
  Host host{with(eager())};
  start_apart(host, "nearly done", 2, 10'100, {.limit = 10'100s});
  start_apart(host, "old", 1);
  host.run_until(10'000);
  host.submit("large", gpu_task(4));
  host.decide();
  CHECK(host.scheduler.drains().at(0).wait == std::vector{host["nearly done"].id});
  host.submit_timed("fills the other node", gpu_task(3), 5000);
  host.submit_timed("long", gpu_task(1), 101);
  host.submit_timed("short", gpu_task(1), 100);
  host.run_until(11'000);
  CHECK(host.start_of("short") == 10'000);
  CHECK(host.start_of("large") == 10'100);
  CHECK(host.evicted.empty());
}

TEST_CASE("Without limits, a drain evicts once waiting has cost as much") {
  // Three GPUs lie idle, and the one job's lost work counts once: 3 x 3,000 = 6,000 + 3,000.
  Host host{with(DemandDefrag{{.patience = {}, .lost_work_cost = 1, .requeue_cost = {}}})};
  start_apart(host, "old", 1);
  host.run_until(5990);
  host.submit("large", gpu_task(4));
  host.run_until(20'000);
  CHECK(host.start_of("large") == 8990);
}

TEST_CASE("A drain keeps only what its job needs, and stops when the need goes") {
  Host host{with(eager())};
  host.add_nodes(1, 8);
  host.submit("running", gpu_task(3), Host::forever, {.preemptible = false});
  host.submit("large", gpu_task(6));
  host.run_until(10);
  for (const char* name : {"first", "second", "third"}) host.submit(name, gpu_task(1));
  host.run_until(20);
  CHECK(host.why("large") == "other jobs are making room for it");
  CHECK(host.started == Names{"running", "first", "second"});
  host.scheduler.cancel(host.now, host["large"].id);
  host.decide();
  CHECK(host.scheduler.drains().empty());
  CHECK(host.start_of("third") == 20);
}

TEST_CASE("Nothing is drained before a job has waited, or beyond the budget") {
  using Case = std::pair<DisruptionBudget, int>;
  const auto [budget, start] = GENERATE(Case{{}, 3600}, Case{{.max_draining_nodes = 0}, -1},
                                        Case{{.lost_hours_per_day = 0.5}, -1});
  Host host{with(DemandDefrag{{.patience = 1h, .lost_work_cost = 0}}, budget)};
  start_apart(host, "small", 1);
  host.submit("large", gpu_task(4));
  host.run_until(100'000);
  CHECK(host.start_of("large") == start);
}

TEST_CASE("A plan can be asked for without being carried out") {
  Host host{with({})};
  for (const char* name : {"a", "b"}) start_apart(host, name, 2);
  host.submit("large", gpu_task(4));
  host.decide();
  const DefragPlan plan = host.scheduler.plan_defrag(eager());
  CHECK(plan.drains.at(0).for_job == host["large"].id);
  CHECK(plan.drains.at(0).move.size() == 1);
  host.run_until(10'000);
  CHECK(host.started == Names{"a", "b"});
}

TEST_CASE("Periodic draining keeps to its rate, and does not overshoot its cap") {
  const auto nodes_drained = [](PeriodicDefragOptions options, int seconds) {
    options.max_whole = SIZE_MAX;
    Host host{with(PeriodicDefrag{options})};
    host.add_nodes(70, 2);
    host.submit("everywhere",
                {.roles = {{.request = {.devices = gpu(1)}, .count = 70}},
                 .spacing = Spacing::strict_spread},
                Host::forever, {.preemptible = false});
    host.run_until(seconds);
    return host.scheduler.drains().size();
  };
  CHECK(nodes_drained({.nodes_per_hour = 2.5}, 86'399) == 60);
  CHECK(nodes_drained({.nodes_per_hour = 12, .max_draining = 3}, 0) == 2);
  CHECK(nodes_drained({.nodes_per_hour = 12, .max_draining = 3}, 3600) == 3);
}

TEST_CASE("Periodic draining takes the node that loses the least, and skips a whole one") {
  Host host{{.grace = 600s}};
  const auto add_machine = [&](const char* name) {
    return host.scheduler.add_node({.name = name, .resources = {cpus(8)}, .labels = {{name, ""}}});
  };
  const NodeId m1 = add_machine("M1");
  const NodeId m2 = add_machine("M2");
  add_machine("M3");
  host.submit("on M2", gang_of(1, {.resources = {cpus(1)}, .labels = {label("M2")}}), Host::forever,
              {.min_run_time = 8000s});
  host.run_until(2000);
  host.submit("on M1", gang_of(1, {.resources = {cpus(4)}, .labels = {label("M1")}}));
  host.run_until(3000);
  host.decide();
  for (const bool graceful : {true, false}) {
    const DefragPlan plan = host.scheduler.plan_defrag(
        PeriodicDefrag{{.nodes_per_hour = 60, .max_whole = 3, .graceful = graceful}});
    REQUIRE(plan.drains.size() == 2);
    CHECK(plan.drains[0].nodes == std::vector{graceful ? m1 : m2});
    CHECK_THAT(plan.drains[0].lost, close_to(graceful ? 6400 : 3600));
    CHECK_THAT(plan.drains[1].lost, close_to(graceful ? 8000 : 6400));
  }
}

TEST_CASE("A node is not drained from under a job that has preempted for it") {
  const auto drain_from_10s = [](DefragView& view) {
    DefragPlan plan{.review_at = view.now() + 10s};
    if (view.now() >= Time{10s}) plan.drains.push_back({.nodes = {view.cluster().id_at(0)}});
    return plan;
  };
  Host host{{.preemption = {.for_priority = true}, .grace = 30s, .defrag = drain_from_10s},
            ByPriority{}};
  host.add_nodes(1, 4);
  host.submit("stays", gpu_task(2), Host::forever, {.preemptible = false});
  host.submit("victim", gpu_task(2));
  host.run_until(1);
  host.submit("urgent", gpu_task(2), Host::forever, {.priority = 9});
  host.run_until(100);
  CHECK(host.start_of("urgent") == 31);
  CHECK(host.scheduler.drains().size() == 1);
}

TEST_CASE("A job that outlasts the draining rate is stopped only so often") {
  Host host{with(PeriodicDefrag{})};
  host.add_nodes(1, 2);
  const JobId job = host.submit("long", gpu_task(1), 86'400).id;
  host.run_until(2 * 86'400);
  CHECK(host["long"].stops.size() == 3);
  CHECK(host.scheduler.state(job) == JobState::gone);
}

TEST_CASE("Maintenance clears its nodes by its start, and lets short work in until then") {
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(2, 4);
  host.submit("elastic", {.roles = {{.request = {.devices = gpu(3)}, .max_count = 2}}});
  host.decide();
  REQUIRE(host.scheduler.schedule_maintenance(
      host.now, {.nodes = {nodes[1]}, .start = Time{1000s}, .end = Time{2000s}}));
  host.submit("safe", gpu_task(1));
  host.submit_timed("long", gpu_task(1), 1001);
  host.submit_timed("short", gpu_task(1), 1000);
  host.run_until(10);
  const Reclaim inverse = host["elastic"].reclaims.at(0);
  CHECK(host.scheduler.answer(host.now, inverse.id, false));
  CHECK(host.scheduler.reclaim(inverse.id)->answer == Reclaim::Answer::declined);
  host.run_until(1000);
  CHECK(host.size_of("elastic") == 1);
  host.run_until(3000);
  CHECK(host.start_of("short") == 0);
  CHECK(host.start_of("long") == 2000);
}

TEST_CASE("A lowered limit asks for the cheapest work back, and insists only if told to") {
  const bool insists = GENERATE(true, false);
  Host host{{.enforce_quota_changes = insists}};
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q"});
  int second = 0;
  for (const char* name : {"oldest", "middle", "newest"}) {
    host.submit(name, gpu_task(2), Host::forever, {.queue = "q"});
    host.run_until(second += 100);
  }
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 5)}});
  host.run_until(1000);
  CHECK(host.evicted == Names{"newest"});
  CHECK(host["newest"].reclaims[0].cause == Cause::quota);
  CHECK(host.running_in("q") == (insists ? 2 : 3));
}

}  // namespace accelsched::testing
