#include <functional>

#include <accelsched/accelsched.hpp>
#include <accelsched/io/snapshot.hpp>

#include "support/catch.hpp"
#include "support/failing_memory.hpp"

namespace accelsched::testing {
namespace {

// Long names, several of them and many devices: nothing fits in the room that values have inside.
constexpr const char* licences = "example.com/licences";
constexpr const char* ports = "example.com/network-ports";
constexpr const char* fpga = "example.com/gate-arrays";

NodeSpec large_node(const std::string& name, int gpu_count = 10) {
  return {.name = name,
          .resources = {cpus(256), resource(licences, 2), resource(ports, 2), resource("disks", 2)},
          .devices = gpus(gpu_count) + devices(fpga, 2)};
}

Placement task_on(const Cluster& cluster, NodeId node, std::size_t gpu, Quantity each = 1) {
  return {.node = node,
          .resources = {cpus(1), resource(licences, each), resource(ports, each)},
          .grants = {{{gpu}, 0.5}, {{gpu + 1}, 0.25}, {{10}, 0.25}},
          .revision = cluster.revision_at(node.slot)};
}

/// The snapshot, and all that is worked out from it.
std::string picture_of(const Cluster& cluster) {
  std::string picture = io::snapshot_of(cluster).bytes;
  for (const Totals& totals :
       {cluster.capacity(), cluster.allocated(), cluster.allocated_to(OwnerId{1}),
        cluster.allocated_to(OwnerId{2})}) {
    for (const char* name : {"cpus", "gpu", "disks", licences, ports, fpga}) {
      picture += ' ' + to_string(totals.of(name));
    }
  }
  for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
    if (cluster.node_at(slot) == nullptr) continue;
    picture += to_string(cluster.state_at(slot).free);
    for (const Quantity share : cluster.state_at(slot).free_shares) picture += to_string(share);
  }
  for (const char* name : {"a", "b"}) picture += cluster.find_node(name) ? name : "-";
  return picture;
}

/// Makes the change, having seen memory run out at each of its allocations in turn.
void change_despite_failures(Cluster& cluster, const std::function<void(Cluster&)>& change) {
  const Cluster original = cluster;
  const std::string before = picture_of(cluster);
  change(cluster);
  const std::string after = picture_of(cluster);
  REQUIRE(after != before);
  for (std::size_t allowed = 0;; ++allowed) {
    CAPTURE(allowed);
    Cluster copy = original;
    const bool has_failed = runs_out_after(allowed, [&] { change(copy); });
    if (has_failed) {
      REQUIRE(picture_of(copy) == before);
      change(copy);
    }
    REQUIRE(picture_of(copy) == after);
    if (!has_failed) return;
  }
}

}  // namespace

TEST_CASE("A change to the ledger that runs out of memory changes nothing, and can be made again") {
  Cluster ledger;
  const auto step = [&](const std::function<void(Cluster&)>& change) {
    change_despite_failures(ledger, change);
  };
  step([](Cluster& cluster) { cluster.add_node(large_node("a")); });
  step([](Cluster& cluster) { cluster.add_node(large_node("b")); });
  const NodeId a = ledger.find_node("a").value();
  const NodeId b = ledger.find_node("b").value();
  step([&](Cluster& cluster) { *cluster.commit(task_on(cluster, a, 0, 2), {OwnerId{1}}); });
  const AllocationId first = ledger.allocations_on(a).at(0).id;
  step([&](Cluster& cluster) { static_cast<void>(cluster.amend(first, task_on(cluster, a, 2))); });
  step([&](Cluster& cluster) { *cluster.adopt(task_on(cluster, a, 4), {OwnerId{1}}); });

  // It closes one account and opens another, and outgrows the table of allocations.
  while (ledger.allocation_count() < 127) REQUIRE(ledger.adopt({b, {cpus(1)}}));
  const Plan plan{ledger.allocations_on(a), {task_on(ledger, a, 0, 2), task_on(ledger, b, 0)}};
  step([&](Cluster& cluster) { *cluster.commit(plan, {OwnerId{2}}); });

  step([&](Cluster& cluster) { cluster.lose_node(b); });
  step([&](Cluster& cluster) { cluster.fail_device(a, 1); });
  step([&](Cluster& cluster) { static_cast<void>(cluster.resize_node(a, large_node("a", 12))); });
  step([&](Cluster& cluster) { cluster.restore_device(a, 1); });
  step([&](Cluster& cluster) { cluster.lose_node(a); });
  Cluster other;
  other.add_node(large_node("a"));
  step([&](Cluster& cluster) { cluster = other; });
}

TEST_CASE("Releasing needs no memory, even of resources that a node had run out of") {
  Cluster original;
  const NodeId node = original.add_node(large_node("a"));
  const AllocationId id = *original.commit(task_on(original, node, 0));
  REQUIRE_FALSE(original.amend(id, task_on(original, node, 0, 2)));
  Cluster copy = original;
  for (Cluster* cluster : {&original, &copy}) {
    CHECK_FALSE(runs_out_after(0, [&] { cluster->release(id); }));
    CHECK(cluster->state(node) == NodeState::idle(cluster->node(node).hardware()));
    CHECK(cluster->allocated().is_zero());
  }
}

TEST_CASE("An overlay that runs out of memory keeps its plan, and rolls back without any") {
  Cluster cluster;
  const NodeId a = cluster.add_node(large_node("a"));
  const NodeId b = cluster.add_node(large_node("b"));
  const Allocation running = cluster.allocation(*cluster.commit(task_on(cluster, a, 0, 2)));
  const Plan plan{{running}, {task_on(cluster, b, 0), task_on(cluster, a, 2)}};
  for (std::size_t allowed = 0, failures = 1; failures != 0; ++allowed) {
    failures = 0;
    Overlay overlay{cluster};
    const auto step = [&](const auto& change) {
      const auto picture = [&] {
        return std::tuple{overlay.plan(), overlay.state_at(a.slot), overlay.state_at(b.slot)};
      };
      const auto before = picture();
      if (!runs_out_after(allowed, change)) return;
      ++failures;
      REQUIRE(picture() == before);
      change();
    };
    step([&] { overlay.release(running); });
    for (const Placement& placement : plan.placements) step([&] { overlay.add(placement); });
    REQUIRE(overlay.plan() == plan);
    REQUIRE_FALSE(runs_out_after(0, [&] { overlay.rollback(); }));
    REQUIRE(overlay.state_at(a.slot) == cluster.state(a));
  }
}

TEST_CASE("Totals stay right while nodes with resources of their own come and go") {
  Cluster cluster;
  cluster.add_node(large_node("a"));
  for (int number = 0; number < 40; ++number) {
    const std::string name = "own-" + std::to_string(number);
    const NodeId node = cluster.add_node({name, {resource(name, 3)}});
    REQUIRE(cluster.adopt({node, {resource(name, 2)}}));
    REQUIRE(cluster.capacity().of(name) == Quantity{3});
    REQUIRE(cluster.allocated().of(name) == Quantity{2});
    cluster.lose_node(node);
  }
  CHECK(cluster.capacity().of(licences) == Quantity{2});
  CHECK(cluster.allocated().is_zero());
}

}  // namespace accelsched::testing
