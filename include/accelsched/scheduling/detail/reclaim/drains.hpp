#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/pending_jobs.hpp>
#include <accelsched/scheduling/detail/offers/open_offers.hpp>
#include <accelsched/scheduling/detail/reclaim/drain_planner.hpp>

namespace accelsched::detail {

/// Owns the defragmentation drains that are under way, and what they have spent of the budget. A
/// drain for a job is that job's `Nomination`; a drain of whole nodes is a `NodeReservation`.
class Drains {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    JobTable& jobs;
    DrainPlanner& drain_planner;
    BackfillPlanner& planner;
    Reclaims& reclaims;
    Nominations& nominations;
    Migrations& migrations;
    PendingJobs& pending;
    OpenOffers& offers;
    Outbox& outbox;
  };

  explicit Drains(Parts parts) : parts_(parts) {}

  [[nodiscard]] std::vector<Drain> under_way() const {
    std::vector<Drain> drains;
    for (const Entry& entry : entries_) {
      if (!is_over(entry)) drains.push_back(entry.drain);
    }
    return drains;
  }

  /// What the policy would do now, within the budget.
  CheckedPlan plan(const Defrag& policy) {
    return parts_.drain_planner.plan(policy, under_way(), allowance());
  }

  /// Ends the drains whose nodes are empty, or whose job has started or gone.
  void end_finished() {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const bool ends = is_over(*entry);
      is_review_due_ = is_review_due_ || ends;
      entry = ends ? call_off(entry) : std::next(entry);
    }
  }

  /// Asks the policy for a new plan if one is due, and carries that out.
  void review() {
    if (!parts_.options.defrag) return;
    end_finished();
    if (is_review_due_ ||
        (review_at_ ? *review_at_ <= now() : !parts_.jobs.classes_with_queued_jobs().empty())) {
      CheckedPlan checked = plan(parts_.options.defrag);
      is_review_due_ = false;
      review_at_ = checked.plan.review_at;
      if (review_at_) review_at_ = std::max(*review_at_, now() + tick);
      apply(std::move(checked));
    }
    if (review_at_) parts_.outbox.wake_at(*review_at_);
  }

  /// Calls off the whole-node drains of a node that is about to change or go.
  void call_off_on(std::size_t slot) {
    for (auto entry = entries_.begin(); entry != entries_.end();)
      entry = entry->closed.slots.contains(slot) ? call_off(entry) : std::next(entry);
  }

 private:
  template <class>
  friend struct Stored;

  struct Entry {
    Drain drain;
    // These two are for a drain of whole nodes. A job's nomination has its own.
    NodeReservation closed{};
    std::vector<ReclaimId> reclaims{};
  };
  using Position = std::list<Entry>::iterator;

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  /// The job that the drain is for, if that is still nominated for it.
  [[nodiscard]] Job* job_of(const Drain& drain) const {
    Job* job = parts_.jobs.find(drain.for_job.value_or(JobId{}));
    return job != nullptr && parts_.nominations.has_drain(*job) ? job : nullptr;
  }

  [[nodiscard]] bool is_over(const Entry& entry) const {
    if (entry.drain.for_job) return job_of(entry.drain) == nullptr;
    return std::ranges::all_of(entry.closed.slots, [&](std::size_t slot) {
      return parts_.timeline.running_on(slot).empty();
    });
  }

  Position call_off(Position entry) {
    if (Job* job = job_of(entry->drain)) {
      parts_.pending.reclassify(*job);
    }
    if (!entry->drain.for_job) {
      parts_.reclaims.release(entry->reclaims);
      parts_.timeline.cancel(entry->closed);
    }
    parts_.planner.drop_all();  // the bookings were made around its room
    return entries_.erase(entry);
  }

  /// The work that may still be lost, in size times seconds; unset if there is no limit. What was
  /// spent comes back evenly over a day.
  [[nodiscard]] std::optional<double> allowance() const {
    const std::optional<double> hours = parts_.options.disruption.lost_hours_per_day;
    if (!hours) return std::nullopt;
    const double repaid = *hours / 24 * seconds_in(now() - spent_as_of_);
    return *hours * 3600 - std::max(spent_ - repaid, 0.0);
  }

  void apply(CheckedPlan checked) {
    std::vector<Drain>& drains = checked.plan.drains;
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const auto is_it = [&](const Drain& drain) {
        return DrainPlanner::is_same(drain, entry->drain);
      };
      if (std::ranges::any_of(drains, is_it)) {
        ++entry;
      } else {
        entry = call_off(entry);
      }
    }
    for (Drain& drain : drains) {
      const auto known = std::ranges::find_if(
          entries_, [&](const Entry& entry) { return DrainPlanner::is_same(entry.drain, drain); });
      Entry& entry = known != entries_.end() ? *known : begin(drain);
      entry.drain = std::move(drain);
      carry_out(entry);
    }
    for (auto& [id, target] : checked.targets)
      parts_.migrations.set_target(parts_.jobs[id], std::move(target));
  }

  Entry& begin(const Drain& drain) {
    Entry& entry = entries_.emplace_back();
    if (drain.for_job) return entry;
    entry.closed = {"defragmentation", now(), never};
    parts_.planner.drop_all();
    for (const NodeId node : drain.nodes) {
      entry.closed.slots.insert(node.slot);
      parts_.offers.rescind_on(node.slot);
    }
    parts_.timeline.reserve(entry.closed);
    return entry;
  }

  /// Keeps the drain's room, spends its loss, and asks back the runs that it stops.
  void carry_out(Entry& entry) {
    const Drain& drain = entry.drain;
    Job* job = drain.for_job ? &parts_.jobs[*drain.for_job] : nullptr;
    if (job != nullptr) {
      if (job->phase() != Job::Phase::nominated)
        parts_.pending.nominate(*job, {.kind = Nomination::Kind::drain, .is_stale = true});
      parts_.nominations.move_drain(*job, {job->id, drain.ready_by, never, loads_of(drain.room)});
    }
    // An earlier drain of the same plan may have taken the quota.
    if (job != nullptr && !parts_.nominations.has_quota(*job, Counting::present)) return;
    if (const auto left = allowance()) {
      spent_ = *parts_.options.disruption.lost_hours_per_day * 3600 - *left + drain.lost;
      spent_as_of_ = now();
    }
    for (const std::vector<JobId>* list : {&drain.evict, &drain.move}) {
      for (const JobId id : *list) {
        Job& victim = parts_.jobs[id];
        const ReclaimId reclaim = parts_.reclaims.require(
            victim, {.cause = Cause::defragmentation,
                     .deadline = parts_.drain_planner.deadline_for(victim, drain),
                     .for_job = drain.for_job});
        job != nullptr ? parts_.nominations.await(*job, reclaim)
                       : entry.reclaims.push_back(reclaim);
      }
    }
  }

  Parts parts_;
  std::list<Entry> entries_;
  /// When the policy wants to be asked again; if unset, as soon as any job is queued.
  std::optional<Time> review_at_;
  bool is_review_due_ = true;
  /// The part of the budget that was spent, as of `spent_as_of_`.
  double spent_ = 0;
  Time spent_as_of_ = min_time;
};

}  // namespace accelsched::detail
