#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include <accelsched/placement/policies/detail/tuning.hpp>

namespace accelsched::detail {

/// How much of a device's free share is likely ever to be used, given the fractions in demand.
///
/// It is a dynamic programme over `cells` steps of a device. A free share is assumed to be filled
/// by the size of request that leaves the least waste in the end, if one arrives; otherwise by the
/// next best size, and so on. If none arrives, the whole share is wasted.
class RemainderCurve {
 public:
  static constexpr std::size_t cells = 200;
  /// The weight of requests for each size, by cell.
  using Sizes = std::array<std::int64_t, cells + 1>;

  /// The step that a share falls in. Requests and free shares both round down, so a request that
  /// fits a free share is never in a higher cell.
  static std::size_t cell_of(Quantity share) {
    return std::min(static_cast<std::size_t>(share.units() / cell_size), cells);
  }

  explicit RemainderCurve(const Sizes& sizes) {
    const Sizes chances = chances_of(sizes);
    std::array<std::int64_t, cells + 1> waste{};
    std::array<std::size_t, cells + 1> by_waste{};  // the cells done so far, least wasteful first
    for (std::size_t cell = 1; cell <= cells; ++cell) {
      std::int64_t still_empty = certain;
      for (std::size_t rank = 0; rank < cell; ++rank) {
        const std::size_t left = by_waste[rank];
        if (chances[cell - left] == 0) continue;
        const std::int64_t taken = still_empty * chances[cell - left] / certain;
        waste[cell] += taken * waste[left] / certain;
        still_empty -= taken;
      }
      waste[cell] += still_empty * share_at(cell) / certain;
      std::size_t rank = cell;
      for (; rank > 0 && waste[by_waste[rank - 1]] > waste[cell]; --rank) {
        by_waste[rank] = by_waste[rank - 1];
      }
      by_waste[rank] = cell;
    }
    std::int64_t all = 1;
    for (const std::int64_t weight : sizes) all += weight;
    std::int64_t fitting = 0;
    for (std::size_t cell = 0; cell < cells; ++cell) {
      fitting += sizes[cell];
      const std::int64_t usable = share_at(cell) - waste[cell];
      const auto split = static_cast<double>(4 * cell * (cells - cell)) / (cells * cells);
      // Every device that is split wastes something. Adding that back keeps an idle device worth 1.
      const std::int64_t worth =
          usable + scale(waste[cells], share_at(cell), tuning::whole) -
          static_cast<std::int64_t>(tuning::split_cost * split * tuning::whole);
      points_[cell] = {usable, worth, scale(share_at(cell), fitting, all)};
    }
    points_[cells] = {tuning::whole, tuning::whole, tuning::whole};
  }

  struct Point {
    /// The share expected to be used.
    std::int64_t usable = 0;
    /// What the policy counts it as worth.
    std::int64_t worth = 0;
    /// The share, times the chance that the next request fits in it.
    std::int64_t ready = 0;
  };

  [[nodiscard]] const Point& at(Quantity free) const { return points_[cell_of(free)]; }

 private:
  static constexpr std::int64_t cell_size = tuning::whole / cells;
  static constexpr std::int64_t certain = 1 << 20;

  static std::int64_t share_at(std::size_t cell) {
    return static_cast<std::int64_t>(cell) * cell_size;
  }

  /// For each size, the chance that a request of that size arrives to fill a free share.
  static Sizes chances_of(const Sizes& sizes) {
    std::int64_t total = 0;
    for (std::size_t cell = 1; cell < cells; ++cell) total += sizes[cell];
    const auto even_odds = static_cast<std::int64_t>(tuning::patience * static_cast<double>(total));
    Sizes chances{};
    for (std::size_t cell = 1; cell < cells; ++cell) {
      if (sizes[cell] > 0) chances[cell] = scale(certain, sizes[cell], sizes[cell] + even_odds);
    }
    return chances;
  }

  std::array<Point, cells + 1> points_{};
};

}  // namespace accelsched::detail
