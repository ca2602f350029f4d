#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/placement/detail/fit.hpp>
#include <accelsched/scheduling/detail/timeline/availability.hpp>

namespace accelsched::detail {

/// A cache, for a gang whose labels confine it to a few nodes: when the first of them has room for
/// a member. Such jobs are each a class of their own, and nearly every event is about other nodes.
class Pin {
 public:
  /// The gang cannot start before this, whatever is booked. It is `min_time` if the gang is not
  /// pinned, or one of its nodes has room now. The gang must be the same in every call.
  Time first_room(const Timeline& timeline, const Gang& gang) {
    const bool is_new = nodes_seen_ != timeline.node_changes().now();
    if (!is_new && !slots_) return min_time;
    const auto has_changed = [&](std::size_t slot) {
      return timeline.use_changes().has_changed(slot, uses_seen_);
    };
    if (is_new || std::ranges::any_of(*slots_, has_changed)) work_out(timeline, gang, is_new);
    return first_room_;
  }

 private:
  static constexpr std::size_t few_nodes = 8;

  void work_out(const Timeline& timeline, const Gang& gang, bool have_nodes_changed) {
    const auto is_needed = [](const Role& role) { return role.count > 0; };
    const Request& request = std::ranges::find_if(gang.roles, is_needed)->request;
    if (have_nodes_changed) slots_ = slots_named_by(request, timeline);
    Time first = slots_ ? never : min_time;
    for (std::size_t at = 0; slots_ && at < slots_->size(); ++at)
      first = std::min(first, first_room_on((*slots_)[at], request, timeline));
    first_room_ = first;
    nodes_seen_ = timeline.node_changes().now();
    uses_seen_ = timeline.use_changes().now();
  }

  static std::optional<std::vector<std::size_t>> slots_named_by(const Request& request,
                                                                const Timeline& timeline) {
    std::vector<std::size_t> slots;
    for (std::size_t rank = 0; rank < wish_count(request); ++rank) {
      const LabelSelector& labels = wish_of(request, rank).labels;
      if (timeline.most_matching(labels) > few_nodes) return std::nullopt;
      timeline.nodes_matching(labels).for_each_slot(
          timeline.cluster().slot_count(), [&](std::size_t slot) { slots.push_back(slot); });
    }
    return slots;
  }

  static Time first_room_on(std::size_t slot, const Request& request, const Timeline& timeline) {
    const Hardware& hardware = timeline.cluster().node_at(slot)->hardware();
    NodeSweep sweep{timeline, slot, nullptr, never};
    do {
      const NodeState state = sweep.state();
      for (std::size_t rank = 0; rank < wish_count(request); ++rank) {
        Eligible eligible;
        if (fits(wish_of(request, rank).shape, hardware, state, eligible)) return sweep.time();
      }
    } while (sweep.move_to_next_change());
    return never;
  }

  /// Unset if the gang is not pinned.
  std::optional<std::vector<std::size_t>> slots_;
  Time first_room_ = min_time;
  ChangeLog::Cursor nodes_seen_ = 0;
  ChangeLog::Cursor uses_seen_ = 0;
};

}  // namespace accelsched::detail
