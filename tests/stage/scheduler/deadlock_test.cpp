#include "site.hpp"

namespace accelsched::test {
namespace {

const ResourceProfile for_etl{cores_and(8)};
const ResourceProfile for_training{cores_and(8, gpu(2)), cores_and(1, gpu(1))};

std::vector<Stage> pipeline_of(std::size_t etl_tasks, std::size_t trainers = 4) {
  return {{.name = "etl", .tasks = etl_tasks},
          {.name = "train",
           .tasks = trainers,
           .profile = for_training,
           .after = {"etl"},
           .barrier = true}};
}

/// Finishes what runs, and returns how many tasks that was.
std::size_t finish_all(Driver& driver) {
  const auto running = std::exchange(driver.running, {});
  for (const auto& entry : running) driver.scheduler.finished(driver.now, entry.first);
  return running.size();
}

/// The clock stands still, so nothing can depend on a timeout. Returns how many tasks ran.
std::size_t run_out(Driver& driver) {
  std::size_t tasks = 0;
  for (int round = 0; round < 200; ++round) {
    driver.supply();
    tasks += finish_all(driver);
  }
  return tasks;
}

TEST_CASE("The guide's pipeline leaves room under the cap for training, and runs nothing twice") {
  const std::size_t tasks = GENERATE(0U, 49U, 5000U);
  Driver driver{{.profile = for_etl, .supply = DynamicAllocation{.max_executors = 8}}};
  const auto ids = driver.submit_all(pipeline_of(tasks));
  CHECK(run_out(driver) == tasks + 4);
  CHECK(driver.ends.at(ids[1]).result == Result::finished);
}

TEST_CASE("Two wide stages on different fleets get half of the cap each") {
  Driver driver{{.profile = for_etl, .supply = DynamicAllocation{.max_executors = 8}}};
  driver.submit_all(
      {{.name = "etl", .tasks = 999}, {.tasks = 999, .profile = for_training, .after = {"etl"}}});
  driver.decide();
  CHECK(driver.target() == 4);
}

TEST_CASE("A stage that comes when output fills the cap has just enough of that made again") {
  Driver driver{{.profile = for_etl, .supply = DynamicAllocation{.max_executors = 8}}};
  const StageId etl = driver.submit({.tasks = 64, .retained = true});
  run_out(driver);
  const StageId train =
      driver.submit({.tasks = 4, .profile = for_training, .barrier = true, .inputs = {etl}});
  CHECK(run_out(driver) == 16 + 4);
  CHECK(driver.ends.at(train).result == Result::finished);
}

TEST_CASE("No output is given up for executors that are only slow to come") {
  Driver driver{{.profile = for_etl, .supply = DynamicAllocation{}}};
  driver.submit_all(pipeline_of(64));
  driver.supply();
  finish_all(driver);
  driver.decide();
  CHECK(driver.decide_at(9min).releases.empty());
  CHECK(driver.decide_at(10min).releases.size() == 4);
  CHECK(driver.ends.size() == 1);
}

TEST_CASE("Applications whose output fills the cluster all finish, without any timeout") {
  const std::size_t count = GENERATE(1U, 2U, 3U);
  const std::size_t trainers = GENERATE(4U, 14U);
  const bool has_busy_neighbour = GENERATE(false, true);
  Site site;
  site.add_nodes(8, {cpus(12)}, 2);
  if (has_busy_neighbour) site.scheduler.submit(site.now, cores_and(1));
  std::vector<std::pair<Driver*, StageId>> applications;
  for (std::size_t at = 0; at < count; ++at) {
    Driver& driver = site.join({.profile = for_etl, .supply = DynamicAllocation{}});
    site.link(at).submit_driver(site.now);
    applications.emplace_back(&driver, driver.submit_all(pipeline_of(64 / count + 8, trainers))[1]);
  }
  for (int round = 0; round < 80; ++round) {
    site.settle();
    for (std::size_t at = 0; at < count; ++at) {
      const auto [driver, train] = applications[at];
      driver->ends.contains(train) ? site.link(at).close(site.now)
                                   : static_cast<void>(finish_all(*driver));
    }
  }
  CAPTURE(count, trainers, has_busy_neighbour);
  for (const auto& [driver, train] : applications)
    CHECK(driver->scheduler.status(train)->result == Result::finished);
}

TEST_CASE("An application keeps its output while it waits for a job that will end") {
  Site site;
  site.add_nodes(4, {cpus(8)}, 2);
  const JobId other = site.scheduler.submit_gang(site.now, gang_of(2, cores_and(8)));
  Driver& driver = site.join({.profile = for_etl, .supply = DynamicAllocation{}});
  const auto ids = driver.submit_all(pipeline_of(16));
  site.settle();
  finish_all(driver);
  site.settle();
  CHECK(driver.released.empty());
  site.scheduler.finished(site.now, *site.scheduler.run_of(other));
  site.settle();
  CHECK(driver.count(ids[1]) == 4);
}

}  // namespace
}  // namespace accelsched::test
