#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <accelsched/placement/detail/scan.hpp>

namespace accelsched::detail {

/// A node that has won a task of a batch, and the best of its rivals. Nothing else changes during a
/// batch, so the node can go on winning without the index being told.
struct Streak {
  std::size_t slot = 0;
  std::uint64_t epoch = 0;
  std::optional<Pick> rival{};

  template <ClusterView View, Policy Chooser>
  std::optional<Pick> extend(const View& view, Chooser& policy, const Shape& shape) const {
    if (hooks::epoch(policy) != epoch) return std::nullopt;
    const auto pick = pick_on(view, slot, policy, shape);
    return pick && (!rival || *rival < *pick) ? pick : std::nullopt;
  }
};

}  // namespace accelsched::detail
