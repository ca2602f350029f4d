#pragma once

#include <accelsched/cluster/cluster_view.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void expect_within_capacity(const Node& node, const NodeState& state) {
  expect_consistent(node, state);
  if (is_within(state, node.hardware())) return;
  throw InvalidInput("node '" + node.name() + "' would have more free than it has");
}

ACCELSCHED_INLINE void reject_inconsistent(const Node& node, const NodeState& state) {
  throw InvalidInput("node '" + node.name() + "' has " +
                     std::to_string(node.hardware().device_count()) +
                     " devices, but its state has " + std::to_string(state.free_shares.size()));
}

}  // namespace accelsched::detail
