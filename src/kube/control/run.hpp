#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "claims.hpp"

namespace accelsched::kube {

/// The room that one pod holds, or one claim that no pod of ours has to itself.
struct Seat {
  std::string node{};
  ResourceVector resources{};
  /// From a device plug-in.
  std::size_t gpus = 0;
  ClaimedDevices claims{};
  /// The pod's, when it was last seen alive. Null for someone else's.
  std::shared_ptr<const Wishes> wishes{};
  /// Unset while the scheduler does not know of it, as when its node is missing.
  std::optional<AllocationId> allocation{};
};

/// Why a run's pods are being removed. The text is the value of `note::stopping`.
namespace stop {
inline constexpr const char* preempted = "preempted";
inline constexpr const char* undone = "undone";
}  // namespace stop

/// Pods that were placed together. A pod is never requeued, so a run is its job's only one.
struct Run {
  std::string name{};
  /// Empty for someone else's.
  std::string group{};
  /// By the pod's uid.
  std::map<std::string, Seat> seats{};
  JobTerms terms{};
  Time since{};
  /// Unset while the scheduler does not know of it.
  std::optional<JobId> job{};
  bool is_on_trial = false;
  /// Whether a gate may have been lifted. Until then, the run can be given up at no cost.
  bool is_let_go = false;
  /// Whether a disruption budget has kept it from being preempted.
  bool is_shielded = false;
  /// One of `stop`, or empty.
  std::string stopping{};

  [[nodiscard]] bool is_foreign() const { return group.empty(); }
};

}  // namespace accelsched::kube
