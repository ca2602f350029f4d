#include <accelsched/sim/replay.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include <accelsched/scheduling/scheduler.hpp>

#include "../io/text.hpp"
#include "job_shapes.hpp"
#include "wait_sampler.hpp"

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
      const Hardware& hardware = scheduler_.cluster().node(scheduler_.add_node(node)).hardware();
      replay_.gpus +=
          detail::free_cards(hardware, NodeState::idle(hardware), hardware.healthy(gpu_kind));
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
      if (last_call_) explain(*last_call_, *now);
      while (!ends_.empty() && ends_.begin()->first == *now) finish(*now, ends_.begin()->second);
      while (arrived_ < jobs_.size() && jobs_[arrivals_[arrived_]].submit == *now) submit(*now);
      const Decisions decisions = scheduler_.decide(*now);
      carry_out(*now, decisions);
      report_progress();
      watch_progress(*now, !decisions.stops.empty());
      // A periodic policy never stops asking for calls, so the replay cannot wait for that.
      if (is_idle() && !has_work_left()) break;
    }
    if (has_work_left()) fail("the scheduler came to rest");
    for (const auto& [id, active] : active_)
      replay_.stuck.emplace_back(active.job, to_string(scheduler_.why(id).value()));
    std::sort(replay_.stuck.begin(), replay_.stuck.end());
    replay_.counters = scheduler_.counters();
    return std::move(replay_);
  }

 private:
  struct ActiveJob {
    std::size_t job;
    Duration left;
    const Gang* gang;
    RunId run{};
    Time start{};
    bool is_revocable = false;
    bool is_waiting = true;
    Quantity gpus{};
    std::vector<io::ScheduleRow> rows{};
  };

  [[nodiscard]] std::optional<Time> next_time() const {
    std::optional<Time> next = next_call_;
    const auto consider = [&](Time time) { next = std::min(next.value_or(time), time); };
    if (!ends_.empty()) consider(ends_.begin()->first);
    if (arrived_ < jobs_.size()) consider(jobs_[arrivals_[arrived_]].submit);
    return next;
  }

  /// Whether nothing runs, and no more jobs will arrive.
  [[nodiscard]] bool is_idle() const { return ends_.empty() && arrived_ == jobs_.size(); }

  /// Whether the nodes and quotas would let the job run. They never change in a replay, so the
  /// scheduler is asked only once about the jobs of one queue that ask for the same.
  bool could_run(JobId id, const ActiveJob& active) {
    const auto [known, is_new] = could_run_.try_emplace({active.gang, jobs_[active.job].queue});
    if (is_new) {
      const Wait::Reason reason = scheduler_.why(id).value_or(Wait{}).reason;
      known->second = reason != Wait::Reason::never && reason != Wait::Reason::unavailable;
    }
    return known->second;
  }

  /// Nothing has changed since `from`.
  void explain(Time from, Time until) {
    if (until == from) return;
    for (const JobId id : newly_waiting_) {
      const auto found = active_.find(id);
      if (found == active_.end() || !found->second.is_waiting || !could_run(id, found->second))
        continue;
      sampler_.remove(id);
      sampler_.add({id, found->second.job, found->second.gang, jobs_[found->second.job].gpus});
    }
    newly_waiting_.clear();
    if (options_.finds_causes) sampler_.sample(from, until);
    if (followed_) follow(*followed_, from, until);
  }

  void follow(JobId id, Time from, Time until) {
    std::optional<Wait> wait = scheduler_.why(id);
    if (!wait || !could_run(id, active_.at(id))) return;
    wait->estimated_start.reset();
    WaitSpell spell{from, until, sampler_.cause_of(*wait, *active_.at(id).gang), to_string(*wait)};
    if (const auto other = wait->behind ? wait->behind : wait->held_for)
      spell.behind = active_.at(*other).job;
    WaitSpell* last = replay_.spells.empty() ? nullptr : &replay_.spells.back();
    const bool goes_on = last != nullptr && last->until == from && last->cause == spell.cause &&
                         last->behind == spell.behind;
    goes_on ? static_cast<void>(last->until = until) : replay_.spells.push_back(std::move(spell));
  }

  bool has_work_left() {
    return std::ranges::any_of(active_,
                               [&](auto& entry) { return could_run(entry.first, entry.second); });
  }

  /// Counts the calls that bring the end no nearer: the clock stands still, work is stopped, or the
  /// cluster is idle. The count begins again when a job arrives, finishes or keeps some work.
  void watch_progress(Time now, bool has_stopped_work) {
    // Far above what the caps on stops allow, and over two months of a policy's default reviews.
    const std::size_t patience = 10'000 + 20 * active_.size();
    const bool stands_still = std::exchange(last_call_, now) == now;
    if ((stands_still || has_stopped_work || is_idle()) && ++fruitless_calls_ > patience)
      fail("the scheduler made no progress in " + std::to_string(patience) + " calls");
  }

  /// Throws, naming the first job of the log that could run and is unfinished.
  [[noreturn]] void fail(const std::string& what) {
    std::map<std::size_t, JobId> unfinished;
    for (auto& [id, active] : active_) {
      if (could_run(id, active)) unfinished.emplace(active.job, id);
    }
    if (unfinished.empty()) throw Error(what);
    const auto [job, id] = *unfinished.begin();
    const std::optional<Wait> wait = scheduler_.why(id);
    throw Error(what + ", though job " + io::shown(jobs_[job].name) +
                " could run: " + (wait ? to_string(*wait) : "it starts, and never finishes"));
  }

  void report_progress() const {
    if (options_.progress) options_.progress(arrived_, jobs_.size());
  }

  void submit(Time now) {
    report_progress();
    const std::size_t at = arrivals_[arrived_++];
    const io::LoggedJob& job = jobs_[at];
    try {
      const Gang& gang = shapes_.gang_for(job);
      const JobId id = scheduler_.submit_gang(now, gang,
                                              {.queue = job.queue,
                                               .priority = job.priority,
                                               .limit = job.limit,
                                               .preemptible = job.preemptible,
                                               .checkpoint_interval = job.checkpoint_interval,
                                               .best_effort = job.best_effort});
      active_.emplace(id, ActiveJob{at, job.duration, &gang});
      if (options_.finds_causes) newly_waiting_.push_back(id);
      if (at == options_.followed_job) followed_ = id;
    } catch (const InvalidInput& error) {
      throw InvalidInput("job " + io::shown(job.name) + ": " + error.what());
    }
    fruitless_calls_ = 0;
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
      if (options_.finds_causes) newly_waiting_.push_back(stop.run.job);
      if (stop.leaves_job == JobState::gone) active_.erase(stop.run.job);
    }
    next_call_ = decisions.next_call;
    for (const Start& start : decisions.starts) begin(now, start);
  }

  void begin(Time now, const Start& start) {
    ActiveJob& active = active_.at(start.run.job);
    active.run = start.run;
    active.start = now;
    active.is_revocable = start.revocable;
    active.is_waiting = false;
    active.gpus = gpus_of(start.members);
    sampler_.remove(start.run.job);
    if (options_.keeps_schedule) open_rows(now, active, start.members);
    scheduler_.started(now, start.run);
    const Quantity used = jobs_[active.job].used;
    for (std::size_t at = 0; used < 1 && at < start.members.size(); ++at) {
      scheduler_.report_use(now, start.allocations[at],
                            sample_of(start.members[at].placement, used));
      next_call_ = now;
    }
    ends_.insert({now + active.left, start.run.job});
  }

  [[nodiscard]] Quantity gpus_of(const Members& members) const {
    Quantity total;
    for (const Member& member : members) {
      for (const DeviceGroup& group :
           scheduler_.cluster().node(member.placement.node).hardware().groups()) {
        for (const DeviceGrant& grant : member.placement.grants) {
          if (group.kind == gpu_kind)
            total += group.in_cards(grant.share * (grant.devices & group.members).size());
        }
      }
    }
    return total;
  }

  void open_rows(Time now, ActiveJob& active, const Members& members) const {
    for (const Member& member : members) {
      const std::string& node = scheduler_.cluster().node(member.placement.node).name();
      if (active.rows.empty() || active.rows.back().node != node)
        active.rows.push_back({jobs_[active.job].name, node, {}, now});
      for (const DeviceGrant& grant : member.placement.grants)
        active.rows.back().gpus += grant.share * grant.devices.size();
    }
  }

  void close(Time now, ActiveJob& active, bool finished) {
    ends_.erase({active.start + active.left, active.run.job});
    const Duration ran = now - active.start;
    const std::optional<Duration>& interval = jobs_[active.job].checkpoint_interval;
    Duration lost{};
    if (!finished) lost = interval ? ran % std::max(*interval, Duration{1}) : ran;
    active.left -= ran - lost;
    if (finished || ran > lost) fruitless_calls_ = 0;
    replay_.stints.push_back(
        {active.job, active.start, now, lost, finished, active.is_revocable, active.gpus});
    active.is_waiting = true;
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
  std::optional<Time> last_call_;
  std::size_t fruitless_calls_ = 0;
  std::map<std::pair<const Gang*, std::string_view>, bool> could_run_;
  /// The jobs that have been submitted or stopped since time last passed.
  std::vector<JobId> newly_waiting_;
  std::optional<JobId> followed_;
  Replay replay_;
  WaitSampler sampler_{scheduler_, replay_};
};

}  // namespace

Replay replay(std::span<const NodeSpec> nodes, std::span<const io::LoggedJob> jobs,
              const ReplayOptions& options) {
  for (const io::LoggedJob& job : jobs) detail::expect_valid(job.duration, "a job's duration");
  return SimulatedHost{nodes, jobs, options}.run();
}

}  // namespace accelsched::sim
