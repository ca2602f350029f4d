#pragma once

#include <cstdint>
#include <vector>

#include <accelsched/cluster/handles.hpp>
#include <accelsched/detail/short_list.hpp>
#include <accelsched/resource/device_set.hpp>
#include <accelsched/resource/resource_vector.hpp>

namespace accelsched {

/// The same share of each of some devices.
struct DeviceGrant {
  DeviceSet devices{};
  Quantity share = 1;

  friend bool operator==(const DeviceGrant&, const DeviceGrant&) = default;
};

/// Concrete resources on one node. It is only a value: nothing is held until it is committed.
struct Placement {
  using Grants = detail::ShortList<DeviceGrant, 2>;

  NodeId node{};
  ResourceVector resources{};
  /// No device stands in two grants.
  Grants grants{};
  /// Which wish was met: 0 for the request itself, n for its n-th fallback.
  std::size_t wish = 0;
  /// The node's revision when the decision was made.
  std::uint64_t revision = 0;

  [[nodiscard]] DeviceSet devices() const {
    DeviceSet all;
    for (const DeviceGrant& grant : grants) all |= grant.devices;
    return all;
  }

  [[nodiscard]] Quantity share_of(std::size_t device) const {
    for (const DeviceGrant& grant : grants) {
      if (grant.devices.contains(device)) return grant.share;
    }
    return {};
  }

  friend bool operator==(const Placement&, const Placement&) = default;
};

enum class AllocationClass : std::uint8_t {
  firm,       ///< the owner's until it lets go
  revocable,  ///< may be asked back
};

/// For whom, and how firmly, resources are held.
struct AllocationTerms {
  OwnerId owner{};
  AllocationClass allocation_class = AllocationClass::firm;

  friend bool operator==(const AllocationTerms&, const AllocationTerms&) = default;
};

/// A placement that is being held.
struct Allocation {
  AllocationId id{};
  Placement placement{};
  AllocationTerms terms{};

  friend bool operator==(const Allocation&, const Allocation&) = default;
};

/// Changes to be made all together or not at all: first the releases, then the placements.
struct Plan {
  std::vector<Allocation> releases{};
  std::vector<Placement> placements{};

  friend bool operator==(const Plan&, const Plan&) = default;
};

}  // namespace accelsched
