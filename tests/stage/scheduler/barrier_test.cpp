#include <accelsched/placement/environment.hpp>

#include "driver.hpp"

namespace accelsched::test {
namespace {

TEST_CASE("A barrier stage takes the fewest hosts, and neighbouring tasks share one") {
  Driver driver{{.profile = task_only(1, gpu(1))}};
  for (const char* host : {"a", "b", "c", "b", "c", "d"}) {
    driver.add({.host = host,
                .address = host + std::string(":7077"),
                .resources = {cpus(8)},
                .devices = gpus(2)});
  }
  const StageId stage = driver.submit({.tasks = 8, .barrier = true});
  driver.decide();
  const BarrierPeers& barrier = *driver.tasks_of(stage).at(0).barrier;
  CHECK(barrier.peers ==
        Strings{"b:7077", "b:7077", "b:7077", "b:7077", "c:7077", "c:7077", "c:7077", "c:7077"});
  for (const Launch& launch : driver.tasks_of(stage)) {
    const Rank& rank = barrier.ranks.at(launch.task.index);
    CHECK(rank.rank == launch.task.index);
    CHECK(rank.local_rank == launch.task.index % 4);
    CHECK(rank.host == launch.node.labels().at("host"));
    CHECK(rank.gpus == launch.addresses());
  }
}

TEST_CASE("Executors on one host have GPUs of their own, and a barrier's ranks see no others") {
  Driver driver{{.profile = {cores_and(8, gpu(2)), cores_and(3, gpu(1))}}};
  const ExecutorId first = driver.add({.host = "a"});
  driver.add({.host = "a"});
  const StageId stage = driver.submit({.tasks = 4, .barrier = true});
  driver.decide();
  CHECK(driver.addresses_of(stage) == Strings{"0", "1", "2", "3"});
  for (const Launch& launch : driver.tasks_of(stage)) {
    const Environment set = torchrun_environment(launch.barrier->ranks, launch.task.index);
    CHECK(set.at("CUDA_VISIBLE_DEVICES") == launch.addresses().at(0));
    CHECK(set.at("LOCAL_RANK") == "0");
    CHECK(set.at("OMP_NUM_THREADS") == "3");
  }

  const auto first_gpu = [&](ExecutorId executor) {
    return driver.scheduler.executors().node(as_node(executor)).device(0).address;
  };
  CHECK(first_gpu(driver.add({.host = "b"})) == "0");
  CHECK(first_gpu(driver.add(8, 1, "a")) == "4");
  CHECK(first_gpu(driver.add({.host = "a", .devices = {{.address = "0"}}})) == "0");
  driver.lose(first);
  CHECK(first_gpu(driver.add({.host = "a"})) == "1");
}

TEST_CASE("Two barrier stages in one executor meet at different ports") {
  Driver driver;
  driver.add(4, 0);
  const StageId one = driver.submit({.tasks = 2, .barrier = true});
  const StageId other = driver.submit({.tasks = 2, .barrier = true});
  driver.decide();
  const auto port_of = [&](StageId stage, std::size_t task) {
    return torchrun_environment(driver.tasks_of(stage).at(0).barrier->ranks, task)
        .at("MASTER_PORT");
  };
  CHECK(port_of(one, 0) == port_of(one, 1));
  CHECK(port_of(one, 0) != port_of(other, 0));
}

TEST_CASE("A barrier stage that can never fit fails at once, with the numbers") {
  Driver driver{{.profile = task_only(1, gpu(1))}};
  driver.add(8, 1);
  driver.add(8, 1);
  driver.now += 10min;
  const StageId stage = driver.submit({.tasks = 3, .barrier = true});
  CHECK(driver.decide().launches.empty());
  CHECK(driver.ends.at(stage).result == Result::impossible);
  CHECK_THAT(driver.ends.at(stage).message, mentions("2 of 3") && mentions("limited by gpu"));
  CHECK(driver.scheduler.executors().allocation_count() == 0);
}

TEST_CASE("A barrier stage waits for executors that are still registering") {
  Driver driver;
  driver.add(1, 0);
  const StageId stage = driver.submit({.tasks = 3, .barrier = true});
  for (const Duration time : {1min, 5min}) {
    driver.decide_at(time);
    driver.add(1, 0);
  }
  driver.decide();
  CHECK(driver.count(stage) == 3);
}

TEST_CASE("A barrier stage that is larger than the cap fails at once, and asks for nothing") {
  const Supply supply =
      GENERATE(Supply{UpfrontAllocation{2}}, Supply{DynamicAllocation{.max_executors = 2}});
  Driver driver{{.profile = {cores_and(8, gpu(2)), cores_and(1, gpu(1))}, .supply = supply}};
  const StageId stage = driver.submit({.tasks = 5, .barrier = true});
  driver.decide();
  CHECK(driver.ends.at(stage).message ==
        "at most 2 executors have room for 4 of 5 tasks, limited by gpu");
  CHECK(driver.target() == (std::holds_alternative<UpfrontAllocation>(supply) ? 2 : 0));
}

TEST_CASE("A barrier stage gathers free slots, so a later stage cannot starve it") {
  Driver driver;
  driver.add(2, 0);
  driver.add(2, 0);
  const StageId busy = driver.submit({});
  driver.decide();
  const StageId barrier = driver.submit({.tasks = 4, .barrier = true});
  const StageId later = driver.submit({.tasks = 100});
  CHECK(driver.decide().launches.empty());
  driver.finish(busy);
  driver.decide();
  CHECK(driver.count(barrier) == 4);
  driver.finish(barrier);
  driver.decide();
  CHECK(driver.count(later) == 4);
}

TEST_CASE("A gathering barrier stage leaves alone the executors that it does not need") {
  Driver driver;
  driver.add(4, 1);
  driver.add(4, 0);
  driver.submit({.profile = task_only(1, gpu(1))});
  driver.decide();
  const StageId barrier =
      driver.submit({.tasks = 2, .profile = task_only(1, gpu(0.5)), .barrier = true});
  const StageId later = driver.submit({.tasks = 7});
  driver.decide();
  CHECK(driver.places_of(later) == Strings(4, "e2"));
  REQUIRE(driver.scheduler.cancel(driver.now, barrier));
  driver.decide();
  CHECK(driver.count(later) == 7);
}

TEST_CASE("A barrier stage restarts whole, up to four times, even if it is the last") {
  Driver driver{{.exclusion = {.failures = 0}}};
  driver.add(3, 0);
  const StageId stage = driver.submit({.tasks = 3, .barrier = true});
  for (std::uint32_t attempt = 1; attempt <= 4; ++attempt) {
    const StageDecisions decisions = driver.decide();
    CHECK(decisions.kills.size() == (attempt == 1 ? 0 : 1));
    CHECK(decisions.launches.size() == 3);
    driver.finish(TaskId{stage, 0, attempt});
    driver.fail(TaskId{stage, 1, attempt});
  }
  driver.decide();
  CHECK(driver.running.empty());
  CHECK(driver.ends.at(stage).result == Result::failed);
}

TEST_CASE("A barrier stage that loses an executor waits for another, but not for ever") {
  Driver driver;
  driver.add(1, 0);
  const ExecutorId lost = driver.add(1, 0);
  const StageId stage = driver.submit({.tasks = 2, .barrier = true});
  driver.decide();
  driver.lose(lost);
  const StageDecisions decisions = driver.decide();
  CHECK(decisions.kills.size() == 1);
  CHECK(decisions.next_call == Time{10min});

  SECTION("one comes") {
    driver.add(1, 0);
    CHECK(driver.decide_at(9min).launches.size() == 2);
  }
  SECTION("none comes") {
    driver.decide_at(10min);
    CHECK(driver.ends.at(stage).result == Result::timed_out);
    CHECK_THAT(driver.ends.at(stage).message, mentions("room for 1 of 2 tasks"));
  }
}

TEST_CASE("Under dynamic allocation a barrier stage asks for all it needs at once, and keeps it") {
  Driver driver{{.profile = {cores_and(8, gpu(2)), cores_and(1, gpu(1))},
                 .supply = DynamicAllocation{.ratio = 0.5, .ramp = Ramp::doubling}}};
  const StageId stage = driver.submit({.tasks = 6, .barrier = true});
  const ExecutorDemand demand = driver.decide().demands.at(0);
  CHECK(std::tuple{demand.target, demand.missing, demand.together} == std::tuple{3, 3, 3});
  driver.add();
  CHECK(driver.decide_at(5min).releases.empty());
  driver.supply();
  CHECK(driver.count(stage) == 6);
}

TEST_CASE("Under a cap, two barrier stages do not each get half of what they need") {
  const ResourceProfile other{cores_and(1, gpu(1)), cores_and(1, gpu(1))};
  Driver driver{{.profile = {cores_and(1)}, .supply = DynamicAllocation{.max_executors = 4}}};
  const StageId first = driver.submit({.tasks = 3, .barrier = true});
  const StageId second = driver.submit({.tasks = 3, .profile = other, .barrier = true});
  driver.supply();
  CHECK(driver.count(first) == 3);
  CHECK(driver.executor_count() == 3);
  driver.now += 1h;
  driver.decide();
  driver.finish(first);
  driver.supply();
  CHECK(driver.count(second) == 3);
  CHECK(driver.executor_count() == 4);
}

}  // namespace
}  // namespace accelsched::test
