#pragma once

#include <accelsched/placement/candidate.hpp>

namespace accelsched {

ACCELSCHED_INLINE Quantity Candidate::connectedness() const {
  if (!hardware().has_uneven_links()) return 1;
  const DeviceLinks& links = hardware().links();
  std::int64_t chosen = 0;
  std::int64_t best = 0;
  for (const DeviceRequest& request : device_requests()) {
    if (request.count < 2) continue;
    const DeviceSet pool = hardware().healthy(request.kind);
    chosen += links.strength(devices_ & pool);
    best += links.strength(best_connected(links, pool, request.count, {}));
  }
  if (chosen >= best) return 1;
  return Quantity::from_units(detail::scale(Quantity::units_per_whole, chosen, best));
}

ACCELSCHED_INLINE NodeState Candidate::state_after() const {
  NodeState after = state();
  detail::take(after, placement());
  return after;
}

}  // namespace accelsched
