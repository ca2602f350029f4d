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
  /// The devices, by their positions on the node.
  DeviceSet devices{};
  /// The share held of each, above 0 and at most 1.
  Quantity share = 1;

  /// Equal if the devices and the share are.
  friend bool operator==(const DeviceGrant&, const DeviceGrant&) = default;
};

/// Concrete resources on one node. It is only a value: nothing is held until it is committed.
struct Placement {
  /// Used as a `std::vector<DeviceGrant>`.
  using Grants = detail::ShortList<DeviceGrant, 2>;

  /// The node that the task goes on.
  NodeId node{};
  /// The CPUs, memory and named resources that it takes.
  ResourceVector resources{};
  /// The devices that it takes. No device appears in two grants.
  Grants grants{};
  /// Which alternative was placed: 0 for the request itself, n for its n-th fallback.
  std::size_t wish = 0;
  /// The node's revision when the decision was made, by which a commit detects that it is stale.
  std::uint64_t revision = 0;

  /// The devices of all the grants.
  [[nodiscard]] DeviceSet devices() const {
    DeviceSet all;
    for (const DeviceGrant& grant : grants) all |= grant.devices;
    return all;
  }

  /// The share taken of the device at that position; zero if it is not granted.
  [[nodiscard]] Quantity share_of(std::size_t device) const {
    for (const DeviceGrant& grant : grants) {
      if (grant.devices.contains(device)) return grant.share;
    }
    return {};
  }

  /// Equal if every field is.
  friend bool operator==(const Placement&, const Placement&) = default;
};

/// Whether an allocation can be taken from its owner.
enum class AllocationClass : std::uint8_t {
  firm,       ///< Held until its owner releases it.
  revocable,  ///< Lent, and may be reclaimed.
};

/// For whom, and how firmly, resources are held.
struct AllocationTerms {
  /// Whom the resources are charged to; see `Cluster::allocated_to`.
  OwnerId owner{};
  /// Firm by default.
  AllocationClass allocation_class = AllocationClass::firm;

  /// Equal if the owner and the class are.
  friend bool operator==(const AllocationTerms&, const AllocationTerms&) = default;
};

/// A placement that is being held.
struct Allocation {
  /// The handle by which it is released.
  AllocationId id{};
  /// What it holds, and where.
  Placement placement{};
  /// For whom it is held.
  AllocationTerms terms{};

  /// Equal if every field is.
  friend bool operator==(const Allocation&, const Allocation&) = default;
};

/// Changes to be made all together or not at all: first the releases, then the placements.
struct Plan {
  /// The allocations to end.
  std::vector<Allocation> releases{};
  /// The placements to hold, which may use the room that the releases free.
  std::vector<Placement> placements{};

  /// Equal if both lists are.
  friend bool operator==(const Plan&, const Plan&) = default;
};

}  // namespace accelsched
