#include <accelsched/sim/replay_figures.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

namespace accelsched::sim {
namespace {

using detail::seconds_in;

struct FinishedJob {
  const io::LoggedJob* job;
  double wait;
  double completion;
};

/// From the shortest wait to the longest.
std::vector<FinishedJob> by_wait(std::vector<FinishedJob> finished) {
  std::ranges::stable_sort(finished, {}, &FinishedJob::wait);
  return finished;
}

std::vector<FinishedJob> finished_jobs(std::span<const io::LoggedJob> jobs, const Replay& replay,
                                       const std::function<bool(const io::LoggedJob&)>& counts) {
  std::vector<Duration> ran(jobs.size());
  std::vector<FinishedJob> finished;
  for (const Stint& stint : replay.stints) {
    ran.at(stint.job) += stint.end - stint.start;
    if (!stint.finished || !counts(jobs[stint.job])) continue;
    const Duration completion = stint.end - jobs[stint.job].submit;
    finished.push_back(
        {&jobs[stint.job], seconds_in(completion - ran[stint.job]), seconds_in(completion)});
  }
  return by_wait(std::move(finished));
}

/// The same jobs as they really ran, for those of which the log says.
std::vector<FinishedJob> as_observed(std::span<const FinishedJob> finished) {
  std::vector<FinishedJob> observed;
  for (const FinishedJob& each : finished) {
    if (!each.job->started) continue;
    const Duration wait = *each.job->started - each.job->submit;
    observed.push_back({each.job, seconds_in(wait), seconds_in(wait + each.job->duration)});
  }
  return by_wait(std::move(observed));
}

/// `finished` is sorted by wait.
WaitFigures summarise(std::string group, std::span<const FinishedJob> finished) {
  constexpr double shortest_run = 10;
  WaitFigures figures{std::move(group), finished.size()};
  if (finished.empty()) return figures;
  for (const FinishedJob& each : finished) {
    figures.mean_wait += each.wait;
    figures.mean_completion += each.completion;
    figures.bounded_slowdown +=
        std::max(1.0, each.completion / std::max(seconds_in(each.job->duration), shortest_run));
  }
  const auto count = static_cast<double>(finished.size());
  figures.mean_wait /= count;
  figures.mean_completion /= count;
  figures.bounded_slowdown /= count;
  for (std::size_t percent = 0; percent <= 100; ++percent)
    figures.percentiles.push_back(
        finished[std::max<std::size_t>((finished.size() * percent + 99) / 100, 1) - 1].wait);
  figures.p95_wait = figures.percentiles[95];
  figures.longest_wait = finished.back().wait;
  return figures;
}

std::uint64_t size_class_of(Quantity gpus) {
  return std::bit_floor(std::max<std::uint64_t>(static_cast<std::uint64_t>(gpus.to_double()), 1));
}

WaitTable tabulate(std::span<const FinishedJob> finished) {
  std::map<std::uint64_t, std::vector<FinishedJob>> by_size;
  std::map<std::string_view, std::vector<FinishedJob>> by_queue;
  for (const FinishedJob& each : finished) {
    by_size[size_class_of(each.job->gpus)].push_back(each);
    by_queue[each.job->queue].push_back(each);
  }
  WaitTable table{.all = summarise("all", finished)};
  for (const auto& [least, group] : by_size) {
    const std::string name =
        least == 1 ? "0-1" : std::to_string(least) + '-' + std::to_string(2 * least - 1);
    table.by_size.push_back(summarise(name, group));
  }
  for (const auto& [queue, group] : by_queue)
    table.by_queue.push_back(summarise(std::string(queue), group));
  return table;
}

/// Adds up levels that hold for spans of time, as means over equal buckets.
class Buckets {
 public:
  Buckets(Time first, Time last)
      : first_(first), last_(last), width_(std::max(seconds_in(last - first), 1e-3) / count) {}

  /// How much of the span the buckets cover.
  [[nodiscard]] double seconds_of(Time from, Time until) const {
    return seconds_in(std::clamp(until, first_, last_) - std::clamp(from, first_, last_));
  }

  void add(TimeSeries& series, Time from, Time until, double level) const {
    series.values.resize(count);
    const double begin = seconds_of(first_, from) / width_;
    const double end = seconds_of(first_, until) / width_;
    for (auto at = static_cast<std::size_t>(begin); at < count && static_cast<double>(at) < end;
         ++at) {
      const auto left = static_cast<double>(at);
      series.values[at] += level * (std::min(end, left + 1) - std::max(begin, left));
    }
  }

 private:
  static constexpr std::size_t count = 400;
  Time first_;
  Time last_;
  double width_;
};

/// Samples only estimate a total that is known exactly.
ByCause scaled_to(double total, ByCause parts) {
  const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
  for (double& part : parts) part = sum > 0 ? part * (total / sum) : 0;
  return parts;
}

ByCause idle_time_by_cause(const Replay& replay, const Buckets& buckets) {
  ByCause parts{};
  for (const IdleSample& sample : replay.idle_samples) {
    const double inside =
        buckets.seconds_of(sample.from, sample.until) / seconds_in(sample.until - sample.from);
    for (std::size_t cause = 0; cause < parts.size(); ++cause)
      parts[cause] += inside * sample.gpu_seconds[cause];
  }
  return parts;
}

void add_time_figures(std::span<const io::LoggedJob> jobs, const Replay& replay,
                      const Period& period, ReplayFigures& figures) {
  if (replay.stints.empty()) return;
  Time first = replay.stints.back().end;
  for (const Stint& stint : replay.stints) first = std::min(first, jobs[stint.job].submit);
  figures.from = std::max(first, period.from.value_or(first));
  const Time end = replay.stints.back().end;
  const Time last = std::max(figures.from, std::min(end, period.until.value_or(end)));
  const Buckets buckets{figures.from, last};
  const double percent_per_gpu = replay.gpus.is_zero() ? 0 : 100 / replay.gpus.to_double();

  std::map<std::string, TimeSeries> shares;
  std::vector<std::optional<Time>> requeued(jobs.size());
  double busy = 0;
  for (const Stint& stint : replay.stints) {
    const io::LoggedJob& job = jobs[stint.job];
    const double gpus = stint.gpus.to_double();
    (stint.revocable ? figures.borrowed_gpu_time : busy) +=
        gpus * buckets.seconds_of(stint.start, stint.end);
    const double percent = stint.revocable ? 0 : gpus * percent_per_gpu;
    figures.lost_gpu_time += gpus * buckets.seconds_of(stint.end - stint.lost, stint.end);
    buckets.add(figures.utilisation_over_time, stint.start, stint.end, percent);
    buckets.add(shares[job.queue], stint.start, stint.end, percent);
    buckets.add(figures.waiting_over_time,
                std::exchange(requeued[stint.job], stint.end).value_or(job.submit), stint.start, 1);
  }
  for (auto& [queue, series] : shares)
    figures.shares_over_time.push_back({queue, std::move(series.values)});
  figures.makespan = seconds_in(last - figures.from);
  figures.idle_gpu_time = std::max(replay.gpus.to_double() * figures.makespan - busy, 0.0);
  figures.utilisation = figures.makespan > 0 ? busy * percent_per_gpu / figures.makespan : 0;
  figures.idle_by_cause = scaled_to(figures.idle_gpu_time, idle_time_by_cause(replay, buckets));
}

}  // namespace

ReplayFigures figures_of(std::span<const io::LoggedJob> jobs, const Replay& replay,
                         const Period& period) {
  constexpr std::size_t most_worst = 10;
  const std::vector<FinishedJob> finished = finished_jobs(
      jobs, replay, [&](const io::LoggedJob& job) { return period.contains(job.submit); });
  ReplayFigures figures{tabulate(finished), tabulate(as_observed(finished))};
  for (auto at = finished.rbegin();
       at != finished.rend() && at->wait > 0 && figures.worst.size() < most_worst; ++at)
    figures.worst.emplace_back(static_cast<std::size_t>(at->job - jobs.data()), at->wait);
  ByCause sampled{};
  for (const WaitSample& sample : replay.wait_samples) {
    if (period.contains(jobs[sample.job].submit))
      sampled[static_cast<std::size_t>(sample.cause)] += sample.seconds;
  }
  figures.wait_by_cause =
      scaled_to(figures.all.mean_wait * static_cast<double>(finished.size()), sampled);
  add_time_figures(jobs, replay, period, figures);
  return figures;
}

WaitFigures waits_of(std::span<const io::LoggedJob> jobs, const Replay& replay,
                     const std::function<bool(const io::LoggedJob&)>& counts) {
  return summarise({}, finished_jobs(jobs, replay, counts));
}

}  // namespace accelsched::sim
