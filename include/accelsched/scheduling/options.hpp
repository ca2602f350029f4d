#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/scheduling/defrag.hpp>
#include <accelsched/scheduling/lending.hpp>
#include <accelsched/scheduling/observer.hpp>

namespace accelsched {

/// What happens behind a job that cannot start.
struct Backfill {
  /// How many blocked jobs the scheduler looks at before it stops.
  std::size_t depth = 500;
  /// How many of those are booked a start time that no later job may put off. Unless it is 0, so is
  /// a job that can use a node that none of them can. These are not the node reservations of
  /// `Scheduler::reserve`.
  std::size_t reservations = 1;
  /// If above 0, a preemptible job that might delay a booked one starts all the same, on trial. It
  /// is stopped if that lets a job ahead of it start. After this many such stops it waits its turn.
  std::uint32_t trials = 0;
  /// A run's trial ends once it has lasted this long, unless it is on a booked node.
  Duration trial_period = std::chrono::seconds{30};

  /// Nothing passes a blocked job.
  static constexpr Backfill none() { return {1, 0}; }
  /// Whatever fits starts. Large jobs can starve.
  static constexpr Backfill greedy(std::size_t depth = 500) { return {depth, 0}; }
  /// Later jobs may start if they do not delay the first blocked one.
  static constexpr Backfill easy(std::size_t depth = 500) { return {depth, 1}; }
  /// Later jobs may start if they delay no blocked one.
  static constexpr Backfill conservative(std::size_t depth = 500) { return {depth, depth}; }
  /// As `easy`, but any later job may start on trial. It needs no time limits.
  static constexpr Backfill trial(std::size_t depth = 500) { return {depth, 1, 3}; }
};

/// When a waiting job may have running ones stopped. By default, never: it can take only what has
/// been lent, what elastic gangs have beyond their minimum, and what runs on trial.
struct Preemption {
  /// Whether a job may preempt jobs of a lower priority.
  bool for_priority = false;
  /// Whether a queue within its guarantee may preempt queues that are above theirs.
  bool for_guarantees = false;
  /// How long a run is left alone after it starts.
  Duration min_run_time{};
  /// Once a job has been stopped this often for other jobs, it is neither preempted again nor lent
  /// anything, so that it does get to its end.
  std::uint32_t max_stops_per_job = 10;
  /// Whether a queue may preempt one whose weighted share is larger than its own would be with the
  /// job. Queues then take turns as under `Fair`, and the order ranks the jobs within each.
  bool for_fair_share = false;
};

/// A scheduler's settings. They are fixed for its life, and a snapshot does not hold them.
struct SchedulerOptions {
  /// What may pass a blocked job; by default, EASY backfill.
  Backfill backfill{};
  /// When running jobs are stopped for waiting ones.
  Preemption preemption{};
  /// The keys of the labels that name a node's network domains, widest first: {"zone", "rack"}.
  std::vector<std::string> levels{};
  /// From a `Reclaim` to its deadline, for a job that names none.
  Duration grace = std::chrono::seconds{30};
  /// Whether a run that passes its limit is reclaimed and abandoned.
  bool enforce_limits = false;
  /// If set, a run that is not reported as `started` within this time has failed.
  std::optional<Duration> start_timeout{};
  /// How long a gang under repair may stay below its minimum before it is requeued.
  Duration repair_timeout = std::chrono::minutes{10};
  /// Whether the reclaims that follow a lowered limit are enforced, or only requests.
  bool enforce_quota_changes = false;
  /// If set, what running jobs leave unused is lent to best-effort jobs.
  std::optional<Lending> lending{};
  /// For hosts with frameworks.
  OfferOptions offers{};
  /// The defragmentation policy; by default, none.
  Defrag defrag{};
  /// Limits on what that policy may do.
  DisruptionBudget disruption{};
  /// If set, it hears of every job's events. It must outlive the scheduler.
  Observer* observer = nullptr;
  /// If false, no answer about what fits is reused, and every search scans the nodes. The decisions
  /// are the same and far slower, so this is for testing.
  bool use_caches = true;
  /// If set, a job gains one priority for each such time that it waits. That moves it up the line,
  /// and shields it from preemption for priority. It gives no right to preempt.
  std::optional<Duration> ageing{};
  /// For a host whose kills take time: see `Stop::reclaim`.
  bool confirm_stops = false;
};

}  // namespace accelsched
