// Who is stopped when somebody must be, and who gets the room.

#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("The lowest priority goes first, though it loses more work") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(2, 8);
  host.submit("low", gpu_task(8), Host::forever, {.priority = 1});
  host.run_until(600);
  host.submit("middle", gpu_task(8), Host::forever, {.priority = 5});
  host.run_until(1000);
  host.submit("high", gpu_task(8), Host::forever, urgent);
  host.run_until(2000);
  CHECK(host.stopped == Names{"low"});
  CHECK(host.start_of("high") == 1030);
}

TEST_CASE("Many victims of a low priority go before one of a higher") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 4);
  host.flood("", 4, gpu_task(1));
  host.run_until(1000);
  host.add_nodes(1, 4);
  host.submit("middle", gpu_task(1), Host::forever, {.priority = 5});
  host.run_until(1001);
  host.submit("high", gpu_task(4), Host::forever, urgent);
  host.decide();
  CHECK(host.stopped.size() == 4);
  CHECK(host["middle"].stops.empty());
}

TEST_CASE("A borrower goes before a firm job of a lower priority") {
  SchedulerOptions options = making_room();
  options.lending = Lending{.estimator = FixedEstimator{0.5}};
  Host host{options, ByPriority{}};
  host.add_nodes(2, 1);
  host.submit("owner", gpu_task(1), 500);
  host.submit("low", gpu_task(1), Host::forever, {.lends = false});
  host.decide();
  host.submit("borrower", gpu_task(0.5), Host::forever, {.best_effort = true});
  host.run_until(1000);
  REQUIRE(host["borrower"].last_start.revocable);
  host.submit("urgent", gpu_task(1), Host::forever, urgent);
  host.decide();
  CHECK(host.stopped == Names{"borrower"});
}

TEST_CASE("A gang clears the rack with one job in it, and not those with two") {
  SchedulerOptions options = making_room(30s);
  options.levels = {"rack"};
  Host host{options, Fair{}};
  host.scheduler.set_queue({.name = "owner", .guarantee = {resource("gpu", 12)}});
  host.scheduler.set_queue({.name = "guest", .guarantee = {resource("gpu", 4)}});
  for (const std::string node : {"a0", "a1", "a2", "b0", "b1", "b2", "c0", "c1", "c2"})
    host.add_nodes(1, 4, {{"rack", node.substr(0, 1)}, {node, ""}});
  for (const char* node : {"a0", "a1", "b0", "c0", "c1"})
    host.submit(node, only_on(node, gpu_task(4)), Host::forever, {.queue = "guest"});
  host.run_until(100);
  Gang gang = gpu_gang(3, 4);
  gang.required_level = "rack";
  host.submit("gang", gang, Host::forever, {.queue = "owner"});
  host.run_until(1000);
  CHECK(host.stopped == Names{"b0"});
  CHECK(host["b0"].stops.at(0).cause == Cause::guarantee);
  CHECK(host.start_of("gang") == 130);
}

TEST_CASE("A gang of one GPU model clears the model that loses the least in all") {
  Host host{making_room(), ByPriority{}};
  for (const std::string model : {"A100", "H100"}) {
    for (const char* number : {"-0", "-1", "-2"})
      host.scheduler.add_node({.name = model + number, .devices = gpus(1, model)});
  }
  const auto on_model = [](const char* model) {
    return gang_of(1, {.devices = gpu(1).of_model(model)});
  };
  host.submit("one old job", on_model("H100"));
  host.run_until(40);
  host.flood("", 3, on_model("A100"));
  host.run_until(100);
  Gang gang = gpu_gang(3);
  gang.one_gpu_model = true;
  host.submit("gang", gang, Host::forever, urgent);
  host.decide();
  CHECK(host.stopped == Names{"one old job"});
}

TEST_CASE("A job that has been stopped five times is taken last among its equals") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(2, 1);
  host.submit("old", gpu_task(1));
  host.run_until(1000);
  host.submit("young", gpu_task(1));
  for (int second = 1100; second <= 1600; second += 100) {
    host.run_until(second);
    host.submit("urgent " + std::to_string(second), gpu_task(1), 10, urgent);
  }
  host.decide();
  CHECK(host.stopped == Names{"young", "young", "young", "young", "young", "old"});
}

TEST_CASE("Room that is being cleared goes to the most urgent job") {
  Host host{making_room(300s), GENERATE(AnyOrder{ByPriority{}}, AnyOrder{Fifo{}})};
  host.add_nodes(1, 8);
  host.submit("low", gpu_task(8));
  host.run_until(100);
  host.submit("middle", gpu_task(8), Host::forever, {.priority = 5});
  host.run_until(110);
  host.submit("high", gpu_task(8), Host::forever, urgent);
  host.run_until(2000);
  CHECK(host.started == Names{"low", "high"});
  CHECK(host.start_of("high") == 400);
  CHECK(host.stopped == Names{"low"});
}

TEST_CASE("Room that is booked goes to a job that could preempt its holder") {
  const bool preemptible = GENERATE(true, false);
  Host host{making_room(30s)};
  host.add_nodes(1, 8);
  host.submit_timed("running", gpu_task(4), 1000);
  host.submit("booked", gpu_task(8), 100, {.preemptible = preemptible});
  host.run_until(100);
  host.submit("urgent", gpu_task(4), Host::forever, urgent);
  host.run_until(2000);
  CHECK(host.start_of("urgent") == (preemptible ? 100 : 1100));
  CHECK(host.evicted.empty());
}

TEST_CASE("An elastic gang's extras yield to a waiting equal, with preemption on or off") {
  Host host{GENERATE(making_room(30s), SchedulerOptions{}),
            GENERATE(AnyOrder{Fair{}}, AnyOrder{Fifo{}})};
  host.add_nodes(1, 8);
  host.submit("elastic", elastic(4, 8));
  host.run_until(100);
  host.submit("second", gpu_task(1), 100);
  host.run_until(200);
  CHECK(host.start_of("second") == 130);
  CHECK(host.size_of("elastic") == 7);
  CHECK(host["elastic"].reclaims.at(0).cause == Cause::elastic);
  host.run_until(1000);
  CHECK(host.size_of("elastic") == 8);
  CHECK(host.stopped.empty());
}

TEST_CASE("Some elastic gangs keep their extras") {
  Host host{{}, ByPriority{}};
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "owner", .guarantee = {resource("gpu", 8)}});
  JobTerms terms;
  int needed = 1;
  int expected_start = -1;
  SECTION("one of a higher priority") { terms.priority = 1; }
  SECTION("one within its queue's guarantee") { terms.queue = "owner"; }
  SECTION("one that opts out") { terms.preemptible = false; }
  SECTION("one whose extras would not be enough") { needed = 5; }
  SECTION("one that has only just begun, for a while") {
    terms.min_run_time = 500s;
    expected_start = 530;
  }
  host.submit("elastic", elastic(4, 8), Host::forever, terms);
  host.run_until(100);
  host.submit("waiting", gpu_task(needed));
  host.run_until(499);
  CHECK(host.evicted.empty());
  host.run_until(1000);
  CHECK(host.start_of("waiting") == expected_start);
}

}  // namespace accelsched::testing
