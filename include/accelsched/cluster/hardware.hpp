#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <accelsched/cluster/device_links.hpp>
#include <accelsched/detail/deferred.hpp>
#include <accelsched/resource/device.hpp>
#include <accelsched/resource/resource_vector.hpp>

namespace accelsched {

/// The devices of one node that are interchangeable.
struct DeviceGroup {
  std::string kind{};
  std::string model{};
  Bytes memory{};
  ComputeCapability capability{};
  DeviceSet members{};
  /// The members that can take new work.
  DeviceSet healthy{};
  /// A hash of the first four fields, the same in every build. A key for a policy's own tables.
  std::uint64_t type = 0;

  friend bool operator==(const DeviceGroup&, const DeviceGroup&) = default;
};

/// What a node is, apart from which node it is: no name, labels or addresses.
class Hardware {
 public:
  template <class = detail::Deferred>
  Hardware(ResourceVector capacity, std::span<const Device> devices, DeviceLinks links = {})
      : capacity_(std::move(capacity)), device_count_(devices.size()), links_(std::move(links)) {
    for (std::size_t position = 0; position < devices.size(); ++position) {
      DeviceGroup& group = group_for(devices[position]);
      group.members.insert(position);
      if (devices[position].health == Health::failed) continue;
      group.healthy.insert(position);
      healthy_.insert(position);
    }
    detail::Hasher hasher;
    detail::hash_into(hasher, capacity_);
    for (const DeviceGroup& group : groups_) {
      hasher.add(group.type).add(group.members.bits()).add(group.healthy.bits());
    }
    for (std::size_t a = 1; links_.extent() != 0 && a < device_count_; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        hasher.add(links_.strength(a, b));
        uneven_links_ = uneven_links_ || links_.strength(a, b) != links_.strength(0, 1);
      }
    }
    hash_ = hasher.value();
  }

  [[nodiscard]] const ResourceVector& capacity() const { return capacity_; }
  [[nodiscard]] std::size_t device_count() const { return device_count_; }
  [[nodiscard]] std::span<const DeviceGroup> groups() const { return groups_; }
  [[nodiscard]] const DeviceLinks& links() const { return links_; }
  /// Whether some pairs of devices are better connected than others.
  [[nodiscard]] bool has_uneven_links() const { return uneven_links_; }
  [[nodiscard]] DeviceSet healthy() const { return healthy_; }

  [[nodiscard]] DeviceSet healthy(std::string_view kind) const {
    DeviceSet found;
    for (const DeviceGroup& group : groups_) {
      if (group.kind == kind) found |= group.healthy;
    }
    return found;
  }

  [[nodiscard]] const DeviceGroup& group_of(std::size_t device) const {
    for (const DeviceGroup& group : groups_) {
      if (group.members.contains(device)) return group;
    }
    throw InvalidInput("the node has no device " + std::to_string(device));
  }

  /// The same for equal hardware, in every build.
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

  friend bool operator==(const Hardware&, const Hardware&) = default;

 private:
  template <class = detail::Deferred>
  DeviceGroup& group_for(const Device& device) {
    const auto found = std::find_if(groups_.begin(), groups_.end(), [&](const DeviceGroup& group) {
      return group.kind == device.kind && group.model == device.model &&
             group.memory == device.memory && group.capability == device.capability;
    });
    if (found != groups_.end()) return *found;
    detail::Hasher type;
    type.add(device.kind)
        .add(device.model)
        .add(device.memory.units())
        .add(to_string(device.capability));
    return groups_.emplace_back(DeviceGroup{
        device.kind, device.model, device.memory, device.capability, {}, {}, type.value()});
  }

  std::uint64_t hash_ = 0;
  ResourceVector capacity_;
  std::size_t device_count_;
  DeviceSet healthy_;
  std::vector<DeviceGroup> groups_;
  bool uneven_links_ = false;
  DeviceLinks links_;
};

}  // namespace accelsched
