#pragma once

#include <accelsched/placement/policies/reference_node.hpp>

namespace accelsched {

/// Picks the node that will have the least left, and its fullest devices.
struct BestFit {
  /// How CPUs, devices and memory weigh against each other.
  ReferenceNode reference{};

  /// Minus what will be left on the node, in billionths of the reference node.
  [[nodiscard]] Score score(const Candidate& candidate) const {
    return -detail::part_of(candidate.cpus_left(), reference.cpus) -
           detail::part_of(candidate.devices_left(), reference.devices) -
           detail::part_of(candidate.memory_left(), reference.memory);
  }
  /// The fullest devices that have room.
  static DeviceSet pick_devices(const DeviceChoice& choice) { return choice.fullest(); }
};

}  // namespace accelsched
