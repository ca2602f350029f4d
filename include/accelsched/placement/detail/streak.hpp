#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <accelsched/placement/detail/scan.hpp>

namespace accelsched::detail {

/// A node that has just won a task. While no other node changes, it wins the next such task too if
/// it still stands at least as high as `bar`, and the index need not be asked. Whoever keeps a
/// streak must drop it when another node changes.
struct Streak {
  std::size_t slot = 0;
  /// The policy's epoch at the win. Scores of different epochs cannot be compared.
  std::uint64_t epoch = 0;
  /// A pick that no other node beats: the runner-up's, or the winning pick itself where finding the
  /// runner-up would cost too much. Unset if no other node fits.
  std::optional<Pick> bar{};

  /// The node's pick for the next task, or nothing if the streak is over.
  template <ClusterView View, Policy Chooser>
  std::optional<Pick> extend(const View& view, Chooser& policy, const Shape& shape) const {
    if (hooks::epoch(policy) != epoch) return std::nullopt;
    const auto pick = pick_on(view, slot, policy, shape);
    return pick && !(bar && *pick < *bar) ? pick : std::nullopt;
  }
};

}  // namespace accelsched::detail
