#pragma once

// Lazy ranges over a cluster. Left out of the umbrella header: range-v3 is slow to compile.

#include <range/v3/view/filter.hpp>
#include <range/v3/view/indices.hpp>
#include <range/v3/view/transform.hpp>

#include <accelsched/cluster/cluster_view.hpp>

namespace accelsched {

/// One node of a view, valid until the view changes.
template <ClusterView View>
struct NodeEntry {
  /// The node's handle.
  NodeId id;
  /// Its description.
  const Node& node;
  /// What is free on it: a reference or a copy, as the view gives it.
  decltype(std::declval<const View&>().state_at(0)) state;
};

/// One device of a node, with what is free of it.
struct DeviceEntry {
  /// The device's position on its node.
  std::size_t position;
  /// Its kind, model and memory.
  const DeviceGroup& group;
  /// Its unallocated share, from 0 to 1.
  Quantity free_share;

  /// Whether it can take new work.
  [[nodiscard]] bool is_healthy() const { return group.healthy.contains(position); }
};

/// A `NodeEntry` for each node, in slot order. The view must outlive the range.
template <ClusterView View>
auto nodes_of(const View& view) {
  return ranges::views::indices(std::size_t{view.slot_count()}) |
         ranges::views::filter([&view](std::size_t slot) { return view.node_at(slot); }) |
         ranges::views::transform([&view](std::size_t slot) {
           return NodeEntry<View>{detail::id_at(view, slot), *view.node_at(slot),
                                  view.state_at(slot)};
         });
}

/// A `DeviceEntry` for each of the node's devices, in order.
template <ClusterView View>
auto devices_of(const NodeEntry<View>& entry) {
  detail::expect_consistent(entry.node, entry.state);
  return ranges::views::indices(entry.node.hardware().device_count()) |
         ranges::views::transform([entry](std::size_t position) {
           return DeviceEntry{position, entry.node.hardware().group_of(position),
                              entry.state.free_shares[position]};
         });
}

}  // namespace accelsched
