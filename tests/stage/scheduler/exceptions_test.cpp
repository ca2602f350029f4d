#include "driver.hpp"
#include "placement/fuse.hpp"
#include "support/failing_memory.hpp"

namespace accelsched::test {
namespace {

using testing::Fuse;
using testing::Fused;

/// A barrier, tasks with wishes and tasks without, and a barrier that can never fit.
std::vector<StageId> submit_all_kinds(Driver& driver) {
  driver.add(4, 2, "a");
  driver.add(4, 2, "b");
  driver.now += 10min;
  return {driver.submit({.tasks = 2, .profile = task_only(1, gpu(1)), .barrier = true}),
          driver.submit({.tasks = 2, .preferences = {{{.host = "b"}}, {{.host = "a"}}}}),
          driver.submit({.tasks = 2}), driver.submit({.tasks = 9, .barrier = true}),
          driver.submit({.tasks = 5, .profile = task_only(1, gpu(1)), .barrier = true})};
}

TEST_CASE("Wherever the policy throws, the next call brings the stage scheduler's decisions") {
  Driver calm;
  const std::vector<StageId> stages = submit_all_kinds(calm);
  calm.decide();
  REQUIRE(calm.running.size() == 6);
  Fuse fuse;
  for (std::size_t calls = 0;; ++calls) {
    CAPTURE(calls);
    Driver driver{{}, Fused<BestFit>{&fuse}};
    REQUIRE_FALSE(fuse.blows_after(0, [&] { submit_all_kinds(driver); }));
    if (!fuse.blows_after(calls, [&] { driver.decide(); })) break;
    driver.decide();
    for (const StageId stage : stages) REQUIRE(driver.places_of(stage) == calm.places_of(stage));
    REQUIRE(driver.ends == calm.ends);
    REQUIRE(driver.ends.at(stages.back()).result == Result::impossible);
  }
}

TEST_CASE("A launch that a throw held back is dropped if its stage or executor goes meanwhile") {
  const bool cancels = GENERATE(true, false);
  Fuse fuse;
  for (std::size_t calls = 0;; ++calls) {
    CAPTURE(calls);
    Driver driver{{}, Fused<BestFit>{&fuse}};
    const ExecutorId executor = driver.add(4, 0, "a");
    const StageId stage = driver.submit({.tasks = 2, .preferences = {{{.host = "a"}}, {}}});
    if (!fuse.blows_after(calls, [&] { driver.decide(); })) break;
    cancels ? driver.scheduler.cancel({}, stage) : driver.scheduler.lose_executor({}, executor);
    const StageDecisions decisions = driver.decide();
    REQUIRE(decisions.launches.empty());
    REQUIRE(decisions.kills.empty());
  }
}

TEST_CASE("A stage scheduler that runs out of memory in a change answers nothing afterwards") {
  const StageGraph graph = graph_of({{.name = "map", .tasks = 3}, {.after = {"map"}}});
  for (std::size_t allowed = 0;; ++allowed) {
    CAPTURE(allowed);
    StageScheduler scheduler{{.profile = {cores_and(2)}, .supply = DynamicAllocation{}}};
    const auto work = [&] {
      const StageId stage = scheduler.submit_graph({}, graph).front();
      const ExecutorId executor = scheduler.add_executor({}, {.name = "e"});
      const StageDecisions decisions = scheduler.decide({});
      scheduler.finished({}, decisions.launches[0].task);
      scheduler.failed({}, decisions.launches[1].task);
      scheduler.exclude({}, {.host = "e"});
      scheduler.lose_executor({}, executor);
      static_cast<void>(scheduler.status(stage));
      scheduler.cancel({}, stage);
    };
    if (!testing::runs_out_after(allowed, work)) {
      CHECK(allowed > 50);
      break;
    }
    REQUIRE_THROWS_WITH(scheduler.decide({}), mentions("ran out of memory"));
    REQUIRE_THROWS_WITH(scheduler.executors(), mentions("ran out of memory"));
  }
}

}  // namespace
}  // namespace accelsched::test
