#include <accelsched/sim/replay.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include <accelsched/scheduling/scheduler.hpp>

#include "job_shapes.hpp"

namespace accelsched::sim {
namespace {

SchedulerOptions with_lending(SchedulerOptions options, std::span<const io::LoggedJob> jobs) {
  const auto borrows = [](const io::LoggedJob& job) { return job.best_effort; };
  // A logged job's use never varies, so the estimator needs no margin and no warm-up.
  if (!options.lending && std::any_of(jobs.begin(), jobs.end(), borrows)) {
    options.lending = {.estimator = MeasuringEstimator{.margin = 0, .warm_up = {}}};
  }
  return options;
}

UseSample sample_of(const Placement& placement, Quantity part) {
  const auto used = [part](std::int64_t units) {
    return detail::scale(units, part.units(), Quantity::units_per_whole);
  };
  UseSample sample;
  placement.resources.for_each([&](std::string_view name, Amount amount) {
    sample.resources.push_back(
        {std::string(name), Amount::from_units(used(amount.units()), amount.unit())});
  });
  for (const std::size_t device : placement.devices()) {
    sample.devices.push_back(
        {device, Quantity::from_units(used(placement.share_of(device).units()))});
  }
  return sample;
}

/// Submits jobs when the log says, and ends them when their time is up.
class SimulatedHost {
 public:
  SimulatedHost(std::span<const NodeSpec> nodes, std::span<const io::LoggedJob> jobs,
                const ReplayOptions& options)
      : jobs_(jobs),
        options_(options),
        shapes_(nodes),
        scheduler_(with_lending(options.scheduler, jobs), options.order,
                   options.policy.value_or(DefaultPolicy{})),
        arrivals_(jobs.size()) {
    for (const NodeSpec& node : nodes) {
      replay_.gpus +=
          scheduler_.cluster().node(scheduler_.add_node(node)).hardware().healthy(gpu_kind).size();
    }
    std::set<std::string> queues;
    for (const io::LoggedJob& job : jobs) queues.insert(job.queue);
    for (const std::string& name : queues) scheduler_.set_queue({.name = name});
    for (const QueueSpec& queue : options.queues) scheduler_.set_queue(queue);
    std::iota(arrivals_.begin(), arrivals_.end(), 0);
    std::stable_sort(arrivals_.begin(), arrivals_.end(),
                     [&](std::size_t a, std::size_t b) { return jobs[a].submit < jobs[b].submit; });
  }

  Replay run() && {
    for (std::optional<Time> now = next_time(); now; now = next_time()) {
      while (!ends_.empty() && ends_.begin()->first == *now) finish(*now, ends_.begin()->second);
      while (arrived_ < jobs_.size() && jobs_[arrivals_[arrived_]].submit == *now) submit(*now);
      carry_out(*now, scheduler_.decide(*now));
    }
    for (const auto& [id, active] : active_)
      replay_.stuck.emplace_back(active.job, to_string(*scheduler_.why(id)));
    std::sort(replay_.stuck.begin(), replay_.stuck.end());
    replay_.counters = scheduler_.counters();
    return std::move(replay_);
  }

 private:
  struct ActiveJob {
    std::size_t job;
    Duration left;
    RunId run{};
    Time start{};
    bool is_revocable = false;
    std::vector<io::ScheduleRow> rows{};
  };

  [[nodiscard]] std::optional<Time> next_time() const {
    // A periodic policy never stops asking for calls, so ignore them once no work is left.
    const bool is_over = ends_.empty() && arrived_ == jobs_.size() && !has_stopped_any_;
    std::optional<Time> next = is_over ? std::nullopt : next_call_;
    const auto consider = [&](Time time) { next = std::min(next.value_or(time), time); };
    if (!ends_.empty()) consider(ends_.begin()->first);
    if (arrived_ < jobs_.size()) consider(jobs_[arrivals_[arrived_]].submit);
    return next;
  }

  void submit(Time now) {
    constexpr std::size_t progress_every = 1024;
    if (options_.progress && arrived_ % progress_every == 0)
      options_.progress(arrived_, jobs_.size());
    const std::size_t at = arrivals_[arrived_++];
    const io::LoggedJob& job = jobs_[at];
    const JobId id = scheduler_.submit_gang(now, shapes_.gang_for(job),
                                            {.queue = job.queue,
                                             .priority = job.priority,
                                             .limit = job.limit,
                                             .checkpoint_interval = job.checkpoint_interval,
                                             .best_effort = job.best_effort});
    active_.emplace(id, ActiveJob{at, job.duration});
  }

  void finish(Time now, JobId id) {
    ActiveJob& active = active_.at(id);
    scheduler_.finished(now, active.run);
    close(now, active, true);
    active_.erase(id);
  }

  void carry_out(Time now, const Decisions& decisions) {
    for (const Stop& stop : decisions.stops) {
      close(now, active_.at(stop.run.job), false);
      if (stop.leaves_job == JobState::gone) active_.erase(stop.run.job);
    }
    next_call_ = decisions.next_call;
    has_stopped_any_ = !decisions.stops.empty();
    for (const Start& start : decisions.starts) begin(now, start);
  }

  void begin(Time now, const Start& start) {
    ActiveJob& active = active_.at(start.run.job);
    active.run = start.run;
    active.start = now;
    active.is_revocable = start.revocable;
    for (const Member& member : start.members) {
      const std::string& node = scheduler_.cluster().node(member.placement.node).name();
      if (active.rows.empty() || active.rows.back().node != node)
        active.rows.push_back({jobs_[active.job].name, node, {}, now});
      for (const DeviceGrant& grant : member.placement.grants)
        active.rows.back().gpus += grant.share * grant.devices.size();
    }
    scheduler_.started(now, start.run);
    const Quantity used = jobs_[active.job].used;
    for (std::size_t at = 0; used < 1 && at < start.members.size(); ++at) {
      scheduler_.report_use(now, start.allocations[at],
                            sample_of(start.members[at].placement, used));
      next_call_ = now;
    }
    ends_.insert({now + active.left, start.run.job});
  }

  void close(Time now, ActiveJob& active, bool finished) {
    ends_.erase({active.start + active.left, active.run.job});
    const Duration ran = now - active.start;
    const std::optional<Duration>& interval = jobs_[active.job].checkpoint_interval;
    Duration lost{};
    if (!finished) lost = interval ? ran % std::max(*interval, Duration{1}) : ran;
    active.left -= ran - lost;
    replay_.stints.push_back({active.job, active.start, now, lost, finished, active.is_revocable});
    for (io::ScheduleRow& row : active.rows) {
      row.end = now;
      replay_.schedule.push_back(std::move(row));
    }
    active.rows.clear();
  }

  std::span<const io::LoggedJob> jobs_;
  const ReplayOptions& options_;
  JobShapes shapes_;
  Scheduler scheduler_;
  std::vector<std::size_t> arrivals_;
  std::size_t arrived_ = 0;
  std::unordered_map<JobId, ActiveJob> active_;
  std::set<std::pair<Time, JobId>> ends_;
  std::optional<Time> next_call_;
  bool has_stopped_any_ = false;
  Replay replay_;
};

}  // namespace

Replay replay(std::span<const NodeSpec> nodes, std::span<const io::LoggedJob> jobs,
              const ReplayOptions& options) {
  for (const io::LoggedJob& job : jobs) detail::expect_valid(job.duration, "a job's duration");
  return SimulatedHost{nodes, jobs, options}.run();
}

}  // namespace accelsched::sim
