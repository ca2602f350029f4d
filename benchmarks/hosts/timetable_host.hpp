#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include <accelsched/scheduling/scheduler.hpp>

namespace accelsched::benchmarks {

/// A host whose events are set for given times. It decides once after all the events of a moment,
/// and whenever the scheduler asks.
class TimetableHost {
 public:
  explicit TimetableHost(SchedulerOptions options = {}, AnyOrder order = Fifo{})
      : scheduler(std::move(options), std::move(order)) {}
  TimetableHost(const TimetableHost&) = delete;
  TimetableHost& operator=(const TimetableHost&) = delete;
  ~TimetableHost() = default;

  void at(Time time, std::function<void()> event) { events_.emplace(time, std::move(event)); }

  /// Each run of the job finishes after `runs_for`, if that is set.
  void submit_at(Time time, Gang gang, JobTerms terms, std::optional<Duration> runs_for) {
    at(time, [this, job = std::move(gang), job_terms = std::move(terms), runs_for] {
      const JobId id = scheduler.submit_gang(now, job, job_terms);
      if (runs_for) durations_[id] = *runs_for;
    });
  }

  // These two throw if they are refused, so that a benchmark cannot silently lack its windows.
  ReservationId reserve(ReservationSpec spec) { return *scheduler.reserve(now, std::move(spec)); }
  ReservationId schedule_maintenance(Maintenance window) {
    return *scheduler.schedule_maintenance(now, std::move(window));
  }

  /// Reports the next moment's events, and returns false if there is none by `until`.
  bool advance(Time until) {
    Time next = next_call_.value_or(Time::max());
    if (!events_.empty()) next = std::min(next, events_.begin()->first);
    if (next > until) return false;
    now = next;
    while (!events_.empty() && events_.begin()->first <= now)
      events_.extract(events_.begin()).mapped()();
    return true;
  }

  void carry_out(const Decisions& decisions) {
    next_call_ = decisions.next_call;
    for (const Start& start : decisions.starts) {
      const auto duration = durations_.find(start.run.job);
      if (start.joins || duration == durations_.end()) continue;
      at(now + duration->second, [this, run = start.run] { scheduler.finished(now, run); });
    }
  }

  void run_until(Time until) {
    while (advance(until)) carry_out(scheduler.decide(now));
  }

  Scheduler scheduler;
  Time now{};

 private:
  std::multimap<Time, std::function<void()>> events_;
  std::map<JobId, Duration> durations_;
  std::optional<Time> next_call_;
};

}  // namespace accelsched::benchmarks
