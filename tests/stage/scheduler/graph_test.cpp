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
  CHECK_FALSE(driver.scheduler.status(ids[1]));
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
