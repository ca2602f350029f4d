#pragma once

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include <accelsched/scheduling/detail/lines.hpp>
#include <accelsched/scheduling/detail/offer_book.hpp>

namespace accelsched::detail {

/// The host's reservations and maintenance windows, each a `Closure` on the timeline.
class Reservations {
 public:
  Reservations(Books& books, Lines& lines, Planner& planner, Reclaims& reclaims, OfferBook& offers)
      : books_(books), lines_(lines), planner_(planner), reclaims_(reclaims), offers_(offers) {}

  Outcome<ReservationId> add(const ReservationSpec& spec) {
    Entry entry{closure_for(spec.name, spec.start.value_or(books_.now()), spec.end), spec.evicts};
    Closure& closure = entry.closure;
    closure.holder = &books_.queues.named(spec.queue);
    closure.lends = spec.lends;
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
    return insert(std::move(entry));
  }

  Outcome<ReservationId> add(const Maintenance& spec) {
    Entry entry{closure_for(spec.name, spec.start, spec.end), true, spec.enforced};
    if (spec.nodes.empty()) throw InvalidInput("maintenance needs nodes");
    for (const NodeId node : spec.nodes) {
      if (!books_.cluster.contains(node)) return refusal_by(Rule::node_gone);
      entry.closure.slots.insert(node.slot);
    }
    return insert(std::move(entry));
  }

  /// The reservation that has the node now, unless it is the queue's own.
  [[nodiscard]] std::optional<ReservationId> lender_of(std::size_t slot, const Queue& queue) const {
    for (const ReservationId id : ids_) {
      const Closure& closure = entries_[id.slot].closure;
      if (closure.lends && closure.start <= books_.now() && closure.slots.contains(slot) &&
          !queue.is_within(closure.holder))
        return id;
    }
    return std::nullopt;
  }

  bool remove(ReservationId id) {
    const Entry* entry = entries_.find(id);
    if (entry == nullptr) return false;
    lines_.withdraw(entry->reclaims);
    books_.timeline.remove(entry->closure);
    ++books_.reservation_changes;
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
      const Time notice =
          entry.closure.holder != nullptr ? entry.closure.start - books_.options.grace : min_time;
      for (const Time time : {notice, entry.closure.start}) {
        if (time > books_.now()) books_.call_by(time);
      }
      // At the notice, and again at the start for those that have overrun or started since.
      const int due =
          (notice <= books_.now() ? 1 : 0) + (entry.closure.start <= books_.now() ? 1 : 0);
      // One that is not enforced asks once.
      const int before = std::exchange(entry.clearings, due);
      if (before < due && (entry.is_enforced || before == 0)) clear(entry);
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
  template <class>
  friend struct Stored;

  struct Entry {
    Closure closure;
    bool evicts = true;
    bool is_enforced = true;
    NodeMask mask{};
    int clearings = 0;
    std::vector<ReclaimId> reclaims{};
  };

  [[nodiscard]] Closure closure_for(const std::string& name, Time start,
                                    std::optional<Time> end) const {
    expect_valid(start, "a window's start");
    if (end) expect_valid(*end, "a window's end");
    if (end && *end <= std::max(start, books_.now()))
      throw InvalidInput("a window must end after its start, and after now");
    return {.name = name,
            .start = start,
            .end = end.value_or(never),
            .is_standing = !end && start <= books_.now()};
  }

  ReservationId insert(Entry entry) {
    ++books_.reservation_changes;
    planner_.forget_all();
    for (const std::size_t slot : entry.closure.slots) {
      entry.mask.allow(books_.cluster.id_at(slot));
      lines_.drop_holds_on(slot);
      offers_.rescind_on(slot);
    }
    const ReservationId id = entries_.insert(std::move(entry));
    ids_.insert(id);
    books_.timeline.add(entries_[id.slot].closure);
    return id;
  }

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

  [[nodiscard]] bool must_leave(const Job& job, const Closure& closure) const {
    const bool is_revocable = job.run->is_revocable;
    if (!Viewpoint{.queue = job.queue, .borrows = is_revocable}.is_shut_out_by(closure))
      return false;
    // Maintenance spares nobody.
    if (closure.holder != nullptr && !job.terms.preemptible && !is_revocable) return false;
    return closure.start <= books_.now() || job.expected_end() > closure.start;
  }

  /// It does if it can be repaired, or keeps its minimum, on the members that it has elsewhere.
  static bool survives_without(const Job& job, const Closure& closure) {
    Members elsewhere = job.run->members;
    std::erase_if(elsewhere, [&](const Member& member) {
      return closure.slots.contains(member.placement.node.slot);
    });
    const std::vector<Role>& roles = job.work->gang.roles;
    const std::vector<std::size_t> counts = count_by_role(job.work->gang, elsewhere);
    const auto is_enough = [](const Role& role, std::size_t count) { return count >= role.count; };
    return !elsewhere.empty() &&
           (job.terms.on_failure == OnFailure::repair ||
            job.terms.on_failure == OnFailure::carry_on ||
            std::equal(roles.begin(), roles.end(), counts.begin(), is_enough));
  }
  void clear(Entry& entry) {
    const Closure& closure = entry.closure;
    std::map<JobId, std::vector<AllocationId>> leaving;
    for (const std::size_t slot : closure.slots) {
      for (const Tenant& tenant : books_.timeline.tenants(slot)) {
        if (must_leave(*tenant.job, closure)) leaving[tenant.job->id].push_back(tenant.allocation);
      }
    }
    for (auto& [id, members] : leaving) {
      Job& job = books_.jobs[id.slot];
      const bool whole = !survives_without(job, closure);
      entry.reclaims.push_back(reclaims_.demand(
          job, {.allocations = std::move(members),
                .whole = whole,
                .cause = closure.holder != nullptr ? Cause::reservation : Cause::maintenance,
                .deadline = std::max(closure.start, books_.now() + books_.grace_of(job)),
                .enforced = entry.is_enforced}));
    }
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Reclaims& reclaims_;
  OfferBook& offers_;
  SlotTable<ReservationId, Entry> entries_;
  std::set<ReservationId> ids_;
};

}  // namespace accelsched::detail
