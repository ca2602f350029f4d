#pragma once

#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// The lowest slot that fits, and its lowest devices.
struct FirstFit {
  static Score score(const Candidate& /*candidate*/) { return 0; }
  static DeviceSet pick_devices(const DeviceChoice& choice) { return choice.first(); }
};

}  // namespace accelsched
