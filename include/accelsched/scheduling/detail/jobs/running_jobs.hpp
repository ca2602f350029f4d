#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/charging.hpp>
#include <accelsched/scheduling/detail/jobs/pending_jobs.hpp>
#include <accelsched/scheduling/detail/jobs/run_index.hpp>
#include <accelsched/scheduling/detail/lending/lender.hpp>

namespace accelsched::detail {

/// Owns the runs. It starts, resizes and ends them, and keeps the timeline, the accounts and the
/// loans in step. `RunEndings` decides what follows when a run ends or loses members.
class RunningJobs {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    Meter& meter;
    JobTable& jobs;
    RunIndex& index;
    PendingJobs& pending;
    Reclaims& reclaims;
    Nominations& nominations;
    Lender& lender;
    Outbox& outbox;
  };

  explicit RunningJobs(Parts parts) : parts_(parts) {}

  /// Starts a waiting job on members that have just been placed. A revocable run has `from_slack`:
  /// for each member, the part that it borrows from other allocations.
  void start(Job& job, Members members,
             const std::optional<std::vector<Placement>>& from_slack = {}) {
    begin(job, {.started = now(), .is_revocable = from_slack.has_value()});
    add(job, std::move(members), from_slack.value_or(std::vector<Placement>{}));
    parts_.outbox.emit(JobEvent::Kind::started, job);
  }

  void start_on_trial(Job& job, Members members) {
    begin(job, {.started = now(), .is_on_trial = true});
    add(job, std::move(members), {});
    parts_.outbox.emit(JobEvent::Kind::started, job);
  }

  /// The run's turn has come, and it goes on like any other.
  void end_trial(Job& job) {
    parts_.index.remove(job);
    job.run->keys.reset();
    job.run->is_on_trial = false;
    parts_.reclaims.update_ends(job);
    review(job);
  }

  /// Gives a waiting job a run that the host has started by itself. `add_adopted` enters its
  /// members, and `review` must follow those.
  void begin_adopted(Job& job, Time since) {
    begin(job, {.started = since, .is_confirmed = true, .is_winding_down = job.is_foreign});
    parts_.outbox.emit(JobEvent::Kind::started, job);
  }

  /// `held` is the part of the member's placement that its node has free.
  void add_adopted(Job& job, Member member, const Placement& held, bool is_guessed) {
    Run& run = *job.run;
    const AllocationId id =
        parts_.timeline.allocate(held, {owner_of(job.id)}, job, job.expected_end());
    const Hardware& hardware = parts_.timeline.cluster().node(held.node).hardware();
    Usage usage = parts_.meter.usage_of(member.placement, hardware);
    if (run.members.empty()) parts_.meter.add_job(usage);
    const bool is_clipped = held != member.placement;
    run.allocations.push_back({id, std::move(usage), run.started, false, is_clipped, is_guessed});
    run.members.push_back(std::move(member));
    charge(job, run.allocations.back(), +1);
    if (!is_clipped && !is_guessed) parts_.lender.add_lender(job, id);
  }

  /// Calls `change` with the run out of every list and account, so that it may change the job's
  /// queue, class, position or terms, or what its members are charged.
  template <class Change>
  void refile(Job& job, Change change) {
    parts_.nominations.remove(job);
    parts_.index.remove(job);
    job.run->keys.reset();
    for (const MemberAllocation& held : job.run->allocations) charge(job, held, -1);
    parts_.jobs.set_phase(job, Job::Phase::in_transit);
    change();
    parts_.jobs.set_phase(job, Job::Phase::running);
    for (const MemberAllocation& held : job.run->allocations) charge(job, held, +1);
    parts_.reclaims.update_ends(job);
    review(job);
  }

  /// Works out again what one member is charged of the meter's derived resources.
  void update_derived(Job& job, std::size_t member) {
    if (parts_.meter.derived_count() == 0) return;
    MemberAllocation& held = job.run->allocations[member];
    charge(job, held, -1);
    parts_.meter.update_derived(held.usage, job.run->members[member].placement, member == 0);
    charge(job, held, +1);
  }

  /// After any change to a run.
  void review(Job& job) {
    parts_.index.update(job);
    if (!job.job_class->is_task || job.run->repair_by) review_size(job);
    set_timer(job);
  }

  /// For a run from a snapshot, whose members are on the timeline already.
  void resume(Job& job) {
    parts_.jobs.set_phase(job, Job::Phase::running);
    for (const MemberAllocation& held : job.run->allocations)
      charge_member(parts_.queues, job, &Account::used, held.usage, +1);
    parts_.reclaims.update_ends(job);
    review(job);
  }

  /// Adds members that have just been placed.
  void grow(Job& job, Members members) {
    parts_.nominations.remove(job);
    add(job, std::move(members), {});
    parts_.outbox.emit(JobEvent::Kind::grew, job);
  }

  /// The host has started the run, so its limit counts from now. Returns true if that moves its
  /// expected end.
  bool confirm(Job& job) {
    const bool is_late = job.run->started < now();
    job.run->started = now();
    job.run->is_confirmed = true;
    job.times_taken_back = 0;
    if (is_late) parts_.reclaims.update_ends(job);
    review(job);
    return is_late && job.span;
  }

  /// Asks the whole run back for good, because it has passed its limit.
  void expire(Job& job) {
    job.run->is_past_limit = true;
    job.run->limit_reclaim = parts_.reclaims.require(job, Cause::time_limit);
    review(job);
  }

  /// From its next change of size on, the run is neither repaired nor grown.
  static void wind_down(Job& job) { job.run->is_winding_down = true; }

  /// Leaves a member with part of what it holds. Returns false if any of that is borrowed or lent,
  /// or over-commits its node.
  bool trim(Job& job, AllocationId id, Placement kept) {
    Run& run = *job.run;
    const auto held = std::ranges::find(run.allocations, id, &MemberAllocation::id);
    Placement& placement =
        run.members[static_cast<std::size_t>(held - run.allocations.begin())].placement;
    const Node& node = parts_.timeline.cluster().node(placement.node);
    expect_part_of(placement, kept, node);
    const std::size_t slot = placement.node.slot;
    if (run.is_revocable || held->is_clipped || parts_.lender.has_lent(slot, id)) return false;
    placement.resources = std::move(kept.resources);
    placement.grants = std::move(kept.grants);
    parts_.timeline.trim(id, placement);
    parts_.nominations.note_more_room(slot);
    parts_.nominations.note_more_quota(*job.queue);
    parts_.lender.remove(slot, id);
    held->is_guessed = false;
    parts_.lender.add_lender(job, id);
    charge(job, *held, -1);
    held->usage = parts_.meter.usage_of(placement, node.hardware());
    if (held == run.allocations.begin()) parts_.meter.add_job(held->usage);
    charge(job, *held, +1);
    return true;
  }

  /// A node has been resized, and its devices may have other positions. Returns the new placement.
  static const Placement& renumber_member(const RunningAllocation& member, const Node& before,
                                          const Node& after) {
    Run& run = *member.job->run;
    const auto held = std::ranges::find(run.allocations, member.id, &MemberAllocation::id);
    Placement& placement =
        run.members[static_cast<std::size_t>(held - run.allocations.begin())].placement;
    // A clipped member may have a device that the node has lost, of which it held nothing.
    const Outcome<Placement> moved = renumber(placement, before, after);
    return placement = moved ? *moved : Placement{placement.node, placement.resources};
  }

  /// Takes some members away, and the others run on. Without a cause, they left by themselves.
  /// Returns those of them that the run had.
  std::vector<AllocationId> shrink(Job& job, std::vector<AllocationId> leaving,
                                   std::optional<Cause> cause) {
    std::vector<AllocationId> removed = remove_members(job, std::move(leaving));
    if (removed.empty()) return removed;
    parts_.outbox.emit(JobEvent::Kind::shrank, job, cause);
    review(job);
    return removed;
  }

  /// Undoes the start of members that the host has yet to hear of. If they are the whole run, the
  /// job waits again as if it had never started.
  void undo_start(Job& job, std::vector<AllocationId> members) {
    Run& run = *job.run;
    if (members.size() == run.members.size()) {
      parts_.outbox.retract(JobEvent::Kind::started, job);
      end(job);
      job.attempts = job.numbering.take_back(job.attempts);
      return parts_.pending.reclassify(job);
    }
    remove_members(job, std::move(members));
    if (run.announced == run.members.size()) parts_.outbox.retract(JobEvent::Kind::grew, job);
    review(job);
    if (run.repair_by) run.repair_by = run.last_repair_by;
    set_timer(job);
  }

  /// Sets the job's timer to the first of its run's deadlines.
  void set_timer(Job& job) { set_timer(job, job.run->repair_by.value_or(never)); }

  /// As above, with another deadline for its repair.
  void set_timer(Job& job, Time repair_by) {
    const Time next =
        std::min({repair_by, job.start_deadline(parts_.options), job.limit_deadline(parts_.options),
                  job.paused_until.value_or(never)});
    parts_.jobs.set_timer(job, job.run->stopping ? never : next);
  }

  /// Frees all that the run holds, closes its reclaims, and leaves the job `in_transit`.
  void end(Job& job) {
    Run& run = *job.run;
    parts_.nominations.remove(job);
    if (parts_.outbox.has_start_of(run)) parts_.outbox.unsend_starts_of(job.run_id());
    for (std::size_t at = 0; at < run.allocations.size(); ++at) note_release(job, at);
    while (!run.reclaims.empty()) parts_.reclaims.close(run.reclaims.back());
    for (std::size_t at = 0; at < run.allocations.size(); ++at) release(job, at);
    parts_.index.remove(job);
    parts_.jobs.set_phase(job, Job::Phase::in_transit);
    job.run.reset();
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  void begin(Job& job, Run run) {
    parts_.pending.dequeue(job);
    job.attempts = job.numbering.after(job.attempts);
    job.paused_until.reset();
    run.number = parts_.outbox.counters().started;
    job.run = std::make_unique<Run>(std::move(run));
    parts_.jobs.set_phase(job, Job::Phase::running);
  }

  static void expect_part_of(const Placement& whole, const Placement& part, const Node& node) {
    NodeState held{.free = whole.resources};
    for (std::size_t device = 0; device < node.hardware().device_count(); ++device) {
      held.free_shares.push_back(whole.share_of(device));
    }
    const auto excess = conflict_on(node, held, part);
    if (!excess) return;
    const Shortfall& of = excess->shortfalls.front();
    throw InvalidInput("a member that holds " + to_string(of.best) + ' ' + of.resource +
                       " cannot keep " + to_string(of.needed));
  }

  void charge(const Job& job, const MemberAllocation& held, int sign) {
    charge_member(parts_.queues, job, &Account::used, held.usage, sign);
    if (held.is_leaving) charge_member(parts_.queues, job, &Account::leaving, held.usage, sign);
  }

  void add(Job& job, Members members, std::span<const Placement> from_slack) {
    Run& run = *job.run;
    if (!parts_.outbox.has_start_of(run)) run.announced = run.members.size();
    Start start{.run = job.run_id(),
                .joins = !run.members.empty(),
                .revocable = run.is_revocable,
                .on_trial = run.is_on_trial};
    for (const Member& member : members) {
      const Placement& placement = member.placement;
      const AllocationId id =
          run.is_revocable
              ? parts_.lender.allocate_borrowed(job, placement,
                                                from_slack[start.allocations.size()])
              : parts_.timeline.allocate(placement, {owner_of(job.id)}, job, job.planned_end());
      run.members.push_back(member);
      run.allocations.push_back({id, parts_.meter.usage_of(job.gang(), {&member, 1}), now()});
      if (run.members.size() == 1) parts_.meter.add_job(run.allocations.back().usage);
      charge(job, run.allocations.back(), +1);
      start.allocations.push_back(id);
      if (!run.is_revocable) parts_.lender.add_lender(job, id);
    }
    // The start of a task on an offer is the result of the host's own call.
    if (!job.is_from_offer) run.start_batch = parts_.outbox.batch();
    start.members = std::move(members);
    parts_.outbox.send(std::move(start));
    review(job);
  }

  /// Returns those of them that the run had.
  std::vector<AllocationId> remove_members(Job& job, std::vector<AllocationId> leaving) {
    Run& run = *job.run;
    std::ranges::sort(leaving);
    std::vector<AllocationId> removed;
    std::size_t kept = 0;
    const std::size_t announced = parts_.outbox.announced_of(run);
    run.announced = announced;
    for (std::size_t at = 0; at < run.allocations.size(); ++at) {
      if (std::ranges::binary_search(leaving, run.allocations[at].id)) {
        removed.push_back(run.allocations[at].id);
        if (at < announced) --run.announced;
        note_release(job, at);
        release(job, at);
      } else if (kept++ != at) {
        run.members[kept - 1] = std::move(run.members[at]);
        run.allocations[kept - 1] = std::move(run.allocations[at]);
      }
    }
    run.members.resize(kept);
    run.allocations.resize(kept);
    if (kept != 0) update_derived(job, 0);
    // What was being cleared for its repair no longer matches what it lacks.
    if (!removed.empty()) parts_.nominations.remove(job);
    if (parts_.outbox.has_start_of(run)) parts_.outbox.unsend_starts_of(job.run_id(), leaving);
    return removed;
  }

  void note_release(const Job& job, std::size_t member) {
    if (job.run->allocations[member].is_leaving) return;
    parts_.nominations.note_more_room(job.run->slot_of(member));
    parts_.nominations.note_more_quota(*job.queue);
  }

  void release(Job& job, std::size_t member) {
    const MemberAllocation& held = job.run->allocations[member];
    const std::size_t slot = job.run->slot_of(member);
    parts_.timeline.release(slot, held.id);
    parts_.lender.remove(slot, held.id);
    charge(job, held, -1);
  }

  void review_size(Job& job) {
    const Gang& gang = job.gang();
    const std::vector<std::size_t> counts = count_by_role(gang, job.run->members);
    const std::vector<std::size_t> usable = count_in_whole_segments(gang, job.run->members);
    bool is_below_minimum = false;
    bool is_below_maximum = false;
    for (std::size_t role = 0; role < counts.size() && !job.run->is_winding_down; ++role) {
      is_below_minimum = is_below_minimum || usable[role] < gang.roles[role].count;
      is_below_maximum = is_below_maximum || counts[role] < gang.roles[role].most();
    }
    std::optional<Time>& repair_by = job.run->repair_by;
    if (!is_below_minimum && repair_by)
      job.run->last_repair_by = *std::exchange(repair_by, std::nullopt);
    // A run that cannot gain members has no use in waiting for them.
    const bool can_gain = !job.run->is_revocable && !job.run->is_on_trial;
    if (is_below_minimum && !repair_by)
      repair_by = now() + (can_gain ? parts_.options.repair_timeout : Duration{});
    parts_.index.set_size(job, is_below_minimum, is_below_maximum && can_gain);
  }

  Parts parts_;
};

}  // namespace accelsched::detail
