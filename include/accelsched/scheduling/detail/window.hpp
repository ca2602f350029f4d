#pragma once

#include <algorithm>
#include <array>

#include <accelsched/scheduling/detail/loans.hpp>
#include <accelsched/scheduling/detail/timeline.hpp>

namespace accelsched::detail {

/// A span of the timeline as a `ClusterView`, so that the ordinary placers can work on it.
class Window {
 public:
  enum class Sight : std::uint8_t {
    present,         ///< what is free from now to a given time
    after_reclaims,  ///< the same, once what has been asked back is gone
    free_devices,    ///< what a borrower can have: of each resource, the free or the slack
    slack_devices,   ///< the same, with the devices' slack in place of their free shares
    // These are for scanning: they report no change but that of a node.
    future,   ///< what is free between two times
    what_if,  ///< as `after_reclaims`
    bare,     ///< the nodes with nothing on them, but with their cordons and failures
  };
  using Cursor = std::array<ChangeLog::Cursor, 3>;

  Window(const Timeline& timeline, const Loans& loans, Sight sight)
      : timeline_(timeline),
        loans_(loans),
        sight_(sight),
        viewpoint_{.after_reclaims = sight == Sight::after_reclaims || sight == Sight::what_if,
                   .borrows = sight == Sight::free_devices || sight == Sight::slack_devices} {}

  static bool is_for_scanning(Sight sight) {
    return sight == Sight::future || sight == Sight::what_if;
  }

  /// Only the nodes with a mark that comes into view, or leaves it, count as changed. `self` is for
  /// a window that is scanned.
  void aim(const Queue* queue, Time from, Time until, std::optional<JobId> self = {}) {
    Viewpoint next = viewpoint_;
    next.queue = queue;
    next.self = self;
    if (!is_for_scanning(sight_)) {
      const auto touch = [this](std::size_t slot) { shifts_.touch(slot); };
      timeline_.for_each_start(std::min(until, until_), std::max(until, until_), touch);
      for (const Closure* closure : timeline_.closures()) {
        if (next.is_shut_out_by(*closure) == viewpoint_.is_shut_out_by(*closure)) continue;
        std::for_each(closure->slots.begin(), closure->slots.end(), touch);
      }
    }
    viewpoint_ = next;
    from_ = from;
    until_ = until;
  }

  [[nodiscard]] std::size_t slot_count() const { return cluster().slot_count(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const { return cluster().node_at(slot); }
  [[nodiscard]] NodeId id_at(std::size_t slot) const { return cluster().id_at(slot); }
  [[nodiscard]] std::uint64_t revision_at(std::size_t slot) const {
    return cluster().revision_at(slot);
  }

  [[nodiscard]] NodeState state_at(std::size_t slot) const {
    if (viewpoint_.borrows) return for_borrower(slot);
    if (sight_ != Sight::bare) return timeline_.free_during(slot, viewpoint_, from_, until_);
    NodeState state = NodeState::idle(node_at(slot)->hardware());
    state.cordoned = cluster().state_at(slot).cordoned;
    return state;
  }

  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    if (sight_ == Sight::bare || is_for_scanning(sight_)) {
      return {timeline_.node_changes().visit_since(since[0], visit)};
    }
    return {timeline_.tenant_changes().visit_since(since[0], visit),
            timeline_.mark_changes().visit_since(since[1], visit),
            shifts_.visit_since(since[2], visit)};
  }

 private:
  [[nodiscard]] const Cluster& cluster() const { return timeline_.cluster(); }

  [[nodiscard]] NodeState for_borrower(std::size_t slot) const {
    NodeState state = timeline_.free_during(slot, viewpoint_, from_, until_);
    const Placement slack =
        loans_.is_on_offer(slot) ? Placement{} : loans_.slack_on(id_at(slot)).unlent;
    state.free = most_of(state.free, slack.resources);
    if (sight_ == Sight::slack_devices)
      state.free_shares = as_state(slack, node_at(slot)->hardware()).free_shares;
    return state;
  }

  const Timeline& timeline_;
  const Loans& loans_;
  Sight sight_;
  Viewpoint viewpoint_;
  Time from_ = min_time;
  Time until_ = never;
  ChangeLog shifts_;
};

}  // namespace accelsched::detail
