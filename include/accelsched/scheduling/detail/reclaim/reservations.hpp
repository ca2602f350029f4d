#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include <accelsched/placement/detail/diagnose.hpp>
#include <accelsched/scheduling/detail/jobs/pending_jobs.hpp>
#include <accelsched/scheduling/detail/offers/open_offers.hpp>

namespace accelsched::detail {

/// Owns the host's reservations and maintenance windows. Each is a `NodeReservation` on the
/// timeline, and asks back the runs that would be in its way.
class Reservations {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    const QueueTree& queues;
    JobTable& jobs;
    FitOracle& oracle;
    BackfillPlanner& planner;
    Reclaims& reclaims;
    PendingJobs& pending;
    OpenOffers& offers;
    Outbox& outbox;
  };

  explicit Reservations(Parts parts) : parts_(parts) {}

  Outcome<ReservationId> add(const ReservationSpec& spec) {
    Entry entry{window_for(spec.name, spec.start.value_or(now()), spec.end), spec.evicts};
    NodeReservation& window = entry.window;
    window.holder = &parts_.queues.named(spec.queue);
    window.lends = spec.lends;
    if (spec.nodes.empty() && spec.count == 0)
      throw InvalidInput("a reservation needs nodes, or a count of them");
    for (const NodeId node : spec.nodes) {
      if (!parts_.timeline.cluster().contains(node)) return refusal_by(Rule::node_gone);
      if (const NodeReservation* other = rival_on(node.slot, window)) {
        return Refusal{{{.rule = Rule::filter, .detail = "reservation '" + other->name + '\''}}};
      }
      window.slots.insert(node.slot);
    }
    if (auto refusal = choose_nodes(spec, window)) return std::move(*refusal);
    return insert(std::move(entry));
  }

  Outcome<ReservationId> add(const Maintenance& spec) {
    Entry entry{window_for(spec.name, spec.start, spec.end), true, spec.enforced};
    if (spec.nodes.empty()) throw InvalidInput("maintenance needs nodes");
    for (const NodeId node : spec.nodes) {
      if (!parts_.timeline.cluster().contains(node)) return refusal_by(Rule::node_gone);
      entry.window.slots.insert(node.slot);
    }
    return insert(std::move(entry));
  }

  /// The reservation from which a revocable run of the queue borrows the node, if there is one.
  [[nodiscard]] std::optional<ReservationId> lender_of(std::size_t slot, const Queue& queue) const {
    for (const ReservationId id : on_node(slot)) {
      const NodeReservation& window = entries_[id.slot].window;
      if (window.lends && window.start <= now() && !queue.is_within(window.holder)) return id;
    }
    return std::nullopt;
  }

  bool remove(ReservationId id) {
    const Entry* entry = entries_.find(id);
    if (entry == nullptr) return false;
    parts_.reclaims.release(entry->reclaims);
    const NodeReservation& window = entry->window;
    parts_.timeline.cancel(window);
    for (const Time time : {notice_of(window), window.start, window.end}) timers_.erase({time, id});
    for (const std::size_t slot : window.slots) by_slot_.erase({slot, id});
    if (window.holder != nullptr) {
      upcoming_.erase({window.start, id});
      std::erase(begun_[*window.holder], id);
      parts_.oracle.forget_unless_viewer(*window.holder);
    }
    entries_.erase(id);
    return true;
  }

  /// Empty once it has ended.
  [[nodiscard]] std::vector<NodeId> nodes_of(ReservationId id) const {
    std::vector<NodeId> nodes;
    if (const Entry* entry = entries_.find(id)) {
      for (const std::size_t slot : entry->window.slots)
        nodes.push_back(parts_.timeline.cluster().id_at(slot));
    }
    return nodes;
  }

  /// For a node that is about to go, so that the next node in its slot is not reserved.
  void forget_node(NodeId node) {
    for (const ReservationId id : on_node(node.slot)) {
      Entry& entry = entries_[id.slot];
      by_slot_.erase({node.slot, id});
      parts_.timeline.exclude(entry.window, node.slot);
      entry.mask.forbid(node);
    }
  }

  /// Ends those that are over, and clears the nodes of those that are about to begin.
  void follow_clock() {
    for (const ReservationId id : take_due(upcoming_)) {
      std::vector<ReservationId>& begun = begun_[*entries_[id.slot].window.holder];
      begun.insert(std::ranges::lower_bound(begun, id), id);
    }
    for (const ReservationId id : take_due(timers_)) {
      Entry& entry = entries_[id.slot];
      if (entry.window.end <= now()) {
        remove(id);
        continue;
      }
      // Runs are asked back at the notice. Those that have overrun or started since are asked at
      // the start, unless the window is not enforced.
      const int due = entry.window.start <= now() ? 2 : 1;
      const int before = std::exchange(entry.clearings, due);
      if (before < due && (entry.is_enforced || before == 0)) clear(entry);
    }
    if (!timers_.empty()) parts_.outbox.wake_at(timers_.begin()->first);
  }

  /// The first half of `follow_clock`, for when its reclaims come from a record.
  void end_those_over() {
    std::vector<ReservationId> over;
    for (auto timer = timers_.begin(); timer != timers_.end() && timer->first <= now(); ++timer) {
      if (entries_[timer->second.slot].window.end <= now()) over.push_back(timer->second);
    }
    for (const ReservationId id : over) remove(id);
  }

  /// Asks afresh whether a run must leave any window, since it is new or its terms have changed.
  void review(const Job& job) {
    std::set<ReservationId> ids;
    for (const Member& member : job.run->members) {
      for (const ReservationId id : on_node(member.placement.node.slot)) ids.insert(id);
    }
    for (const ReservationId id : ids) {
      Entry& entry = entries_[id.slot];
      const auto is_of_others = [&](ReclaimId it) {
        return std::ranges::find(job.run->reclaims, it) == job.run->reclaims.end();
      };
      const auto own =
          std::stable_partition(entry.reclaims.begin(), entry.reclaims.end(), is_of_others);
      parts_.reclaims.release({own, entry.reclaims.end()});
      entry.reclaims.erase(own, entry.reclaims.end());
      if (entry.clearings > 0 && entry.window.end > now()) clear(entry, &job);
    }
  }

  [[nodiscard]] bool is_any_open_to(const Queue& queue) const {
    return next_open_to(queue, {}).has_value();
  }

  /// Calls `visit(mask)` for the reservations that the queue can use, as of the last `follow_clock`
  /// and in the order of their ids, until it returns true.
  template <class Visit>
  bool any_open_to(const Queue& queue, Visit visit) const {
    for (std::optional<ReservationId> id = next_open_to(queue, {}); id;
         id = next_open_to(queue, id)) {
      if (visit(entries_[id->slot].mask)) return true;
    }
    return false;
  }

 private:
  template <class>
  friend struct Stored;

  struct Entry {
    NodeReservation window;
    bool evicts = true;
    bool is_enforced = true;
    /// 0 before the notice, 1 after it, and 2 once the window has started.
    int clearings = 0;
    /// Those that it retains.
    std::vector<ReclaimId> reclaims{};
    /// The same nodes, for the placer.
    NodeMask mask{};
  };

  using Timers = std::set<std::pair<Time, ReservationId>>;

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  /// A reservation gives a grace period's notice, and maintenance all the notice that it can.
  [[nodiscard]] Time notice_of(const NodeReservation& window) const {
    return window.holder != nullptr ? window.start - parts_.options.grace : min_time;
  }

  std::set<ReservationId> take_due(Timers& timers) const {
    std::set<ReservationId> due;
    for (; !timers.empty() && timers.begin()->first <= now(); timers.erase(timers.begin()))
      due.insert(timers.begin()->second);
    return due;
  }

  [[nodiscard]] std::vector<ReservationId> on_node(std::size_t slot) const {
    std::vector<ReservationId> ids;
    for (auto at = by_slot_.lower_bound({slot, {.slot = 0}});
         at != by_slot_.end() && at->first == slot; ++at)
      ids.push_back(at->second);
    return ids;
  }

  [[nodiscard]] std::optional<ReservationId> next_open_to(
      const Queue& queue, std::optional<ReservationId> after) const {
    std::optional<ReservationId> next;
    for (const Queue* holder = &queue; holder != nullptr; holder = holder->parent) {
      const std::vector<ReservationId>& begun = begun_[*holder];
      const auto at = after ? std::ranges::upper_bound(begun, *after) : begun.begin();
      if (at != begun.end() && (!next || *at < *next)) next = *at;
    }
    return next;
  }

  [[nodiscard]] NodeReservation window_for(const std::string& name, Time start,
                                           std::optional<Time> end) const {
    expect_valid(start, "a window's start");
    if (end) expect_valid(*end, "a window's end");
    if (end && *end <= std::max(start, now()))
      throw InvalidInput("a window must end after its start, and after now");
    return {.name = name, .start = start, .end = end.value_or(never), .is_permanent = !end};
  }

  ReservationId insert(Entry entry) {
    parts_.planner.drop_all();
    for (const std::size_t slot : entry.window.slots) {
      parts_.pending.drop_room_kept_on(slot);
      parts_.offers.rescind_on(slot);
    }
    const ReservationId id = entries_.insert(std::move(entry));
    enter(id);
    return id;
  }

  /// Puts a new or restored entry on the timeline and in the lists.
  void enter(ReservationId id) {
    Entry& entry = entries_[id.slot];
    const NodeReservation& window = entry.window;
    for (const std::size_t slot : window.slots) {
      entry.mask.allow(parts_.timeline.cluster().id_at(slot));
      by_slot_.insert({slot, id});
    }
    if (entry.evicts) timers_.insert({{notice_of(window), id}, {window.start, id}});
    if (window.end != never) timers_.insert({window.end, id});
    if (window.holder != nullptr) upcoming_.insert({window.start, id});
    parts_.timeline.reserve(window);
  }

  /// Another reservation that has the node for some of the same time, if there is one.
  [[nodiscard]] const NodeReservation* rival_on(std::size_t slot,
                                                const NodeReservation& window) const {
    for (const Commitment& each : parts_.timeline.commitments_on(slot)) {
      if (each.reservation != nullptr && each.start < window.end && window.start < each.end)
        return each.reservation;
    }
    return nullptr;
  }

  /// Adds the `count` suitable nodes that other queues' runs leave soonest.
  std::optional<Refusal> choose_nodes(const ReservationSpec& spec, NodeReservation& window) const {
    if (spec.count == 0) return std::nullopt;
    const Shape shape = shape_of(spec.each);
    // For each node: when it is clear, how many allocations must end first, and its slot.
    std::vector<std::tuple<Time, std::size_t, std::size_t>> free;
    std::size_t suitable = 0;
    for (std::size_t slot = 0; slot < parts_.timeline.cluster().slot_count(); ++slot) {
      const Node* node = parts_.timeline.cluster().node_at(slot);
      if (node == nullptr || window.slots.contains(slot) ||
          hardware_miss(shape, node->hardware()) ||
          broken_rule(spec.each.labels, *node) != nullptr) {
        continue;
      }
      ++suitable;
      if (state_miss(shape, node->hardware(), parts_.oracle.idle().window().state_at(slot)) ||
          rival_on(slot, window) != nullptr)
        continue;
      Time clear_at = window.start;
      std::size_t in_the_way = 0;
      for (const RunningAllocation& each : parts_.timeline.running_on(slot)) {
        const Time end = each.job->run->is_on_trial ? each.job->expected_end() : each.end;
        if (each.job->queue->is_within(window.holder) || end <= window.start) continue;
        clear_at = std::max(clear_at, end);
        ++in_the_way;
      }
      free.emplace_back(clear_at, in_the_way, slot);
    }
    if (free.size() < spec.count) {
      return Refusal{{{.rule = suitable < spec.count ? Rule::gang_capacity : Rule::gang_room,
                       .resource = "suitable nodes that are not reserved",
                       .detail = "nodes",
                       .needed = Quantity{std::min(spec.count, max_gang_size)},
                       .best = Quantity{free.size()},
                       .nodes = free.size()}}};
    }
    std::sort(free.begin(), free.end());
    for (std::size_t at = 0; at < spec.count; ++at) window.slots.insert(std::get<2>(free[at]));
    return std::nullopt;
  }

  [[nodiscard]] bool must_leave(const Job& job, const NodeReservation& window) const {
    if (job.is_foreign) return false;
    const bool is_revocable = job.run->is_revocable;
    if (!Viewpoint{.queue = job.queue, .borrows = is_revocable}.is_shut_out_by(window))
      return false;
    // A reservation leaves jobs that are not preemptible alone; maintenance does not.
    if (window.holder != nullptr && !job.terms.preemptible && !is_revocable) return false;
    return window.start <= now() || job.expected_end() > window.start;
  }

  /// Whether the run can go on with only the members that it has elsewhere: it keeps its minimum,
  /// or asks to be repaired or to carry on.
  static bool survives_without(const Job& job, const NodeReservation& window) {
    Members elsewhere = job.run->members;
    std::erase_if(elsewhere, [&](const Member& member) {
      return window.slots.contains(member.placement.node.slot);
    });
    const std::vector<Role>& roles = job.gang().roles;
    const std::vector<std::size_t> counts = count_in_whole_segments(job.gang(), elsewhere);
    const auto is_enough = [](const Role& role, std::size_t count) { return count >= role.count; };
    return !elsewhere.empty() &&
           (job.terms.on_failure == OnFailure::repair ||
            job.terms.on_failure == OnFailure::carry_on ||
            std::equal(roles.begin(), roles.end(), counts.begin(), is_enough));
  }

  /// Asks back the members that would be in the way: of one job, or of all.
  void clear(Entry& entry, const Job* only = nullptr) {
    const NodeReservation& window = entry.window;
    std::map<JobId, std::vector<AllocationId>> leaving;
    for (const std::size_t slot : window.slots) {
      for (const RunningAllocation& each : parts_.timeline.running_on(slot)) {
        if ((only == nullptr || each.job == only) && must_leave(*each.job, window))
          leaving[each.job->id].push_back(each.id);
      }
    }
    for (auto& [id, members] : leaving) {
      Job& job = parts_.jobs[id];
      const bool whole = !survives_without(job, window);
      entry.reclaims.push_back(parts_.reclaims.require(
          job, {.allocations = std::move(members),
                .whole = whole,
                .cause = window.holder != nullptr ? Cause::reservation : Cause::maintenance,
                .deadline = std::max(window.start, now() + job.grace(parts_.options)),
                .enforced = entry.is_enforced}));
    }
  }

  Parts parts_;
  SlotTable<ReservationId, Entry> entries_;
  std::set<std::pair<std::size_t, ReservationId>> by_slot_;
  /// The notices, starts and ends that `follow_clock` has yet to act on.
  Timers timers_;
  /// A queue's reservation moves from the first to the second, which is sorted, when it starts.
  Timers upcoming_;
  PerQueue<std::vector<ReservationId>> begun_;
};

}  // namespace accelsched::detail
