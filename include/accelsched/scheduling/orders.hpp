#pragma once

// The built-in orders.

#include <algorithm>
#include <optional>

#include <accelsched/scheduling/order.hpp>

namespace accelsched {

struct Fifo {
  static OrderKey key(const JobFacts& /*job*/) { return {}; }
};

struct ByPriority {
  static OrderKey key(const JobFacts& job) { return {-std::int64_t{job.priority}}; }
};

/// By limit. Long jobs can starve under it.
struct ShortestFirst {
  static OrderKey key(const JobFacts& job) { return {job.limit.value_or(Duration::max()).count()}; }
};

/// Short jobs first, and none starves: a job queues as if it had come later by `scale` times its
/// limit, up to `max_handicap`, which is also what a job without a limit gets. Priority goes first.
struct Balanced {
  Duration max_handicap = std::chrono::hours{60};
  std::uint16_t scale = 4;

  [[nodiscard]] OrderKey key(const JobFacts& job) const {
    const Duration most = std::clamp(max_handicap, Duration{}, max_duration);
    const Duration handicap = job.limit ? std::min(scale * *job.limit, most) : most;
    return {-std::int64_t{job.priority}, (job.submitted + handicap).time_since_epoch().count()};
  }
};

/// Weighted hierarchical dominant-resource fairness among queues.
struct Fair {
  /// As in `FairSharing`.
  std::optional<Duration> half_life{};
  double history_weight = 1;
  AnyOrder within_queue = ByPriority{};

  [[nodiscard]] OrderKey key(const JobFacts& job) const { return within_queue.key(job); }
  [[nodiscard]] FairSharing sharing() const { return {half_life, history_weight}; }
};

}  // namespace accelsched
