#pragma once

#include <algorithm>
#include <optional>

#include <accelsched/scheduling/detail/cycle/job_launcher.hpp>
#include <accelsched/scheduling/detail/cycle/queue_walk.hpp>
#include <accelsched/scheduling/detail/cycle/quota_guard.hpp>
#include <accelsched/scheduling/detail/reclaim/preemptor.hpp>

namespace accelsched::detail {

/// One walk down the queued jobs, which starts, preempts for or books each. Every kind of backfill
/// is this loop, with another depth and number of bookings.
class SchedulingCycle {
 public:
  struct Parts {
    const Backfill& backfill;
    const Clock& clock;
    const QueueTree& queues;
    Meter& meter;
    const JobTable& jobs;
    FitOracle& oracle;
    BackfillPlanner& planner;
    PendingJobs& pending;
    JobLauncher& launcher;
    Preemptor& preemptor;
    Outbox& outbox;
  };

  explicit SchedulingCycle(Parts parts)
      : parts_(parts), walk_(parts.queues, parts.jobs), guard_(parts.queues) {}

  /// Returns whether others may have what is left: false if a job is blocked and nothing may pass
  /// it.
  bool run() {
    const std::size_t depth = parts_.backfill.depth;
    walk_.begin();
    parts_.planner.begin_cycle();
    parts_.preemptor.begin_cycle();
    guard_.clear();
    std::size_t blocked = 0;
    // Where one queue's jobs could use up the whole depth and hide all others, it gets only its
    // part.
    const std::size_t queue_depth =
        (depth - 1) / std::max<std::size_t>(walk_.active_queue_count(), 1) + 1;
    while (blocked < depth) {
      Job* job = walk_.next();
      if (job == nullptr) break;
      switch (consider(*job)) {
        case Verdict::started:
          walk_.note_start();
          if (blocked > 0 && !job->declared_by) parts_.outbox.count_backfill();
          break;
        case Verdict::left_queue: break;
        case Verdict::over_quota: walk_.note_skip(queue_depth); break;
        case Verdict::blocked:
          ++blocked;
          if (const auto start = parts_.planner.booked_start(*job))
            guard_.note_booked(*job, *start);
          if (parts_.queues.shares().is_on()) walk_.note_skip(queue_depth);
      }
    }
    parts_.planner.drop_unreached();
    return blocked == 0 || depth > 1;
  }

  /// Whether an elastic run must not grow, because a job of the last cycle needs that quota.
  [[nodiscard]] bool keeps_quota_from(const Job& job) const {
    if (!parts_.queues.is_limited(*job.queue)) return false;
    Usage extras;
    for (const Role& role : job.gang().roles)
      extras.add(parts_.meter.demand_of(gang_of(role.most() - role.count, role.request)));
    return guard_.kept_for(*job.queue, extras, job.span ? job.expected_end() : never).has_value();
  }

 private:
  enum class Verdict : std::uint8_t {
    started,
    left_queue,  ///< it is now unschedulable, or nominated
    over_quota,  ///< it waits for quota, and does not count toward the backfill depth
    blocked,     ///< it waits for room
  };

  Verdict consider(Job& job) {
    if (!parts_.oracle.fits_idle_cluster(job)) return set_aside(job);
    std::optional<QuotaBreach> breach;
    if (parts_.queues.is_limited(*job.queue)) {
      job.held_back_by =
          guard_.kept_for(*job.queue, job.demand(), job.end_if_started(parts_.clock.now()));
      if (job.held_back_by) return wait_for_quota(job, std::nullopt);
      breach = parts_.queues.breach(*job.queue, job.demand(), Counting::present);
      // On a full cluster, the unused guarantee of a queue that does not lend blocks every job.
      // That is treated as a lack of room, so that the job is booked.
      if (breach && !breach->kept_idle) return wait_for_quota(job, breach);
    }
    // A job whose booking stands is still tried if it may have gained victims, or slack to borrow.
    const bool may_keep_booking = !parts_.preemptor.is_on() && !job.terms.best_effort;
    if (parts_.planner.reach(job, may_keep_booking)) return Verdict::blocked;
    const Fit fit = parts_.launcher.try_start(job);
    if (fit == Fit::no_room) return wait_for_room(job);
    parts_.planner.needs_no_booking();
    if (fit == Fit::over_quota)
      return parts_.oracle.fits_idle_quota(job) ? wait_for_quota(job, breach) : set_aside(job);
    parts_.planner.note_backfill(job);
    return Verdict::started;
  }

  /// The job could not run even on an idle cluster.
  Verdict set_aside(Job& job) {
    parts_.pending.reclassify(job);
    return Verdict::left_queue;
  }

  std::optional<Verdict> preempt_or_borrow(Job& job) {
    if (parts_.preemptor.try_for(job)) return Verdict::left_queue;
    return parts_.launcher.try_borrow(job) ? std::optional{Verdict::started} : std::nullopt;
  }

  Verdict wait_for_room(Job& job) {
    const std::optional<Verdict> verdict = preempt_or_borrow(job);
    verdict ? parts_.planner.needs_no_booking() : parts_.planner.book(job);
    return verdict.value_or(Verdict::blocked);
  }

  Verdict wait_for_quota(Job& job, std::optional<QuotaBreach> breach) {
    if (parts_.queues.breach(*job.queue, job.demand(), Counting::nothing)) return set_aside(job);
    parts_.planner.drop(job);
    if (const auto verdict = preempt_or_borrow(job)) return *verdict;
    const bool is_greedy = parts_.backfill.reservations == 0 && parts_.backfill.depth > 1;
    if (breach && !is_greedy) guard_.note_waiting(job, *breach);
    return Verdict::over_quota;
  }

  Parts parts_;
  QueueWalk walk_;
  QuotaGuard guard_;
};

}  // namespace accelsched::detail
