#pragma once

#include <vector>

#include <accelsched/scheduling/detail/jobs/running_jobs.hpp>
#include <accelsched/scheduling/detail/reclaim/entitlement.hpp>

namespace accelsched::detail {

/// The rules of trial backfill: who may start on trial, when such runs must make way, and when
/// their trial is over.
///
/// The timeline takes a run on trial to end at any moment, so it never puts off a booking. That is
/// true only for the jobs ahead of it. So its trial must end before a job behind it is booked.
class TrialRuns {
 public:
  struct Parts {
    const SchedulerOptions& options;
    const Timeline& timeline;
    const QueueTree& queues;
    const RunIndex& runs;
    EarliestStart& earliest_start;
    BackfillPlanner& planner;
    RunningJobs& running;
  };

  /// How a queued job may pass the bookings that the cycle has made so far.
  enum class Passing : std::uint8_t {
    firmly,         ///< only where it delays none
    either_way,     ///< firmly where it delays none, and otherwise on trial
    only_on_trial,  ///< one has no known start, so the job could delay it from anywhere
    not_at_all,     ///< the same, and it has had all its trials, and is first for no node
  };

  explicit TrialRuns(Parts parts) : parts_(parts) {}

  [[nodiscard]] Passing passing_of(const Job& job) const {
    const SchedulerOptions& options = parts_.options;
    if (options.backfill.trials == 0 || !job.terms.preemptible || job.declared_by ||
        job.terms.min_run_time > Duration{})
      return Passing::firmly;
    const std::optional<Time> start = parts_.planner.last_start_passed_by(job);
    if (!start || outranks_a_booking(job)) return Passing::firmly;
    const bool has_trials = job.times_stopped_on_trial < options.backfill.trials &&
                            !job.has_been_stopped_enough(options);
    if (has_trials) return *start < unknown_end ? Passing::either_way : Passing::only_on_trial;
    return *start < unknown_end || parts_.planner.is_first_in_line(job) ? Passing::firmly
                                                                        : Passing::not_at_all;
  }

  /// Whether the job is first in line for some node, and so may have runs on trial stopped.
  [[nodiscard]] bool may_stop_for(const Job& job) {
    return !parts_.runs.on_trial().empty() && parts_.planner.is_first_in_line(job);
  }

  /// As above, and it would fit without them. This costs far less than a search for victims. The
  /// job's own booking must have been lifted.
  [[nodiscard]] bool are_in_the_way_of(const Job& job) {
    return may_stop_for(job) &&
           parts_.earliest_start.find(StartQuery::of(job), parts_.timeline.now() + tick);
  }

  /// The cycle has come to this job, so the runs ahead of it have had their turn, unless a job that
  /// is ahead of them waits for their nodes.
  void end_those_ahead_of(const Job& job) {
    if (!may_stop_for(job)) return;
    const Entitlement rights = rights_of(job);
    const bool has_ended_any = end_trials([&](const Job& run) {
      const auto goes_first = [&](const Job& booked) { return rights_of(booked).goes_before(run); };
      return !rights.goes_before(run) && !parts_.planner.has_passed_rival_of(run, goes_first);
    });
    if (has_ended_any) parts_.planner.lift_unreached();
  }

  /// For the end of a cycle. A run that no booking counts on is worth keeping once it has done some
  /// work. And if no job is booked, every run has had its turn.
  void end_those_out_of_the_way() {
    const Time cutoff = parts_.timeline.now() - parts_.options.backfill.trial_period;
    end_trials([&](const Job& job) {
      return !parts_.planner.has_passed_any() ||
             (job.run->started <= cutoff && !is_on_booked_node(*job.run));
    });
  }

 private:
  [[nodiscard]] Entitlement rights_of(const Job& job) const {
    return {job, job.demand(), parts_.options, parts_.queues.shares()};
  }

  /// Such a job has the right to that room, and so needs no trial.
  [[nodiscard]] bool outranks_a_booking(const Job& job) const {
    const Preemption& allowed = parts_.options.preemption;
    if (!allowed.for_priority && !allowed.for_guarantees && !allowed.for_fair_share) return false;
    const Entitlement rights = rights_of(job);
    return parts_.planner.has_passed_rival_of(
        job, [&](const Job& booked) { return rights.ground_over(booked).has_value(); });
  }

  [[nodiscard]] bool is_on_booked_node(const Run& run) const {
    return std::ranges::any_of(run.members, [&](const Member& member) {
      return std::ranges::any_of(parts_.timeline.commitments_on(member.placement.node.slot),
                                 &Commitment::is_for_backfill);
    });
  }

  /// Returns whether any `is_over`. A run that is making way already stays on trial.
  template <class IsOver>
  bool end_trials(IsOver is_over) {
    std::vector<Job*> over;
    for (const QueuePosition& position : parts_.runs.on_trial()) {
      if (!position.job->run->allocations.front().is_leaving && is_over(*position.job))
        over.push_back(position.job);
    }
    for (Job* job : over) parts_.running.end_trial(*job);
    return !over.empty();
  }

  Parts parts_;
};

}  // namespace accelsched::detail
