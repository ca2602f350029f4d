#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/cycle/backfill_planner.hpp>
#include <accelsched/scheduling/detail/jobs/charging.hpp>
#include <accelsched/scheduling/detail/outbox.hpp>

namespace accelsched::detail {

/// Owns the open reclaims. Everything that takes resources back does it through one of these.
///
/// A reclaim counts the parts that need it, and is withdrawn when the last has released it. This
/// class keeps the runs' expected ends and the queues' `leaving` accounts in step.
class Reclaims {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    JobTable& jobs;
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

  /// Opens a reclaim that nothing needs yet: see `retain`. It fills in the id, the run and, for a
  /// whole run, the allocations.
  ReclaimId open(Job& job, Reclaim reclaim) {
    const ReclaimId id = reclaim.id = open_.next_id();
    reclaim.run = job.run_id();
    if (reclaim.whole) {
      reclaim.allocations.clear();
      for (const MemberAllocation& held : job.run->allocations)
        reclaim.allocations.push_back(held.id);
    }
    std::ranges::sort(reclaim.allocations);
    if (reclaim.enforced) deadlines_.insert({reclaim.deadline, id});
    job.run->reclaims.push_back(id);
    // One that is due already is carried out in this call, and the host hears only of the stop.
    if (reclaim.deadline > parts_.timeline.now() || !reclaim.enforced) parts_.outbox.send(reclaim);
    parts_.outbox.emit(JobEvent::Kind::reclaimed, job, reclaim.cause);
    open_.insert({std::move(reclaim)});
    update_ends(job);
    parts_.timeline.expect_early_release();
    return id;
  }

  /// Retains an open reclaim that takes at least as much, as soon and as surely; or else opens and
  /// retains this one.
  ReclaimId require(Job& job, Reclaim reclaim) {
    const std::vector<ReclaimId>& ids = job.run->reclaims;
    const auto known =
        std::ranges::find_if(ids, [&](ReclaimId id) { return serves_for(*find(id), reclaim); });
    const ReclaimId id = known != ids.end() ? *known : open(job, std::move(reclaim));
    retain(id);
    return id;
  }

  /// As above, for the whole run after its grace period.
  ReclaimId require(Job& job, Cause cause) {
    return require(job,
                   {.cause = cause, .deadline = parts_.timeline.now() + job.grace(parts_.options)});
  }

  /// One more part needs the reclaim, which must be open.
  void retain(ReclaimId id) { ++open_[id.slot].needed_by; }

  /// One part no longer needs these. Those that nothing else needs are withdrawn, and with them go
  /// the backfill bookings, which may have counted on them.
  void release(std::span<const ReclaimId> ids) {
    for (const ReclaimId id : ids) {
      Open* open = open_.find(id);
      if (open == nullptr || --open->needed_by > 0) continue;
      erase(id);
      parts_.outbox.withdraw(id);
      parts_.planner.drop_all();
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
    return std::ranges::any_of(run.reclaims, [&](ReclaimId id) { return find(id)->whole; });
  }

  /// Whether the whole run is sure to stop.
  [[nodiscard]] bool stops_whole(const Run& run) const {
    return std::ranges::any_of(run.reclaims,
                               [&](ReclaimId id) { return find(id)->whole && find(id)->enforced; });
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
      std::optional<Time> deadline;
      for (const ReclaimId id : run.reclaims) {
        const Reclaim& reclaim = *find(id);
        if (reclaim.enforced && names(reclaim, held.id))
          deadline = std::min(deadline.value_or(never), reclaim.deadline);
      }
      if (deadline.has_value() != held.reclaim_deadline.has_value())
        charge_member(parts_.queues, job, &Account::leaving, held.usage, deadline ? +1 : -1);
      held.reclaim_deadline = deadline;
      parts_.timeline.set_end(run.slot_of(at), held.id,
                              std::min(job.expected_end(), deadline.value_or(never)),
                              deadline.has_value());
    }
  }

 private:
  template <class>
  friend struct Stored;

  struct Open {
    Reclaim reclaim;
    std::size_t needed_by = 0;
  };

  static bool serves_for(const Reclaim& open, const Reclaim& wanted) {
    const auto is_named = [&](AllocationId member) { return names(open, member); };
    return open.deadline <= wanted.deadline && (open.enforced || !wanted.enforced) &&
           (open.whole || (!wanted.whole && std::ranges::all_of(wanted.allocations, is_named)));
  }

  void erase(ReclaimId id) {
    const Reclaim& reclaim = *find(id);
    Job& job = parts_.jobs[reclaim.run.job];
    deadlines_.erase({reclaim.deadline, id});
    std::erase(job.run->reclaims, id);
    open_.erase(id);
    update_ends(job);
  }

  Parts parts_;
  SlotTable<ReclaimId, Open> open_;
  /// Of those that are enforced.
  std::set<std::pair<Time, ReclaimId>> deadlines_;
};

}  // namespace accelsched::detail
