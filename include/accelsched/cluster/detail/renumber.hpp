#pragma once

#include <accelsched/cluster/node.hpp>
#include <accelsched/cluster/outcome.hpp>
#include <accelsched/cluster/placement.hpp>
#include <accelsched/detail/deferred.hpp>

namespace accelsched::detail {

/// The new description of a node, with the devices that had failed still failed.
template <class = Deferred>
Node keep_failures(const Node& from, const Node& to) {
  NodeSpec spec = to.spec();
  for (Device& device : spec.devices) {
    const auto was = from.find_device(device.kind, device.address);
    if (was && !from.hardware().healthy().contains(*was)) device.health = Health::failed;
  }
  return Node{std::move(spec)};
}

/// The same placement on a new description of its node. Devices are followed by address.
template <class = Deferred>
Outcome<Placement> renumber(Placement placement, const Node& from, const Node& to) {
  for (DeviceGrant& grant : placement.grants) {
    DeviceSet moved;
    for (const std::size_t position : grant.devices) {
      const Device device = from.device(position);
      const auto found = to.find_device(device.kind, device.address);
      if (!found) {
        return Refusal{{{.rule = Rule::free_share,
                         .resource = device.kind + " at address " + device.address,
                         .needed = grant.share}}};
      }
      moved.insert(*found);
    }
    grant.devices = moved;
  }
  return placement;
}

}  // namespace accelsched::detail
