#pragma once

#include <accelsched/placement/policies/reference_node.hpp>

namespace accelsched {

/// The node that will have the least left, and its fullest devices.
/// The score is minus what is left, in billionths of the reference node.
struct BestFit {
  ReferenceNode reference{};

  [[nodiscard]] Score score(const Candidate& candidate) const {
    return -detail::part_of(candidate.cpus_left(), reference.cpus) -
           detail::part_of(candidate.devices_left(), reference.devices) -
           detail::part_of(candidate.memory_left(), reference.memory);
  }
  static DeviceSet pick_devices(const DeviceChoice& choice) { return choice.fullest(); }
};

}  // namespace accelsched
