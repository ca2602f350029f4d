#pragma once

#include <utility>

#include <accelsched/cluster/node_state.hpp>
#include <accelsched/detail/config.hpp>

namespace accelsched::detail {

/// Gives resources back without allocating, so that a release cannot fail.
struct Refill {
  /// Adds `spent` to what is free. The state must have begun as `NodeState::idle`, so that its list
  /// has capacity for every name. A name that the state has run out of is moved out of `spent`,
  /// which must not be used afterwards.
  static void from(Placement& spent, NodeState& state);
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/cluster/detail/refill.ipp>
#endif
