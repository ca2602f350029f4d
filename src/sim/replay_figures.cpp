#include <accelsched/sim/replay_figures.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace accelsched::sim {
namespace {

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

struct FinishedJob {
  const io::LoggedJob* job;
  double wait;
  double completion;
};

std::vector<FinishedJob> finished_jobs(std::span<const io::LoggedJob> jobs, const Replay& replay) {
  std::vector<Duration> ran(jobs.size());
  std::vector<FinishedJob> finished;
  for (const Stint& stint : replay.stints) {
    ran.at(stint.job) += stint.end - stint.start;
    if (!stint.finished) continue;
    const Duration completion = stint.end - jobs[stint.job].submit;
    finished.push_back(
        {&jobs[stint.job], seconds_in(completion - ran[stint.job]), seconds_in(completion)});
  }
  return finished;
}

WaitFigures summarise(std::string group, std::vector<FinishedJob> finished) {
  constexpr double shortest_run = 10;
  WaitFigures figures{std::move(group), finished.size()};
  if (finished.empty()) return figures;
  std::sort(finished.begin(), finished.end(),
            [](const FinishedJob& a, const FinishedJob& b) { return a.wait < b.wait; });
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
  figures.p95_wait = finished[(finished.size() * 95 + 99) / 100 - 1].wait;
  figures.longest_wait = finished.back().wait;
  return figures;
}

std::uint64_t size_class_of(Quantity gpus) {
  return std::bit_floor(std::max<std::uint64_t>(static_cast<std::uint64_t>(gpus.to_double()), 1));
}

/// Adds up levels that hold for spans of time, as means over equal buckets.
class Buckets {
 public:
  Buckets(Time first, Time last)
      : first_(first), width_(std::max(seconds_in(last - first), 1e-3) / count) {}

  void add(TimeSeries& series, Time from, Time until, double level) const {
    series.values.resize(count);
    const double begin = seconds_in(from - first_) / width_;
    const double end = seconds_in(until - first_) / width_;
    for (auto at = static_cast<std::size_t>(begin); at < count && static_cast<double>(at) < end;
         ++at) {
      const auto left = static_cast<double>(at);
      series.values[at] += level * (std::min(end, left + 1) - std::max(begin, left));
    }
  }

 private:
  static constexpr std::size_t count = 400;
  Time first_;
  double width_;
};

void add_time_figures(std::span<const io::LoggedJob> jobs, const Replay& replay,
                      ReplayFigures& figures) {
  if (replay.stints.empty()) return;
  Time first = replay.stints.back().end;
  for (const Stint& stint : replay.stints) first = std::min(first, jobs[stint.job].submit);
  const Buckets buckets{first, replay.stints.back().end};
  const double percent_per_gpu = replay.gpus.is_zero() ? 0 : 100 / replay.gpus.to_double();

  std::map<std::string, TimeSeries> shares;
  std::vector<std::optional<Time>> requeued(jobs.size());
  double busy = 0;
  for (const Stint& stint : replay.stints) {
    const io::LoggedJob& job = jobs[stint.job];
    const double gpus = job.gpus.to_double();
    (stint.revocable ? figures.borrowed_gpu_time : busy) +=
        gpus * seconds_in(stint.end - stint.start);
    const double percent = stint.revocable ? 0 : gpus * percent_per_gpu;
    figures.lost_gpu_time += gpus * seconds_in(stint.lost);
    buckets.add(figures.utilisation_over_time, stint.start, stint.end, percent);
    buckets.add(shares[job.queue], stint.start, stint.end, percent);
    buckets.add(figures.waiting_over_time,
                std::exchange(requeued[stint.job], stint.end).value_or(job.submit), stint.start, 1);
  }
  for (auto& [queue, series] : shares)
    figures.shares_over_time.push_back({queue, std::move(series.values)});
  figures.makespan = seconds_in(replay.stints.back().end - first);
  figures.idle_gpu_time = std::max(replay.gpus.to_double() * figures.makespan - busy, 0.0);
  figures.utilisation = figures.makespan > 0 ? busy * percent_per_gpu / figures.makespan : 0;
}

}  // namespace

ReplayFigures figures_of(std::span<const io::LoggedJob> jobs, const Replay& replay) {
  const std::vector<FinishedJob> finished = finished_jobs(jobs, replay);
  std::map<std::uint64_t, std::vector<FinishedJob>> by_size;
  std::map<std::string, std::vector<FinishedJob>> by_queue;
  for (const FinishedJob& each : finished) {
    by_size[size_class_of(each.job->gpus)].push_back(each);
    by_queue[each.job->queue].push_back(each);
  }
  ReplayFigures figures{.all = summarise("all", finished)};
  for (auto& [least, group] : by_size) {
    const std::string name =
        least == 1 ? "0-1" : std::to_string(least) + '-' + std::to_string(2 * least - 1);
    figures.by_size.push_back(summarise(name, std::move(group)));
  }
  for (auto& [queue, group] : by_queue)
    figures.by_queue.push_back(summarise(queue, std::move(group)));
  add_time_figures(jobs, replay, figures);
  return figures;
}

WaitFigures waits_of(std::span<const io::LoggedJob> jobs, const Replay& replay,
                     const std::function<bool(const io::LoggedJob&)>& counts) {
  std::vector<FinishedJob> finished = finished_jobs(jobs, replay);
  std::erase_if(finished, [&](const FinishedJob& each) { return !counts(*each.job); });
  return summarise({}, std::move(finished));
}

}  // namespace accelsched::sim
