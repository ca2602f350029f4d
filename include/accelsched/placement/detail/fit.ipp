#pragma once

#include <accelsched/placement/detail/fit.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE Placement placement_on(const Hardware& hardware, const Shape& shape,
                                         DeviceSet devices) {
  Placement made{.resources = shape.resources};
  for (const DeviceGroup& group : hardware.groups()) {
    if ((devices & group.members).empty()) continue;
    const DeviceGrant grant{devices & group.members, share_on(group, shape)};
    if (!made.grants.empty() && made.grants.back().share == grant.share) {
      made.grants.back().devices |= grant.devices;
    } else {
      made.grants.push_back(grant);
    }
  }
  return made;
}

}  // namespace accelsched::detail
