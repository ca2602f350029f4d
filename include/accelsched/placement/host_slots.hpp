#pragma once

#include <cstddef>
#include <string>

namespace accelsched {

/// A host, and how many processes it runs: one item of Horovod's `a:2,b:4`.
struct HostSlots {
  std::string host{};
  std::size_t slots = 0;

  friend bool operator==(const HostSlots&, const HostSlots&) = default;
};

}  // namespace accelsched
