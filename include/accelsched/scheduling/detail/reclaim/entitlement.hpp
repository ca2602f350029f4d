#pragma once

// Who may preempt whom. The rules leave no loop: a guarantee is enforced only for a queue that
// stays within it, against one that is above its own; and priority never crosses a guarantee.

#include <algorithm>
#include <optional>

#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/quota/queue_tree.hpp>

namespace accelsched::detail {

/// Whether the queue is guaranteed some of the demand, and would stay within its guarantee.
inline bool guarantee_covers(const Queue& queue, const Usage& demand) {
  const auto& floors = queue.guarantee;
  return std::any_of(floors.begin(), floors.end(),
                     [&](const Bound& floor) { return demand[floor.resource] > 0; }) &&
         std::all_of(floors.begin(), floors.end(), [&](const Bound& floor) {
           return queue.total.settled(floor.resource) + demand[floor.resource] <= floor.units;
         });
}

/// Whether the queue holds more than its guarantee of something, or has no guarantee.
inline bool is_above_guarantee(const Queue& queue) {
  const auto& floors = queue.guarantee;
  return floors.empty() || std::any_of(floors.begin(), floors.end(), [&](const Bound& floor) {
           return queue.total.settled(floor.resource) > floor.units;
         });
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

inline const Queue* common_ancestor(const Queue& a, const Queue& b) {
  const Queue* common = &a;
  while (!b.is_within(common)) common = common->parent;
  return common;
}

/// The ground on which the job may preempt runs of a queue, if there is one. For `priority`, the
/// caller must also check that the victim's is lower.
inline std::optional<Cause> ground_against(const Job& job, const Queue& queue,
                                           const Preemption& allowed, const FairShare& shares) {
  const Queue* common = common_ancestor(*job.queue, queue);

  bool is_above = true;
  bool is_guaranteed = false;
  for (const Queue* at = &queue; at != common; at = at->parent) {
    is_above = is_above && is_above_guarantee(*at);
    is_guaranteed = is_guaranteed || !at->guarantee.empty();
  }
  if (allowed.for_guarantees && is_above && is_owed(*job.queue, common, job.demand()))
    return Cause::guarantee;
  // Priority reaches into another queue only if queues do not share fairly and that one has no
  // guarantee.
  const bool may_cross = !shares.is_on() && !is_guaranteed;
  if (allowed.for_priority && (&queue == job.queue || may_cross)) return Cause::priority;
  return std::nullopt;
}

}  // namespace accelsched::detail
