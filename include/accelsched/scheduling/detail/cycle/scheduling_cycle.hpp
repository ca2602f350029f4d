#pragma once

#include <algorithm>
#include <optional>

#include <accelsched/scheduling/detail/cycle/job_launcher.hpp>
#include <accelsched/scheduling/detail/cycle/queue_walk.hpp>
#include <accelsched/scheduling/detail/cycle/quota_guard.hpp>
#include <accelsched/scheduling/detail/cycle/trial_runs.hpp>
#include <accelsched/scheduling/detail/reclaim/preemptor.hpp>

namespace accelsched::detail {

/// One walk down the queued jobs, which starts, preempts for or books each. Every kind of backfill
/// is this loop, with another depth and number of bookings.
class SchedulingCycle {
 public:
  struct Parts {
    const SchedulerOptions& options;
    const Timeline& timeline;
    const QueueTree& queues;
    Meter& meter;
    const JobTable& jobs;
    const RunIndex& runs;
    FitOracle& oracle;
    BackfillPlanner& planner;
    const Reclaims& reclaims;
    PendingJobs& pending;
    JobLauncher& launcher;
    Preemptor& preemptor;
    TrialRuns& trials;
    Outbox& outbox;
  };

  explicit SchedulingCycle(Parts parts)
      : parts_(parts),
        walk_(parts.queues, parts.jobs),
        guard_(parts.queues, parts.runs, parts.reclaims) {}

  /// Returns false if what it has done may let a job go that it had passed, so that another cycle
  /// is needed.
  bool run() {
    const std::size_t depth = parts_.options.backfill.depth;
    walk_.begin();
    parts_.planner.begin_cycle();
    guard_.clear();
    blocked_ = 0;
    most_urgent_passed_ = nullptr;
    has_passed_borrower_ = false;
    is_settled_ = true;
    // Where one queue's jobs could use up the whole depth and hide all others, it gets only its
    // part.
    const std::size_t queue_depth =
        (depth - 1) / std::max<std::size_t>(walk_.active_queue_count(), 1) + 1;
    while (blocked_ < depth && parts_.planner.is_intact()) {
      Job* job = walk_.next();
      if (job == nullptr) break;
      switch (consider(*job)) {
        case Verdict::started:
          if (blocked_ > 0 && job->run) parts_.outbox.count_backfill(*job->run);
          note_start();
          break;
        case Verdict::nominated: note_start(); break;
        case Verdict::displaced: return false;
        case Verdict::set_aside: break;
        case Verdict::over_quota:
          note_passed(*job);
          walk_.note_skip(std::max(queue_depth, min_quota_depth));
          break;
        case Verdict::blocked:
          ++blocked_;
          note_passed(*job);
          if (const auto time = parts_.oracle.next_closure_for(*job)) parts_.outbox.wake_at(*time);
          if (parts_.queues.shares().is_on()) walk_.note_skip(queue_depth);
      }
    }
    parts_.planner.lift_unreached();
    if (parts_.planner.is_intact()) parts_.trials.end_those_out_of_the_way();
    return is_settled_ && parts_.planner.is_intact() && !walk_.would_look_deeper();
  }

  /// Whether others may have what the last cycle has left: not if a job is blocked and nothing may
  /// pass it.
  [[nodiscard]] bool has_leftovers() const {
    return blocked_ == 0 || parts_.options.backfill.depth > 1;
  }

  /// Whether an elastic job must have no more extras, because a job of the last cycle needs that
  /// quota.
  [[nodiscard]] bool keeps_quota_from(const Job& job) {
    if (!parts_.queues.is_limited(*job.queue)) return false;
    const std::vector<std::size_t> counts = job.run ? count_by_role(job.gang(), job.run->members)
                                                    : count_by_role(job.gang(), Members{});
    Usage extras;
    for (std::size_t at = 0; at < counts.size(); ++at) {
      const Role& role = job.gang().roles[at];
      extras.add(parts_.meter.demand_of(gang_of(role.most() - counts[at], role.request)));
    }
    return guard_.kept_for(*job.queue, extras, job.needs_room_until(now())) != nullptr;
  }

  /// As above, for an offer, which may be used for any time.
  [[nodiscard]] bool keeps_quota_from(const Queue& queue, const Usage& usage) {
    return guard_.kept_for(queue, usage, never) != nullptr;
  }

 private:
  /// However small the depth, so many jobs that wait for quota do not hide the rest of their queue.
  static constexpr std::size_t min_quota_depth = 32;

  using Passing = TrialRuns::Passing;

  enum class Verdict : std::uint8_t {
    started,
    nominated,
    displaced,   ///< it is nominated, at the cost of a job that the walk may have passed
    set_aside,   ///< it could not run even on an idle cluster
    over_quota,  ///< it waits for quota, and does not count toward the backfill depth
    blocked,     ///< it waits for room
  };

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  void note_passed(const Job& job) {
    if (most_urgent_passed_ == nullptr || job.terms.priority > most_urgent_passed_->terms.priority)
      most_urgent_passed_ = &job;
    has_passed_borrower_ = has_passed_borrower_ || parts_.oracle.may_borrow(job);
  }

  /// A start or a nomination can help a job that the walk has passed. It changes the shares, which
  /// order the walk and say who may preempt; and the new run may be a victim, or have slack.
  void note_start() {
    walk_.note_start();
    if (most_urgent_passed_ == nullptr || !is_settled_) return;
    is_settled_ = walk_.active_queue_count() == 1 && !has_passed_borrower_ &&
                  !parts_.preemptor.has_failed() &&
                  !parts_.preemptor.may_preempt(*most_urgent_passed_);
  }

  Verdict consider(Job& job) {
    if (!parts_.oracle.fits_idle_cluster(job)) return set_aside(job);
    job.held_back_by.reset();
    parts_.trials.end_those_ahead_of(job);
    std::optional<QuotaBreach> breach;
    if (parts_.queues.is_limited(*job.queue)) {
      breach = parts_.queues.breach(*job.queue, job.demand(), Counting::present);
      if (parts_.queues.keeps_any_idle() && exceeds_idle_quota(job)) return set_aside(job);
      // On a full cluster, the unused guarantee of a queue that does not lend blocks every job.
      // That is treated as a lack of room, so that the job is booked.
      if (breach && !breach->kept_idle) return wait_for_quota(job, breach);
      if (const Job* earlier = quota_kept_from(job, now())) {
        job.held_back_by = earlier->id;
        return wait_for_quota(job, std::nullopt);
      }
    }
    // A job whose booking stands is still tried if it may have gained victims, slack to borrow, or
    // room for a trial.
    const Passing passing = parts_.trials.passing_of(job);
    if (passing == Passing::firmly && !parts_.preemptor.may_preempt(job) &&
        !parts_.oracle.may_borrow(job) && parts_.planner.keep(job))
      return note_booked(job);
    if (start_as_booked(job)) return Verdict::started;
    parts_.planner.make_way_for(job);
    const Fit fit = try_start(job, passing);
    if (fit == Fit::no_room) return wait_for_room(job);
    if (fit == Fit::over_quota) {
      if (!parts_.oracle.fits_idle_quota(job)) return set_aside(job);
      return has_other_models(job) ? wait_for_room(job) : wait_for_quota(job, breach);
    }
    if (parts_.planner.note_backfill(job) && blocked_ > 1) is_settled_ = false;
    return Verdict::started;
  }

  Fit try_start(Job& job, Passing passing) {
    if (passing == Passing::not_at_all) return Fit::no_room;
    if (passing == Passing::only_on_trial) return parts_.launcher.try_on_trial(job);
    const Fit fit =
        parts_.launcher.try_start(job, !job.job_class->is_elastic || !keeps_quota_from(job));
    const bool tries_trial = fit == Fit::no_room && passing == Passing::either_way;
    return tries_trial ? parts_.launcher.try_on_trial(job) : fit;
  }

  bool start_as_booked(Job& job) {
    const std::optional<Booking> booking = parts_.planner.lift_if_due(job);
    if (!booking || !job.failed_nodes.empty()) return false;
    const NodeMask nodes = nodes_of(*booking, parts_.timeline.cluster());
    if (!parts_.launcher.try_claim(job, &nodes)) return false;
    parts_.planner.note_due_start(job, *booking);
    return true;
  }

  /// Whether a job that has room only beyond a limit on some model could have it on another.
  bool has_other_models(const Job& job) {
    if (!has_model_limit(*job.queue)) return false;
    const auto narrowed = within_model_limits(job, parts_.timeline, parts_.queues, parts_.meter);
    return narrowed && parts_.oracle.idle().fits(*narrowed) &&
           !parts_.oracle.present(job.queue, job.end_if_started(now())).fits(*narrowed);
  }

  [[nodiscard]] bool exceeds_idle_quota(const Job& job) const {
    return parts_.queues.breach(*job.queue, job.demand(), Counting::nothing).has_value();
  }

  const Job* quota_kept_from(const Job& job, Time start) {
    return guard_.kept_for(*job.queue, job.demand(), job.end_if_started(start));
  }

  Verdict set_aside(Job& job) {
    parts_.pending.reclassify(job);
    return Verdict::set_aside;
  }

  std::optional<Verdict> preempt_or_borrow(Job& job, bool may_preempt) {
    switch (may_preempt ? parts_.preemptor.try_for(job) : Preemptor::Outcome::failed) {
      case Preemptor::Outcome::nominated: return Verdict::nominated;
      case Preemptor::Outcome::displaced: return Verdict::displaced;
      case Preemptor::Outcome::failed: break;
    }
    return parts_.launcher.try_borrow(job) ? std::optional{Verdict::started} : std::nullopt;
  }

  Verdict wait_for_room(Job& job) {
    const bool may_preempt =
        parts_.preemptor.may_preempt(job) || parts_.trials.are_in_the_way_of(job);
    if (const auto verdict = preempt_or_borrow(job, may_preempt)) return *verdict;
    return parts_.planner.book(job) ? note_booked(job) : Verdict::blocked;
  }

  Verdict note_booked(Job& job) {
    parts_.preemptor.note_kept_room(job);
    if (!parts_.queues.is_limited(*job.queue)) return Verdict::blocked;
    parts_.planner.book_all_deferred();  // the quota is kept from the booked start on
    const std::optional<Time> start = parts_.planner.booked_start(job);
    if (!start) return Verdict::blocked;
    // A run from the booked start on can need quota that one from now would have given back.
    const Job* earlier = *start < unknown_end ? quota_kept_from(job, *start) : nullptr;
    if (earlier != nullptr) job.held_back_by = earlier->id;
    guard_.note_booked(job, *start);
    return Verdict::blocked;
  }

  Verdict wait_for_quota(Job& job, std::optional<QuotaBreach> breach) {
    if (exceeds_idle_quota(job)) return set_aside(job);
    const bool may_preempt =
        (parts_.preemptor.may_preempt(job) || parts_.trials.may_stop_for(job)) &&
        may_preempt_for_quota(job);
    parts_.planner.make_way_for(job);
    if (const auto verdict = preempt_or_borrow(job, may_preempt)) return *verdict;
    const Backfill& backfill = parts_.options.backfill;
    const bool is_greedy = backfill.reservations == 0 && backfill.depth > 1;
    if (breach && !is_greedy) guard_.note_waiting(job, *breach, backfill.depth > 1);
    return Verdict::over_quota;
  }

  /// A job may not preempt its way into quota that is kept for an earlier one, unless it outranks
  /// it.
  bool may_preempt_for_quota(const Job& job) {
    const Job* earlier = quota_kept_from(job, now());
    return earlier == nullptr ||
           Entitlement{job, job.demand(), parts_.options, parts_.queues.shares()}.ground_over(
               *earlier);
  }

  Parts parts_;
  QueueWalk walk_;
  QuotaGuard guard_;
  // Of the last cycle: how many jobs were blocked, what it left waiting, and `run`'s result.
  std::size_t blocked_ = 0;
  const Job* most_urgent_passed_ = nullptr;
  bool has_passed_borrower_ = false;
  bool is_settled_ = true;
};

}  // namespace accelsched::detail
