// Faults that users of other schedulers have met, and the right outcome for each.

#include "support/rig.hpp"

namespace accelsched::testing {

TEST_CASE("Leftovers on different GPUs are not added together") {
  Rig rig;
  for (const char* name : {"a", "b"}) rig.cluster.add_node({.name = name, .devices = gpus(8)});
  CHECK(rig.fill_with({.devices = gpu(0.18)}) == 80);
  CHECK(rig.run({.devices = gpu(0.18)}) ==
        "2 nodes with no single gpu that has room (at best 0.1 of 0.18)");
}

TEST_CASE("An exact fit is not refused through rounding") {
  Rig rig;
  const NodeId node = rig.cluster.add_node({.name = "a", .devices = gpus(1)});
  const AllocationTerms queue{.owner = OwnerId{1}};
  rig.occupy(node, {}, {0}, 0.7);
  for (int round = 0; round < 100; ++round) {
    const Allocation first = rig.start({.devices = gpu(0.1)}, queue);
    const Allocation second = rig.start({.devices = gpu(0.2)}, queue);
    REQUIRE(rig.cluster.allocated_to(queue.owner).gpus() == Quantity{0.3});
    REQUIRE_FALSE(rig.place({.devices = gpu(0.01)}));
    rig.cluster.release(first.id);
    rig.cluster.release(second.id);
  }
  CHECK(rig.cluster.allocated_to(queue.owner).is_zero());
  CHECK(rig.cluster.allocated().gpus() == Quantity{0.7});
}

TEST_CASE("Stages take different shares of the same GPU") {
  Rig rig;
  rig.cluster.add_node({.name = "executor", .resources = {cpus(12)}, .devices = gpus(1)});
  const Request a{.resources = {cpus(1)}, .devices = gpu(1, 9)};
  const Request b{.resources = {cpus(1)}, .devices = gpu(0.6)};

  SECTION("A alone") { CHECK(rig.fill_with(a) == 9); }
  SECTION("B, then A") {
    CHECK(rig.fill_with(b) == 1);
    CHECK(rig.fill_with(a) == 3);
  }
}

TEST_CASE("A burst does not overfill one GPU's memory") {
  Rig rig;
  rig.cluster.add_node({.name = "a", .devices = gpus(8, "A10", 24_GiB)});
  rig.start({.devices = gpu(7)});
  const Request task{.devices = gpu(12_GiB)};

  SECTION("decided together, with none confirmed") {
    Overlay unconfirmed{rig.cluster};
    Placer placer{unconfirmed, FirstFit{}};
    unconfirmed.add(*placer.place(task));
    unconfirmed.add(*placer.place(task));
    CHECK_FALSE(placer.place(task));
    CHECK(rig.cluster.commit(unconfirmed.plan()));
  }
  SECTION("decided apart, on the same picture") {
    const Placement raced = *rig.place(task);
    CHECK(rig.cluster.commit(raced));
    CHECK_FALSE(rig.cluster.commit(raced));
    CHECK(rig.fill_with(task) == 1);
  }
  CHECK(rig.cluster.allocated().gpus() == Quantity{8});
}

TEST_CASE("CPU-only work does not strand GPUs") {
  const IdleDeviceReserve reserve{.per_device = {cpus(4)}};
  Rig rig{GENERATE_REF(as<AnyPolicy>{}, filtered(DefaultPolicy{}, reserve),
                       filtered(BestFit{}, reserve))};
  rig.cluster.add_node({.name = "gpu", .resources = {cpus(32)}, .devices = gpus(4)});
  rig.cluster.add_node({.name = "plain", .resources = {cpus(32)}});

  const Request cpu_task{.resources = {cpus(4)}};
  for (int task = 0; task < 8; ++task) CHECK(rig.run(cpu_task) == "plain");
  for (int task = 0; task < 4; ++task) CHECK(rig.run(cpu_task) == "gpu");
  for (int task = 0; task < 4; ++task) {
    CHECK(rig.run(cpu_task) ==
          "1 node ruled out by the idle-device reserve for cpus (at best 0 of 4), "
          "1 node short of cpus (at best 0 of 4)");
  }
  CHECK(rig.fill_with({.resources = {cpus(4)}, .devices = gpu(1)}) == 4);
}

TEST_CASE("GPUs fail under a running job") {
  Rig rig;
  const NodeId node =
      rig.cluster.add_node({.name = "a", .resources = {cpus(8)}, .devices = gpus(8)});
  const Allocation job = rig.start({.devices = gpu(8)});
  CHECK(rig.cluster.fail_device(node, 2) == std::vector{job});
  CHECK(rig.cluster.fail_device(node, 5) == std::vector{job});

  CHECK(rig.run({.resources = {cpus(1)}}) == "a");
  CHECK(rig.run({.devices = gpu(6)}) == "1 node short of gpu (at best 0 of 6)");
  rig.cluster.release(job.id);
  CHECK(rig.run({.devices = gpu(7)}) == "1 node short of healthy gpu (at best 6 of 7)");
  CHECK(rig.start({.devices = gpu(6)}).placement.devices() == DeviceSet{0, 1, 3, 4, 6, 7});

  rig.cluster.restore_device(node, 5);
  CHECK(rig.start({.devices = gpu(1)}).placement.devices() == DeviceSet{5});
}

TEST_CASE("Clean-up after a lost node neither crashes nor leaks") {
  Rig rig{FirstFit{}};
  const NodeId x = rig.cluster.add_node({.name = "x", .resources = {cpus(4)}, .devices = gpus(1)});
  const NodeId y = rig.cluster.add_node({.name = "y", .resources = {cpus(4)}, .devices = gpus(1)});
  const AllocationTerms job{.owner = OwnerId{1}};
  const Request task{.resources = {cpus(2)}, .devices = gpu(1)};
  const Allocation on_x = rig.start(task, job);
  const Allocation on_y = rig.start(task, job);

  CHECK(rig.cluster.lose_node(x) == std::vector{on_x});
  CHECK(rig.cluster.release(on_y.id));
  CHECK_FALSE(rig.cluster.release(on_x.id));
  CHECK_FALSE(rig.cluster.release(on_x.id));

  CHECK(rig.cluster.state(y) == NodeState::idle(rig.cluster.node(y).hardware()));
  CHECK(rig.cluster.allocated_to(job.owner).is_zero());
  CHECK(rig.cluster.capacity().gpus() == Quantity{1});
}

TEST_CASE("A refusal gives its amounts") {
  Rig rig;
  const NodeId a = rig.cluster.add_node({.name = "a", .resources = {cpus(32)}, .devices = gpus(8)});
  const NodeId b = rig.cluster.add_node({.name = "b", .resources = {cpus(32)}, .devices = gpus(8)});
  rig.occupy(a, {}, {0, 1, 2, 3, 4});
  rig.occupy(b, {cpus(28)});

  const Refusal refusal = rig.place({.resources = {cpus(16)}, .devices = gpu(5)}).refusal();
  CHECK_FALSE(refusal.is_permanent());
  CHECK(to_string(refusal) ==
        "1 node short of cpus (at best 4 of 16), 1 node short of gpu (at best 3 of 5)");
  CHECK(refusal.shortfalls.back() == Shortfall{.rule = Rule::free_devices,
                                               .resource = "gpu",
                                               .needed = Quantity{5},
                                               .best = Quantity{3}});
}

}  // namespace accelsched::testing
