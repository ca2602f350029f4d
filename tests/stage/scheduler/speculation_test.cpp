#include "driver.hpp"

namespace accelsched::test {
namespace {

/// Nine of ten tasks have taken a second each, on host "a".
TaskId leave_a_straggler(Driver& driver, bool is_barrier = false) {
  driver.add(10, 0, "a");
  const StageId stage = driver.submit({.tasks = 10, .barrier = is_barrier});
  driver.decide();
  driver.now += 1s;
  driver.finish(stage, 9);
  return {stage, 9, 1};
}

TEST_CASE("A straggler gets a second attempt on another host, and the first to succeed wins") {
  Driver driver{{.speculation = Speculation{}}};
  const TaskId slow = leave_a_straggler(driver);
  driver.add(1, 0, "a");
  CHECK(driver.decide().next_call == Time{3001ms});
  CHECK(driver.decide_at(3001ms).launches.empty());
  const ExecutorId elsewhere = driver.add(4, 0, "b");
  const Launch twin = driver.decide().launches.at(0);
  CHECK(std::tuple{twin.task.attempt, twin.executor, twin.is_speculative} ==
        std::tuple{2, elsewhere, true});
  CHECK(driver.decide_at(1h).launches.empty());

  const bool does_twin_win = GENERATE(true, false);
  const TaskId loser = does_twin_win ? slow : twin.task;
  driver.finish(does_twin_win ? twin.task : slow);
  CHECK_FALSE(driver.scheduler.finished(driver.now, loser));
  CHECK(driver.decide().kills.at(0).task == loser);
  CHECK(driver.ends.at(slow.stage).result == Result::finished);
  CHECK(driver.scheduler.executors().allocation_count() == 0);
}

TEST_CASE("If the second attempt fails, the first runs on, and a third goes to a third host") {
  Driver driver{{.speculation = Speculation{}}};
  const TaskId slow = leave_a_straggler(driver);
  driver.add(1, 0, "b");
  driver.fail(driver.decide_at(4s).launches.at(0).task);
  CHECK(driver.decide().launches.empty());
  driver.add(1, 0, "c");
  CHECK(driver.decide().launches.at(0).task == TaskId{slow.stage, 9, 3});
  driver.scheduler.cancel(driver.now, slow.stage);
  CHECK(driver.decide().kills.size() == 2);
}

TEST_CASE("No task is speculated by default, or in a barrier stage, or while another stage waits") {
  const int reason = GENERATE(0, 1, 2);
  Driver driver{{.speculation = reason == 0 ? std::nullopt : std::optional{Speculation{}}}};
  const TaskId slow = leave_a_straggler(driver, reason == 1);
  driver.add(1, 0, "b");
  if (reason == 2) driver.submit({.tasks = 20});
  driver.decide_at(1h);
  CHECK(driver.count(slow.stage) == 1);
}

TEST_CASE("Dynamic allocation asks for a second executor for a straggler") {
  Driver driver{
      {.profile = {cores_and(10)}, .supply = DynamicAllocation{}, .speculation = Speculation{}}};
  leave_a_straggler(driver);
  driver.now += 3s;
  CHECK(driver.supply().launches.at(0).is_speculative);
}

}  // namespace
}  // namespace accelsched::test
