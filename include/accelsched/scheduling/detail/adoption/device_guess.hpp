// What an adopted member holds of a node that may not have room for it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <vector>

#include <accelsched/placement/detail/fit.hpp>
#include <accelsched/scheduling/detail/timeline/load.hpp>

namespace accelsched::detail {

/// The share that the request takes of a device, even of one that does not suit it.
inline Quantity share_taken(const DeviceGroup& group, const DeviceRequest& request) {
  return suits(group, request)     ? share_on(group, request)
         : request.share.is_zero() ? Quantity{1}
                                   : request.share;
}

/// The devices that a request most likely has: those that suit it and have room, the `usual` ones
/// and then the tightest first; and failing that the emptiest. A node may have too few.
inline DeviceSet guess_devices(const Request& request, const Hardware& hardware,
                               const NodeState& state, DeviceSet usual = {}) {
  DeviceSet chosen;
  for (const DeviceRequest& wanted : request.devices) {
    std::vector<std::tuple<bool, bool, bool, bool, std::int64_t, std::size_t>> ranked;
    for (const DeviceGroup& group : hardware.groups()) {
      if (group.kind != wanted.kind) continue;
      for (const std::size_t device : group.members) {
        const Quantity free = state.free_shares[device];
        const bool has_room = free >= share_taken(group, wanted);
        ranked.emplace_back(!suits(group, wanted), !has_room, !usual.contains(device),
                            !group.healthy.contains(device),
                            has_room ? free.units() : -free.units(), device);
      }
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), wanted.count));
    for (const auto& entry : ranked) chosen.insert(std::get<5>(entry));
  }
  return chosen;
}

inline void add_grant(Placement& placement, std::size_t device, Quantity share) {
  const auto same = std::ranges::find(placement.grants, share, &DeviceGrant::share);
  same != placement.grants.end() ? same->devices.insert(device)
                                 : placement.grants.push_back({{device}, share});
}

/// What one alternative of the request holds with these devices, all of which are of kinds that it
/// asks for.
inline Placement holding_of(const Request& wishes, std::size_t wish, NodeId node,
                            const Hardware& hardware, DeviceSet devices) {
  const Request request = wish_of(wishes, wish).as_request();
  Placement placement{node, request.resources};
  placement.wish = wish;
  for (const std::size_t device : devices) {
    const DeviceGroup& group = hardware.group_of(device);
    add_grant(placement, device, share_taken(group, *request.devices.find(group.kind)));
  }
  return placement;
}

/// As much of the placement as is free.
inline Placement clipped_to(const NodeState& state, const Placement& placement) {
  Load load;
  load.add(placement);
  NodeState left = state;
  left.cordoned = false;
  if (load.fits_in(left)) return placement;
  load.take_from(left);
  Placement part{placement.node, state.free};
  part.resources -= left.free;
  for (const std::size_t device : placement.devices()) {
    const Quantity share = state.free_shares[device] - left.free_shares[device];
    if (!share.is_zero()) add_grant(part, device, share);
  }
  return part;
}

}  // namespace accelsched::detail
