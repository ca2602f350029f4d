#pragma once

// Who may preempt whom. The rules leave no loop: a guarantee is enforced only for a queue that
// stays within it, against one that is above its own; and priority never crosses a guarantee.

#include <algorithm>
#include <optional>

#include <accelsched/scheduling/detail/books.hpp>

namespace accelsched::detail {

/// Whether the queue is guaranteed some of the demand, and would stay within its guarantee.
inline bool guarantee_covers(const Queue& queue, const Usage& demand) {
  const auto& floors = queue.guarantee;
  return std::any_of(floors.begin(), floors.end(),
                     [&](const Bound& floor) { return demand[floor.of] > 0; }) &&
         std::all_of(floors.begin(), floors.end(), [&](const Bound& floor) {
           return queue.total.settled(floor.of) + demand[floor.of] <= floor.units;
         });
}

inline bool is_above_guarantee(const Queue& queue) {
  const auto& floors = queue.guarantee;
  return floors.empty() || std::any_of(floors.begin(), floors.end(), [&](const Bound& floor) {
           return queue.total.settled(floor.of) > floor.units;
         });
}

/// On what ground the job may take from a queue. For `priority`, the victim's must also be lower.
inline std::optional<Cause> ground_against(const Books& books, const Job& job, const Queue& queue) {
  const Preemption& allowed = books.options.preemption;
  const Queue* common = job.queue;
  while (!queue.is_within(common)) common = common->parent;

  bool is_above = true;
  bool is_guaranteed = false;
  for (const Queue* at = &queue; at != common; at = at->parent) {
    is_above = is_above && is_above_guarantee(*at);
    is_guaranteed = is_guaranteed || !at->guarantee.empty();
  }
  bool is_owed = false;
  bool is_within = true;
  for (const Queue* at = job.queue; at != common; at = at->parent) {
    if (at->guarantee.empty()) continue;
    is_owed = true;
    is_within = is_within && guarantee_covers(*at, job.work->demand);
  }
  if (allowed.for_guarantees && is_owed && is_within && is_above) return Cause::guarantee;
  // Among queues that share fairly, a priority means something only to its own queue.
  const bool may_cross = !books.queues.share_fairly() && !is_guaranteed;
  if (allowed.for_priority && (&queue == job.queue || may_cross)) return Cause::priority;
  return std::nullopt;
}

}  // namespace accelsched::detail
