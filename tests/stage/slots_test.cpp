#include <accelsched/stage/slots.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

Slots slots_for(int cores, int gpu_count, DeviceRequest task_gpu, int task_cpus = 1) {
  return slots_of({.executor = Request{{cpus(cores)}, gpu(gpu_count)},
                   .task = {{cpus(task_cpus)}, std::move(task_gpu)}});
}

}  // namespace

TEST_CASE("Whole GPUs limit an executor's slots, and the spare CPUs are waste") {
  const Slots slots = slots_for(8, 2, gpu(1));
  CHECK(slots == Slots{2, "gpu", {{"cpus", Quantity{6}, Quantity{8}}}});
  CHECK(to_string(slots.waste.at(0)) == "6 of 8 cpus stay idle on every executor");
}

TEST_CASE("When CPUs and GPUs run out together, CPUs are the limit and nothing is wasted") {
  CHECK(slots_for(8, 2, gpu(0.25)) == Slots{8, "cpus"});
}

TEST_CASE("A fraction never spans two GPUs") {
  // Three of 0.3 on each, although 2 / 0.3 is over six; one of 0.6 on each, and not three.
  CHECK(slots_for(6, 2, gpu(0.3)) == Slots{6, "cpus", {{"gpu", Quantity{0.2}, Quantity{2}}}});
  CHECK(slots_for(16, 2, gpu(0.6)).count == 2);
}

TEST_CASE("n shares of 1/n fill a GPU, even where doubles would lose one") {
  const int n = GENERATE(3, 93, 99, 1000);
  const Slots slots = slots_for(n + 1, 1, gpu(1, n));
  CHECK(slots ==
        Slots{static_cast<std::size_t>(n), "gpu", {{"cpus", Quantity{1}, Quantity{n + 1}}}});
}

TEST_CASE("Tasks of several CPUs or GPUs leave the remainder idle") {
  CHECK(slots_for(2, 5, gpu(2)).waste == std::vector<Waste>{{"gpu", Quantity{1}, Quantity{5}}});
  CHECK(slots_for(8, 4, gpu(1), 3) ==
        Slots{2, "cpus", {{"cpus", Quantity{2}, Quantity{8}}, {"gpu", Quantity{2}, Quantity{4}}}});
}

TEST_CASE("GPUs that no task asks for are all waste") {
  CHECK(slots_for(8, 2, gpu(0)) == Slots{8, "cpus", {{"gpu", Quantity{2}, Quantity{2}}}});
}

TEST_CASE("Memory limits the slots of tasks that ask for it") {
  const Request executor{{cpus(8), memory(10_GiB)}, gpu(1).at_least(40_GiB)};
  const Slots by_host = slots_of({executor, {{cpus(1), memory(4_GiB)}}});
  CHECK((by_host.count == 2 && by_host.limited_by == "memory"));
  const Slots by_device = slots_of({executor, {{cpus(1)}, gpu(12_GiB)}});
  CHECK((by_device.count == 3 && by_device.limited_by == "gpu"));
}

TEST_CASE("A profile with no room for one task is refused, with the numbers") {
  CHECK_THROWS_WITH(slots_for(8, 1, gpu(2)), "a task needs 2 gpu, but its executor has 1");
  CHECK_THROWS_WITH(slots_for(8, 0, gpu(1)), "a task needs 1 gpu, but its executor has 0");
  CHECK_THROWS_WITH(slots_for(2, 1, gpu(1), 3), "a task needs 3 cpus, but its executor has 2");
  CHECK_THROWS_WITH(slots_of({}), mentions("task-only"));
}

}  // namespace accelsched::testing
