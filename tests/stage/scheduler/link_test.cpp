#include "site.hpp"

namespace accelsched::test {
namespace {

TEST_CASE("On two nodes of one GPU, the driver gets none and each of two executors gets one") {
  Site site;
  site.add_nodes(2, {cpus(8), memory(32_GiB)}, 1);
  Driver& driver =
      site.join({.profile = {Request{{cpus(4), memory(8_GiB)}, gpu(1)}, cores_and(1, gpu(1))},
                 .supply = UpfrontAllocation{2}});
  const JobId itself = site.link(0).submit_driver(site.now);
  const StageId stage = driver.submit({.tasks = 2});
  site.settle();
  CHECK(site.scheduler.members(itself)[0].placement.devices().empty());
  const std::vector<Launch> tasks = driver.tasks_of(stage);
  CHECK(driver.addresses_of(stage) == Strings{"0", "0"});
  CHECK(tasks.at(0).node.labels().at("host") != tasks.at(1).node.labels().at("host"));
}

TEST_CASE("When one of 48 tasks still runs, the rest of the cluster goes to a second application") {
  const ResourceProfile profile{Request{{cpus(8), memory(16_GiB)}},
                                Request{{cpus(1), memory(2_GiB)}},
                                {cpus(0.5), memory(1_GiB)}};
  const Grain grain = GENERATE(Grain::fine, Grain::coarse);
  Site site;
  site.add_nodes(6, {cpus(8.5), memory(17_GiB)}, 0);
  Driver& first = site.join({.profile = profile, .supply = DynamicAllocation{.grain = grain}});
  const StageId stage = first.submit({.tasks = 48});
  site.settle();
  REQUIRE(first.count(stage) == 48);

  first.finish(stage, 47);
  site.settle();
  if (grain == Grain::coarse) {
    CHECK(site.held("cpus") == Quantity{51});
    site.now += 60s;
    site.settle();
  }
  CHECK(first.executor_count() == 1);
  CHECK(site.held("cpus") == Quantity{grain == Grain::fine ? 1.5 : 8.5});
  CHECK(site.held("memory") == (grain == Grain::fine ? 3_GiB : 17_GiB));

  Driver& second =
      site.join({.profile = {cores_and(0.5), cores_and(0.5)}, .supply = DynamicAllocation{}});
  second.submit({.tasks = 200});
  site.settle();
  CHECK(site.held("cpus") == Quantity{51});
  CHECK(second.running.size() == (grain == Grain::fine ? 99 : 85));
}

TEST_CASE("Barrier stages of two applications take turns, and their executors go back one by one") {
  const StageSchedulerOptions options{.profile = {cores_and(1, gpu(1)), cores_and(1, gpu(1))},
                                      .supply = DynamicAllocation{.grain = Grain::fine}};
  Site site;
  site.add_nodes(2, {cpus(8)}, 2);
  Driver& first = site.join(options);
  Driver& second = site.join(options);
  const StageId ahead = first.submit({.tasks = 3, .barrier = true});
  const StageId behind = second.submit({.tasks = 3, .barrier = true});
  site.settle();
  CHECK(second.executor_count() == 0);
  first.finish(ahead, 2);
  site.settle();
  CHECK(first.count(ahead) == 1);
  CHECK(second.count(behind) == 3);
}

TEST_CASE("An executor that is asked back takes no new task, and goes when its tasks end") {
  Site site{{.preemption = {.for_priority = true}}};
  site.add_nodes(1, {cpus(2)}, 0);
  Driver& driver =
      site.join({.profile = {cores_and(2)}, .supply = DynamicAllocation{}}, {.grace = 1min});
  const StageId stage = driver.submit({.tasks = 10});
  site.settle();
  const JobId urgent = site.scheduler.submit(site.now, cores_and(2), {.priority = 9});
  site.settle();
  driver.finish(stage);
  site.settle();
  CHECK(driver.running.empty());
  CHECK(site.scheduler.state(urgent) == JobState::running);
  site.scheduler.finished(site.now, {urgent, 1});
  site.settle();
  CHECK(driver.count(stage) == 2);
}

TEST_CASE("A reclaim that is withdrawn ends no exclusion but its own") {
  const std::string excluded_by = GENERATE("nobody", "failures", "the host", "the host, later");
  CAPTURE(excluded_by);
  Site site{{.preemption = {.for_priority = true}}};
  site.add_nodes(1, {cpus(2)}, 0);
  Driver& driver = site.join(
      {.profile = {cores_and(2)}, .supply = UpfrontAllocation{1}, .exclusion = {.failures = 1}},
      {.grace = 1min});
  const StageId stage = driver.submit({.tasks = 10});
  site.settle();
  const Launch second = driver.tasks_of(stage).at(1);
  const Exclusion executor{.executor = second.executor};
  if (excluded_by == "the host") driver.scheduler.exclude(site.now, executor);
  const JobId urgent = site.scheduler.submit(site.now, cores_and(2), {.priority = 9});
  site.settle();
  if (excluded_by == "the host, later") driver.scheduler.exclude(site.now, executor);
  excluded_by == "failures" ? driver.fail(second.task) : driver.finish(second.task);
  site.settle();
  REQUIRE(driver.count(stage) == 1);

  site.scheduler.cancel(site.now, urgent);
  site.settle();
  CHECK(driver.count(stage) == (excluded_by == "nobody" ? 2 : 1));
  CHECK(driver.scheduler.exclusions().size() == (excluded_by == "nobody" ? 0 : 1));
}

TEST_CASE("An executor whose slack is on loan shrinks when the loan ends") {
  Site site{{.lending = Lending{.estimator = FixedEstimator{0.25}}}};
  site.add_nodes(1, {cpus(4)}, 0);
  Driver& driver = site.join(
      {.profile = {cores_and(4), cores_and(1)}, .supply = DynamicAllocation{.grain = Grain::fine}});
  const StageId stage = driver.submit({.tasks = 4});
  site.settle();
  const JobId borrower = site.scheduler.submit(site.now, cores_and(1), {.best_effort = true});
  site.settle();
  driver.finish(stage, 3);
  site.settle();
  CHECK(site.held("cpus") == Quantity{4});
  REQUIRE(site.scheduler.finished(site.now, {borrower, 1}));
  site.settle();
  CHECK(site.held("cpus") == Quantity{1});
}

TEST_CASE("Applications with several barrier stages do not share out the room in useless parts") {
  Site site{{.backfill = Backfill::greedy()}, Fair{}};
  site.add_nodes(1, {cpus(4)}, 0);
  for (int count = 0; count < 4; ++count) site.scheduler.submit(site.now, cores_and(1));
  const std::vector<Start> earlier = site.scheduler.decide(site.now).starts;
  std::vector<Driver*> drivers;
  for (const char* queue : {"a", "b"}) {
    site.scheduler.set_queue({.name = queue});
    drivers.push_back(
        &site.join({.profile = {cores_and(1)}, .supply = DynamicAllocation{}}, {.queue = queue}));
    for (int count = 0; count < 2; ++count) drivers.back()->submit({.tasks = 3, .barrier = true});
  }
  for (const Start& start : earlier) {
    site.scheduler.finished(site.now, start.run);
    site.settle();
  }
  CHECK(drivers[0]->running.size() + drivers[1]->running.size() == 3);
}

TEST_CASE("Ordinary tasks get executors while a barrier stage waits for more than there are") {
  Site site;
  site.add_nodes(1, {cpus(2)}, 0);
  Driver& driver = site.join({.profile = {cores_and(1)}, .supply = DynamicAllocation{}});
  driver.submit({.tasks = 5, .barrier = true});
  const StageId ordinary = driver.submit({.tasks = 2});
  site.settle();
  CHECK(driver.count(ordinary) == 2);
}

TEST_CASE("A link names its executors around those that the host has added") {
  Site site;
  site.add_nodes(1, {cpus(2)}, 0);
  Driver& driver = site.join({.profile = {cores_and(1)}, .supply = UpfrontAllocation{2}});
  driver.add({.name = "1"});
  const StageId stage = driver.submit({.tasks = 2});
  site.settle();
  CHECK(driver.places_of(stage) == Strings{"1", "2"});
}

TEST_CASE("A driver is retried only as often as the link's terms say") {
  Site site;
  site.add_nodes(1, {cpus(8), memory(32_GiB)}, 0);
  site.join({}, {.max_retries = 0});
  const JobId itself = site.link(0).submit_driver(site.now);
  site.settle();
  REQUIRE(site.scheduler.failed(site.now, {itself, 1}));
  CHECK(site.scheduler.state(itself) == JobState::gone);
}

TEST_CASE("A member that is trimmed frees its queue's quota, and cannot keep more than it has") {
  Scheduler scheduler;
  scheduler.add_node({"n", {cpus(8)}, gpus(2)});
  scheduler.set_queue({.name = "q", .limit = {cpus(4)}});
  scheduler.submit({}, cores_and(4, gpu(2)), {.queue = "q"});
  const AllocationId member = scheduler.decide({}).starts.at(0).allocations.at(0);
  scheduler.submit({}, cores_and(3, gpu(1)), {.queue = "q"});
  CHECK(scheduler.decide({}).starts.empty());
  CHECK_THROWS_WITH(scheduler.trim({}, member, {.resources = {cpus(5)}}),
                    mentions("holds 4 cpus cannot keep 5"));
  REQUIRE(scheduler.trim({}, member, {.resources = {cpus(1)}, .grants = {{{0}}}}));
  CHECK(scheduler.decide({}).starts.at(0).members.at(0).placement.devices() == DeviceSet{1});
}

}  // namespace
}  // namespace accelsched::test
