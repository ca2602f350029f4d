#pragma once

#include <accelsched/cluster/detail/refill.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void Refill::from(Placement& spent, NodeState& state) {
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

}  // namespace accelsched::detail
