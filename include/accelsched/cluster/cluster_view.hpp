#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>

#include <accelsched/cluster/node.hpp>
#include <accelsched/cluster/node_state.hpp>
#include <accelsched/detail/config.hpp>

namespace accelsched {

/// A table of nodes that can be read. Three functions make one:
///
/// - `slot_count()`: how many rows there are.
/// - `node_at(slot)`: the node in a row, or null if the row is empty.
/// - `state_at(slot)`: what is free on that node, by value or by reference.
///
/// Two more are optional. `id_at(slot)` gives a `NodeId` with a generation, where rows are reused.
/// `revision_at(slot)` gives a number that changes whenever decisions made for the node should
/// count as stale; without it, a decision is stale only once it does not fit.
template <class View>
concept ClusterView = requires(const View& view, std::size_t slot) {
  { view.slot_count() } -> std::convertible_to<std::size_t>;
  { view.node_at(slot) } -> std::same_as<const Node*>;
  { view.state_at(slot) } -> std::convertible_to<const NodeState&>;
};

/// A view that says which rows changed, so that nobody need call `Placer::node_changed`.
///
/// `visit_changes(cursor, visit)` calls `visit(slot)` for each row changed since the cursor was
/// returned, and returns the next one. A default-constructed cursor stands for the beginning.
template <class View>
concept ReportsChanges = ClusterView<View> &&
    requires(const View& view, typename View::Cursor cursor, void (*visit)(std::size_t)) {
  { view.visit_changes(cursor, visit) } -> std::same_as<typename View::Cursor>;
};

namespace detail {

template <ClusterView View>
NodeId id_at(const View& view, std::size_t slot) {
  if constexpr (
      requires { view.id_at(slot); } || requires { &View::id_at; }) {
    return view.id_at(slot);
  } else {
    return {.slot = static_cast<std::uint32_t>(slot)};
  }
}

template <ClusterView View>
std::uint64_t revision_at(const View& view, std::size_t slot) {
  if constexpr (
      requires { view.revision_at(slot); } || requires { &View::revision_at; }) {
    return view.revision_at(slot);
  } else {
    return 0;
  }
}

/// The node that `id` names, or null if it is gone.
template <ClusterView View>
const Node* find_node(const View& view, NodeId id) {
  if (id.slot >= view.slot_count()) return nullptr;
  const Node* node = view.node_at(id.slot);
  return node != nullptr && detail::id_at(view, id.slot) == id ? node : nullptr;
}

/// Throws the `InvalidInput` of `expect_consistent`.
[[noreturn]] void reject_inconsistent(const Node& node, const NodeState& state);

/// Throws unless the state has a share for each device. It guards every read of a host's state,
/// since device positions index into the shares.
inline void expect_consistent(const Node& node, const NodeState& state) {
  if (state.free_shares.size() != node.hardware().device_count()) reject_inconsistent(node, state);
}

/// Whether the state is one that this hardware can be in.
inline bool is_within(const NodeState& state, const Hardware& hardware) {
  bool within = state.free_shares.size() == hardware.device_count() &&
                state.free.fits_in(hardware.capacity());
  for (const Quantity share : state.free_shares) within = within && share <= 1;
  return within;
}

/// Throws unless the state is consistent and has no more free than the node has installed.
void expect_within_capacity(const Node& node, const NodeState& state);

}  // namespace detail
}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/cluster/cluster_view.ipp>
#endif
