#pragma once

#include <accelsched/cluster/node_state.hpp>

namespace accelsched {

ACCELSCHED_INLINE NodeState NodeState::idle(const Hardware& hardware) {
  NodeState state{.free = hardware.capacity()};
  state.free_shares.assign(hardware.device_count(), Quantity{1});
  return state;
}

}  // namespace accelsched
