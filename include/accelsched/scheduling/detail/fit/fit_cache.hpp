#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/fit/pin.hpp>
#include <accelsched/scheduling/detail/quota/queue.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched::detail {

/// What the `FitOracle` remembers about one job class. Each entry has the epoch in which it was
/// found, and counts only while that epoch lasts.
class FitCache {
 private:
  friend class FitOracle;

  /// A job that would end after `ends_after` found no room. One that ends sooner meets fewer
  /// bookings and reservations, and may still fit.
  struct FailedFit {
    std::uint64_t epoch = 0;
    Time ends_after{};
    friend bool operator==(const FailedFit&, const FailedFit&) = default;
  };

  /// What holds for the queues that see the same nodes: see `Timeline::viewer_for`.
  struct View {
    const Queue* viewer = nullptr;
    /// An idle cluster has room if a job runs into fewer permanent reservations than the first of
    /// these, and none if it runs into as many as the second.
    std::size_t fits_below = 0;
    std::size_t fails_from = SIZE_MAX;
    /// The `Timeline::layout_epoch` in which those two were found.
    std::uint64_t idle_epoch = 0;
    FailedFit firm{};
    FailedFit revocable{};
    FailedFit on_trial{};
  };

  /// There was room, but every placement broke this queue's quota.
  struct FailedQuota {
    FailedFit failed{};
    const Queue* queue = nullptr;
  };

  View& view_of(const Queue* viewer) {
    if (viewer == nullptr) return common_;
    std::uint32_t& hint = hints_[viewer->number % hints_.size()];
    if (hint < others_.size() && others_[hint].viewer == viewer) return others_[hint];
    const auto found = std::ranges::find(others_, viewer, &View::viewer);
    hint = static_cast<std::uint32_t>(found - others_.begin());
    return found != others_.end() ? *found : others_.emplace_back(View{viewer});
  }

  View common_;
  std::vector<View> others_;
  /// Where in `others_` a viewer was last found, by its number. Every job of every cycle looks.
  std::array<std::uint32_t, 16> hints_{};
  FailedQuota over_quota_;
  mutable Pin pin_;
};

}  // namespace accelsched::detail
