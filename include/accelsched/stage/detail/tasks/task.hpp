#pragma once

#include <cstdint>

#include <accelsched/cluster/handles.hpp>

namespace accelsched::detail::stages {

/// A row of a `TaskSet`. It is kept small, since a stage may have ten million.
struct Task {
  enum class Phase : std::uint8_t {
    pending,
    retrying,  ///< pending after a failure of its own, which puts it ahead of the others
    running,
    finished,
  };

  /// These three are for the attempt that runs or has succeeded, and otherwise for the last.
  AllocationId allocation{};
  NodeId executor{};
  std::uint32_t attempt = 0;
  Phase phase = Phase::pending;
  /// It runs on an unshrunk executor of its own fleet, so the fleet's target must allow for it.
  bool counts_as_load = false;
};

}  // namespace accelsched::detail::stages
