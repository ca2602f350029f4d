#pragma once

#include <accelsched/cluster/device_links.hpp>

namespace accelsched {

ACCELSCHED_INLINE void DeviceLinks::connect(std::size_t a, std::size_t b, DeviceLink link) {
  if (a == b) throw InvalidInput("device " + std::to_string(a) + " cannot be linked to itself");
  cover(a > b ? a : b);
  pairs_[pair_of(a, b)] = link;
}

ACCELSCHED_INLINE void DeviceLinks::set_numa_node(std::size_t device, std::uint16_t numa_node) {
  cover(device);
  numa_nodes_[device] = numa_node;
}

ACCELSCHED_INLINE void DeviceLinks::cover(std::size_t device) {
  if (device >= max_devices_per_node) throw InvalidInput("a device position is above 63");
  if (device < extent()) return;
  pairs_.resize(device * (device + 1) / 2);
  numa_nodes_.resize(device + 1);
}

}  // namespace accelsched
