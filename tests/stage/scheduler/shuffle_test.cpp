#include "driver.hpp"

namespace accelsched::test {
namespace {

/// Four map tasks have finished, two on each executor, and a reducer runs.
struct Shuffle {
  explicit Shuffle(StageSchedulerOptions options = {}, bool keeps_output = true)
      : driver(std::move(options)) {
    const auto ids = driver.submit_all({{.name = "map", .tasks = 4, .keeps_output = keeps_output},
                                        {.name = "reduce", .after = {"map"}}});
    map = ids[0];
    reduce = ids[1];
    finish_maps();
  }

  void finish_maps() {
    driver.decide();
    driver.finish(map);
    driver.decide();
  }

  /// Returns the indexes of the map tasks that run again.
  std::vector<std::uint32_t> fail_to_fetch(TaskId writer) {
    const TaskId reader = driver.tasks_of(reduce).at(0).task;
    REQUIRE(driver.scheduler.fetch_failed(driver.now, reader, writer));
    driver.running.erase(reader);
    driver.decide();
    std::vector<std::uint32_t> indexes;
    for (const Launch& launch : driver.tasks_of(map)) indexes.push_back(launch.task.index);
    return indexes;
  }

  Driver driver;
  ExecutorId first = driver.add(2, 0, "a");
  ExecutorId second = driver.add(2, 0, "b");
  StageId map;
  StageId reduce;
};

TEST_CASE("A fetch failure reruns the maps that were stored together, and blames no reducer") {
  Shuffle it{{.has_shuffle_service = GENERATE(false, true), .max_failures = 1}};
  CHECK(it.fail_to_fetch({it.map, 3, 1}) == std::vector<std::uint32_t>{2, 3});
  CHECK(it.driver.awaits(it.reduce) == Awaits::inputs);
  it.finish_maps();
  // A late report of the same loss.
  CHECK(it.fail_to_fetch({it.map, 3, 1}).empty());
  CHECK(it.driver.count(it.reduce) == 1);
  CHECK(it.driver.scheduler.exclusions().empty());
}

TEST_CASE("Output in outside storage is made again one task at a time") {
  Shuffle it{{}, false};
  CHECK(it.fail_to_fetch({it.map, 3}) == std::vector<std::uint32_t>{3});
}

TEST_CASE("A task that keeps finding its input lost ends its stage") {
  Shuffle it;
  for (int round = 0; round < 4; ++round) {
    it.finish_maps();
    it.fail_to_fetch({it.map, 0});
  }
  CHECK(it.driver.ends.at(it.reduce).message ==
        "task 0 has found its input lost 4 times, last that of task 0 of stage 'map'");
}

TEST_CASE("A fetch failure that names no input is refused, and the reader runs on") {
  Shuffle it;
  const TaskId reader{it.reduce, 0, 1};
  CHECK_THROWS_WITH(it.driver.scheduler.fetch_failed({}, reader, {it.map, 4}),
                    mentions("has no task 4"));
  CHECK_THROWS_WITH(it.driver.scheduler.fetch_failed({}, reader, reader),
                    mentions("does not come after"));
  it.driver.finish(it.reduce);
}

TEST_CASE("A shuffle service keeps the output of a lost executor, until its host's is lost") {
  Shuffle it{{.has_shuffle_service = true}};
  it.driver.lose(it.second);
  it.driver.decide();
  CHECK(it.driver.scheduler.status(it.map)->finished == 4);
  CHECK(it.driver.scheduler.lose_output(it.driver.now, "b"));
  CHECK(it.driver.scheduler.status(it.map)->finished == 2);
  CHECK_FALSE(it.driver.scheduler.lose_output(it.driver.now, "b"));
}

TEST_CASE("An executor whose output has moved goes without a rerun") {
  Shuffle it;
  StageScheduler& scheduler = it.driver.scheduler;
  const bool goes_to_storage = GENERATE(false, true);
  REQUIRE(scheduler.decommission(it.driver.now, it.second));
  REQUIRE(scheduler.move_output(it.driver.now, it.second,
                                goes_to_storage ? std::nullopt : std::optional{it.first}));
  it.driver.lose(it.second);
  CHECK(scheduler.status(it.map)->finished == 4);
  it.driver.lose(it.first);
  CHECK(scheduler.status(it.map)->finished == (goes_to_storage ? 2 : 0));
}

TEST_CASE("A decommissioned executor is replaced, and is given back once its output has moved") {
  Driver driver{{.profile = {cores_and(1)}, .supply = DynamicAllocation{}}};
  const auto ids = driver.submit_all({{.name = "map"}, {.after = {"map"}}});
  const ExecutorId old = driver.supply().launches.at(0).executor;
  driver.scheduler.decommission(driver.now, old);
  driver.finish(ids[0]);
  const ExecutorId fresh = driver.supply().launches.at(0).executor;
  CHECK(driver.released.empty());
  driver.scheduler.move_output(driver.now, old, fresh);
  CHECK(driver.decide().releases.at(0).executor == old);
}

TEST_CASE("A rerun that crashes every executor ends the stage that needs it") {
  Shuffle it{{.max_executor_losses = 2}};
  it.driver.lose(it.first);
  it.driver.decide();
  it.driver.lose(it.second);
  const ExecutorId third = it.driver.add(4, 0);
  it.driver.decide();
  it.driver.lose(third);
  it.driver.decide();
  CHECK(it.driver.ends.at(it.reduce).result == Result::input_failed);
}

}  // namespace
}  // namespace accelsched::test
