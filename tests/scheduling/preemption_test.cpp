#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("Nothing is evicted for a job that would still not fit") {
  Host host{making_room(), ByPriority{}};
  for (int node = 0; node < 4; ++node) {
    host.add_nodes(1, 8);
    host.flood("", 6, gpu_task(1), urgent);
    host.flood("", 2, gpu_task(1));
    host.decide();
  }
  host.submit("whole node", gpu_task(8), Host::forever, urgent);
  host.run_until(10);
  CHECK(host.evicted.empty());
  host.submit("one GPU", gpu_task(1), Host::forever, urgent);
  host.decide();
  CHECK(host.evicted.size() == 1);
  CHECK(host.start_of("one GPU") == 10);
}

TEST_CASE("An elastic job gives up one member, and gets it back afterwards") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 8);
  host.submit("elastic", elastic(2, 8)).leaves_after = 5;
  host.run_until(10);
  host.submit("urgent", gpu_task(1), 100, urgent);
  host.run_until(50);
  REQUIRE(host["elastic"].reclaims.size() == 1);
  CHECK_FALSE(host["elastic"].reclaims[0].whole);
  CHECK(host["elastic"].reclaims[0].for_job == host["urgent"].id);
  CHECK(host.start_of("urgent") == 15);
  CHECK(host.size_of("elastic") == 7);
  host.run_until(200);
  CHECK(host.size_of("elastic") == 8);
}

TEST_CASE("An elastic gang gives up members down to its minimum, and then goes whole") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 5);
  host.submit("gang", elastic(4, 6));
  std::vector<std::size_t> sizes;
  for (const char* name : {"first", "second", "third"}) {
    host.decide();
    sizes.push_back(host.size_of("gang"));
    host.submit(name, gpu_task(1), Host::forever, urgent);
  }
  CHECK(sizes == std::vector<std::size_t>{5, 4, 0});
}

TEST_CASE("Spare members go before a whole job, even one that has done less") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(2, 2);
  host.submit("elastic", elastic(1, 3));
  host.run_until(1000);
  host.submit("young", gpu_task(1));
  host.run_until(1001);
  host.submit("urgent", gpu_task(1), Host::forever, urgent);
  host.decide();
  CHECK(host.evicted == Names{"elastic"});
}

TEST_CASE("The room is held for the preemptor while its slowest victim leaves") {
  Host host{making_room(120s), GENERATE(AnyOrder{Fifo{}}, AnyOrder{ByPriority{}})};
  host.add_nodes(2, 8);
  host.submit("A", gpu_task(8), 20, {.limit = 20s}).leaves_after = 5;
  host.submit("B", gpu_task(8)).leaves_after = 60;
  host.decide();
  host.submit("urgent", gpu_gang(2, 8), Host::forever, urgent);
  host.run_until(30);
  CHECK(host.why("urgent") == "other jobs are making room for it; expected to start by 120 s");
  host.run_until(1000);
  CHECK(host.start_of("urgent") == 60);
  CHECK(host.evicted == Names{"A", "B"});
  CHECK(host["A"].starts.size() == 1);
}

TEST_CASE("A victim that ignores its reclaim is stopped at the deadline") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 1);
  host.submit("deaf", gpu_task(1), Host::forever, {.grace = 45s});
  host.decide();
  host.submit("urgent", gpu_task(1), 10, urgent);
  host.run_until(100);
  CHECK(host.start_of("urgent") == 45);
  CHECK(host["deaf"].stops.at(0).leaves_job == JobState::waiting);
  CHECK(host["deaf"].starts == std::vector{0, 55});
}

TEST_CASE("The victims are those that lose the least work") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 6);
  JobTerms old_terms;
  const bool checkpoints = GENERATE(false, true);
  if (checkpoints) old_terms.checkpoint_interval = 99s;
  host.submit("old", gpu_task(1), Host::forever, old_terms);
  host.run_until(80);
  host.submit("middle", gpu_task(1));
  host.run_until(90);
  host.submit("young but large", gpu_task(4));
  host.run_until(100);
  host.submit("urgent", gpu_task(1), Host::forever, urgent);
  host.decide();
  CHECK(host.evicted == Names{checkpoints ? "old" : "middle"});
}

TEST_CASE("A gang that needs one rack evicts in one rack") {
  SchedulerOptions options = making_room();
  options.levels = {"rack"};
  Host host{options, ByPriority{}};
  // Rack a has the youngest job, but loses more in all.
  int second = 100;
  for (const char* name : {"a1", "b1", "b2", "a2"}) {
    host.add_nodes(1, 1, {{"rack", {name[0]}}});
    host.submit(name, gpu_task(1));
    host.run_until(second += 10);
  }
  Gang gang = gpu_gang(2);
  gang.required_level = "rack";
  host.submit("urgent", gang, Host::forever, urgent);
  host.decide();
  CHECK(host.evicted == Names{"b1", "b2"});
}

TEST_CASE("Two preemptors share the room of one large victim") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(2, 2);
  for (const char* name : {"A", "B"}) host.submit(name, gpu_task(2));
  host.decide();
  for (const char* name : {"first", "second"})
    host.submit(name, gpu_task(1), Host::forever, urgent);
  host.run_until(100);
  CHECK(host.evicted.size() == 1);
  CHECK(host.start_of("second") == 30);
}

TEST_CASE("A reclaim is withdrawn when its job is cancelled, or finds room elsewhere") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(1, 1);
  host.submit("victim", gpu_task(1));
  host.decide();
  host.submit("urgent", gpu_task(1), Host::forever, urgent);
  host.run_until(10);
  SECTION("cancelled") { host.scheduler.cancel(host.now, host["urgent"].id); }
  SECTION("elsewhere") { host.add_nodes(1, 1); }
  host.run_until(100);
  CHECK(host.withdrawn == std::vector{host["victim"].reclaims.at(0).id});
  CHECK(host["victim"].stops.empty());
}

TEST_CASE("A queue takes back its guarantee, and no more, and the borrower cannot take it again") {
  Host host{making_room(), Fair{}};
  host.add_nodes(1, 8);
  for (const char* name : {"A", "B"})
    host.scheduler.set_queue({.name = name, .guarantee = {resource("gpu", 3)}});
  host.flood("A", 8, gpu_task(1), urgent);
  host.run_until(10);
  host.flood("B", 8, gpu_task(1));
  host.run_until(1000);
  CHECK(host.running_in("B") == 3);
  CHECK(host.evicted.size() == 3);
  CHECK(host[host.evicted[0]].stops[0].cause == Cause::guarantee);
}

TEST_CASE("An urgent job takes its queue's quota from a lesser one") {
  Host host{making_room(10s), ByPriority{}};
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 2)}});
  host.submit("outsider", gpu_task(1));
  host.flood("q", 3, gpu_task(1));
  host.decide();
  host.submit("urgent", gpu_task(1), Host::forever, {.queue = "q", .priority = 10});
  host.run_until(100);
  CHECK(host.evicted == Names{"q2"});
  CHECK(host.start_of("urgent") == 10);
}

TEST_CASE("Some jobs are safe: equals, those that opt out, and those that have only just begun") {
  SchedulerOptions options = making_room();
  options.preemption.min_run_time = 60s;
  Host host{options, ByPriority{}};
  host.add_nodes(3, 1);
  host.submit("equal", gpu_task(1), Host::forever, urgent);
  host.submit("opted out", gpu_task(1), Host::forever, {.preemptible = false});
  host.submit("young", gpu_task(1));
  host.decide();
  for (const char* name : {"first", "second"})
    host.submit(name, gpu_task(1), Host::forever, urgent);
  host.run_until(1000);
  CHECK(host.evicted == Names{"young"});
  CHECK(host.start_of("first") == 60);
}

TEST_CASE("Roles that fill a node together clear all of it") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 8);
  host.flood("", 8, gpu_task(1));
  host.decide();
  const Request one{.devices = gpu(1)};
  host.submit("urgent", {.roles = {{.request = one}, {.request = one, .count = 7}}}, Host::forever,
              urgent);
  host.decide();
  CHECK(host.size_of("urgent") == 8);
}

TEST_CASE("Hopeless jobs do not keep another from preempting") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(10, 8);
  for (int node = 0; node < 10; ++node) {
    host.submit(std::to_string(node) + " safe", gpu_task(1), Host::forever, {.preemptible = false});
    host.flood("", 7, gpu_task(1));
    host.decide();
  }
  for (int cores = 1; cores <= 40; ++cores) {
    host.flood("", 1, gang_of(1, {.resources = {cpus(cores)}, .devices = gpu(8)}), urgent);
  }
  host.submit("feasible", gpu_task(1), Host::forever, urgent);
  host.run_until(1);
  CHECK(host.start_of("feasible") == 0);
}

}  // namespace accelsched::testing
