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

/// Calls `visit(end, placement)` for each allocation on the node that is expected to end before
/// `until`.
template <class Visit>
void for_each_end(const Timeline& timeline, std::size_t slot, const Viewpoint* viewpoint,
                  Time until, Visit visit) {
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
    if (end < until) visit(end, timeline.cluster().allocation(each.id).placement);
  }
}

/// Unsorted.
inline RoomChanges room_changes_on(const Timeline& timeline, std::size_t slot,
                                   const Viewpoint* viewpoint, Time until) {
  RoomChanges changes;
  for_each_end(timeline, slot, viewpoint, until, [&](Time end, const Placement& freed) {
    changes.push_back({end, &freed});
  });
  if (viewpoint == nullptr) return changes;
  for (const Commitment& commitment : timeline.commitments_on(slot)) {
    if (commitment.start >= until || commitment.end <= timeline.now() || commitment.is_yielded ||
        (commitment.is_for_backfill && !viewpoint->sees_backfill_bookings))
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

/// Follows what is free on one node, from now until just before `until`. A run that is past its
/// limit is taken to end at the next tick.
///
/// With a null viewpoint, commitments are left out and ends are taken as they are, so that the
/// answer does not depend on the present time and can be cached.
class NodeSweep {
 public:
  NodeSweep(const Timeline& timeline, std::size_t slot, const Viewpoint* viewpoint, Time until)
      : changes_(room_changes_on(timeline, slot, viewpoint, until)),
        unbooked_(timeline.cluster().state_at(slot)),
        time_(viewpoint != nullptr ? timeline.now() : min_time) {
    const auto is_earlier = [](const RoomChange& a, const RoomChange& b) {
      return a.at != b.at ? a.at < b.at : a.begins && !b.begins;
    };
    RoomChange* const first = changes_.data();
    if (!std::is_sorted(first, first + changes_.size(), is_earlier))
      std::sort(first, first + changes_.size(), is_earlier);
    move_to(time_);
  }

  [[nodiscard]] Time time() const { return time_; }

  /// What is free at `time()`.
  [[nodiscard]] NodeState state() const {
    NodeState state = unbooked_;
    for (const Load* load : in_force_) {
      if (load != nullptr) load->take_from(state);
      state.cordoned = state.cordoned || load == nullptr;
    }
    return state;
  }

  /// As `state`, with the commitments left out.
  [[nodiscard]] const NodeState& unbooked() const { return unbooked_; }

  /// The time must not go back.
  void move_to(Time time) {
    for (time_ = time; next_ < changes_.size() && changes_[next_].at <= time; ++next_) {
      const RoomChange& change = changes_[next_];
      if (change.freed != nullptr) {
        give_back(unbooked_, *change.freed);
      } else if (change.begins) {
        in_force_.push_back(change.load);
      } else {
        in_force_.erase(std::find(in_force_.begin(), in_force_.end(), change.load));
      }
    }
  }

  /// Returns false if nothing more changes.
  bool move_to_next_change() {
    if (next_ == changes_.size()) return false;
    move_to(changes_[next_].at);
    return true;
  }

  /// Only the start of a commitment can take room away. Returns false if no more start.
  bool move_to_next_loss() {
    std::size_t loss = next_;
    while (loss < changes_.size() && !changes_[loss].begins) ++loss;
    if (loss == changes_.size()) return false;
    move_to(changes_[loss].at);
    return true;
  }

 private:
  RoomChanges changes_;
  NodeState unbooked_;
  Time time_;
  std::size_t next_ = 0;
  /// The loads of the commitments that have begun and not ended.
  boost::container::small_vector<const Load*, 16> in_force_;
};

/// Calls `visit(time, state)` with what is free on the node now, and again at each change before
/// `until`: see `NodeSweep`.
template <class Visit>
void sweep_node(const Timeline& timeline, std::size_t slot, const Viewpoint* viewpoint, Time until,
                Visit visit) {
  NodeSweep sweep{timeline, slot, viewpoint, until};
  do {
    viewpoint != nullptr ? visit(sweep.time(), sweep.state())
                         : visit(sweep.time(), sweep.unbooked());
  } while (sweep.move_to_next_change());
}

/// What is free on the node at `from`, if it has no commitment before `until`. Room then only
/// grows, so that is the least of the span.
inline NodeState free_if_uncommitted(const Timeline& timeline, std::size_t slot,
                                     const Viewpoint& viewpoint, Time from, Time until) {
  NodeState state = timeline.cluster().state_at(slot);
  if (from > timeline.now() || viewpoint.after_reclaims) {
    for_each_end(timeline, slot, &viewpoint, std::min(std::max(from, timeline.now()) + tick, until),
                 [&](Time /*end*/, const Placement& freed) { give_back(state, freed); });
  }
  return state;
}

/// Whether a cordon or a reservation closes the node at some time before `until`, whoever leaves
/// it.
inline bool is_closed(const Timeline& timeline, std::size_t slot, const Viewpoint& viewpoint,
                      Time until) {
  const auto shuts_out = [&](const Commitment& each) {
    return each.reservation != nullptr && each.start < until && each.end > timeline.now() &&
           viewpoint.is_shut_out_by(*each.reservation);
  };
  return timeline.cluster().state_at(slot).cordoned ||
         std::ranges::any_of(timeline.commitments_on(slot), shuts_out);
}

/// What is free on the node for the whole span.
inline NodeState free_during(const Timeline& timeline, std::size_t slot, const Viewpoint& viewpoint,
                             Time from, Time until) {
  const std::vector<Commitment>& all = timeline.commitments_on(slot);
  if (all.empty() || all.front().start >= until)
    return free_if_uncommitted(timeline, slot, viewpoint, from, until);
  NodeSweep sweep{timeline, slot, &viewpoint, until};
  sweep.move_to(std::max(from, timeline.now()));
  NodeState least = sweep.state();
  while (sweep.move_to_next_loss()) Load::intersect(least, sweep.state());
  return least;
}

/// Whether the loads fit in what is free for the whole span.
inline bool has_room(const Timeline& timeline, const Loads& loads, const Viewpoint& viewpoint,
                     Time from, Time until) {
  return std::ranges::all_of(loads, [&](const auto& entry) {
    return entry.second.fits_in(free_during(timeline, entry.first, viewpoint, from, until));
  });
}

}  // namespace accelsched::detail
