#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include <accelsched/scheduling/scheduler.hpp>
#include <accelsched/stage/decisions.hpp>

namespace accelsched::detail::stages {

/// Keeps an application's demand for executors waiting in a `Scheduler`, as jobs: one gang for the
/// executors that a barrier stage needs together, and one job for each of the others.
class ExecutorRequests {
 public:
  ExecutorRequests(Scheduler& scheduler, JobTerms terms)
      : scheduler_(&scheduler), terms_(std::move(terms)) {
    if (!terms_.key.empty()) throw InvalidInput("executors cannot share a job key");
    terms_.on_failure = OnFailure::carry_on;
    terms_.max_retries = UINT32_MAX;
  }

  /// Whether the job is one of these requests, and has not started.
  [[nodiscard]] bool has(JobId job) const { return fleets_.contains(job); }

  /// The job that would give the fleet its next executors, if one waits.
  [[nodiscard]] std::optional<JobId> first_for(FleetId fleet) const {
    const auto found = waiting_.find(fleet);
    if (found == waiting_.end()) return std::nullopt;
    const Waiting& waiting = found->second;
    if (!waiting.singles.empty()) return waiting.singles.front();
    return waiting.gang_size != 0 ? std::optional{waiting.gang} : std::nullopt;
  }

  /// Replaces the fleet's demand. `submit_all` acts on it.
  void set_demand(const ExecutorDemand& demand) { waiting_[demand.fleet].demand = demand; }

  /// Brings the jobs in line with the demand. If a submission throws, the next call carries on.
  template <class Predicate>
  void submit_all(Time now, Predicate has_ordinary_backlog) {
    for (auto& [fleet, waiting] : waiting_) {
      forget_cancelled(waiting);
      const ExecutorDemand& demand = waiting.demand;
      const std::size_t gang_size = demand.together > 1 ? demand.together : 0;
      if (gang_size != waiting.gang_size) {
        if (std::exchange(waiting.gang_size, 0) != 0) withdraw(now, waiting.gang);
        if (gang_size != 0) waiting.gang = submit(now, demand, gang_size);
        waiting.gang_size = gang_size;
      }
      // Executors that came one by one for barrier stages alone would sit idle, and two
      // applications could each hold part of what the other needs.
      const bool needs_singles = gang_size == 0 || has_ordinary_backlog(fleet);
      const std::size_t wanted = needs_singles ? demand.missing - gang_size : 0;
      std::deque<JobId>& singles = waiting.singles;
      for (; singles.size() > wanted; singles.pop_back()) withdraw(now, singles.back());
      while (singles.size() < wanted) singles.push_back(submit(now, demand, 1));
    }
  }

  /// One of the jobs has started. Returns what is left of the demand that it was for.
  const ExecutorDemand& note_started(JobId job) {
    Waiting& waiting = waiting_[fleets_.extract(job).mapped()];
    ExecutorDemand& demand = waiting.demand;
    const std::size_t count = job == waiting.gang ? std::exchange(waiting.gang_size, 0) : 1;
    if (job != waiting.gang) {
      waiting.singles.erase(std::find(waiting.singles.begin(), waiting.singles.end(), job));
    }
    demand.missing -= std::min(demand.missing, count);
    demand.together -= std::min(demand.together, count);
    return demand;
  }

  void withdraw_all(Time now) {
    while (!fleets_.empty()) withdraw(now, fleets_.begin()->first);
    waiting_.clear();
  }

 private:
  /// One fleet's demand, and the jobs that stand for it.
  struct Waiting {
    ExecutorDemand demand{};
    /// Means something only while `gang_size` is not zero.
    JobId gang{};
    std::size_t gang_size = 0;
    /// The newest last.
    std::deque<JobId> singles{};
  };

  /// Forgets jobs that someone else has cancelled, so that they are submitted again. Of the single
  /// jobs only the oldest are checked: they are all alike, so while an older one waits, a cancelled
  /// one delays nothing.
  void forget_cancelled(Waiting& waiting) {
    const auto has_gone = [&](JobId job) { return scheduler_->state(job) == JobState::gone; };
    if (waiting.gang_size != 0 && has_gone(waiting.gang)) {
      fleets_.erase(waiting.gang);
      waiting.gang_size = 0;
    }
    std::deque<JobId>& singles = waiting.singles;
    for (; !singles.empty() && has_gone(singles.front()); singles.pop_front()) {
      fleets_.erase(singles.front());
    }
  }

  JobId submit(Time now, const ExecutorDemand& demand, std::size_t count) {
    const JobId job = scheduler_->submit_gang(now, gang_of(count, demand.container), terms_);
    fleets_.emplace(job, demand.fleet);
    return job;
  }

  void withdraw(Time now, JobId job) {
    scheduler_->cancel(now, job);
    fleets_.erase(job);
  }

  Scheduler* scheduler_;
  JobTerms terms_;
  std::map<FleetId, Waiting> waiting_;
  /// The fleet that each waiting job is for.
  std::map<JobId, FleetId> fleets_;
};

}  // namespace accelsched::detail::stages
