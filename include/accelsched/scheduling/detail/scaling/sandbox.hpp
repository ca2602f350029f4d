#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/engine.hpp>
#include <accelsched/scheduling/detail/timeline/taken.hpp>

namespace accelsched::detail {

/// A copy of some of a scheduler's nodes and reservations, on which jobs are placed as the
/// scheduler would place them. Quotas are the scheduler's own, so what `place` and `add_node` enter
/// there lasts until `undo_to`, or as long as this object.
class Sandbox {
 public:
  /// A point to go back to.
  struct Mark {
    std::size_t nodes = 0;
    std::size_t allocations = 0;
    std::size_t promises = 0;
  };

  /// Copies the nodes in these slots. Room that is held for a nominated job counts as taken.
  Sandbox(Engine& engine, std::span<const std::size_t> slots)
      : engine_(engine), meter_(engine.meter), timeline_(engine.clock) {
    const Timeline& real = engine.timeline;
    std::map<const NodeReservation*, NodeReservation*> copies;
    for (const std::size_t slot : slots) {
      const Node& node = *real.cluster().node_at(slot);
      const NodeId id = timeline_.add_node(node.spec());
      real_ids_.push_back(real.cluster().id_at(slot));
      NodeState state = real.cluster().state_at(slot);
      for (const Commitment& each : real.commitments_on(slot)) {
        if (each.booking != nullptr && each.start <= real.now()) each.load->take_from(state);
        if (each.reservation == nullptr) continue;
        const auto [copy, is_new] = copies.try_emplace(each.reservation);
        if (is_new) (copy->second = &reservations_.emplace_back(*each.reservation))->slots.clear();
        copy->second->slots.insert(id.slot);
      }
      used_.push_back(
          timeline_.allocate(all_taken(id, node.hardware(), state), {}, nobody_, unknown_end));
      if (state.cordoned) timeline_.set_cordoned(id, true);
    }
    for (const NodeReservation& reservation : reservations_) timeline_.reserve(reservation);
  }
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() { undo_accounts_to({}); }

  [[nodiscard]] const Cluster& cluster() const { return timeline_.cluster(); }
  /// How many nodes it has copied. Those have the first slots.
  [[nodiscard]] std::size_t copied() const { return real_ids_.size(); }
  [[nodiscard]] NodeId real_id_at(std::size_t slot) const { return real_ids_[slot]; }

  [[nodiscard]] Mark mark() const { return {added_.size(), allocations_.size(), promises_.size()}; }

  void undo_to(Mark mark) {
    for (; allocations_.size() > mark.allocations; allocations_.pop_back())
      timeline_.release(allocations_.back().first, allocations_.back().second);
    for (std::size_t at = added_.size(); at-- > mark.nodes;)
      timeline_.remove_node(added_[at].first);
    undo_accounts_to(mark);
  }

  /// Starts again with the policy as the scheduler has it.
  void reset_policy() {
    matcher_.reset();
    domains_.reset();
    policy_ = engine_.oracle.policy();
    domains_.emplace(cluster(), *policy_, engine_.options.levels, true);
    matcher_.emplace(Window{timeline_, loans_, Window::Kind::present},
                     SharedPolicy{&*policy_, nullptr, &*domains_}, engine_.options.levels,
                     Search::index);
  }

  NodeId add_node(const NodeSpec& spec) {
    const NodeId id = timeline_.add_node(spec);
    added_.emplace_back(id, meter_.capacity_of(cluster().node(id).hardware()));
    engine_.queues.add_capacity(added_.back().second);
    return id;
  }

  void set_cordoned(std::size_t slot, bool cordoned) {
    timeline_.set_cordoned(cluster().id_at(slot), cordoned);
  }

  /// Frees part of what was taken on a copied node, or with `frees` false takes it again.
  void set_free(std::size_t slot, const Placement& part, bool frees) {
    NodeState rest = NodeState::idle(cluster().node_at(slot)->hardware());
    take(rest, cluster().allocation(used_[slot]).placement);
    frees ? give_back(rest, part) : take(rest, part);
    const Placement taken =
        all_taken(cluster().id_at(slot), cluster().node_at(slot)->hardware(), rest);
    frees ? timeline_.trim(used_[slot], taken) : timeline_.enlarge(used_[slot], taken);
  }

  /// Takes room for the class's minimum, within the quota of the job's queue. `credit` is what the
  /// job would give back first.
  std::optional<Members> place(const Job& job, const JobClass& wanted, const Usage& credit = {}) {
    matcher_->window().aim(job.queue, min_time, job.end_if_started(timeline_.now()));
    Usage refund;
    refund.add(credit, -1);
    const ExtraUsage extra{job.queue, &refund};
    const auto is_allowed = [&](const Usage& usage) {
      return !engine_.queues.breach(*job.queue, usage, Counting::present, {&extra, 1});
    };
    std::optional<Members> members =
        matcher_->find(wanted, {.minimum_only = true, .learn = !job.is_observed});
    if (members && !is_allowed(usage_of(wanted.gang, *members))) {
      const auto count =
          static_cast<std::int64_t>(wanted.gang.roles.size() == 1 ? members->size() : 1);
      const auto is_too_much = [&](const Candidate& one) {
        Usage all;
        all.add(meter_.usage_of({one.resources(), one.device_requests(), {}}, one.devices(),
                                one.hardware()),
                count);
        return !is_allowed(all);
      };
      members = matcher_->find_without(is_too_much, wanted, {.minimum_only = true});
    }
    if (!members) return std::nullopt;
    Usage usage = usage_of(wanted.gang, *members);
    if (!is_allowed(usage)) return std::nullopt;
    for (const Member& member : *members)
      allocations_.emplace_back(member.placement.node.slot,
                                timeline_.allocate(member.placement, {}, nobody_, unknown_end));
    usage.add(refund);
    promises_.emplace_back(job.queue, std::move(usage));
    engine_.queues.charge(*job.queue, &Account::promised, promises_.back().second, +1);
    return members;
  }

 private:
  Usage usage_of(const Gang& gang, const Members& members) {
    Usage usage;
    meter_.add_job(usage);
    for (const auto& [role, placement, segment] : members) {
      usage.add(meter_.usage_of(wish_of(gang.roles[role].request, placement.wish).shape,
                                placement.devices(), cluster().node(placement.node).hardware()));
    }
    return usage;
  }

  /// Needs no memory.
  void undo_accounts_to(Mark mark) {
    for (; added_.size() > mark.nodes; added_.pop_back())
      engine_.queues.add_capacity(added_.back().second, -1);
    for (; promises_.size() > mark.promises; promises_.pop_back())
      engine_.queues.charge(*promises_.back().first, &Account::promised, promises_.back().second,
                            -1);
  }

  Engine& engine_;
  /// A copy, so that the names in node types leave no trace in the scheduler.
  Meter meter_;
  Timeline timeline_;
  Loans loans_;
  Job nobody_;
  std::list<NodeReservation> reservations_;
  /// By slot, for the copied nodes: its id in the scheduler, and the allocation of all that is in
  /// use.
  std::vector<NodeId> real_ids_;
  std::vector<AllocationId> used_;
  std::optional<AnyPolicy> policy_;
  std::optional<LedgerDomains> domains_;
  std::optional<Matcher> matcher_;
  std::vector<std::pair<NodeId, Usage>> added_;
  std::vector<std::pair<std::size_t, AllocationId>> allocations_;
  std::vector<std::pair<const Queue*, Usage>> promises_;
};

/// Whether a member of the gang would fit the node in that state.
inline bool could_host(const Gang& gang, const Node& node, const NodeState& state) {
  return std::ranges::any_of(gang.roles, [&](const Role& role) {
    for (std::size_t rank = 0; rank < wish_count(role.request); ++rank) {
      const Wish wish = wish_of(role.request, rank);
      if (broken_rule(wish.labels, node) == nullptr &&
          !hardware_miss(wish.shape, node.hardware()) &&
          !state_miss(wish.shape, node.hardware(), state))
        return true;
    }
    return false;
  });
}

}  // namespace accelsched::detail
