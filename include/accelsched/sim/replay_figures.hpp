#pragma once

#include <span>
#include <string>
#include <vector>

#include <accelsched/sim/replay.hpp>

namespace accelsched::sim {

/// Over some finished jobs, in seconds. A wait is all the time between submission and the end
/// during which the job did not run.
struct WaitFigures {
  std::string group{};
  std::size_t jobs = 0;
  double mean_wait = 0;
  double p95_wait = 0;
  double longest_wait = 0;
  double mean_completion = 0;
  /// The mean of completion over run time, where a run counts as at least 10 s and a ratio as at
  /// least 1.
  double bounded_slowdown = 0;
};

/// Means over equal spans of time, from the first submission to the last end.
struct TimeSeries {
  std::string name{};
  std::vector<double> values{};
};

struct ReplayFigures {
  WaitFigures all{};
  /// By GPUs: up to 1, then 2-3, 4-7 and so on.
  std::vector<WaitFigures> by_size{};
  std::vector<WaitFigures> by_queue{};

  double makespan = 0;
  /// The percentage of GPU time that was allocated.
  double utilisation = 0;
  /// GPU-seconds that were unallocated, and those whose work was thrown away.
  double idle_gpu_time = 0;
  double lost_gpu_time = 0;
  /// Those of revocable runs, which are in none of the figures for allocation.
  double borrowed_gpu_time = 0;

  TimeSeries utilisation_over_time{};
  TimeSeries waiting_over_time{};
  /// Each queue's percentage of the GPUs.
  std::vector<TimeSeries> shares_over_time{};
};

ReplayFigures figures_of(std::span<const io::LoggedJob> jobs, const Replay& replay);

/// For the finished jobs that `counts` accepts.
WaitFigures waits_of(std::span<const io::LoggedJob> jobs, const Replay& replay,
                     const std::function<bool(const io::LoggedJob&)>& counts);

}  // namespace accelsched::sim
