#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include <accelsched/scheduling/detail/lending/loans.hpp>
#include <accelsched/scheduling/detail/timeline/availability.hpp>

namespace accelsched::detail {

/// Whether the node's slack can be lent now. While something is leaving the node, a new loan could
/// outlast its lender, and so take the room that is being cleared.
inline bool may_lend(const Timeline& timeline, const Loans& loans, std::size_t slot) {
  return !loans.is_on_offer(slot) && !timeline.is_any_leaving(slot);
}

/// A span of the timeline as a `ClusterView`, so that the ordinary placers can work on it.
class Window {
 public:
  /// What the window shows as free.
  enum class Kind : std::uint8_t {
    present,         ///< what is free from now to a given time
    after_reclaims,  ///< the same, once what has been asked back is gone
    on_trial,        ///< as `present`, with the room of backfill bookings
    free_devices,    ///< for a borrower: free devices, and of each resource the free or the slack
    slack_devices,   ///< the same, with the devices' slack in place of their free shares
    future,          ///< what is free between two times
    what_if,         ///< as `after_reclaims`, without one job's bookings or any reservation
    idle,            ///< the nodes with nothing on them, but with their cordons and failed devices
  };
  using Cursor = std::array<ChangeLog::Cursor, 3>;

  Window(const Timeline& timeline, const Loans& loans, Kind kind)
      : timeline_(timeline),
        loans_(loans),
        kind_(kind),
        viewpoint_{.after_reclaims = kind == Kind::after_reclaims || kind == Kind::what_if,
                   .borrows = kind == Kind::free_devices || kind == Kind::slack_devices,
                   .sees_reservations = kind != Kind::what_if,
                   .sees_backfill_bookings = kind != Kind::on_trial} {}

  /// Whether it changes wholly from one question to the next, so that an index would not pay.
  static bool is_for_scanning(Kind kind) { return kind == Kind::future || kind == Kind::what_if; }

  /// Shows what the queue has free between the two times. `self` is for a window that is scanned.
  void aim(const Queue* queue, Time from, Time until, std::optional<JobId> self = {}) {
    viewpoint_.queue = queue;
    viewpoint_.self = self;
    from_ = from;
    until_ = until;
  }

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Viewpoint& viewpoint() const { return viewpoint_; }
  [[nodiscard]] Time until() const { return until_; }

  /// Whether the end has moved past the starts on more than `most` nodes since an index last
  /// followed it.
  template <class Item>
  [[nodiscard]] bool has_moved_past(const StartList<Item>& starts, std::size_t most) const {
    const auto [from, to] = std::minmax(until_, reported_until_);
    return from != to && starts.has_more_slots(from, to, most);
  }

  /// Another window of this kind, which shows reserved nodes as if they were not.
  [[nodiscard]] Window without_reservations() const {
    Window other{timeline_, loans_, kind_};
    other.viewpoint_.sees_reservations = false;
    return other;
  }

  [[nodiscard]] std::size_t slot_count() const { return cluster().slot_count(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const { return cluster().node_at(slot); }
  [[nodiscard]] NodeId id_at(std::size_t slot) const { return cluster().id_at(slot); }
  [[nodiscard]] std::uint64_t revision_at(std::size_t slot) const {
    return cluster().revision_at(slot);
  }

  [[nodiscard]] NodeState state_at(std::size_t slot) const {
    if (viewpoint_.borrows) return for_borrower(slot);
    if (viewpoint_.after_reclaims) return after_reclaims(slot);
    if (kind_ != Kind::idle) return free_during(timeline_, slot, viewpoint_, from_, until_);
    NodeState state = NodeState::idle(node_at(slot)->hardware());
    state.cordoned = cluster().state_at(slot).cordoned;
    return state;
  }

  /// Whether a window on the future is sure to show the node as idle. It costs less than the state.
  [[nodiscard]] bool is_clear(std::size_t slot) const {
    const auto ends_first = [this](const RunningAllocation& each) {
      return each.end <= from_ && each.end < unknown_end;
    };
    return from_ > timeline_.now() && from_ < until_ && timeline_.commitments_on(slot).empty() &&
           !cluster().state_at(slot).cordoned &&
           std::ranges::all_of(timeline_.running_on(slot), ends_first);
  }

  /// Of an `aim`, only the nodes with a commitment that comes into view, or leaves it, count as
  /// changed.
  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    if (kind_ == Kind::idle || is_for_scanning(kind_)) {
      return {timeline_.node_changes().visit_since(since[0], visit)};
    }
    report_shift();
    return {timeline_.use_changes().visit_since(since[0], visit),
            timeline_.commitment_changes().visit_since(since[1], visit),
            shifts_.visit_since(since[2], visit)};
  }

 private:
  [[nodiscard]] const Cluster& cluster() const { return timeline_.cluster(); }

  /// What a leaving owner has lent does not come free with it, unless the borrower leaves too.
  [[nodiscard]] NodeState after_reclaims(std::size_t slot) const {
    NodeState state = free_during(timeline_, slot, viewpoint_, from_, until_);
    for (const Loans::Stock& stock : loans_.on(slot)) {
      if (stock.parts.empty() || !timeline_.running(slot, stock.lender).is_leaving) continue;
      Placement kept;
      for (const Loans::Part& part : stock.parts) {
        if (!timeline_.running(slot, part.borrower).is_leaving) add_to(kept, stock.key, part.units);
      }
      Load load;
      load.add(kept);
      load.take_from(state);
    }
    return state;
  }

  /// Most questions are answered without an index, so an `aim` is worked out only when one asks.
  void report_shift() const {
    const auto touch = [this](std::size_t slot) { shifts_.touch(slot); };
    const auto [from, to] = std::minmax(until_, reported_until_);
    if (from != to) timeline_.booking_starts().for_each_slot(from, to, touch);
    if (from != to && viewpoint_.sees_reservations)
      timeline_.reservation_starts().for_each_slot(from, to, touch);
    // A run that was to end just before a booking, and has not, is in its way once that begins.
    const Time now = timeline_.now();
    if (const Time before = std::exchange(reported_now_, now); before != now)
      timeline_.booking_starts().for_each_slot(before, now + 2 * tick, touch);
    const auto touch_held = [&](const Queue* holder, const Queue* other) {
      for (; holder != nullptr && (other == nullptr || !other->is_within(holder));
           holder = holder->parent) {
        for (const NodeReservation* reservation : timeline_.reservations_of(*holder))
          std::ranges::for_each(reservation->slots, touch);
      }
    };
    touch_held(viewpoint_.queue, reported_queue_);
    touch_held(reported_queue_, viewpoint_.queue);
    reported_until_ = until_;
    reported_queue_ = viewpoint_.queue;
  }

  [[nodiscard]] NodeState for_borrower(std::size_t slot) const {
    NodeState state = free_during(timeline_, slot, viewpoint_, from_, until_);
    const Placement slack =
        may_lend(timeline_, loans_, slot) ? loans_.slack_on(id_at(slot)).unlent : Placement{};
    state.free = most_of(state.free, slack.resources);
    if (kind_ == Kind::slack_devices)
      state.free_shares = as_state(slack, node_at(slot)->hardware()).free_shares;
    return state;
  }

  const Timeline& timeline_;
  const Loans& loans_;
  Kind kind_;
  Viewpoint viewpoint_;
  Time from_ = min_time;
  Time until_ = never;
  /// The slots that look different because the window has moved.
  mutable ChangeLog shifts_;
  /// The aim and the time that `shifts_` has followed.
  mutable Time reported_until_ = never;
  mutable Time reported_now_ = min_time;
  mutable const Queue* reported_queue_ = nullptr;
};

}  // namespace accelsched::detail
