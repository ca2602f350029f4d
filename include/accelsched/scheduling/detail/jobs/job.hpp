#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include <accelsched/placement/detail/segments.hpp>
#include <accelsched/scheduling/detail/jobs/job_class.hpp>
#include <accelsched/scheduling/options.hpp>

namespace accelsched::detail {

/// The network levels from the widest to this one; none if the name is empty.
inline std::span<const std::string> levels_down_to(const std::string& level,
                                                   const SchedulerOptions& options) {
  const auto found = std::ranges::find(options.levels, level);
  return {options.levels.begin(),
          found != options.levels.end() ? found + 1 : options.levels.begin()};
}

/// The allocation of one running member, and what it is charged.
struct MemberAllocation {
  AllocationId id{};
  Usage usage{};
  Time since{};
  /// Whether an enforced reclaim takes it within its grace period. `Reclaims` keeps this.
  bool is_leaving = false;
  /// For an adopted member: whether its allocation is less than its placement, for lack of room.
  bool is_clipped = false;
  /// For an adopted member: whether the scheduler chose its devices.
  bool is_guessed = false;
};

/// What a `Stop` of a whole run has said, until the host confirms it.
struct Stopping {
  Cause cause{};
  JobState next{};
};

/// The keys by which the `RunIndex` sorts a run.
struct RunKeys {
  OrderKey for_eviction{};
  Time end{};
  bool has_extras = false;
  friend bool operator==(const RunKeys&, const RunKeys&) = default;
};

/// One attempt at running a job. `RunningJobs` keeps it.
struct Run {
  /// When the host confirmed the start; until then, when the scheduler decided it.
  Time started{};
  bool is_revocable = false;
  /// Whether the host has reported it as `started`.
  bool is_confirmed = false;
  /// `members[i]` holds `allocations[i]`. They are apart because `Scheduler::members` returns a
  /// span.
  Members members{};
  std::vector<MemberAllocation> allocations{};
  /// Those that are open, oldest first. `Reclaims` keeps this.
  std::vector<ReclaimId> reclaims{};
  /// Set while it is below its minimum size: when it is requeued unless it is repaired first.
  std::optional<Time> repair_by{};
  /// The `repair_by` that it last had, for when a repair is taken back.
  Time last_repair_by{};
  /// Whether it has been reclaimed for passing its limit, so that it will not be requeued.
  bool is_past_limit = false;
  /// Whether a member has left for good, so that it is neither grown nor repaired.
  bool is_winding_down = false;
  /// The `Outbox::batch` that has its latest `Start`.
  std::uint64_t start_batch = 0;
  /// How many of its members, from the first, the host had heard of before that batch.
  std::size_t announced = SIZE_MAX;
  /// How many runs the scheduler had started before it.
  std::uint64_t number = 0;
  /// Whether it passed a blocked job (`SchedulingCycle`).
  bool is_backfill = false;
  /// Where the `RunIndex` has it listed.
  std::optional<RunKeys> keys{};
  std::optional<Stopping> stopping{};
  /// The reclaims that it retains: for having passed its limit, and for being above its maximum.
  ReclaimId limit_reclaim{};
  ReclaimId resize_reclaim{};
  /// See `TrialRuns`. It gains no members meanwhile.
  bool is_on_trial = false;

  [[nodiscard]] std::size_t slot_of(std::size_t member) const {
    return members[member].placement.node.slot;
  }
};

/// Numbers a job's runs. They count up from 1, except for one skip that a restore makes to keep
/// clear of the runs that were started after the snapshot.
struct AttemptNumbering {
  std::uint32_t skips_from = 0;
  std::uint32_t skips_to = 1;

  [[nodiscard]] std::uint32_t after(std::uint32_t attempt) const {
    return attempt == skips_from ? skips_to : attempt + 1;
  }

  /// Returns the attempt before this one. If this one came with the snapshot, the host may have
  /// heard of it since, so it is not used again.
  std::uint32_t take_back(std::uint32_t attempt) {
    if (attempt == skips_from) return --skips_from;
    return attempt == skips_to ? skips_from : attempt - 1;
  }
};

/// The part of a job that a snapshot stores as it is. A field that changes names its only writer.
struct JobRecord {
  JobTerms terms{};
  Time submitted{};
  /// When it was submitted or last requeued (`PendingJobs`).
  Time waiting_since{};
  /// The number of its latest run, or 0 (`RunningJobs`).
  std::uint32_t attempts = 0;
  /// How many of its runs and members have failed by their own fault (`RunEndings`).
  std::uint32_t failures = 0;
  /// How often defragmentation has stopped it (`RunEndings`).
  std::uint32_t times_drained = 0;
  /// Whether the placement policy has observed its request (`FitOracle`).
  bool is_observed = false;
  /// Whether it is a task that a framework launched on an offer. Those are never requeued.
  bool is_from_offer = false;
  /// Set if it is no real job, but stands in the queue for this framework's largest request.
  std::optional<FrameworkId> declared_by{};
  /// The earlier job for which quota was last kept from this one (`SchedulingCycle`).
  std::optional<JobId> held_back_by{};
  /// How often it has been stopped whole for another job (`RunEndings`).
  std::uint32_t times_preempted = 0;
  /// The nodes on which it has failed, the latest last (`RunEndings`).
  std::vector<NodeId> failed_nodes{};
  /// What follows `attempts` (`RunningJobs`).
  AttemptNumbering numbering{};
  /// For how long it had been in line before `in_line_since`, which is set while it is
  /// (`JobTable`).
  Duration waited_before{};
  std::optional<Time> in_line_since{};
  /// Whether its gang or terms may differ from those that it was submitted with (`JobEditor`).
  bool is_updated = false;
  /// See `Adoption::is_foreign`.
  bool is_foreign = false;
  /// How many of its starts in a row the host has taken back, and until when it gets no other
  /// (`RunEndings`).
  std::uint32_t times_taken_back = 0;
  std::optional<Time> paused_until{};
  /// How many of its runs on trial have had to make way (`RunEndings`).
  std::uint32_t times_stopped_on_trial = 0;
};

/// A job, from its submission until it is gone. The `JobTable` owns it.
class Job : public JobRecord {
 public:
  /// Snapshots store these by number.
  enum class Phase : std::uint8_t {
    deferred,       ///< it is held, not yet due, or waiting for a dependency
    unschedulable,  ///< it would not fit an idle cluster, or its quota, so no cycle looks at it
    queued,         ///< a scheduling cycle may start it
    nominated,      ///< room is being cleared for it: see `Nominations`
    running,
    in_transit,  ///< between two of those within one call, and so in no list
  };

  JobClass* job_class = nullptr;
  const Queue* queue = nullptr;
  /// How long plans take it to run: its limit, but never zero.
  std::optional<Duration> span{};
  JobId id{};
  QueuePosition position{};
  /// Null unless it is running.
  std::unique_ptr<Run> run{};
  /// How many of its `after` have yet to succeed (`Dependencies`).
  std::size_t unmet_dependencies = 0;

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] bool is_waiting() const { return phase_ < Phase::running; }
  [[nodiscard]] const Gang& gang() const { return job_class->gang; }
  [[nodiscard]] const Usage& demand() const { return job_class->demand; }
  [[nodiscard]] RunId run_id() const { return {id, attempts}; }
  [[nodiscard]] Time end_if_started(Time start) const { return span ? start + *span : never; }

  [[nodiscard]] Duration waited_by(Time now) const {
    return waited_before + (in_line_since ? now - *in_line_since : Duration{});
  }

  /// The priority that another job must exceed to preempt it, or to take its kept room.
  [[nodiscard]] std::int64_t aged_priority(const SchedulerOptions& options, Time now) const {
    return terms.priority + (options.ageing ? waited_by(now) / *options.ageing : 0);
  }

  /// When it may start; `never` while it is held or waits for a dependency.
  [[nodiscard]] Time due_at() const {
    if (terms.held || unmet_dependencies != 0) return never;
    return std::max(terms.not_before.value_or(min_time), paused_until.value_or(min_time));
  }

  [[nodiscard]] bool is_stopping_for_good() const {
    return run && run->stopping && run->stopping->next == JobState::gone;
  }

  /// What the members would add to its queue's account. Those that start it count the job.
  [[nodiscard]] Usage usage_with(std::span<const Member> members, Meter& meter) const {
    Usage usage = meter.usage_of(gang(), members);
    if (!run) meter.add_job(usage);
    return usage;
  }

  /// Until when it needs room that it gets at `start`. A running job's new members end with it.
  [[nodiscard]] Time needs_room_until(Time start) const {
    return run && span ? std::max(expected_end(), start + tick) : end_if_started(start);
  }

  /// Whether any of the members is on a node on which the job has failed.
  [[nodiscard]] bool has_failed_at(std::span<const Member> members) const {
    return std::ranges::any_of(members, [this](const Member& member) {
      return std::ranges::find(failed_nodes, member.placement.node) != failed_nodes.end();
    });
  }

  /// Victims of a lower rank go first. It is the priority; but among equals a job that has been
  /// stopped several times goes last, or it would always be the one with the least work to lose.
  [[nodiscard]] std::int64_t eviction_rank() const {
    constexpr std::uint32_t free_stops = 4;
    const std::uint32_t wear = std::max(times_preempted, free_stops) - free_stops;
    return lowest_rank_of(terms.priority) +
           std::min<std::int64_t>(1 + wear, ranks_per_priority - 1);
  }

  /// The rank of what loses no work, such as kept room. It is below every run of that priority.
  static std::int64_t lowest_rank_of(std::int32_t priority) {
    return priority * ranks_per_priority;
  }
  [[nodiscard]] bool has_been_stopped_enough(const SchedulerOptions& options) const {
    return times_preempted >= options.preemption.max_stops_per_job;
  }

  /// How much running time a member that began at `since` would lose by stopping at `time`.
  [[nodiscard]] Duration unsaved_at(Time time, Time since) const {
    const Duration ran = time - since;
    return terms.checkpoint_interval ? ran % std::max(*terms.checkpoint_interval, tick) : ran;
  }

  // The rest is for a job that is running.

  [[nodiscard]] Time expected_end() const { return span ? run->started + *span : unknown_end; }

  /// When bookings may count on its room.
  [[nodiscard]] Time planned_end() const {
    return run->is_on_trial ? run->started : expected_end();
  }

  /// When the run fails unless the host confirms it; `never` if it need not.
  [[nodiscard]] Time start_deadline(const SchedulerOptions& options) const {
    const std::optional<Duration>& timeout = options.start_timeout;
    return timeout && !run->is_confirmed ? run->started + std::max(*timeout, tick) : never;
  }

  /// When the run is reclaimed for passing its limit; `never` if it is not to be.
  [[nodiscard]] Time limit_deadline(const SchedulerOptions& options) const {
    return options.enforce_limits && span && !run->is_past_limit && !is_foreign ? expected_end()
                                                                                : never;
  }

  /// When its minimum run time ends. A run that is revocable or on trial has none.
  [[nodiscard]] Time preemptible_at(const SchedulerOptions& options) const {
    if (run->is_revocable || run->is_on_trial) return run->started;
    return run->started + terms.min_run_time.value_or(options.preemption.min_run_time);
  }

  /// How long it gets to stop. A revocable run gets at most the scheduler's own grace period, since
  /// firm work is waiting for it.
  [[nodiscard]] Duration grace(const SchedulerOptions& options) const {
    const Duration asked = terms.grace.value_or(options.grace);
    return run->is_revocable ? std::min(asked, options.grace) : asked;
  }

  /// What becomes of the job if its run is stopped through no fault of its own.
  [[nodiscard]] JobState state_after_stop() const {
    return run->is_past_limit || is_from_offer || is_foreign ? JobState::gone : JobState::waiting;
  }

 private:
  friend class JobTable;

  static constexpr std::int64_t ranks_per_priority = 16;

  Phase phase_ = Phase::in_transit;
  Time timer_ = never;
};

}  // namespace accelsched::detail
