#include "driver.hpp"

namespace accelsched::test {
namespace {

TEST_CASE("A task goes to its host after 3 s, its rack after 6 s and anywhere after 9 s") {
  const auto [host, rack, level, seconds] =
      GENERATE(std::tuple{"a", "r1", Locality::host, 3}, std::tuple{"b", "r1", Locality::rack, 6},
               std::tuple{"c", "r2", Locality::any, 9});
  Driver driver;
  driver.add(1, 0, "a", "r1");
  driver.submit({.name = "in the way"});
  driver.decide();
  driver.add(1, 0, host, rack);
  const StageId stage = driver.submit({.preferences = {{{.executor = "e1"}}}});

  StageDecisions decisions = driver.decide();
  CHECK(driver.awaits(stage) == Awaits::locality);
  while (decisions.launches.empty()) {
    driver.now = decisions.next_call.value();
    decisions = driver.decide();
  }
  CHECK(driver.now == Time{std::chrono::seconds{seconds}});
  CHECK(decisions.launches[0].locality == level);
}

TEST_CASE("Each task goes to its own data, and those without any wish wait for nothing") {
  Driver driver;
  for (const char* host : {"a", "b", "c"}) driver.add(1, 0, host);
  const StageId stage =
      driver.submit({.tasks = 3, .preferences = {{}, {{.host = "c"}}, {{.executor = "e1"}}}});
  driver.decide();
  CHECK(driver.places_of(stage) == Strings{"e2", "e3", "e1"});
}

TEST_CASE("No task waits for a place that has no executor which could run it") {
  Driver driver;
  driver.add(8, 0, "a");
  driver.add(8, 1, "b");
  const StageId stage = driver.submit({.tasks = 2,
                                       .profile = task_only(1, gpu(0.5)),
                                       .preferences = {{{.host = "a"}}, {{.host = "gone"}}}});
  driver.decide();
  CHECK(driver.places_of(stage) == Strings{"e2", "e2"});
}

TEST_CASE("A stage that keeps getting local slots on a full cluster keeps its wait") {
  Driver driver;
  driver.add(1, 0, "a");
  driver.add(1, 0, "b");
  const StageId other = driver.submit({.preferences = {{{.host = "b"}}}});
  const StageId stage = driver.submit({.tasks = 4, .preferences = {4, {{.host = "a"}}}});
  driver.decide();
  driver.now += 60s;
  driver.finish(stage);
  driver.decide();
  driver.now += 1s;
  driver.finish(other);
  const StageDecisions decisions = driver.decide();
  CHECK(decisions.launches.empty());
  CHECK(decisions.next_call == Time{63s});
}

}  // namespace
}  // namespace accelsched::test
