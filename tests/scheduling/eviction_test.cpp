// Work is stopped only for a job that has the right to it, needs it, and then starts.

#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("An owner's borrower leaves with it, and the urgent job starts after one grace period") {
  SchedulerOptions options = making_room(30s);
  options.lending = Lending{.estimator = FixedEstimator{0.5}};
  Host host{options, GENERATE(AnyOrder{Fifo{}}, AnyOrder{ByPriority{}})};
  host.add_nodes(1, 4);
  host.submit("owner", gpu_task(4), 5000);
  host.run_until(10);
  host.submit("borrower", gpu_task(0.25), 5000, {.best_effort = true});
  host.run_until(100);
  host.submit("urgent", gpu_task(4), 600, urgent);
  host.run_until(20'000);
  CHECK(host["urgent"].starts == std::vector{130});
  CHECK(host["owner"].stops.size() == 1);
  CHECK(host.scheduler.counters().finished == 3);
}

TEST_CASE("Nobody is stopped for a job whose quota comes free only at tomorrow's maintenance") {
  Host host{making_room(30s), ByPriority{}};
  const std::vector<NodeId> first = host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "team", .limit = {resource("gpu", 8)}});
  host.submit("long", gpu_task(8), 200'000, {.queue = "team", .priority = 5});
  host.decide();
  host.add_nodes(1, 8);
  host.submit("bystander", gpu_task(8), 3600);
  host.run_until(10);
  REQUIRE(host.scheduler.schedule_maintenance(
      host.now, {.nodes = first, .start = Time{24h}, .end = Time{25h}}));
  host.submit("next", gpu_task(8), 3600, {.queue = "team", .priority = 5});
  host.run_until(10'000);
  CHECK(host["bystander"].reclaims.empty());
  CHECK(host.scheduler.state(host["bystander"].id) == JobState::gone);
}

TEST_CASE("An urgent job does not wait for room that only tomorrow's maintenance would clear") {
  Host host{making_room(30s), ByPriority{}};
  const std::vector<NodeId> nodes = host.add_nodes(1, 8);
  host.submit("victim", gpu_task(8));
  host.decide();
  REQUIRE(host.scheduler.schedule_maintenance(
      host.now, {.nodes = nodes, .start = Time{24h}, .end = Time{25h}}));
  host.run_until(100);
  host.submit_timed("urgent", gpu_task(8), 600, urgent);
  host.run_until(1000);
  CHECK(host.start_of("urgent") == 130);
}

TEST_CASE("A reclaim does not outlive its cause for the sake of a job with no right to it") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 8);
  host.submit("training", gpu_task(7), 100'000);
  host.run_until(50'000);
  host.submit_timed("short", gpu_task(1), 10, urgent);
  host.run_until(50'001);
  host.submit("urgent", gpu_task(1), 600, urgent);
  host.run_until(50'002);
  host.submit("ordinary", gpu_task(1), 600);
  host.run_until(60'000);
  CHECK(host.start_of("urgent") == 50'010);
  CHECK(host.stopped.empty());
}

TEST_CASE("A reclaim is withdrawn even at its deadline, if the job can start without it") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(2, 8);
  host.submit("ends by itself", gpu_task(8), 130, urgent);
  host.submit("victim", gpu_task(8));
  host.run_until(100);
  host.submit("urgent", gpu_task(8), Host::forever, urgent);
  host.run_until(1000);
  CHECK(host.start_of("urgent") == 130);
  CHECK(host.withdrawn == std::vector{host["victim"].reclaims.at(0).id});
  CHECK(host.stopped.empty());
}

TEST_CASE("When fewer victims come to suffice, the others run on") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 3);
  host.submit("ends by itself", gpu_task(1), 110, urgent);
  for (const char* name : {"a", "b"}) host.submit(name, gpu_task(1));
  host.run_until(100);
  host.submit("urgent", gpu_task(2), Host::forever, urgent);
  host.run_until(109);
  CHECK(host.evicted.size() == 2);
  host.run_until(110);
  CHECK(host.withdrawn.size() == 1);
  host.run_until(1000);
  CHECK(host.stopped.size() == 1);
  CHECK(host.start_of("urgent") == 130);
}

TEST_CASE("Another job with the right takes a reclaim over, and the deadline stands") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 8);
  host.submit("victim", gpu_task(8));
  host.run_until(100);
  for (const char* name : {"first", "second"})
    host.submit(name, gpu_task(8), Host::forever, urgent);
  host.run_until(110);
  host.scheduler.cancel(host.now, host["first"].id);
  host.run_until(1000);
  CHECK(host.start_of("second") == 130);
  CHECK(host["victim"].reclaims.size() == 1);
  CHECK(host.withdrawn.empty());
}

TEST_CASE("A job is not started only to be preempted in the same call") {
  Host host{making_room(GENERATE(Duration{}, Duration{30s}))};
  host.add_nodes(1, 8);
  host.submit("low", gpu_task(8), 1000);
  host.submit("high", gpu_task(8), 1000, urgent);
  host.run_until(5000);
  CHECK(host["high"].starts == std::vector{0});
  CHECK(host["low"].starts == std::vector{1000});
  CHECK(host["low"].last_start.run.attempt == 1);
  CHECK(host.evicted.empty());
  CHECK(host.scheduler.counters().started == 2);
}

TEST_CASE("The quota that a preemptor needs is not taken while its victims leave") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 8);
  host.add_nodes(1, 1);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 8)}});
  host.submit("victim", gpu_task(8));
  host.run_until(100);
  host.submit("urgent", gpu_task(8), Host::forever, {.queue = "q", .priority = 10});
  host.run_until(110);
  host.submit("latecomer", gpu_task(1), Host::forever, {.queue = "q", .preemptible = false});
  host.run_until(1000);
  CHECK(host.start_of("urgent") == 130);
}

TEST_CASE("A job is preempted only so often, and then runs to its end") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 1);
  host.submit("long", gpu_task(1), 1000);
  for (int second = 100; second <= 3000; second += 100) {
    host.run_until(second);
    host.submit("urgent " + std::to_string(second), gpu_task(1), 10, urgent);
  }
  CHECK(host["long"].stops.size() == 10);
  CHECK(host.scheduler.state(host["long"].id) == JobState::gone);
}

TEST_CASE("A job that has been revoked too often waits for firm room") {
  Host host{{.preemption = {.max_stops_per_job = 2},
             .grace = {},
             .lending = Lending{.estimator = MeasuringEstimator{.margin = 0, .warm_up = {}},
                                .history = {}}}};
  host.add_nodes(1, 1);
  host.submit("owner", gpu_task(1), 1000);
  host.submit("borrower", gpu_task(0.5), 5000, {.best_effort = true});
  for (int second = 10; second <= 100; second += 10) {
    host.run_until(second);
    host.scheduler.report_use(host.now, host["owner"].last_start.allocations.at(0),
                              {.devices = {{0, second % 20 == 0 ? 1 : 0}}});
  }
  host.run_until(1000);
  CHECK(host["borrower"].starts == std::vector{10, 30, 1000});
  CHECK_FALSE(host["borrower"].last_start.revocable);
}

}  // namespace accelsched::testing
