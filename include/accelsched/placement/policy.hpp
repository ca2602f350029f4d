#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <accelsched/placement/candidate.hpp>
#include <accelsched/placement/census.hpp>
#include <accelsched/placement/device_choice.hpp>

namespace accelsched {

/// How good a placement is; higher is better. It is an integer so that builds agree.
using Score = std::int64_t;

/// A filter's veto. The texts must outlive the call to `Placer` that caused it.
struct Objection {
  /// Names the filter in the refusal.
  std::string_view filter{};
  /// The resource that the amounts are of; may be left empty.
  std::string_view resource{};
  /// How much the request needs; optional.
  Amount needed{};
  /// How much the filter would allow; optional.
  Amount available{};
};

/// Ranks the ways to place a request. Only `score` is required:
///
///     Score score(const Candidate&)
///     std::optional<Objection> check(const Candidate&)  // rules a candidate out
///     DeviceSet pick_devices(const DeviceChoice&)       // empty: score each option instead
///     std::uint32_t tie_rank(std::size_t slot)          // lowest wins a tie; never changes
///     bool indexable()                                  // true by default; never changes
///     void observe(const Request&, const Census&)       // before each decision
///     std::uint64_t epoch()                             // a change drops all cached answers
///     std::string save() const                          // what it has learned, for a snapshot
///     void restore(std::string_view)                    // before first use; may be another's
///
/// Within an epoch, an indexable policy's first three functions depend on their argument alone.
/// Equal scores go to the lowest `tie_rank`, then the lowest slot, then the lowest devices.
template <class Type>
concept Policy = std::move_constructible<Type> &&
    requires(Type& policy, const Candidate& candidate) {
  { policy.score(candidate) } -> std::integral;
};

/// Rules candidates out. It may also have a policy's functions from `indexable` on.
template <class Type>
concept Filter = std::move_constructible<Type> &&
    requires(Type& filter, const Candidate& candidate) {
  { filter.check(candidate) } -> std::convertible_to<std::optional<Objection>>;
};

/// Calls a policy's optional function, or stands in for it. For policies that wrap other policies.
/// A function with the right name and the wrong signature fails to compile; it is not skipped.
namespace hooks {

/// The policy's objection, or none if it has no `check`.
template <class Type>
std::optional<Objection> check(Type& policy, const Candidate& candidate) {
  if constexpr (
      requires { policy.check(candidate); } || requires { &Type::check; }) {
    return policy.check(candidate);
  } else {
    return std::nullopt;
  }
}

/// The policy's choice, or the empty set if it has no `pick_devices`.
template <class Type>
DeviceSet pick_devices(Type& policy, const DeviceChoice& choice) {
  if constexpr (
      requires { policy.pick_devices(choice); } || requires { &Type::pick_devices; }) {
    return policy.pick_devices(choice);
  } else {
    return {};
  }
}

/// The policy's rank for the slot, or 0 if it has no `tie_rank`.
template <class Type>
std::uint32_t tie_rank(Type& policy, std::size_t slot) {
  if constexpr (
      requires { policy.tie_rank(slot); } || requires { &Type::tie_rank; }) {
    return policy.tie_rank(slot);
  } else {
    return 0;
  }
}

/// The policy's answer, or true if it has no `indexable`.
template <class Type>
bool indexable(Type& policy) {
  if constexpr (
      requires { policy.indexable(); } || requires { &Type::indexable; }) {
    return policy.indexable();
  } else {
    return true;
  }
}

/// Shows the policy a request, if it has `observe`.
template <class Type>
void observe(Type& policy, const Request& request, const Census& census) {
  if constexpr (
      requires { policy.observe(request, census); } || requires { &Type::observe; }) {
    policy.observe(request, census);
  }
}

/// The policy's epoch, or 0 if it has no `epoch`.
template <class Type>
std::uint64_t epoch(Type& policy) {
  if constexpr (
      requires { policy.epoch(); } || requires { &Type::epoch; }) {
    return policy.epoch();
  } else {
    return 0;
  }
}

/// What the policy has learned, or nothing if it has no `save`.
template <class Type>
std::string save(const Type& policy) {
  if constexpr (
      requires { policy.save(); } || requires { &Type::save; }) {
    return policy.save();
  } else {
    return {};
  }
}

/// Restores the policy, if it has `restore` and the state is not empty.
template <class Type>
void restore(Type& policy, std::string_view state) {
  if constexpr (
      requires { policy.restore(state); } || requires { &Type::restore; }) {
    if (!state.empty()) policy.restore(state);
  }
}

}  // namespace hooks
}  // namespace accelsched
