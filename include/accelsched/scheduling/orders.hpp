#pragma once

// The built-in orders.

#include <algorithm>
#include <optional>

#include <accelsched/detail/wide.hpp>
#include <accelsched/scheduling/order.hpp>

namespace accelsched {

namespace detail {

/// When a job of priority 0 would have had to come to be level with this one, under ageing.
inline std::int64_t aged_submission(const JobFacts& job) {
  constexpr Wide far = Wide{1} << 61U;
  const Wide lead = std::clamp(Wide{job.priority} * job.ageing->count(), -far, far);
  return job.submitted.time_since_epoch().count() - static_cast<std::int64_t>(lead);
}

}  // namespace detail

/// First come, first served. Priorities do not affect the order.
struct Fifo {
  /// The same key for every job, which leaves them in the order of submission.
  static OrderKey key(const JobFacts& /*job*/) { return {}; }
};

/// Higher priority first, and first come, first served within a priority.
struct ByPriority {
  /// The negated priority. Under ageing, each priority counts as that much time in line.
  static OrderKey key(const JobFacts& job) {
    return {job.ageing ? detail::aged_submission(job) : -std::int64_t{job.priority}};
  }
};

/// The job with the shortest time limit first, and jobs without a limit last. Long jobs can starve.
struct ShortestFirst {
  /// The limit in milliseconds.
  static OrderKey key(const JobFacts& job) { return {job.limit.value_or(Duration::max()).count()}; }
};

/// Favours short jobs without starving long ones. Higher priority goes first. Within a priority, a
/// job queues as if it had been submitted later by a handicap that grows with its time limit.
struct Balanced {
  /// The largest handicap, which is also that of a job without a limit.
  Duration max_handicap = std::chrono::hours{60};
  /// A job's handicap is its limit times this.
  std::uint16_t scale = 4;

  /// The negated priority, and then the time of submission plus the handicap. Under ageing,
  /// each priority counts as that much time in line.
  [[nodiscard]] OrderKey key(const JobFacts& job) const {
    const Duration most = std::clamp(max_handicap, Duration{}, max_duration);
    const Duration handicap = job.limit ? std::min(scale * *job.limit, most) : most;
    if (job.ageing) return {detail::aged_submission(job) + handicap.count()};
    return {-std::int64_t{job.priority}, (job.submitted + handicap).time_since_epoch().count()};
  }
};

/// Weighted hierarchical dominant-resource fairness among queues.
struct Fair {
  /// If set, a queue's past use counts against it too, and counts half after this long.
  std::optional<Duration> half_life{};
  /// The weight of a queue's average past share, where its present share weighs 1.
  double history_weight = 1;
  /// The order of the jobs in each queue.
  AnyOrder within_queue = ByPriority{};

  /// The key that `within_queue` gives.
  [[nodiscard]] OrderKey key(const JobFacts& job) const { return within_queue.key(job); }
  /// The settings above, in the form in which the scheduler takes them.
  [[nodiscard]] FairSharing sharing() const { return {half_life, history_weight}; }
};

/// After Slurm's multifactor priority. The queue that has used least for its weight goes first, as
/// where fair share outweighs all other factors. Within a queue, the highest weighted sum of age,
/// size and priority goes first. Unlike in Slurm, age goes on counting past `max_age`.
struct Multifactor {
  /// What a wait of `max_age` is worth. It counts as at least 1.
  std::uint32_t age_weight = 1000;
  /// What asking for `full_size` devices is worth.
  std::uint32_t size_weight = 1000;
  /// What each level of `JobTerms::priority` is worth.
  std::uint32_t priority_weight = 1000;
  /// Slurm's `PriorityMaxAge`.
  Duration max_age = std::chrono::days{7};
  /// The devices in the cluster. No job counts as larger.
  std::uint32_t full_size = 1000;
  /// Slurm's `PriorityDecayHalfLife`. If unset, fair share plays no part.
  std::optional<Duration> half_life = std::chrono::days{7};

  /// The time of submission, less the wait that the job's size and priority are worth.
  [[nodiscard]] OrderKey key(const JobFacts& job) const {
    const double size = std::min(job.devices / std::max(full_size, 1U), 1.0);
    const double worth = size * size_weight + static_cast<double>(job.priority) * priority_weight;
    const double lead = worth / std::max(age_weight, 1U) * static_cast<double>(max_age.count());
    return {job.submitted.time_since_epoch().count() -
            static_cast<std::int64_t>(std::clamp(lead, -0x1p61, 0x1p61))};
  }

  /// Past use all but decides, as in Slurm. Present use breaks near ties.
  [[nodiscard]] std::optional<FairSharing> sharing() const {
    constexpr double history_weight = 100;
    return half_life ? std::optional{FairSharing{half_life, history_weight}} : std::nullopt;
  }

  /// Compares every setting.
  friend bool operator==(const Multifactor&, const Multifactor&) = default;
};

}  // namespace accelsched
