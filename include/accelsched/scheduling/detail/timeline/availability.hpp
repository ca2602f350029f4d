#pragma once

// What will be free on a node, and when, as far as the timeline can tell.

#include <algorithm>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <accelsched/scheduling/detail/timeline/timeline.hpp>

namespace accelsched::detail {

/// At that time an allocation is `freed`; or else a commitment `begins` or ends, which takes its
/// `load` or, if that is null, the whole node.
struct RoomChange {
  Time at;
  const Placement* freed = nullptr;
  const Load* load = nullptr;
  bool begins = false;
};
using RoomChanges = boost::container::small_vector<RoomChange, 48>;

/// Unsorted.
inline RoomChanges room_changes_on(const Timeline& timeline, std::size_t slot,
                                   const Viewpoint* viewpoint, Time until) {
  RoomChanges changes;
  // Jobs without a limit are taken to end one tick apart, oldest first. So the node with the
  // fewest of them comes free first, and a job that starts later never puts off a booking there.
  Time next_unknown = unknown_end;
  const Job* last_unknown = nullptr;
  for (const RunningAllocation& each : timeline.running_on(slot)) {
    Time end = each.end;
    if (end == unknown_end) {
      if (std::exchange(last_unknown, each.job) != each.job) next_unknown += tick;
      end = next_unknown;
    }
    if (viewpoint != nullptr)
      end = viewpoint->after_reclaims && each.is_leaving ? timeline.now()
                                                         : std::max(end, timeline.now() + tick);
    if (end < until) changes.push_back({end, &timeline.cluster().allocation(each.id).placement});
  }
  if (viewpoint == nullptr) return changes;
  for (const Commitment& commitment : timeline.commitments_on(slot)) {
    if (commitment.start >= until || commitment.end <= timeline.now() || commitment.is_yielded)
      continue;
    if (commitment.reservation != nullptr ? !viewpoint->is_shut_out_by(*commitment.reservation)
                                          : commitment.booking->job == viewpoint->self)
      continue;
    changes.push_back({commitment.start, nullptr, commitment.load, true});
    if (commitment.end < until)
      changes.push_back({commitment.end, nullptr, commitment.load, false});
  }
  return changes;
}

/// Calls `visit(time, state)` with what is free on the node now, and again at each change before
/// `until`. A run that is past its limit is taken to end at the next tick.
///
/// With a null viewpoint, commitments are left out and ends are taken as they are, so that the
/// answer does not depend on the present time and can be cached.
template <class Visit>
void sweep_node(const Timeline& timeline, std::size_t slot, const Viewpoint* viewpoint, Time until,
                Visit visit) {
  RoomChanges changes = room_changes_on(timeline, slot, viewpoint, until);
  std::sort(changes.begin(), changes.end(),
            [](const RoomChange& a, const RoomChange& b) { return a.at < b.at; });
  NodeState unbooked = timeline.cluster().state_at(slot);
  Load booked;
  int reservations = 0;
  auto change = changes.begin();
  for (Time time = viewpoint != nullptr ? timeline.now() : min_time;; time = change->at) {
    for (; change != changes.end() && change->at <= time; ++change) {
      if (change->freed != nullptr) {
        give_back(unbooked, *change->freed);
      } else if (change->load != nullptr) {
        change->begins ? booked.add(*change->load) : booked.remove(*change->load);
      } else {
        reservations += change->begins ? 1 : -1;
      }
    }
    NodeState state = unbooked;
    booked.take_from(state);
    state.cordoned = state.cordoned || reservations > 0;
    visit(time, state);
    if (change == changes.end()) return;
  }
}

/// What is free on the node for the whole span.
inline NodeState free_during(const Timeline& timeline, std::size_t slot, Viewpoint viewpoint,
                             Time from, Time until) {
  if (from <= timeline.now() && !viewpoint.after_reclaims) {
    // With no commitment in the way, room only grows, so the least is what is free now.
    const std::vector<Commitment>& all = timeline.commitments_on(slot);
    const auto matters = [&](const Commitment& commitment) { return commitment.start < until; };
    if (std::none_of(all.begin(), all.end(), matters)) return timeline.cluster().state_at(slot);
  }
  NodeState least;
  sweep_node(timeline, slot, &viewpoint, until, [&](Time time, const NodeState& state) {
    time <= std::max(from, timeline.now()) ? static_cast<void>(least = state)
                                           : Load::intersect(least, state);
  });
  return least;
}

}  // namespace accelsched::detail
