#include <accelsched/cluster/cluster.hpp>

#include <accelsched/cluster/views.hpp>

#include "support/rig.hpp"

namespace accelsched::testing {

TEST_CASE("A node keeps its description, and numbers its devices by kind") {
  const Node node{{.name = "n", .devices = gpus(2, "T4", 16_GiB) + devices("fpga", 1, "U250")}};
  CHECK(node.device(1) == Device{.address = "1", .model = "T4", .memory = 16_GiB});
  CHECK(node.device(2) == Device{.kind = "fpga", .address = "0", .model = "U250"});
  CHECK(node.find_device("fpga", "0") == 2U);
  CHECK(Node{node.spec()}.hardware() == node.hardware());
}

TEST_CASE("A bad node is an error and is not added") {
  Cluster cluster;
  cluster.add_node({.name = "a", .resources = {cpus(1)}});
  CHECK_THROWS_WITH(cluster.add_node({.name = "a"}), mentions("exists already"));
  CHECK_THROWS_WITH(cluster.add_node({}), mentions("needs a name"));
  CHECK_THROWS_WITH(cluster.add_node({.name = "b", .devices = gpus(64) + gpus(1)}), mentions("64"));
  CHECK_THROWS_WITH(
      cluster.add_node({.name = "b", .devices = {{.address = "x"}, {.address = "x"}}}),
      mentions("two gpu devices at address 'x'"));
  CHECK_THROWS_WITH(
      cluster.add_node({.name = "b", .resources = {resource("gpu", 1)}, .devices = gpus(1)}),
      mentions("both as a resource and as a kind of device"));
  CHECK(cluster.node_count() == 1);
  CHECK(cluster.capacity().cpus() == Quantity{1});
}

TEST_CASE("A placement goes stale when anything but a release happens to its node") {
  Rig rig;
  const NodeId node = rig.cluster.add_node({.name = "a", .devices = gpus(4)});
  const Allocation running = rig.start({.devices = gpu(1)});
  const Placement placement = *rig.place({.devices = gpu(0.25)});

  SECTION("a release leaves it good, once") {
    rig.cluster.release(running.id);
    CHECK(rig.cluster.commit(placement));
  }
  SECTION("another commit") { rig.start({.devices = gpu(0.25)}); }
  SECTION("a cordon") { rig.cluster.cordon(node); }
  SECTION("a failed device") { rig.cluster.fail_device(node, 3); }
  SECTION("a resize") {
    CHECK_FALSE(rig.cluster.resize_node(node, {.name = "a", .devices = gpus(8)}));
  }

  const NodeState before = rig.cluster.state(node);
  CHECK(to_string(rig.cluster.commit(placement).refusal()) ==
        "1 node changed since the plan was made");
  CHECK(rig.cluster.state(node) == before);
}

TEST_CASE("Old handles never reach whatever takes over their slots") {
  Rig rig;
  const NodeId old_node = rig.cluster.add_node({.name = "a", .devices = gpus(1)});
  const Placement old_placement = *rig.place({.devices = gpu(1)});
  const AllocationId old_allocation = *rig.cluster.commit(old_placement);
  rig.cluster.lose_node(old_node);

  const NodeId new_node = rig.cluster.add_node({.name = "a", .devices = gpus(2)});
  const Allocation running = rig.start({.devices = gpu(1)});
  REQUIRE(new_node.slot == old_node.slot);
  REQUIRE(running.id.slot == old_allocation.slot);

  CHECK_FALSE(rig.cluster.release(old_allocation));
  CHECK_FALSE(rig.cluster.release(AllocationId{}));
  CHECK(rig.cluster.lose_node(old_node).empty());
  CHECK(rig.cluster.fail_device(old_node, 1).empty());
  rig.cluster.cordon(old_node);
  CHECK(rig.cluster.commit(old_placement).refusal().is_permanent());
  CHECK_THROWS_AS(rig.cluster.node(old_node), InvalidInput);
  CHECK(rig.fill_with({.devices = gpu(1)}) == 1);
}

TEST_CASE("A cordoned node keeps its work and takes no more") {
  Rig rig;
  const NodeId node = rig.cluster.add_node({.name = "a", .resources = {cpus(2)}});
  const Request task{.resources = {cpus(1)}};
  rig.start(task);
  rig.cluster.cordon(node);
  CHECK(rig.run(task) == "1 node cordoned");
  CHECK(rig.cluster.allocation_count() == 1);
  rig.cluster.uncordon(node);
  CHECK(rig.run(task) == "a");
}

TEST_CASE("Resizing follows running work by device address") {
  Rig rig{FirstFit{}};
  const auto spec = [](int cores, std::vector<Device> devices) {
    return NodeSpec{.name = "a", .resources = {cpus(cores)}, .devices = std::move(devices)};
  };
  const Device x{.address = "x"};
  const Device y{.address = "y"};
  const NodeId node = rig.cluster.add_node(spec(8, {x, y}));
  const AllocationId on_y = rig.occupy(node, {cpus(4)}, {1}, 0.5);

  SECTION("the idle device goes, and the work moves up the list") {
    CHECK_FALSE(rig.cluster.resize_node(node, spec(6, {y})));
    CHECK(rig.cluster.allocation(on_y).placement.devices() == DeviceSet{0});
    CHECK(rig.cluster.capacity().gpus() == Quantity{1});
    CHECK(rig.fill_with({.resources = {cpus(1)}, .devices = gpu(0.25)}) == 2);
  }
  SECTION("what is in use cannot go") {
    CHECK_THAT(to_string(rig.cluster.resize_node(node, spec(8, {x})).value()),
               mentions("address y"));
    CHECK(to_string(rig.cluster.resize_node(node, spec(3, {y, x})).value()) ==
          "1 node short of cpus (at best 3 of 4)");
    CHECK_THROWS_WITH(rig.cluster.resize_node(node, {.name = "b"}), mentions("rename"));
    CHECK(rig.cluster.node(node).spec() == spec(8, {x, y}));
    CHECK(rig.cluster.allocation(on_y).placement.devices() == DeviceSet{1});
  }
}

TEST_CASE("Resizing does not bring a failed device back") {
  Rig rig;
  const NodeId node = rig.cluster.add_node({.name = "a", .devices = gpus(2)});
  rig.cluster.fail_device(node, 0);
  CHECK_FALSE(rig.cluster.resize_node(node, {.name = "a", .devices = gpus(3)}));
  CHECK(rig.cluster.node(node).hardware().healthy() == DeviceSet{1, 2});
}

TEST_CASE("Nodes must agree on a resource's unit") {
  Cluster cluster;
  cluster.add_node({.name = "a", .resources = {resource("disk", 1_GiB)}});
  const NodeSpec odd{.name = "b", .resources = {resource("disk", 5)}};
  CHECK_THROWS_WITH(cluster.add_node(odd), mentions("whether disk is in bytes"));
  CHECK_THROWS_AS(cluster.resize_node(cluster.add_node({.name = "b"}), odd), InvalidInput);
  CHECK(cluster.capacity().of("disk") == 1_GiB);
}

TEST_CASE("A restarted host adopts what already runs") {
  Rig rig;
  const NodeId node =
      rig.cluster.add_node({.name = "a", .devices = {{}, {.health = Health::failed}}});
  rig.cluster.cordon(node);
  const Placement running{.node = node, .grants = {{{0, 1}, 0.75}}};
  const AllocationTerms terms{.owner = OwnerId{7}, .allocation_class = AllocationClass::revocable};

  const auto adopted = rig.cluster.adopt(running, terms);
  CHECK(rig.cluster.allocation(*adopted).terms == terms);
  CHECK(rig.cluster.allocated_to(OwnerId{7}).gpus() == Quantity{1.5});
  CHECK_THAT(to_string(rig.cluster.adopt(running).refusal()), mentions("0.25 of 0.75"));
  CHECK_THROWS_WITH(rig.cluster.adopt({.node = node, .grants = {{{2}, 0.1}}}),
                    mentions("no device 2"));
  CHECK_THROWS_WITH(rig.cluster.adopt({.node = node, .grants = {{{0}, 0.2}, {{0}, 0.2}}}),
                    mentions("granted twice"));
  CHECK(rig.cluster.release(adopted));
  CHECK(rig.cluster.allocated().is_zero());
}

TEST_CASE("Reading the missing side of an outcome is an error, not a crash") {
  Rig rig;
  CHECK_THROWS_WITH(*rig.place({}), "refused: never on this cluster: it has no nodes");
  rig.cluster.add_node({.name = "a"});
  CHECK_THROWS_AS(rig.place({}).refusal(), Error);
}

TEST_CASE("Views walk the nodes that exist, and their devices") {
  Rig rig;
  const NodeId gone = rig.cluster.add_node({.name = "gone", .devices = gpus(1)});
  const NodeId kept = rig.cluster.add_node({.name = "kept", .devices = gpus(2, "T4")});
  rig.cluster.lose_node(gone);
  rig.occupy(kept, {}, {1}, 0.25);

  std::string seen;
  for (const auto node : nodes_of(rig.cluster)) {
    seen += node.node.name();
    for (const DeviceEntry device : devices_of(node)) {
      seen += ' ' + device.group.model + '=' + to_string(device.free_share);
    }
  }
  CHECK(seen == "kept T4=1 T4=0.75");
}

TEST_CASE("An allocation can be amended, as far as its node has room") {
  Cluster cluster;
  const NodeId node = cluster.add_node({.name = "a", .resources = {cpus(4)}});
  const AllocationId id = *cluster.adopt({node, {cpus(1)}});
  CHECK_FALSE(cluster.amend(id, {node, {cpus(4)}}));
  CHECK(cluster.amend(id, {node, {cpus(5)}}));
  CHECK(cluster.allocated().cpus() == Quantity{4});
  cluster.release(id);
  CHECK(cluster.allocated().is_zero());
}

}  // namespace accelsched::testing
