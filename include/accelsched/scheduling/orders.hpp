#pragma once

// The built-in orders.

#include <algorithm>
#include <cmath>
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

/// Small jobs first, and none starves: a job queues as if it had come later by a handicap that
/// grows with its limit and size, up to `max_handicap`. Priority goes before that.
struct Balanced {
  Duration max_handicap = std::chrono::hours{48};
  /// The handicap is this times the limit times the square root of the number of devices.
  double scale = 4;

  [[nodiscard]] OrderKey key(const JobFacts& job) const {
    constexpr double cpus_per_device = 16;
    const double size = std::max(job.devices, job.cpus / cpus_per_device);
    const auto most = static_cast<double>(std::min(max_handicap, max_duration).count());
    const double wanted =
        job.limit ? scale * static_cast<double>(job.limit->count()) * std::sqrt(size) : most;
    const auto handicap = static_cast<std::int64_t>(wanted > 0 ? std::min(wanted, most) : 0);
    return {-std::int64_t{job.priority}, job.submitted.time_since_epoch().count() + handicap};
  }
};

/// Weighted hierarchical dominant-resource fairness among queues.
struct Fair {
  /// As in `Sharing`.
  std::optional<Duration> half_life{};
  double history_weight = 1;
  AnyOrder within_queue = ByPriority{};

  [[nodiscard]] OrderKey key(const JobFacts& job) const { return within_queue.key(job); }
  [[nodiscard]] Sharing sharing() const { return {half_life, history_weight}; }
};

}  // namespace accelsched
