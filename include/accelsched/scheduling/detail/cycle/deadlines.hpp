#pragma once

#include <accelsched/scheduling/detail/cycle/job_launcher.hpp>
#include <accelsched/scheduling/detail/jobs/run_endings.hpp>

namespace accelsched::detail {

/// Acts on the reclaims' deadlines and the jobs' timers that have come.
///
/// A waiting job's timer is its `not_before`. A running job's is the earliest of its start timeout,
/// its enforced limit and its repair timeout.
class Deadlines {
 public:
  struct Parts {
    const SchedulerOptions& options;
    const Clock& clock;
    JobTable& jobs;
    const Reclaims& reclaims;
    Nominations& nominations;
    BackfillPlanner& planner;
    PendingJobs& pending;
    RunningJobs& running;
    RunEndings& endings;
    JobLauncher& launcher;
  };

  explicit Deadlines(Parts parts) : parts_(parts) {}

  /// The earliest deadline or timer.
  [[nodiscard]] std::optional<Time> next() const {
    std::optional<Time> first;
    if (const Reclaim* reclaim = parts_.reclaims.most_urgent()) first = reclaim->deadline;
    if (const auto timer = parts_.jobs.next_timer())
      first = std::min(first.value_or(never), timer->first);
    return first;
  }

  /// All but the reclaims that are for a job. They go first, so that a timer sees the room that
  /// they free.
  void enforce() {
    for (;;) {
      if (const Reclaim* due = parts_.reclaims.first_due(false)) {
        parts_.endings.carry_out(due->id, Notice::stop);
        continue;
      }
      const auto timer = parts_.jobs.next_timer();
      if (!timer || timer->first > parts_.clock.now()) return;
      Job& job = parts_.jobs[timer->second];
      job.run ? time_out(job) : parts_.pending.reclassify(job);
    }
  }

  /// Stops the victims that are due. Returns whether there were any.
  bool stop_victims() {
    bool has_stopped = false;
    while (const Reclaim* due = parts_.reclaims.first_due(true)) {
      parts_.endings.carry_out(due->id, Notice::stop);
      has_stopped = true;
    }
    return has_stopped;
  }

 private:
  void time_out(Job& job) {
    if (job.start_deadline(parts_.options) <= parts_.clock.now()) {
      parts_.endings.fail(job, Cause::start_timeout, Notice::stop);
    } else if (job.limit_deadline(parts_.options) <= parts_.clock.now()) {
      parts_.running.expire(job);
    } else {
      end_repair(job);
    }
  }

  /// The time for repair is up. Victims that are leaving for the gang are waited for. Otherwise one
  /// last try ignores the backfill bookings.
  void end_repair(Job& job) {
    const Nomination* nomination = parts_.nominations.find(job);
    if (nomination != nullptr && nomination->kind == Nomination::Kind::preemption &&
        !parts_.nominations.is_ready(*nomination))
      return parts_.running.extend_repair(
          job, std::max(nomination->ready_by, parts_.clock.now() + tick));
    parts_.planner.drop_all();
    bool is_repaired = false;
    const auto repair = [&] { is_repaired = parts_.launcher.try_claim(job); };
    nomination != nullptr ? parts_.nominations.with_room_freed(job, repair) : repair();
    if (!is_repaired) parts_.endings.stop(job, Cause::unrepaired, Notice::stop);
  }

  Parts parts_;
};

}  // namespace accelsched::detail
