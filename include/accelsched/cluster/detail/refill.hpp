#pragma once

#include <utility>

#include <accelsched/cluster/node_state.hpp>
#include <accelsched/detail/deferred.hpp>

namespace accelsched::detail {

/// Gives resources back without needing memory, so that a release cannot fail.
struct Refill {
  /// The state must have begun as `NodeState::idle`, and so have room for every name. One that it
  /// has run out of is moved back from the placement, which is then of no more use.
  template <class = Deferred>
  static void from(Placement& spent, NodeState& state) {
    state.free.cpus_ += spent.resources.cpus_;
    state.free.memory_ += spent.resources.memory_;
    auto& named = state.free.named_;
    auto at = named.begin();
    for (Resource& entry : spent.resources.named_) {
      while (at != named.end() && at->name < entry.name) ++at;
      if (at == named.end() || at->name != entry.name) {
        at = named.insert(at, std::move(entry));
      } else {
        at->amount =
            Amount::from_units(at->amount.units() + entry.amount.units(), entry.amount.unit());
      }
    }
    give_back(state, spent.grants);
  }
};

}  // namespace accelsched::detail
