#pragma once

#include <cstddef>
#include <string>

namespace accelsched {

/// A host, and how many processes it runs: one item of Horovod's `a:2,b:4`.
struct HostSlots {
  /// The host's name.
  std::string host{};
  /// How many processes it runs.
  std::size_t slots = 0;

  /// Equal if the host and the number are.
  friend bool operator==(const HostSlots&, const HostSlots&) = default;
};

}  // namespace accelsched
