#include "driver.hpp"

namespace accelsched::test {
namespace {

TEST_CASE("A cycle of stages is spelled out") {
  CHECK_THROWS_WITH(graph_of({{.name = "report", .after = {"train"}},
                              {.name = "train", .after = {"etl"}},
                              {.name = "etl", .after = {"score"}},
                              {.name = "score", .after = {"train"}}}),
                    "the stages form a cycle: train after etl after score after train");
  CHECK_THROWS_WITH(graph_of({{.name = "a", .after = {"a"}}}), mentions("a after a"));
  CHECK_THROWS_WITH(graph_of({{.name = "a", .after = {"b"}}}), mentions("'b', which is not in"));
  CHECK_THROWS_WITH(graph_of({{.name = "a"}, {.name = "a"}}), mentions("two stages"));
}

TEST_CASE("A stage starts when all its inputs have finished") {
  Driver driver;
  driver.add(8, 0);
  const auto ids = driver.submit_all(
      {{.name = "join", .after = {"left", "right"}}, {.name = "left"}, {.name = "right"}});
  CHECK(driver.decide().launches.size() == 2);
  driver.finish(ids[1]);
  CHECK(driver.decide().launches.empty());
  CHECK(driver.awaits(ids[0]) == Awaits::inputs);
  driver.finish(ids[2]);
  driver.decide();
  driver.finish(ids[0]);
  driver.decide();
  CHECK(driver.ends.size() == 3);
  CHECK(driver.scheduler.status(ids[1]) == StageStatus{.finished = 1, .result = Result::finished});
}

TEST_CASE("A stage of no tasks finishes in its turn, and a launch names its stage") {
  Driver driver;
  driver.add(1, 0);
  const auto ids = driver.submit_all(
      {{.name = "a"},
       {.name = "none", .tasks = 0, .after = {"a"}, .barrier = GENERATE(false, true)},
       {.name = "c", .after = {"none"}}});
  CHECK(driver.decide().launches.at(0).stage_name == "a");
  CHECK(driver.ends.empty());
  driver.finish(ids[0]);
  CHECK(driver.decide().launches.at(0).stage_name == "c");
  CHECK(driver.ends.at(ids[1]).result == Result::finished);
  const StageId alone = driver.submit({.tasks = 0});
  CHECK(driver.decide().ends.at(0).stage == alone);
}

TEST_CASE("A stage added after a running one waits for it, and for the output that it has lost") {
  Driver driver;
  const ExecutorId first = driver.add(1, 0);
  driver.add(1, 0);
  const StageId map = driver.submit({.tasks = 2});
  driver.decide();
  driver.finish(map, 1);
  driver.lose(first);
  const StageId reduce = driver.submit({.inputs = {map}});
  driver.finish(map);
  CHECK(driver.decide().launches.at(0).task == TaskId{map, 0, 2});
  driver.finish(map);
  CHECK(driver.decide().launches.at(0).task.stage == reduce);
}

TEST_CASE(
    "A retained stage keeps its output until it is released, and remakes it only for a reader") {
  Driver driver{{.profile = {cores_and(1)}, .supply = DynamicAllocation{.idle_timeout = 0s}}};
  const StageId map = driver.submit({.tasks = 2, .retained = true});
  const ExecutorId holder = driver.supply().launches.at(1).executor;
  driver.finish(map);
  driver.decide_at(24h);
  CHECK(driver.executor_count() == 2);
  driver.lose(holder);
  CHECK(driver.supply().launches.empty());

  for (const std::size_t reruns : {1U, 0U}) {
    const StageId reader = driver.submit({.inputs = {map}});
    driver.decide();
    CHECK(driver.count(map) == reruns);
    driver.finish(map);
    driver.decide();
    CHECK(driver.count(reader) == 1);
    driver.finish(reader);
  }
  CHECK(driver.scheduler.release(driver.now, map));
  driver.decide();
  CHECK(driver.executor_count() == 0);
  CHECK_THROWS_WITH(driver.submit({.inputs = {map}}), mentions("submit that one as retained"));
}

TEST_CASE("A stage added after a retained one that has failed ends too") {
  Driver driver;
  const StageId first = driver.submit({.name = "first", .retained = true});
  driver.scheduler.cancel(driver.now, first);
  const StageId next = driver.submit({.inputs = {first}});
  driver.decide();
  CHECK(driver.ends.at(next).result == Result::input_failed);
}

TEST_CASE("Output that is lost is made again, back to the first stage that lacks any") {
  Driver driver;
  const ExecutorId first = driver.add(1, 0);
  const auto ids = driver.submit_all(
      {{.name = "a"}, {.name = "b", .after = {"a"}}, {.name = "c", .after = {"b"}}});
  for (const StageId stage : {ids[0], ids[1]}) {
    driver.decide();
    driver.finish(stage);
  }
  driver.decide();
  driver.lose(first);
  driver.add(1, 0);
  for (const StageId stage : ids) {
    CHECK(driver.decide().launches.at(0).task == TaskId{stage, 0, 2});
    driver.finish(stage);
  }
  driver.decide();
  CHECK(driver.ends.at(ids[2]).result == Result::finished);
}

TEST_CASE("Output that went to outside storage survives its executor") {
  Driver driver;
  const ExecutorId first = driver.add(1, 0);
  const auto ids =
      driver.submit_all({{.name = "a", .keeps_output = false}, {.name = "b", .after = {"a"}}});
  driver.decide();
  driver.finish(ids[0]);
  driver.lose(first);
  driver.add(1, 0);
  CHECK(driver.decide().launches.at(0).task.stage == ids[1]);
}

TEST_CASE("Cancelling a stage kills its tasks and ends those after it, but not its siblings") {
  Driver driver;
  driver.add(8, 0);
  const auto ids = driver.submit_all({{.name = "a", .tasks = 2},
                                      {.name = "b", .after = {"a"}},
                                      {.name = "c", .after = {"b"}},
                                      {.name = "other"}});
  driver.decide();
  REQUIRE(driver.scheduler.cancel(driver.now, ids[0]));
  CHECK(driver.decide().kills.size() == 2);
  CHECK(driver.ends.at(ids[0]).result == Result::cancelled);
  CHECK(driver.ends.at(ids[2]) == StageEnd{ids[2], Result::input_failed, "it needs stage 'b'"});
  CHECK(driver.count(ids[3]) == 1);
}

}  // namespace
}  // namespace accelsched::test
