#include "driver.hpp"

namespace accelsched::test {
namespace {

StageSchedulerOptions four_slots_under(const DynamicAllocation& rules) {
  return {.profile = {cores_and(4)}, .supply = rules};
}

TEST_CASE("Spark's ramp asks for 1, 3, 7 and 10 executors, a second apart") {
  Driver driver{four_slots_under({.ramp = Ramp::doubling})};
  driver.submit({.tasks = 40});
  std::vector<std::pair<Time, std::size_t>> targets;
  for (auto next = driver.decide().next_call; next;) {
    driver.now = *next;
    next = driver.decide().next_call;
    targets.emplace_back(driver.now, driver.target());
  }
  CHECK(targets == decltype(targets){{Time{1s}, 1}, {Time{2s}, 3}, {Time{3s}, 7}, {Time{4s}, 10}});
}

TEST_CASE("The initial executors are asked for first, and then the need by the ratio") {
  Driver driver{four_slots_under({.min_executors = 2, .initial_executors = 5, .ratio = 0.5})};
  driver.decide();
  CHECK(driver.target() == 5);
  const StageId stage = driver.submit({.tasks = 100});
  driver.decide();
  CHECK(driver.target() == 13);
  driver.scheduler.cancel(driver.now, stage);
  driver.decide();
  CHECK(driver.target() == 2);
}

TEST_CASE("Initial executors that no stage comes for go at the idle timeout") {
  Driver driver{four_slots_under({.min_executors = 1, .initial_executors = 3})};
  driver.supply();
  driver.decide_at(60s);
  CHECK(driver.executor_count() == 1);
}

TEST_CASE("An idle executor goes after the longest timeout that applies to it") {
  const auto [cached_timeout, due] = GENERATE(std::pair{30s, 60s}, std::pair{90s, 90s});
  Driver driver{four_slots_under({.cached_timeout = cached_timeout})};
  driver.scheduler.set_cached(driver.now, driver.add(), true);
  CHECK(driver.decide().next_call == Time{due});
  CHECK(driver.decide_at(due - 1ms).releases.empty());
  CHECK(driver.decide_at(due).releases.size() == 1);
}

TEST_CASE("Demand follows the limiting resource, and a needed executor outlives its timeout") {
  Driver driver{{.profile = {cores_and(8, gpu(2)), cores_and(1, gpu(1))},
                 .supply = DynamicAllocation{},
                 .locality = {.host = 1h}}};
  driver.add({.host = "data"});
  driver.add({.name = "far"});
  const StageId stage = driver.submit({.tasks = 40, .preferences = {40, {{.host = "data"}}}});
  driver.decide();
  CHECK(driver.target() == 20);
  CHECK(driver.decide_at(5min).releases.empty());
  driver.scheduler.cancel(driver.now, stage);
  driver.decide();
  CHECK(driver.released == Strings{"far"});
}

TEST_CASE(
    "GPUs are asked for only by the stage that uses them, and shuffle output holds the rest") {
  const ResourceProfile training{cores_and(4, gpu(1)), cores_and(4, gpu(1)), {memory(1_GiB)}};
  Driver driver{four_slots_under({})};
  const auto ids = driver.submit_all(
      {{.name = "etl", .tasks = 8}, {.name = "train", .profile = training, .after = {"etl"}}});
  driver.supply();
  CHECK(driver.scheduler.executors().capacity().of("gpu").is_zero());
  driver.finish(ids[0]);
  driver.supply();
  const ExecutorDemand& demand = driver.demands.at(driver.scheduler.fleet_of(training));
  CHECK(demand.container == Request{{cpus(4), memory(1_GiB)}, gpu(1)});
  CHECK(driver.decide_at(1h).releases.empty());
  driver.finish(ids[1]);
  driver.decide();
  CHECK(driver.released == Strings{"e1", "e2"});
  driver.decide_at(1h + 60s);
  CHECK(driver.executor_count() == 0);
}

TEST_CASE("The shuffle timeout starts to matter only when the output has been read") {
  const ResourceProfile other{cores_and(1)};
  Driver driver{four_slots_under({.shuffle_timeout = 20min})};
  const auto ids = driver.submit_all({{.name = "a"},
                                      {.name = "b", .profile = other, .after = {"a"}},
                                      {.name = "c", .profile = other, .after = {"b"}}});
  driver.supply();
  driver.finish(ids[0]);
  CHECK_FALSE(driver.supply().next_call);
  driver.finish(ids[1]);
  CHECK(driver.decide().next_call == Time{20min});
  driver.decide_at(20min);
  CHECK(driver.released == Strings{"e1"});
}

TEST_CASE("With a shuffle service, output holds no executor") {
  StageSchedulerOptions options = four_slots_under({.idle_timeout = 0s});
  options.has_shuffle_service = true;
  Driver driver{options};
  const auto ids = driver.submit_all(
      {{.name = "a"}, {.name = "b", .profile = ResourceProfile{cores_and(1)}, .after = {"a"}}});
  driver.supply();
  driver.finish(ids[0]);
  CHECK(driver.supply().launches.at(0).task.stage == ids[1]);
  CHECK(driver.released == Strings{"e1"});
}

TEST_CASE("A stage whose reader is cancelled does not run again for the output that it loses") {
  Driver driver{four_slots_under({.grain = Grain::fine})};
  const auto ids = driver.submit_all(
      {{.name = "a", .tasks = 8, .barrier = true}, {.name = "b", .after = {"a"}}});
  driver.supply();
  driver.scheduler.cancel(driver.now, ids[1]);
  driver.finish(ids[0], 4);
  CHECK(driver.decide().kills.empty());
  CHECK(driver.released.size() == 1);
}

TEST_CASE("In fine grain, executors stay whole for the stage that will read their output") {
  Driver driver{four_slots_under({.grain = Grain::fine})};
  const auto ids =
      driver.submit_all({{.name = "a", .tasks = 8}, {.name = "b", .tasks = 8, .after = {"a"}}});
  driver.supply();
  driver.finish(ids[0], 7);
  CHECK(driver.decide().shrinks.empty());
  driver.finish(ids[0]);
  CHECK(driver.decide().launches.size() == 8);
}

TEST_CASE("Under a cap, a stream of later stages does not keep an earlier one from its executors") {
  Driver driver{{.profile = {cores_and(1)}, .supply = DynamicAllocation{.max_executors = 2}}};
  const StageId first = driver.submit({.tasks = 2});
  driver.supply();
  const StageId barrier = driver.submit(
      {.tasks = 2, .profile = ResourceProfile{cores_and(1, gpu(1))}, .barrier = true});
  const StageId later = driver.submit({.tasks = 100});
  driver.decide();
  driver.finish(first);
  driver.supply();
  CHECK(driver.count(barrier) == 2);
  driver.finish(barrier);
  driver.supply();
  CHECK(driver.count(later) == 2);
}

TEST_CASE("A stage whose input is held while no executor comes for it times out") {
  Driver driver{four_slots_under({})};
  const auto ids = driver.submit_all(
      {{.name = "a"}, {.name = "b", .profile = ResourceProfile{cores_and(1)}, .after = {"a"}}});
  driver.supply();
  driver.finish(ids[0]);
  driver.decide_at(driver.decide().next_call.value().time_since_epoch());
  CHECK(driver.ends.at(ids[1]).result == Result::timed_out);
}

TEST_CASE("A stage that the cap leaves no executor for, while nothing runs, times out") {
  Driver driver{four_slots_under({.max_executors = 1})};
  const auto ids = driver.submit_all(
      {{.name = "a"}, {.name = "b", .profile = ResourceProfile{cores_and(1)}, .after = {"a"}}});
  driver.supply();
  driver.finish(ids[0]);
  driver.now = driver.decide().next_call.value();
  driver.decide();
  CHECK(driver.ends.at(ids[1]).result == Result::timed_out);
}

TEST_CASE("Upfront allocation asks for its executors at the start, and keeps them") {
  Driver driver{{.profile = {cores_and(4)}, .supply = UpfrontAllocation{3}}};
  driver.supply();
  CHECK_FALSE(driver.decide_at(24h).next_call);
  CHECK(driver.executor_count() == 3);
  driver.lose(as_executor(driver.scheduler.executors().find_node("e2").value()));
  CHECK(driver.decide().demands.at(0).missing == 1);
}

TEST_CASE(
    "In fine grain, memory that tasks do not name stays, and an empty executor goes at once") {
  Driver driver{{.profile = {Request{{cpus(4), memory(8_GiB)}, gpu(2)}, cores_and(1, gpu(1))},
                 .supply = DynamicAllocation{.grain = Grain::fine}}};
  const StageId stage = driver.submit({.tasks = 3});
  const StageDecisions decisions = driver.supply();
  CHECK(decisions.shrinks.at(1).resources == ResourceVector{cpus(1), memory(8_GiB)});
  CHECK(decisions.shrinks.at(1).shares == std::vector<Quantity>{1, 0});
  CHECK(driver.demands.at({}).missing == 0);
  driver.finish(stage, 2);
  driver.decide();
  CHECK(driver.released == Strings{"e1"});
}

}  // namespace
TEST_CASE("An ignored or invalid event does not age an idle executor") {
  Driver driver{{.profile = {cores_and(1)}, .supply = DynamicAllocation{}}};
  const ExecutorId idle = driver.add();
  const StageDecisions before = driver.decide();
  REQUIRE(before.next_call == Time{60s});

  StageScheduler& scheduler = driver.scheduler;
  const Time far{1000h};
  CHECK_FALSE(scheduler.finished(far, {}));
  CHECK_FALSE(scheduler.failed(far, {}));
  CHECK_FALSE(scheduler.interrupted(far, {}));
  CHECK_FALSE(scheduler.cancel(far, {}));
  CHECK_FALSE(scheduler.lose_executor(far, {}));
  CHECK_FALSE(scheduler.set_cached(far, {}, true));
  CHECK_FALSE(scheduler.readmit(far, {.executor = idle}));
  CHECK_THROWS_AS(scheduler.exclude(far, {.executor = idle, .device = 9}), InvalidInput);
  CHECK(driver.decide().next_call == before.next_call);
  CHECK(driver.released.empty());
}

}  // namespace accelsched::test
