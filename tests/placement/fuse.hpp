#pragma once

#include <cstdint>

#include <accelsched/placement/policy.hpp>

namespace accelsched::testing {

/// Counts down the calls to a policy, and throws at zero.
struct Fuse {
  struct Blown {};

  void burn() {
    if (left-- == 0) throw Blown{};
  }

  /// Whether `action` threw for having called the policy more than `allowed` times.
  template <class Action>
  bool blows_after(std::size_t allowed, const Action& action) {
    left = allowed;
    try {
      action();
    } catch (const Blown&) {
      return true;
    }
    left = SIZE_MAX;
    return false;
  }

  std::size_t left = SIZE_MAX;
};

/// A policy with every hook, each of which burns the fuse. It keeps off the fourth device.
template <Policy Inner>
struct Fused {
  Fuse* fuse = nullptr;
  Inner policy{};

  Score score(const Candidate& candidate) { return inner().score(candidate); }
  std::optional<Objection> check(const Candidate& candidate) {
    fuse->burn();
    return candidate.devices() == DeviceSet{3} ? std::optional{Objection{"fuse"}} : std::nullopt;
  }
  DeviceSet pick_devices(const DeviceChoice& choice) {
    return hooks::pick_devices(inner(), choice);
  }
  std::uint32_t tie_rank(std::size_t slot) { return hooks::tie_rank(inner(), slot); }
  bool indexable() { return hooks::indexable(inner()); }
  void observe(const Request& request, const Census& census) {
    hooks::observe(inner(), request, census);
  }
  std::uint64_t epoch() { return hooks::epoch(inner()); }
  [[nodiscard]] std::string save() const { return hooks::save(policy); }
  void restore(std::string_view state) { hooks::restore(policy, state); }

 private:
  Inner& inner() {
    fuse->burn();
    return policy;
  }
};

}  // namespace accelsched::testing
