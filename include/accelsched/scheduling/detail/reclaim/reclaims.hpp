#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/cycle/backfill_planner.hpp>
#include <accelsched/scheduling/detail/jobs/charging.hpp>
#include <accelsched/scheduling/detail/jobs/run_index.hpp>
#include <accelsched/scheduling/detail/outbox.hpp>

namespace accelsched::detail {

/// Owns the open reclaims. Everything that takes resources back does it through one of these.
///
/// A reclaim counts the parts that need it. One that none needs is an *orphan*: it has no effect,
/// and is withdrawn at the end of the next `decide` unless some part requires it again by then. So
/// a victim keeps its deadline when its room passes from one job to another.
///
/// This class keeps the runs' expected ends and the queues' `leaving` accounts in step.
class Reclaims {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    JobTable& jobs;
    RunIndex& index;
    BackfillPlanner& planner;
    Outbox& outbox;
  };

  explicit Reclaims(Parts parts) : parts_(parts) {}

  /// Null once it is over.
  [[nodiscard]] const Reclaim* find(ReclaimId id) const {
    const Open* open = open_.find(id);
    return open != nullptr ? &open->reclaim : nullptr;
  }

  /// The enforced reclaim whose deadline comes first; null if there is none.
  [[nodiscard]] const Reclaim* most_urgent() const {
    return deadlines_.empty() ? nullptr : find(deadlines_.begin()->second);
  }

  /// The first deadline that has yet to be acted on.
  [[nodiscard]] std::optional<Time> next_deadline() const {
    for (const auto& [deadline, id] : deadlines_) {
      if (!is_stopping(id)) return deadline;
    }
    return std::nullopt;
  }

  /// The enforced reclaims whose deadlines have come and have yet to be acted on, the earliest
  /// first.
  [[nodiscard]] std::vector<ReclaimId> all_due() const {
    std::vector<ReclaimId> due;
    for (const auto& [deadline, id] : deadlines_) {
      if (deadline > parts_.timeline.now()) break;
      if (!is_stopping(id)) due.push_back(id);
    }
    return due;
  }

  /// The first of those that clears room for no job; null if there is none.
  [[nodiscard]] const Reclaim* first_due_for_no_job() const {
    for (const auto& [deadline, id] : deadlines_) {
      if (deadline > parts_.timeline.now()) break;
      if (!find(id)->for_job && !is_stopping(id)) return find(id);
    }
    return nullptr;
  }

  [[nodiscard]] bool is_orphan(ReclaimId id) const { return orphans_.contains(id); }
  /// Whether only one part needs the reclaim, which must be open.
  [[nodiscard]] bool is_needed_once(ReclaimId id) const { return open_[id.slot].needed_by == 1; }
  /// Whether the reclaim, which must be open, takes its members within their grace period. Only
  /// then do they count as leaving: nobody should wait for next week's maintenance.
  [[nodiscard]] bool is_prompt(ReclaimId id) const {
    return open_[id.slot].is_prompt && !is_orphan(id);
  }

  /// Calls `visit(reclaim)` for each of those.
  template <class Visit>
  void for_each_prompt(Visit visit) const {
    for (const auto& [deadline, id] : deadlines_) {
      if (is_prompt(id)) visit(*find(id));
    }
  }

  /// Those that the host's calls have opened since the last `decide`, in order. Some may be over.
  [[nodiscard]] std::span<const ReclaimId> opened() const { return opened_; }
  void end_decide() { opened_.clear(); }

  [[nodiscard]] const std::set<ReclaimId>& orphans() const { return orphans_; }

  /// Retains an open reclaim that takes the same members, as soon and as surely; or else opens and
  /// retains this one. It fills in the id, the run and, for a whole run, the allocations.
  ReclaimId require(Job& job, Reclaim wanted, bool is_for_stop = false) {
    if (wanted.whole) {
      wanted.allocations.clear();
      for (const MemberAllocation& held : job.run->allocations)
        wanted.allocations.push_back(held.id);
    }
    std::ranges::sort(wanted.allocations);
    const std::vector<ReclaimId>& ids = job.run->reclaims;
    const auto known =
        std::ranges::find_if(ids, [&](ReclaimId id) { return serves_for(*find(id), wanted); });
    const ReclaimId id = known != ids.end() ? *known : open(job, wanted, is_for_stop);
    Open& entry = open_[id.slot];
    if (entry.needed_by++ == 0) {
      orphans_.erase(id);
      entry.reclaim.cause = wanted.cause;
      entry.reclaim.for_job = wanted.for_job;
      if (entry.reclaim.enforced) deadlines_.insert({entry.reclaim.deadline, id});
    }
    entry.is_prompt = entry.is_prompt || is_due_within_grace(entry.reclaim);
    update_ends(job);
    parts_.timeline.room_came_free();
    return id;
  }

  /// As above, for the whole run after its grace period.
  ReclaimId require(Job& job, Cause cause) {
    return require(job,
                   {.cause = cause, .deadline = parts_.timeline.now() + job.grace(parts_.options)});
  }

  /// A reclaim of members that are being sent a `Stop`. It lasts until they have gone.
  ReclaimId require_stop(Job& job, Reclaim wanted) {
    wanted.deadline = parts_.timeline.now();
    const ReclaimId id = require(job, std::move(wanted), true);
    open_[id.slot].is_stopping = true;
    return id;
  }

  /// The members of this reclaim, which is due and no orphan, have all been sent a `Stop`.
  void note_stopping(ReclaimId id) {
    Open& entry = open_[id.slot];
    if (!std::exchange(entry.is_stopping, true)) ++entry.needed_by;
  }

  /// The reclaim must be open.
  [[nodiscard]] bool is_stopping(ReclaimId id) const { return open_[id.slot].is_stopping; }

  /// Whether the member has been sent a `Stop` that the host has yet to confirm.
  [[nodiscard]] bool is_stopping(const Run& run, AllocationId member) const {
    return std::ranges::any_of(
        run.reclaims, [&](ReclaimId id) { return is_stopping(id) && names(*find(id), member); });
  }

  /// Whether any member has. Until those have gone, it is not known what the run lacks.
  [[nodiscard]] bool is_any_stopping(const Run& run) const {
    return std::ranges::any_of(run.reclaims, [&](ReclaimId id) { return is_stopping(id); });
  }

  /// The whole run has been sent a `Stop`, so the host need not hear of its other reclaims.
  void unsend_those_of(const Run& run) {
    for (const ReclaimId id : run.reclaims) {
      if (parts_.outbox.unsend(id)) open_[id.slot].is_sent = false;
    }
  }

  /// One more part needs the reclaim, which must be no orphan.
  void retain(ReclaimId id) { ++open_[id.slot].needed_by; }

  /// Retains an open reclaim, which must be no orphan, for a job that has this ground for it.
  void take_over(ReclaimId id, JobId job, Cause ground) {
    Open& entry = open_[id.slot];
    ++entry.needed_by;
    if (!entry.reclaim.for_job) return;
    entry.reclaim.for_job = job;
    entry.reclaim.cause = ground;
  }

  /// One part no longer needs these. Those that nothing else needs become orphans, and the backfill
  /// bookings, which may have counted on them, are dropped.
  void release(std::span<const ReclaimId> ids) {
    for (const ReclaimId id : ids) {
      Open* open = open_.find(id);
      if (open == nullptr || --open->needed_by > 0) continue;
      orphans_.insert(id);
      deadlines_.erase({open->reclaim.deadline, id});
      open->is_prompt = false;
      update_ends(parts_.jobs[open->reclaim.run.job]);
      parts_.timeline.room_came_free();
      parts_.planner.drop_all();
    }
  }

  void withdraw_orphans() {
    while (!orphans_.empty()) {
      const ReclaimId id = *orphans_.begin();
      if (open_[id.slot].is_sent) parts_.outbox.withdraw(id);
      erase(id);
    }
  }

  /// Notes the job's answer. Declining ends a reclaim that is not enforced.
  void answer(ReclaimId id, bool accepts) {
    Reclaim& reclaim = open_[id.slot].reclaim;
    reclaim.answer = accepts ? Reclaim::Answer::accepted : Reclaim::Answer::declined;
    parts_.outbox.emit(accepts ? JobEvent::Kind::accepted : JobEvent::Kind::declined,
                       parts_.jobs[reclaim.run.job], reclaim.cause);
    if (!accepts && !reclaim.enforced) close(id);
  }

  /// Ends a reclaim that has been met or declined. The host gets no withdrawal.
  void close(ReclaimId id) {
    erase(id);
    parts_.outbox.unsend(id);
  }

  /// Whether the whole run has been asked back, enforced or not.
  [[nodiscard]] bool asks_for_whole(const Run& run) const {
    return std::ranges::any_of(run.reclaims,
                               [&](ReclaimId id) { return find(id)->whole && !is_orphan(id); });
  }

  /// Whether the whole run is sure to stop.
  [[nodiscard]] bool stops_whole(const Run& run) const {
    return std::ranges::any_of(run.reclaims, [&](ReclaimId id) {
      return find(id)->whole && find(id)->enforced && !is_orphan(id);
    });
  }

  /// Whether the whole run is sure to stop: within its grace period, or in time for this job's
  /// drain.
  [[nodiscard]] bool stops_in_time(const Run& run, std::optional<JobId> drained_for) const {
    return std::ranges::any_of(run.reclaims, [&](ReclaimId id) {
      const Reclaim& reclaim = *find(id);
      const bool is_for_it = reclaim.cause == Cause::defragmentation &&
                             reclaim.for_job == drained_for && !is_orphan(id);
      return reclaim.whole && (is_prompt(id) || is_for_it);
    });
  }

  /// Calls `visit(job, position)` for each running member that only these reclaims take, and that
  /// would stay if the one part that needs them released them.
  template <class Visit>
  void for_each_taken_only_by(std::span<const ReclaimId> ids, Visit visit) const {
    const std::set<ReclaimId> given(ids.begin(), ids.end());
    std::set<JobId> seen;
    for (const ReclaimId first : ids) {
      const Reclaim* reclaim = find(first);
      if (reclaim == nullptr || !seen.insert(reclaim->run.job).second) continue;
      const Job& job = parts_.jobs[reclaim->run.job];
      for (std::size_t at = 0; at < job.run->allocations.size(); ++at) {
        bool by_these = false;
        bool by_others = false;
        for (const ReclaimId id : job.run->reclaims) {
          if (!names(*find(id), job.run->allocations[at].id)) continue;
          const bool is_given = given.contains(id) && is_needed_once(id);
          by_these = by_these || is_given;
          by_others = by_others || (!is_given && is_prompt(id));
        }
        if (by_these && !by_others) visit(job, at);
      }
    }
  }

  static bool names(const Reclaim& reclaim, AllocationId id) {
    return std::ranges::binary_search(reclaim.allocations, id);
  }

  /// Works out again when each of the run's members is expected to end: at its limit, or at the
  /// deadline of an enforced reclaim.
  void update_ends(Job& job) {
    Run& run = *job.run;
    for (std::size_t at = 0; at < run.allocations.size(); ++at) {
      MemberAllocation& held = run.allocations[at];
      Time end = run.is_past_limit ? unknown_end : job.planned_end();
      bool is_leaving = false;
      for (const ReclaimId id : run.reclaims) {
        const Reclaim& reclaim = *find(id);
        if (!reclaim.enforced || is_orphan(id) || !names(reclaim, held.id)) continue;
        end = std::min(end, reclaim.deadline);
        is_leaving = is_leaving || is_prompt(id);
      }
      if (std::exchange(held.is_leaving, is_leaving) != is_leaving)
        charge_member(parts_.queues, job, &Account::leaving, held.usage, is_leaving ? +1 : -1);
      parts_.timeline.set_end(run.slot_of(at), held.id, end, is_leaving);
    }
    parts_.index.update(job);
  }

 private:
  template <class>
  friend struct Stored;

  struct Open {
    Reclaim reclaim;
    std::size_t needed_by = 0;
    bool is_prompt = false;
    /// False if it was due when it was opened, or its run is stopping, so that the host hears only
    /// of the stop.
    bool is_sent = true;
    /// Whether its `Stop` has been sent, and the host has yet to confirm that.
    bool is_stopping = false;
  };

  static bool serves_for(const Reclaim& open, const Reclaim& wanted) {
    return open.deadline <= wanted.deadline && open.enforced == wanted.enforced &&
           open.whole == wanted.whole &&
           (open.whole ? std::ranges::includes(open.allocations, wanted.allocations)
                       : open.allocations == wanted.allocations);
  }

  [[nodiscard]] bool is_due_within_grace(const Reclaim& reclaim) const {
    const Duration grace = parts_.jobs[reclaim.run.job].grace(parts_.options);
    return reclaim.enforced && reclaim.deadline <= parts_.timeline.now() + grace;
  }

  ReclaimId open(Job& job, Reclaim reclaim, bool is_for_stop) {
    const ReclaimId id = reclaim.id = open_.next_id();
    reclaim.run = job.run_id();
    job.run->reclaims.push_back(id);
    opened_.push_back(id);
    const bool is_sent =
        !job.run->stopping && (reclaim.deadline > parts_.timeline.now() || !reclaim.enforced);
    if (is_sent) parts_.outbox.send(reclaim);
    if (!is_for_stop) parts_.outbox.emit(JobEvent::Kind::reclaimed, job, reclaim.cause);
    return open_.insert({.reclaim = std::move(reclaim), .is_sent = is_sent});
  }

  void erase(ReclaimId id) {
    const Reclaim& reclaim = *find(id);
    Job& job = parts_.jobs[reclaim.run.job];
    deadlines_.erase({reclaim.deadline, id});
    orphans_.erase(id);
    std::erase(job.run->reclaims, id);
    open_.erase(id);
    update_ends(job);
  }

  Parts parts_;
  SlotTable<ReclaimId, Open> open_;
  std::vector<ReclaimId> opened_;
  std::set<ReclaimId> orphans_;
  /// Of those that are enforced, and no orphans.
  std::set<std::pair<Time, ReclaimId>> deadlines_;
};

}  // namespace accelsched::detail
