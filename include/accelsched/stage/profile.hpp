#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <accelsched/detail/config.hpp>
#include <accelsched/resource/request.hpp>

namespace accelsched {

/// What a stage's tasks need, and the executors that they want to run on.
struct ResourceProfile {
  /// What the tasks on one executor share. If unset, the profile is *task-only*: it runs on the
  /// executors of the application's default profile.
  std::optional<Request> executor{};
  /// What one task takes. By default, one CPU.
  Request task{.resources = {cpus(1)}};
  /// What an executor needs for itself, on top of `executor`.
  ResourceVector overhead{};

  /// Profiles with the same content are the same profile.
  friend bool operator==(const ResourceProfile&, const ResourceProfile&) = default;
};

/// A profile that does for both: the larger of each amount, and the conditions of both. Throws
/// `InvalidInput` if the two accept no device model in common, or have different fallbacks.
ResourceProfile merge_profiles(const ResourceProfile& a, const ResourceProfile& b);

/// What `combine_profiles` does about profiles that differ.
enum class OnConflict : std::uint8_t {
  fail,   ///< throws `InvalidInput`
  merge,  ///< applies `merge_profiles`
};

/// The profile of a stage whose parts each name one. Throws `InvalidInput` if `parts` is empty.
ResourceProfile combine_profiles(std::span<const ResourceProfile> parts,
                                 OnConflict on_conflict = OnConflict::fail);

/// What to ask a cluster manager for: the executor and its overhead, on devices and nodes that the
/// tasks accept. Throws `InvalidInput` if the profile is task-only or has fallbacks.
Request container_of(const ResourceProfile& profile);

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/stage/profile.ipp>
#endif
