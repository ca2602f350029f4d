#include <accelsched/placement/policies/spread.hpp>

#include "driver.hpp"

namespace accelsched::test {
namespace {

ExecutorSpec with_addresses_2_and_10() {
  return {.resources = {cpus(8)}, .devices = {{.address = "2"}, {.address = "10"}}};
}

TEST_CASE("Halves fill one device before the next, in the executor's own order") {
  Driver driver{{.profile = task_only(1, gpu(0.5))}};
  driver.add(with_addresses_2_and_10());
  const StageId stage = driver.submit({.tasks = 5});
  driver.decide();
  CHECK(driver.addresses_of(stage) == Strings{"2", "2", "10", "10"});
  CHECK(driver.scheduler.status(stage) == StageStatus{1, 4, 0, Awaits::slots});
}

TEST_CASE("A task-only profile gets its own share, whatever the default's is") {
  Driver driver{{.profile = {cores_and(8, gpu(2)), cores_and(1, gpu(0.5))}}};
  driver.add(with_addresses_2_and_10());
  const Quantity share = GENERATE(0.7, 1.0);
  const StageId stage = driver.submit({.tasks = 3, .profile = task_only(1, gpu(share))});
  driver.decide();
  CHECK(driver.addresses_of(stage) == Strings{"2", "10"});
}

TEST_CASE("Profiles that differ in one stage are an error, unless they are merged") {
  const std::vector parts{task_only(1, gpu(1)), task_only(2, gpu(0.5))};
  CHECK_THROWS_WITH(combine_profiles(parts), mentions("differ"));
  CHECK(combine_profiles(parts, OnConflict::merge) == task_only(2, gpu(1)));
}

TEST_CASE("Profiles that were built apart and are alike are one, and share executors") {
  const auto build = [] { return ResourceProfile{cores_and(4, gpu(1)), cores_and(1)}; };
  CHECK(combine_profiles(std::vector{build(), build()}) == build());

  Driver driver;
  driver.add({.fleet = driver.scheduler.fleet_of(build())});
  driver.submit({.tasks = 2, .profile = build()});
  driver.submit({.tasks = 2, .profile = build()});
  CHECK(driver.decide().launches.size() == 4);
}

TEST_CASE("Stages on one executor take different shares of its GPU") {
  Driver driver;
  driver.add(12, 1);
  const StageId ninths = driver.submit({.tasks = 12, .profile = task_only(1, gpu(1, 9))});
  driver.decide();
  CHECK(driver.count(ninths) == 9);

  driver.finish(ninths);
  driver.decide();
  const StageId large = driver.submit({.tasks = 2, .profile = task_only(1, gpu(0.6))});
  driver.decide();
  CHECK(driver.count(ninths) == 3);
  CHECK(driver.count(large) == 1);

  driver.finish(ninths);
  const StageId more = driver.submit({.tasks = 9, .profile = task_only(1, gpu(1, 9))});
  driver.decide();
  CHECK(driver.count(large) == 1);
  CHECK(driver.count(more) == 3);
}

TEST_CASE("A stage of large tasks does not starve behind a later one of small tasks") {
  Driver driver;
  driver.add(12, 1);
  const StageId first = driver.submit({.tasks = 4, .profile = task_only(1, gpu(0.25))});
  driver.decide();
  const StageId large = driver.submit({.tasks = 1, .profile = task_only(1, gpu(1))});
  const StageId small = driver.submit({.tasks = 100, .profile = task_only(1, gpu(0.25))});
  for (int left = 4; left > 0; --left) {
    driver.decide();
    CHECK(driver.count(small) == 0);
    driver.finish(first, 1);
  }
  driver.decide();
  CHECK(driver.count(large) == 1);
  driver.finish(large);
  driver.decide();
  CHECK(driver.count(small) == 4);
}

TEST_CASE("Tasks pack onto few executors, unless the policy spreads them") {
  const auto places_under = [](AnyPolicy policy) {
    Driver driver{{}, std::move(policy)};
    for (int added = 0; added < 3; ++added) driver.add(2, 0);
    const StageId stage = driver.submit({.tasks = 3});
    driver.decide();
    return driver.places_of(stage);
  };
  CHECK(places_under(BestFit{}) == Strings{"e1", "e1", "e2"});
  CHECK(places_under(Spread{}) == Strings{"e1", "e2", "e3"});
}

TEST_CASE("Larger executors of another profile are used only under compatible reuse, and last") {
  const ResourceProfile small{cores_and(2), cores_and(1)};
  const ResourceProfile large{cores_and(4, gpu(1)), cores_and(1, gpu(1))};
  const Reuse reuse = GENERATE(Reuse::exact, Reuse::compatible);
  Driver driver{{.profile = small, .reuse = reuse}};
  driver.add({.name = "large", .fleet = driver.scheduler.fleet_of(large)});
  driver.add({.name = "small"});
  const StageId stage = driver.submit({.tasks = 3});
  driver.decide();
  CHECK(driver.places_of(stage) ==
        (reuse == Reuse::exact ? Strings{"small", "small"} : Strings{"small", "small", "large"}));
}

TEST_CASE("An executor that was granted half a GPU gives its tasks no more") {
  Driver driver{{.profile = {cores_and(8, gpu(0.5)), cores_and(1, gpu(0.25))}}};
  driver.add();
  driver.submit({.tasks = 4});
  CHECK(driver.decide().launches.size() == 2);
}

TEST_CASE("Pools below their minimum go first, and then by running tasks per weight") {
  const auto winner = [](PoolSpec a, std::size_t a_runs, PoolSpec b, std::size_t b_runs) {
    a.name = "a";
    b.name = "b";
    Driver driver{{.pools = {a, b}}};
    driver.add(a_runs + b_runs, 0);
    if (a_runs != 0) driver.submit({.tasks = a_runs, .pool = "a"});
    if (b_runs != 0) driver.submit({.tasks = b_runs, .pool = "b"});
    driver.decide();
    driver.submit({.pool = "b"});
    const StageId of_a = driver.submit({.pool = "a"});
    driver.add(1, 0);
    return driver.decide().launches.at(0).task.stage == of_a ? 'a' : 'b';
  };
  CHECK(winner({.min_share = 2}, 1, {.weight = 10}, 0) == 'a');
  CHECK(winner({.weight = 2}, 4, {.weight = 1}, 3) == 'a');
  CHECK(winner({.weight = 1}, 4, {.weight = 1}, 3) == 'b');
}

TEST_CASE("Pools share by weight from the first pass, and a fair pool shares among its stages") {
  Driver driver{{.pools = {{"etl", PoolOrder::fair, 2}}}};
  driver.add(12, 0);
  const StageId first = driver.submit({.tasks = 20, .pool = "etl"});
  const StageId second = driver.submit({.tasks = 20, .pool = "etl"});
  const StageId early = driver.submit({.tasks = 20, .pool = "unlisted"});
  const StageId late = driver.submit({.tasks = 20, .pool = "unlisted"});
  driver.decide();
  CHECK(std::vector{driver.count(first), driver.count(second), driver.count(early),
                    driver.count(late)} == std::vector<std::size_t>{4, 4, 4, 0});
}

TEST_CASE("Late and repeated reports change nothing") {
  Driver driver;
  const ExecutorId executor = driver.add(1, 0);
  const StageId stage = driver.submit({.tasks = 1});
  const TaskId first = driver.decide().launches.at(0).task;
  REQUIRE(driver.scheduler.interrupted(driver.now, first));
  const TaskId second = driver.decide().launches.at(0).task;
  CHECK(second == TaskId{stage, 0, 2});
  CHECK_FALSE(driver.scheduler.finished(driver.now, first));
  CHECK_FALSE(driver.scheduler.finished(driver.now, {stage, 7, 1}));
  driver.finish(second);
  CHECK_FALSE(driver.scheduler.failed(driver.now, second));
  CHECK_FALSE(driver.scheduler.cancel(driver.now, stage));
  driver.lose(executor);
  CHECK_FALSE(driver.scheduler.lose_executor(driver.now, executor));
  CHECK(driver.decide().ends == std::vector{StageEnd{stage}});
}

TEST_CASE("Stages and options that make no sense are refused with the cause") {
  Driver driver{{.profile = {cores_and(4, gpu(1))}, .supply = UpfrontAllocation{2}}};
  CHECK_THROWS_WITH(driver.submit({.name = "a", .tasks = 1'000'000'000}),
                    mentions("stage 'a': ") && mentions("not 1000000000"));
  CHECK_THROWS_WITH(driver.submit({.tasks = 2, .preferences = {{}}}),
                    mentions("preferences for 1"));
  CHECK_THROWS_WITH(driver.submit({.profile = task_only(1, gpu(2))}), mentions("needs 2 gpu"));
  CHECK_THROWS_WITH(driver.submit({.profile = ResourceProfile{cores_and(64)}}),
                    mentions("upfront"));
  CHECK_THROWS(driver.submit_all({{.name = "fine"}, {.name = "orphan", .inputs = {StageId{}}}}));
  CHECK_THROWS_WITH(driver.add({.fleet = FleetId{9}}), mentions("no fleet 9"));
  CHECK(driver.supply().launches.empty());

  CHECK_THROWS_WITH(StageScheduler{{.supply = DynamicAllocation{}}}, mentions("describes none"));
  CHECK_THROWS_WITH(
      (StageScheduler{{.profile = {cores_and(1)}, .supply = DynamicAllocation{.ratio = 0}}}),
      mentions("ratio"));
  CHECK_THROWS_WITH((StageScheduler{{.pools = {{.name = "a", .weight = 0}}}}), mentions("weight"));
}

}  // namespace
TEST_CASE("A stage that misspells a listed pool is refused") {
  Driver driver{{.pools = {{.name = "production", .weight = 9}}}};
  CHECK_THROWS_WITH(driver.submit({.pool = "Production"}), mentions("'production'?"));
  CHECK_NOTHROW(driver.submit({.pool = "other"}));
}

}  // namespace accelsched::test
