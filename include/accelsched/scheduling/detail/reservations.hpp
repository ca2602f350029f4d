#pragma once

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include <accelsched/scheduling/detail/lines.hpp>
#include <accelsched/scheduling/reservation.hpp>

namespace accelsched::detail {

/// The host's reservations, each a `Closure` on the timeline.
class Reservations {
 public:
  Reservations(Books& books, Lines& lines, Planner& planner, Reclaims& reclaims)
      : books_(books), lines_(lines), planner_(planner), reclaims_(reclaims) {}

  Outcome<ReservationId> add(const ReservationSpec& spec) {
    Entry entry{{spec.name, spec.start.value_or(books_.now()), spec.end.value_or(never),
                 &books_.queues.named(spec.queue)},
                spec.evicts};
    Closure& closure = entry.closure;
    if (spec.start) expect_valid(*spec.start, "a reservation's start");
    if (spec.end) expect_valid(*spec.end, "a reservation's end");
    if (closure.end <= std::max(closure.start, books_.now()))
      throw InvalidInput("a reservation must end after its start, and after now");
    if (spec.nodes.empty() && spec.count == 0)
      throw InvalidInput("a reservation needs nodes, or a count of them");
    for (const NodeId node : spec.nodes) {
      if (!books_.cluster.contains(node)) return refusal_by(Rule::node_gone);
      if (const Closure* other = rival_on(node.slot, closure)) {
        return Refusal{{{.rule = Rule::filter, .detail = "reservation '" + other->name + '\''}}};
      }
      closure.slots.insert(node.slot);
    }
    if (auto refusal = choose_nodes(spec, closure)) return std::move(*refusal);

    planner_.forget_all();
    for (const std::size_t slot : closure.slots) {
      entry.mask.allow(books_.cluster.id_at(slot));
      lines_.drop_holds_on(slot);
    }
    const ReservationId id = entries_.insert(std::move(entry));
    ids_.insert(id);
    books_.timeline.add(entries_[id.slot].closure);
    return id;
  }

  bool remove(ReservationId id) {
    const Entry* entry = entries_.find(id);
    if (entry == nullptr) return false;
    for (const ReclaimId reclaim : entry->reclaims) {
      if (reclaims_.let_go(reclaim)) planner_.forget_all();
    }
    books_.timeline.remove(entry->closure);
    books_.note_windfall();
    entries_.erase(id);
    ids_.erase(id);
    return true;
  }

  /// Empty once it has ended.
  [[nodiscard]] std::vector<NodeId> nodes_of(ReservationId id) const {
    std::vector<NodeId> nodes;
    if (const Entry* entry = entries_.find(id)) {
      for (const std::size_t slot : entry->closure.slots)
        nodes.push_back(books_.cluster.id_at(slot));
    }
    return nodes;
  }

  /// So that a node that takes over the slot is not reserved.
  void forget_node(NodeId node) {
    for (const ReservationId id : ids_) {
      Entry& entry = entries_[id.slot];
      if (!entry.closure.slots.contains(node.slot)) continue;
      books_.timeline.remove(entry.closure);
      entry.closure.slots.erase(node.slot);
      entry.mask.forbid(node);
      books_.timeline.add(entry.closure);
    }
  }

  /// Ends those that are over, and clears the nodes of those that are about to begin.
  void keep_time() {
    for (const ReservationId id : std::vector<ReservationId>(ids_.begin(), ids_.end())) {
      Entry& entry = entries_[id.slot];
      if (entry.closure.end <= books_.now()) {
        remove(id);
        continue;
      }
      if (entry.closure.end != never) books_.call_by(entry.closure.end);
      if (!entry.evicts) continue;
      const Time notice = entry.closure.start - books_.options.grace;
      for (const Time time : {notice, entry.closure.start}) {
        if (time > books_.now()) books_.call_by(time);
      }
      // At the notice, and again at the start for those that have overrun or started since.
      const int due =
          (notice <= books_.now() ? 1 : 0) + (entry.closure.start <= books_.now() ? 1 : 0);
      if (std::exchange(entry.clearings, due) < due) clear(entry);
    }
  }

  /// Calls `visit(mask)` for the reservations that the queue can use now, until it returns true.
  template <class Visit>
  bool any_open_to(const Queue& queue, Visit visit) const {
    return std::any_of(ids_.begin(), ids_.end(), [&](ReservationId id) {
      const Entry& entry = entries_[id.slot];
      return entry.closure.start <= books_.now() && queue.is_within(entry.closure.holder) &&
             visit(entry.mask);
    });
  }

 private:
  struct Entry {
    Closure closure;
    bool evicts = true;
    NodeMask mask{};
    int clearings = 0;
    std::vector<ReclaimId> reclaims{};
  };

  [[nodiscard]] const Closure* rival_on(std::size_t slot, const Closure& closure) const {
    for (const Timeline::Mark& mark : books_.timeline.marks(slot)) {
      if (mark.closure != nullptr && mark.start < closure.end && closure.start < mark.end)
        return mark.closure;
    }
    return nullptr;
  }

  std::optional<Refusal> choose_nodes(const ReservationSpec& spec, Closure& closure) const {
    if (spec.count == 0) return std::nullopt;
    const Shape shape{spec.each.resources, spec.each.devices};
    std::vector<std::tuple<Time, std::size_t, std::size_t>>
        free;  // when, how many to wait for, slot
    std::size_t suitable = 0;
    for (std::size_t slot = 0; slot < books_.cluster.slot_count(); ++slot) {
      const Node* node = books_.cluster.node_at(slot);
      if (node == nullptr || closure.slots.contains(slot) ||
          hardware_miss(shape, node->hardware()) ||
          broken_rule(spec.each.labels, node->labels()) != nullptr) {
        continue;
      }
      ++suitable;
      if (state_miss(shape, node->hardware(), books_.bare.window().state_at(slot)) ||
          rival_on(slot, closure) != nullptr)
        continue;
      Time clear_at = closure.start;
      std::size_t in_the_way = 0;
      for (const Tenant& tenant : books_.timeline.tenants(slot)) {
        if (tenant.job->queue->is_within(closure.holder) || tenant.end <= closure.start) continue;
        clear_at = std::max(clear_at, tenant.end);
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
    for (std::size_t at = 0; at < spec.count; ++at) closure.slots.insert(std::get<2>(free[at]));
    return std::nullopt;
  }

  void clear(Entry& entry) {
    const Closure& closure = entry.closure;
    const bool has_begun = closure.start <= books_.now();
    for (const std::size_t slot : closure.slots) {
      for (const Tenant& tenant : books_.timeline.tenants(slot)) {
        Job& job = *tenant.job;
        if (job.queue->is_within(closure.holder) || !job.terms.preemptible) continue;
        if (!has_begun && job.expected_end() <= closure.start) continue;
        entry.reclaims.push_back(reclaims_.demand_whole(
            job, Cause::reservation, std::max(closure.start, books_.now() + books_.grace_of(job))));
      }
    }
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Reclaims& reclaims_;
  SlotTable<ReservationId, Entry> entries_;
  std::set<ReservationId> ids_;
};

}  // namespace accelsched::detail
