#include "support/rig.hpp"

namespace accelsched::testing {

TEST_CASE("n tasks of 1/n fill a device") {
  const int n = GENERATE(1, 3, 6, 7, 49, 999, 1000);
  Rig rig;
  rig.cluster.add_node({.name = "a", .devices = gpus(1)});
  CHECK(rig.fill_with({.devices = gpu(1, n)}) == n);
}

TEST_CASE("A device is one pool of memory and shares") {
  Rig rig;
  rig.cluster.add_node({.name = "a", .devices = gpus(1, "A10", 24_GiB)});

  SECTION("three thirds fit") { CHECK(rig.fill_with({.devices = gpu(8_GiB)}) == 3); }
  SECTION("a byte more does not") { CHECK(rig.fill_with({.devices = gpu(8_GiB + 1_B)}) == 2); }
  SECTION("a fraction takes its share of the memory") {
    rig.start({.devices = gpu(0.75)});
    CHECK(rig.run({.devices = gpu(7_GiB)}) ==
          "1 node with no single gpu that has room (at best 6 GiB of 7 GiB)");
    CHECK(rig.run({.devices = gpu(6_GiB)}) == "a");
  }
  SECTION("with both, the larger counts") {
    const auto held = rig.start({.devices = DeviceRequest{.share = 0.1, .memory = 12_GiB}});
    CHECK(held.placement.share_of(0) == 0.5);
  }
}

TEST_CASE("The same memory is a different share of different devices") {
  Rig rig;
  rig.cluster.add_node(
      {.name = "a", .devices = gpus(1, "T4", 16_GiB) + gpus(1, "A100", 40_GiB) + gpus(1)});
  CHECK(rig.place({.devices = gpu(8_GiB).on_each_of(3)}).refusal().is_permanent());
  const Placement placement = *rig.place({.devices = gpu(8_GiB).on_each_of(2)});
  CHECK(placement.share_of(0) == 0.5);
  CHECK(placement.share_of(1) == 0.2);
}

TEST_CASE("A fraction of several devices takes distinct ones") {
  Rig rig{BestFit{}};
  rig.cluster.add_node({.name = "a", .devices = gpus(3)});
  CHECK(rig.start({.devices = gpu(0.5).on_each_of(2)}).placement.devices() == DeviceSet{0, 1});
  CHECK(rig.start({.devices = gpu(0.5).on_each_of(2)}).placement.devices() == DeviceSet{0, 1});
  CHECK(rig.run({.devices = gpu(0.5).on_each_of(2)}) == "1 node short of gpu (at best 1 of 2)");
}

TEST_CASE("One task can take several kinds of device, and named resources") {
  Rig rig;
  rig.cluster.add_node(
      {.name = "gpus only", .resources = {resource("licences", 9)}, .devices = gpus(8)});
  rig.cluster.add_node({.name = "both",
                        .resources = {resource("licences", 1)},
                        .devices = devices("fpga", 2) + gpus(4)});
  const Request task{.resources = {resource("licences", 1)},
                     .devices = {gpu(2), device("fpga", 0.5)}};
  const Placement placement = rig.start(task).placement;
  CHECK(placement.devices() == DeviceSet{0, 2, 3});
  CHECK(placement.share_of(0) == 0.5);
  CHECK(rig.cluster.allocated().of("fpga") == Quantity{0.5});
  CHECK(rig.run(task) ==
        "1 node short of licences (at best 0 of 1), 1 node too small in fpga (at best 0 of 1)");
}

TEST_CASE("Models are mixed only when no one model has enough") {
  Rig rig;
  rig.cluster.add_node({.name = "a", .devices = gpus(1, "T4") + gpus(2, "A100")});
  CHECK(rig.place({.devices = gpu(2)})->devices() == DeviceSet{1, 2});
  CHECK(rig.place({.devices = gpu(3)})->devices() == DeviceSet{0, 1, 2});
}

TEST_CASE("A node may have 64 devices") {
  Rig rig;
  rig.cluster.add_node({.name = "a", .devices = gpus(64)});
  CHECK(rig.start({.devices = gpu(0.5).on_each_of(64)}).placement.devices().size() == 64);
  CHECK(rig.fill_with({.devices = gpu(0.25)}) == 128);
}

TEST_CASE("Requirements narrow the choice, and a refusal names the one that failed") {
  Rig rig{FirstFit{}};
  rig.cluster.add_node(
      {.name = "old", .devices = gpus(4, "V100", 32_GiB, {7, 0}), .labels = {{"zone", "a"}}});
  rig.cluster.add_node(
      {.name = "new", .devices = gpus(4, "L40", 48_GiB, {8, 9}), .labels = {{"zone", "b"}}});

  CHECK(rig.run({.devices = gpu(1).of_models({"L40", "H100"})}) == "new");
  CHECK(rig.run({.devices = gpu(1).at_least(40_GiB)}) == "new");
  CHECK(rig.run({.devices = gpu(1).at_least(ComputeCapability{8, 0})}) == "new");
  CHECK(rig.run({.devices = gpu(1), .labels = {label("zone", "b")}}) == "new");

  const std::string never = "never on this cluster: 2 nodes ";
  CHECK(rig.run({.devices = gpu(1).of_models({"T4", "H100"})}) ==
        never + "lacking gpu of model H100|T4 (at best 0 of 1)");
  CHECK(rig.run({.devices = gpu(1).at_least(80_GiB)}) ==
        never + "lacking gpu with memory of 80 GiB (at best 0 of 1)");
  CHECK(rig.run({.devices = gpu(1).at_least(ComputeCapability{9, 0})}) ==
        never + "lacking gpu of capability 9.0 (at best 0 of 1)");
  CHECK(rig.run({.labels = {label("rack")}}) == never + "not matching label rack");
  CHECK(rig.run({.devices = gpu(5)}) == never + "too small in gpu (at best 4 of 5)");
}

TEST_CASE("V100 else any takes a V100 while there is one; V100 or wait waits") {
  Rig rig{FirstFit{}};
  rig.cluster.add_node({.name = "t4", .devices = gpus(1, "T4")});
  rig.cluster.add_node({.name = "v100", .devices = gpus(1, "V100")});
  const Request or_wait{.devices = gpu(1).of_model("V100")};
  const Request else_any{.devices = gpu(1).of_model("V100"), .fallbacks = {{.devices = gpu(1)}}};

  CHECK(rig.run(else_any) == "v100");
  CHECK_FALSE(rig.place(or_wait).refusal().is_permanent());
  CHECK(rig.start(else_any).placement.wish == 1);
  CHECK(rig.run(else_any) ==
        "1 node short of gpu (at best 0 of 1), 1 node lacking gpu of model V100 (at best 0 of 1); "
        "fallback 1: 2 nodes short of gpu (at best 0 of 1)");
}

TEST_CASE("A fallback can trade the GPU for CPUs, and keeps the labels") {
  Rig rig{FirstFit{}};
  rig.cluster.add_node({.name = "far", .resources = {cpus(32)}, .devices = gpus(1)});
  rig.cluster.add_node({.name = "near", .resources = {cpus(32)}, .labels = {{"data", "here"}}});
  const Placement placement =
      *rig.place({.resources = {cpus(2)},
                  .devices = gpu(1),
                  .labels = {label("data")},
                  .fallbacks = {{.resources = {cpus(16)}, .devices = gpu(0)}}});
  CHECK(rig.cluster.node(placement.node).name() == "near");
  CHECK(placement.resources.cpus() == 16);
}

TEST_CASE("An empty part of a fallback drops that requirement") {
  Rig rig;
  rig.cluster.add_node({.name = "plain"});
  CHECK(rig.run({.labels = {label("zone")}, .fallbacks = {{.labels = {}}}}) == "plain");
  CHECK(rig.run({.devices = gpu(1), .fallbacks = {{.devices = {}}}}) == "plain");
  CHECK_FALSE(rig.place({.devices = gpu(1), .fallbacks = {{.labels = {}}}}));
}

TEST_CASE("A mask narrows one call") {
  Rig rig{FirstFit{}};
  const NodeId a = rig.cluster.add_node({.name = "a", .resources = {cpus(4)}});
  const NodeId b = rig.cluster.add_node({.name = "b", .resources = {cpus(1)}});
  const NodeMask not_a = NodeMask::all_but({a});
  const NodeMask just_b = NodeMask::only({b});
  const Request task{.resources = {cpus(1)}};

  CHECK(rig.run(task, {.within = &not_a}) == "b");
  CHECK(rig.run(task, {.within = &just_b}) ==
        "1 node short of cpus (at best 0 of 1), 1 node excluded from this call");
  CHECK(rig.run(task) == "a");
}

}  // namespace accelsched::testing
