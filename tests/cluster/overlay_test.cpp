#include <accelsched/cluster/overlay.hpp>

#include "support/rig.hpp"

namespace accelsched::testing {
namespace {

/// Two nodes of two GPUs, and an overlay with a placer on it.
struct Draft {
  Rig rig;
  NodeId a = rig.cluster.add_node({.name = "a", .devices = gpus(2)});
  NodeId b = rig.cluster.add_node({.name = "b", .devices = gpus(2)});
  Overlay<Cluster> overlay{rig.cluster};
  Placer<Overlay<Cluster>, FirstFit> placer{overlay};

  void add(int count) { overlay.add(*placer.place({.devices = gpu(count)})); }
};

}  // namespace

TEST_CASE_METHOD(Draft, "Tentative placements see each other and leave the base alone") {
  add(1);
  const auto after_one = overlay.mark();
  add(2);
  CHECK_FALSE(placer.place({.devices = gpu(2)}));
  CHECK(rig.cluster.allocated().is_zero());

  overlay.rollback(after_one);
  add(1);
  add(2);
  CHECK(rig.cluster.commit(overlay.plan())->size() == 3);
  CHECK(rig.cluster.allocated().gpus() == Quantity{4});
}

TEST_CASE_METHOD(Draft, "A plan with one stale node is refused whole") {
  const AllocationId victim = rig.occupy(a, {}, {0});
  REQUIRE(overlay.release(rig.cluster.allocation(victim)));
  add(2);
  add(1);
  rig.occupy(b, {}, {1});

  CHECK(rig.cluster.commit(overlay.plan()).refusal().shortfalls.front().rule == Rule::stale);
  CHECK(rig.cluster.contains(victim));
  CHECK(rig.cluster.allocation_count() == 2);
}

TEST_CASE_METHOD(Draft, "A plan can evict to make room") {
  const Allocation victim = rig.cluster.allocation(rig.occupy(a, {}, {0}, 0.5));
  rig.occupy(a, {}, {0}, 0.5);
  CHECK(overlay.release(victim));
  CHECK_FALSE(overlay.release(victim));
  overlay.add(*placer.place({.devices = gpu(0.5).on_each_of(2)}));

  SECTION("the victim is still running") {}
  SECTION("the victim has ended meanwhile") { rig.cluster.release(victim.id); }

  CHECK(rig.cluster.commit(overlay.plan()));
  CHECK_FALSE(rig.cluster.contains(victim.id));
  CHECK(rig.cluster.allocated().gpus() == Quantity{1.5});
  overlay.rollback();
  CHECK_FALSE(overlay.release(victim));
}

TEST_CASE_METHOD(Draft, "An overlay never over-commits") {
  const Placement placement = *placer.place({.devices = gpu(2)});
  overlay.add(placement);
  CHECK(overlay.try_add(placement).has_value());
  CHECK_THROWS_AS(overlay.add(placement), InvalidInput);
  CHECK(overlay.plan().placements.size() == 1);
  CHECK_FALSE(rig.cluster.commit(Plan{.placements = {placement, placement}}));
}

TEST_CASE_METHOD(Draft, "The base's changes show through, on untouched nodes") {
  add(1);
  rig.cluster.lose_node(b);
  CHECK_FALSE(placer.place({.devices = gpu(2)}));
  rig.cluster.add_node({.name = "c", .devices = gpus(8)});
  CHECK(placer.place({.devices = gpu(8)}));

  rig.cluster.lose_node(a);
  CHECK(rig.cluster.commit(overlay.plan()).refusal().shortfalls.front().rule == Rule::node_gone);
}

TEST_CASE_METHOD(Draft, "An overlay does not free what it never saw being taken") {
  add(1);
  CHECK_FALSE(overlay.release(rig.cluster.allocation(rig.occupy(a, {}, {0}))));
  CHECK(overlay.state_at(a.slot).free_share_of({0, 1}) == 1);
}

TEST_CASE_METHOD(Draft, "Overlays stack") {
  add(2);
  Overlay upper{overlay};
  upper.add(*placer.place({.devices = gpu(2)}));
  CHECK(upper.plan().placements.size() == 1);
  CHECK(upper.state_at(a.slot).free_share_of({0, 1}) == 0);
  CHECK(upper.state_at(b.slot).free_share_of({0, 1}) == 0);
  CHECK(overlay.state_at(b.slot).free_share_of({0, 1}) == 2);
}

}  // namespace accelsched::testing
