#pragma once

#include <span>
#include <string>
#include <vector>

#include <accelsched/sim/replay.hpp>

namespace accelsched::sim {

/// Figures over a group of finished jobs, in seconds. A wait is all the time between submission and
/// the end during which the job did not run.
struct WaitFigures {
  /// The group's name: "all", a range of GPUs such as "4-7", or a queue.
  std::string group{};
  /// The number of jobs in the group.
  std::size_t jobs = 0;
  /// The mean of their waits.
  double mean_wait = 0;
  /// The 95th percentile of their waits.
  double p95_wait = 0;
  /// The longest of their waits.
  double longest_wait = 0;
  /// The mean time from submission to the end.
  double mean_completion = 0;
  /// The mean of completion over run time, where a run counts as at least 10 s and a ratio as at
  /// least 1.
  double bounded_slowdown = 0;
  /// Entry i is the wait that i% of the jobs did not exceed. Empty if there are no jobs.
  std::vector<double> percentiles{};
};

/// The waits of jobs, in all and by group.
struct WaitTable {
  /// The waits of all finished jobs.
  WaitFigures all{};
  /// The waits by number of GPUs: up to 1, then 2-3, 4-7 and so on.
  std::vector<WaitFigures> by_size{};
  /// The waits by queue, in order of name.
  std::vector<WaitFigures> by_queue{};
};

/// The part of a replay that figures are about. Waits are those of the jobs submitted in it.
struct Period {
  /// By default, the first submission.
  std::optional<Time> from{};
  /// By default, the last end.
  std::optional<Time> until{};

  /// Both ends belong to it.
  [[nodiscard]] bool contains(Time time) const {
    return time >= from.value_or(time) && time <= until.value_or(time);
  }
};

/// Means over equal spans of a `Period`.
struct TimeSeries {
  /// The queue that it is for, if it is for one.
  std::string name{};
  /// One mean for each span, in order of time.
  std::vector<double> values{};
};

/// The figures of one replay.
struct ReplayFigures : WaitTable {
  /// The waits that the same jobs really had, for those whose start the log gives.
  WaitTable observed{};
  /// The positions of up to ten jobs that waited longest, each with its wait.
  std::vector<std::pair<std::size_t, double>> worst{};
  /// The seconds of all waits, by cause. Zero without `ReplayOptions::finds_causes`.
  ByCause wait_by_cause{};
  /// The idle GPU-seconds by cause, likewise.
  ByCause idle_by_cause{};

  /// When the period begins.
  Time from{};
  /// Its length in seconds.
  double makespan = 0;
  /// The percentage of GPU time that was allocated.
  double utilisation = 0;
  /// The GPU-seconds that were not allocated.
  double idle_gpu_time = 0;
  /// The GPU-seconds whose work was thrown away when a run was stopped.
  double lost_gpu_time = 0;
  /// The GPU-seconds of revocable runs, which are in none of the figures for allocation.
  double borrowed_gpu_time = 0;

  /// The percentage of the GPUs that was allocated.
  TimeSeries utilisation_over_time{};
  /// The number of jobs that were waiting.
  TimeSeries waiting_over_time{};
  /// Each queue's percentage of the GPUs.
  std::vector<TimeSeries> shares_over_time{};
};

/// Sums up a replay. `jobs` must be those that were replayed.
ReplayFigures figures_of(std::span<const io::LoggedJob> jobs, const Replay& replay,
                         const Period& period = {});

/// The waits of the finished jobs that `counts` accepts.
WaitFigures waits_of(std::span<const io::LoggedJob> jobs, const Replay& replay,
                     const std::function<bool(const io::LoggedJob&)>& counts);

}  // namespace accelsched::sim
