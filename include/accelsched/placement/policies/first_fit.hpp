#pragma once

#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// Picks the lowest slot that fits, and its lowest devices.
struct FirstFit {
  /// Zero for every node, so that the order of slots decides.
  static Score score(const Candidate& /*candidate*/) { return 0; }
  /// The lowest devices that have room.
  static DeviceSet pick_devices(const DeviceChoice& choice) { return choice.first(); }
};

}  // namespace accelsched
