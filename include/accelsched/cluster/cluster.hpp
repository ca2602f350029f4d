#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <accelsched/cluster/detail/accounts.hpp>
#include <accelsched/cluster/detail/refill.hpp>
#include <accelsched/cluster/detail/renumber.hpp>
#include <accelsched/cluster/detail/slot_table.hpp>
#include <accelsched/cluster/outcome.hpp>
#include <accelsched/cluster/overlay.hpp>
#include <accelsched/detail/deferred.hpp>

namespace accelsched {
namespace detail {

/// The ledger: which nodes exist, and who holds what on them. It never over-commits.
///
/// Calls that report an event take the handle of something already gone as a late message, and
/// change nothing. Calls that ask about such a thing throw. The cost of a call depends on the
/// node that it concerns, and not on the size of the cluster. One that throws, even for want of
/// memory, has changed nothing: each does all that can fail before its first change.
/// All that is public in this class is public as `Cluster`.
template <class = Deferred>
class BasicCluster {
 public:
  BasicCluster() = default;
  BasicCluster(const BasicCluster&) = default;
  BasicCluster(BasicCluster&&) noexcept = default;
  BasicCluster& operator=(const BasicCluster& other) {
    if (this != &other) *this = BasicCluster{other};
    return *this;
  }
  BasicCluster& operator=(BasicCluster&&) noexcept = default;
  ~BasicCluster() = default;

  // Nodes

  NodeId add_node(NodeSpec spec) {
    Node node{std::move(spec)};
    expect_new(node);
    changes_.reserve(nodes_.slot_count() + 1);
    nodes_.make_room_for(1);
    Row row{node};
    enter(nodes_.next_id(), node);
    const NodeId id = nodes_.insert(std::move(row));
    revise(id);
    return id;
  }

  /// Replaces the node's resources, devices and labels; its name must stay. Running work follows
  /// its devices by address. Refused if that work would not fit: release it first. A cordon and
  /// failed devices stay so.
  [[nodiscard]] std::optional<Refusal> resize_node(NodeId id, NodeSpec spec) {
    Row* row = nodes_.find(id);
    if (row == nullptr) return refusal_by(Rule::node_gone);
    Node resized{std::move(spec)};
    if (resized.name() != row->node.name()) {
      throw InvalidInput("resizing cannot rename '" + row->node.name() + "' to '" + resized.name() +
                         "'");
    }
    expect_known_units(resized);
    resized = keep_failures(row->node, resized);
    NodeState state = NodeState::idle(resized.hardware());
    state.cordoned = row->state.cordoned;
    std::vector<Allocation> running = allocations_on(id);
    for (Allocation& allocation : running) {
      const auto moved = renumber(allocation.placement, row->node, resized);
      if (!moved) return moved.refusal();
      if (auto conflict = conflict_on(resized, state, *moved)) return conflict;
      take(state, *moved);
      allocation.placement = *moved;
    }
    Bookkeeper{capacity_, Entry::add}.book(resized.hardware());
    Bookkeeper{capacity_, Entry::subtract}.book(row->node.hardware());
    for (Allocation& moved : running) allocations_[moved.id.slot].allocation = std::move(moved);
    row->node = std::move(resized);
    row->state = std::move(state);
    revise(id);
    return std::nullopt;
  }

  /// Stops new work from landing on the node.
  void cordon(NodeId id) { set_cordoned(id, true); }
  void uncordon(NodeId id) { set_cordoned(id, false); }

  /// Removes the node, and releases and returns everything that ran on it.
  std::vector<Allocation> lose_node(NodeId id) {
    if (!contains(id)) return {};
    std::vector<Allocation> lost = allocations_on(id);
    for (const Allocation& allocation : lost) release(allocation.id);
    Bookkeeper{capacity_, Entry::subtract}.book(node(id).hardware());
    by_name_.erase(id.slot);
    nodes_.erase(id);
    changes_.touch(id.slot);
    return lost;
  }

  /// Keeps new work off the device. Returns the allocations on it, which stay until released.
  std::vector<Allocation> fail_device(NodeId id, std::size_t device) {
    if (!contains(id)) return {};
    std::vector<Allocation> affected = allocations_on(id);
    std::erase_if(affected,
                  [&](const Allocation& on) { return !on.placement.devices().contains(device); });
    set_health(id, device, Health::failed);
    return affected;
  }

  void restore_device(NodeId id, std::size_t device) {
    if (contains(id)) set_health(id, device, Health::healthy);
  }

  // Allocations

  /// Holds the placement's resources. It is refused as stale if anything but a release has
  /// happened to its node since it was made. To make several decisions at once, use an `Overlay`.
  Outcome<AllocationId> commit(const Placement& placement, AllocationTerms terms = {}) {
    if (auto conflict = conflict_in(*this, placement)) return std::move(*conflict);
    return hold(placement, terms);
  }

  /// Carries out the whole plan or none of it. Returns an id for each placement, in order.
  Outcome<std::vector<AllocationId>> commit(Plan plan, AllocationTerms terms = {}) {
    for (Allocation& released : plan.releases) {
      if (holds(released)) released = allocation(released.id);  // the ledger's word counts
    }
    if (auto conflict = find_conflict(*this, plan)) return std::move(*conflict);
    std::vector<AllocationId> ids;
    ids.reserve(plan.placements.size());
    allocations_.make_room_for(plan.placements.size());
    charge_all(plan.placements, terms.owner);
    for (const Allocation& released : plan.releases) release(released.id);
    for (Placement& placement : plan.placements) {
      ids.push_back(seat({{{}, std::move(placement), terms}}));
    }
    return ids;
  }

  /// Records work that runs already, as after a restart of the host. Revisions, cordons and failed
  /// devices do not stand in its way; it is refused only if it would over-commit the node.
  Outcome<AllocationId> adopt(const Placement& placement, AllocationTerms terms = {}) {
    const Row* row = nodes_.find(placement.node);
    if (row == nullptr) return refusal_by(Rule::node_gone);
    if (auto conflict = conflict_on(row->node, row->state, placement)) {
      return std::move(*conflict);
    }
    return hold(placement, terms);
  }

  /// Changes what an allocation holds on its node. As with `adopt`, it is refused only if that
  /// would over-commit the node.
  [[nodiscard]] std::optional<Refusal> amend(AllocationId id, const Placement& placement) {
    if (placement.node != allocation(id).placement.node)
      throw InvalidInput("an allocation cannot change its node");
    Allocation& held = allocations_[id.slot].allocation;
    Row& row = nodes_[placement.node.slot];
    NodeState state = row.state;
    give_back(state, held.placement);
    if (auto conflict = conflict_on(row.node, state, placement)) return conflict;
    Placement amended = placement;
    accounts_.charge(held.terms.owner, amended, row.node.hardware());
    accounts_.refund(held.terms.owner, held.placement, row.node.hardware());
    Refill::from(held.placement, row.state);
    take(row.state, amended);
    held.placement = std::move(amended);
    revise(held.placement.node);
    return std::nullopt;
  }

  /// Gives the resources back, which needs no memory. Returns false, and changes nothing, if they
  /// are not held.
  bool release(AllocationId id) {
    Held* held = allocations_.find(id);
    if (held == nullptr) return false;
    Placement& placement = held->allocation.placement;
    Row& row = nodes_[placement.node.slot];
    accounts_.refund(held->allocation.terms.owner, placement, row.node.hardware());
    Refill::from(placement, row.state);
    (held->newer == none ? row.newest : allocations_[held->newer].older) = held->older;
    if (held->older != none) allocations_[held->older].newer = held->newer;
    changes_.touch(placement.node.slot);
    allocations_.erase(id);
    return true;
  }
  bool release(const Outcome<AllocationId>& committed) { return committed && release(*committed); }

  // Questions

  [[nodiscard]] std::size_t node_count() const { return nodes_.size(); }
  [[nodiscard]] std::size_t allocation_count() const { return allocations_.size(); }
  [[nodiscard]] bool contains(NodeId id) const { return nodes_.find(id) != nullptr; }
  [[nodiscard]] bool contains(AllocationId id) const { return allocations_.find(id) != nullptr; }

  [[nodiscard]] std::optional<NodeId> find_node(std::string_view name) const {
    const auto slot = by_name_.find(Hasher{}.add(name).value(), [&](std::uint32_t row) {
      return nodes_[row].node.name() == name;
    });
    return slot ? std::optional{id_at(*slot)} : std::nullopt;
  }

  [[nodiscard]] const Node& node(NodeId id) const { return row_of(id).node; }
  [[nodiscard]] const NodeState& state(NodeId id) const { return row_of(id).state; }

  [[nodiscard]] const Allocation& allocation(AllocationId id) const {
    const Held* held = allocations_.find(id);
    if (held == nullptr) throw InvalidInput("the allocation is not held by this cluster");
    return held->allocation;
  }

  /// Oldest first.
  [[nodiscard]] std::vector<Allocation> allocations_on(NodeId id) const {
    std::vector<Allocation> found;
    for (auto slot = row_of(id).newest; slot != none; slot = allocations_[slot].older) {
      found.push_back(allocations_[slot].allocation);
    }
    std::reverse(found.begin(), found.end());
    return found;
  }

  /// Everything installed, with cordoned nodes and failed devices.
  [[nodiscard]] const Totals& capacity() const { return capacity_; }
  [[nodiscard]] const Totals& allocated() const { return accounts_.allocated(); }
  [[nodiscard]] Totals allocated_to(OwnerId owner) const { return accounts_.held_by(owner); }

  // ClusterView

  using Cursor = ChangeLog::Cursor;

  [[nodiscard]] std::size_t slot_count() const { return nodes_.slot_count(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const {
    const Row* row = nodes_.at(slot);
    return row != nullptr ? &row->node : nullptr;
  }
  [[nodiscard]] const NodeState& state_at(std::size_t slot) const { return nodes_[slot].state; }
  [[nodiscard]] NodeId id_at(std::size_t slot) const { return nodes_.id_at(slot); }
  [[nodiscard]] std::uint64_t revision_at(std::size_t slot) const { return nodes_[slot].revision; }
  [[nodiscard]] bool holds(const Allocation& allocation) const { return contains(allocation.id); }
  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    return changes_.visit_since(since, visit);
  }

 private:
  template <class>
  friend struct Stored;

  static constexpr std::uint32_t none = UINT32_MAX;

  struct Row {
    explicit Row(Node given) : node(std::move(given)), state(NodeState::idle(node.hardware())) {}
    /// A copy too starts from the idle state, for the room that `Refill` needs.
    Row(const Row& other) : Row(other.node) { *this = other; }
    Row(Row&&) noexcept = default;
    Row& operator=(const Row&) = default;
    Row& operator=(Row&&) noexcept = default;
    ~Row() = default;

    Node node;
    NodeState state;
    std::uint64_t revision = 0;
    std::uint32_t newest = none;  // heads the list of this node's allocations
  };

  struct Held {
    Allocation allocation;
    std::uint32_t older = none;
    std::uint32_t newer = none;
  };

  [[nodiscard]] const Row& row_of(NodeId id) const {
    const Row* row = nodes_.find(id);
    if (row == nullptr) throw InvalidInput("the node is not in this cluster");
    return *row;
  }

  void expect_new(const Node& node) const {
    if (find_node(node.name())) throw InvalidInput("node '" + node.name() + "' exists already");
    expect_known_units(node);
  }

  void enter(NodeId id, const Node& node) {
    by_name_.make_room_for(id.slot);
    Bookkeeper{capacity_, Entry::add}.book(node.hardware());
    by_name_.insert(id.slot, Hasher{}.add(node.name()).value());
  }

  void expect_known_units(const Node& node) const {
    for (const Resource& named : node.hardware().capacity().named()) {
      const Total known = capacity_.of(named.name);
      if (known.is_zero() || known.unit() == named.amount.unit()) continue;
      throw InvalidInput("node '" + node.name() + "' and an earlier one disagree on whether " +
                         named.name + " is in bytes");
    }
  }

  /// Announces a change that makes earlier decisions for the node stale.
  void revise(NodeId id) {
    changes_.touch(id.slot);
    nodes_[id.slot].revision = changes_.now();
  }

  void set_cordoned(NodeId id, bool cordoned) {
    Row* row = nodes_.find(id);
    if (row != nullptr && std::exchange(row->state.cordoned, cordoned) != cordoned) revise(id);
  }

  void set_health(NodeId id, std::size_t device, Health health) {
    Node& node = nodes_[id.slot].node;
    if (node.device(device).health == health) return;
    NodeSpec spec = node.spec();
    spec.devices[device].health = health;
    node = Node{std::move(spec)};
    revise(id);
  }

  [[nodiscard]] const Hardware& hardware_under(const Placement& placement) const {
    return nodes_[placement.node.slot].node.hardware();
  }

  /// All of them, or none if it throws.
  void charge_all(const std::vector<Placement>& placements, OwnerId owner) {
    auto next = placements.begin();
    try {
      for (; next != placements.end(); ++next)
        accounts_.charge(owner, *next, hardware_under(*next));
    } catch (...) {
      for (auto charged = placements.begin(); charged != next; ++charged) {
        accounts_.refund(owner, *charged, hardware_under(*charged));
      }
      throw;
    }
  }

  AllocationId hold(const Placement& placement, AllocationTerms terms) {
    Held held{{{}, placement, terms}};
    allocations_.make_room_for(1);
    accounts_.charge(terms.owner, placement, hardware_under(placement));
    return seat(std::move(held));
  }

  /// Cannot throw, once the owner is charged and the table has room.
  AllocationId seat(Held&& held) {
    const NodeId node = held.allocation.placement.node;
    const AllocationId id = held.allocation.id = allocations_.next_id();
    Row& row = nodes_[node.slot];
    take(row.state, held.allocation.placement);
    held.older = std::exchange(row.newest, id.slot);
    if (held.older != none) allocations_[held.older].newer = id.slot;
    allocations_.insert(std::move(held));
    revise(node);
    return id;
  }

  SlotTable<NodeId, Row> nodes_;
  SlotTable<AllocationId, Held> allocations_;
  HashIndex by_name_;
  ChangeLog changes_;
  Totals capacity_;
  Accounts<> accounts_;
};

}  // namespace detail

using Cluster = detail::BasicCluster<>;

}  // namespace accelsched
