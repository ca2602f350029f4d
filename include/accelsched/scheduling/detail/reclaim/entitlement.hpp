#pragma once

// Who may preempt whom. The rules leave no loop: a guarantee is enforced only for a queue that
// stays within it, against one that is above its own; a queue is preempted for fair share only
// by one that ends up with less than it had; and priority crosses neither.

#include <algorithm>
#include <optional>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <accelsched/scheduling/decisions.hpp>
#include <accelsched/scheduling/detail/cycle/queue_walk.hpp>
#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/quota/queue_tree.hpp>

namespace accelsched::detail {

/// Whether the queue is guaranteed some of the demand, and would stay within its guarantee.
inline bool guarantee_covers(const Queue& queue, const Usage& demand) {
  const auto& floors = queue.guarantee;
  return std::any_of(floors.begin(), floors.end(),
                     [&](const Bound& floor) { return demand[floor.resource] > 0; }) &&
         std::all_of(floors.begin(), floors.end(), [&](const Bound& floor) {
           return (floor.is_model && demand[floor.resource] == 0) ||
                  queue.total.settled(floor.resource) + demand[floor.resource] <= floor.units;
         });
}

/// Whether the queue holds more than its guarantee of something, or has no guarantee.
inline bool is_above_guarantee(const Queue& queue) {
  const auto& floors = queue.guarantee;
  return floors.empty() || std::any_of(floors.begin(), floors.end(), [&](const Bound& floor) {
           return queue.total.settled(floor.resource) > floor.units;
         });
}

/// Whether the queue, or one above it that the claimant is not in, is within a guarantee even with
/// what is leaving. The `undone` usage is left out.
inline bool is_sheltered(const Queue& queue, const Queue& claimant,
                         std::span<const ExtraUsage> undone = {}) {
  if (claimant.is_within(&queue)) return false;
  const auto is_within = [&](const Bound& floor) {
    Wide held = queue.total.used[floor.resource] + queue.total.promised[floor.resource];
    for (const ExtraUsage& part : undone)
      held -= part.queue->is_within(&queue) ? (*part.usage)[floor.resource] : 0;
    return held <= floor.units;
  };
  return (!queue.guarantee.empty() && std::ranges::all_of(queue.guarantee, is_within)) ||
         is_sheltered(*queue.parent, claimant, undone);
}

/// Whether the queue may claim `usage` by guarantee: from it up to but not including `top`, some
/// queue has a guarantee, and every guarantee covers the usage.
inline bool is_owed(const Queue& queue, const Queue* top, const Usage& usage) {
  bool has_guarantee = false;
  for (const Queue* at = &queue; at != top; at = at->parent) {
    if (at->guarantee.empty()) continue;
    if (!guarantee_covers(*at, usage)) return false;
    has_guarantee = true;
  }
  return has_guarantee;
}

/// The rights of one job against others.
///
/// Its own queue's share, and whether that is owed the job's demand, are settled when this is made.
/// What another queue holds is read at each question, so that it follows the victims marked so far.
class Entitlement {
 public:
  Entitlement(const Job& job, const Usage& demand, const SchedulerOptions& options,
              const FairShare& shares)
      : job_(job), options_(options), shares_(shares) {
    if (!job.terms.may_preempt) return;
    for (const Queue* top = job.queue; options.preemption.for_fair_share && top != nullptr;
         top = top->parent)
      shares_within_.emplace_back(top, shares.weighted_share(*job.queue, *top, demand, true));
    if (!options.preemption.for_guarantees) return;
    for (const Queue* top = job.queue->parent; top != nullptr; top = top->parent) {
      if (is_owed(*job.queue, top, demand)) owed_within_.push_back(top);
    }
  }

  [[nodiscard]] bool is_owed_anything() const { return !owed_within_.empty(); }

  /// The ground on which the job may preempt runs of a queue, if there is one. For `priority`, the
  /// victim's must also be lower.
  [[nodiscard]] std::optional<Cause> ground_in(const Queue& queue) const {
    if (!job_.terms.may_preempt) return std::nullopt;
    const Path path = path_to(queue);
    if (path.is_above && is_owed_within(path.common)) return Cause::guarantee;
    if (path.is_above && has_larger_share(queue, *path.common, false)) return Cause::fair_share;
    // Priority reaches into another queue only if queues do not share fairly and that one has no
    // guarantee.
    const bool may_cross = !shares_.is_on() && !path.is_guaranteed;
    if (options_.preemption.for_priority && (&queue == job_.queue || may_cross))
      return Cause::priority;
    return std::nullopt;
  }

  /// The ground on which the job outranks another, running or not.
  [[nodiscard]] std::optional<Cause> ground_over(const Job& other) const {
    const std::optional<Cause> ground = ground_in(*other.queue);
    const bool is_no_lower = other.aged_priority(options_, shares_.now()) >= job_.terms.priority;
    return ground == Cause::priority && is_no_lower ? std::nullopt : ground;
  }

  /// The ground on which the job may take a whole run, or with `whole` false its elastic extras.
  /// The run's age and its earlier stops are not considered.
  [[nodiscard]] std::optional<Cause> ground_against(const Job& victim, bool whole) const {
    if (&victim == &job_) return std::nullopt;
    // Best-effort jobs do not revoke each other, or they would take turns at it for ever.
    if (victim.run->is_revocable)
      return job_.terms.best_effort ? std::nullopt : std::optional{Cause::revoked};
    if (victim.run->is_on_trial && goes_before(victim)) return Cause::trial;
    if (!victim.terms.preemptible || holds_guaranteed_model(victim)) return std::nullopt;
    if (whole && has_sheltered_minimum(victim)) return std::nullopt;
    if (const auto ground = ground_over(victim); ground || whole) return ground;
    const bool priorities_compare = victim.queue == job_.queue || !shares_.is_on();
    const bool is_more_urgent = priorities_compare && victim.terms.priority > job_.terms.priority;
    if (is_more_urgent || !path_to(*victim.queue).is_above) return std::nullopt;
    return Cause::elastic;
  }

  /// Whether a run on trial must make way for the job. One that could take the room straight back
  /// need not.
  [[nodiscard]] bool goes_before(const Job& run) const {
    return (job_.run || is_ahead(job_, run, shares_)) && !is_outranked_by(run);
  }

  /// Whether a run that was stopped for the job, with no ground, could preempt it in return.
  [[nodiscard]] bool is_outranked_by(const Job& other) const {
    if (other.run->is_revocable) return false;
    if (options_.preemption.for_guarantees &&
        (!path_to(*other.queue).is_above || has_sheltered_minimum(other)))
      return true;
    return Entitlement{other, {}, options_, shares_}.ground_over(job_).has_value();
  }

  /// As `ground_against`, for a run that is leaving already, and so no longer counts toward its
  /// queue's use.
  [[nodiscard]] std::optional<Cause> ground_for(const Reclaim& reclaim, const Job& victim) const {
    const Queue* common = common_ancestor(*job_.queue, *victim.queue);
    const bool is_same_claim =
        (reclaim.cause == Cause::guarantee && is_owed_within(common)) ||
        (reclaim.cause == Cause::fair_share && has_larger_share(*victim.queue, *common, true));
    return is_same_claim ? reclaim.cause : ground_against(victim, reclaim.whole);
  }

 private:
  /// The queues from another one up to, but without, the first that has the job's queue in it.
  struct Path {
    const Queue* common = nullptr;
    bool is_above = true;
    bool is_guaranteed = false;
  };

  [[nodiscard]] Path path_to(const Queue& queue) const {
    Path path{common_ancestor(*job_.queue, queue)};
    for (const Queue* at = &queue; at != path.common; at = at->parent) {
      path.is_above = path.is_above && is_above_guarantee(*at);
      path.is_guaranteed = path.is_guaranteed || !at->guarantee.empty();
    }
    return path;
  }

  [[nodiscard]] bool has_larger_share(const Queue& queue, const Queue& common,
                                      bool with_leaving) const {
    return &queue != job_.queue && std::ranges::any_of(shares_within_, [&](const auto& own) {
      return own.first == &common &&
             shares_.weighted_share(queue, common, {}, with_leaving) > own.second;
    });
  }

  /// Whether only the run's elastic extras take its queue above its guarantee. They may go, but
  /// growing must not cost a gang the protection that it had.
  [[nodiscard]] bool has_sheltered_minimum(const Job& victim) const {
    if (!victim.job_class->is_elastic || !path_to(*victim.queue).is_guaranteed) return false;
    const Run& run = *victim.run;
    Usage extras;
    for (const std::size_t member : shrink(victim.gang(), run.members, run.members.size()))
      extras.add(run.allocations[member].usage);
    const ExtraUsage undone{victim.queue, &extras};
    return is_sheltered(*victim.queue, *job_.queue, {&undone, 1});
  }

  /// A queue that is above its guarantee of something else still keeps a model that it is not
  /// above.
  [[nodiscard]] bool holds_guaranteed_model(const Job& victim) const {
    for (const Queue* at = victim.queue; !job_.queue->is_within(at); at = at->parent) {
      for (const Bound& floor : at->guarantee) {
        const auto has_it = [&](const MemberAllocation& held) {
          return held.usage[floor.resource] != 0;
        };
        if (floor.is_model && at->total.settled(floor.resource) <= floor.units &&
            std::ranges::any_of(victim.run->allocations, has_it))
          return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_owed_within(const Queue* top) const {
    return std::ranges::find(owed_within_, top) != owed_within_.end();
  }

  const Job& job_;
  const SchedulerOptions& options_;
  const FairShare& shares_;
  boost::container::small_vector<const Queue*, 4> owed_within_;
  /// Under fair-share preemption: its weighted share with the job, within each queue that it is in.
  boost::container::small_vector<std::pair<const Queue*, Wide>, 4> shares_within_;
};

}  // namespace accelsched::detail
