#pragma once

#include <cstddef>

#include <accelsched/cluster/device_links.hpp>
#include <accelsched/detail/config.hpp>

namespace accelsched {

/// The `count` devices of `pool` with the greatest `DeviceLinks::strength`, or the whole pool if it
/// has no more. Of equal sets it takes the one that leaves `idle` best connected for later
/// requests, and then the lowest. It is exact for a pool of up to 8, and for one or two devices;
/// otherwise it grows a set from each device, and improves the best by exchanges.
DeviceSet best_connected(const DeviceLinks& links, DeviceSet pool, std::size_t count,
                         DeviceSet idle);

/// The same, where the idle devices are just those of `pool`.
DeviceSet best_connected(const DeviceLinks& links, DeviceSet pool, std::size_t count);

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/best_connected.ipp>
#endif
