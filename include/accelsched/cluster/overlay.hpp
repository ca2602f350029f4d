#pragma once

#include <optional>
#include <type_traits>
#include <vector>

#include <accelsched/cluster/detail/conflict.hpp>
#include <accelsched/detail/change_log.hpp>
#include <accelsched/detail/hash_index.hpp>

namespace accelsched {
namespace detail {

/// The view's `Cursor` if it reports changes, and otherwise an empty type.
template <class View>
struct CursorOf {
  struct Type {};
};
template <ReportsChanges View>
struct CursorOf<View> {
  using Type = typename View::Cursor;
};

}  // namespace detail

/// Tentative changes over any view, itself a view. It yields a `Plan`, or is rolled back.
///
/// The base is never written to, and must outlive the overlay. Its changes show through, except on
/// the nodes that the overlay has touched: those stay as first seen, and a plan for them that has
/// gone stale is refused when it is committed. A call that throws has changed nothing.
template <ClusterView Base>
class Overlay {
 public:
  /// A point to roll back to.
  enum class Mark : std::size_t {};

  /// How far a reader has followed `visit_changes`.
  struct Cursor {
    /// The position in the base's changes.
    typename detail::CursorOf<Base>::Type base{};
    /// The position in the overlay's own changes.
    detail::ChangeLog::Cursor own = 0;
  };

  /// An overlay on `base`, with no changes yet.
  explicit Overlay(const Base& base) : base_(&base) {}
  /// A temporary base would not outlive the overlay.
  explicit Overlay(const Base&&) = delete;

  /// Takes the placement's resources, or says why not.
  [[nodiscard]] std::optional<Refusal> try_add(const Placement& placement) {
    if (auto conflict = detail::conflict_in(*this, placement)) return conflict;
    NodeState after = state_at(placement.node.slot);
    detail::take(after, placement);
    record({.placement = placement}, Change::added, std::move(after));
    return std::nullopt;
  }

  /// As `try_add`, for a placement just made on this overlay. Throws if it does not fit.
  void add(const Placement& placement) {
    if (const auto conflict = try_add(placement)) {
      throw InvalidInput("the placement does not fit the overlay: " + to_string(*conflict));
    }
  }

  /// Frees what an allocation of the base holds. Returns false, and changes nothing, if it is
  /// released already, or its node is gone or has changed in the base since the overlay touched it.
  /// Allocations are told apart by id, so each needs its own.
  bool release(const Allocation& allocation) {
    const Placement& placement = allocation.placement;
    const Node* node = detail::find_node(*this, placement.node);
    if (node == nullptr || !holds(allocation)) return false;
    // The overlay's picture of a stale node may be from before the allocation began.
    if (detail::find_node(*base_, placement.node) == nullptr ||
        detail::revision_at(*base_, placement.node.slot) != revision_at(placement.node.slot)) {
      return false;
    }
    detail::expect_well_formed(placement, *node);
    NodeState after = state_at(placement.node.slot);
    detail::expect_consistent(*node, after);
    detail::give_back(after, placement);
    detail::expect_within_capacity(*node, after);
    record(allocation, Change::released, std::move(after));
    return true;
  }

  /// Whether there are no tentative changes.
  [[nodiscard]] bool empty() const { return steps_.empty(); }
  /// The present point, for a later `rollback`.
  [[nodiscard]] Mark mark() const { return Mark{steps_.size()}; }

  /// Undoes everything since the mark; by default, everything.
  void rollback(Mark mark = {}) noexcept {
    while (steps_.size() > static_cast<std::size_t>(mark)) {
      touched_[steps_.back().row].latest = steps_.back().earlier;
      changes_.touch(steps_.back().row);
      steps_.pop_back();
    }
  }

  /// The tentative releases and placements, for `Cluster::commit`.
  [[nodiscard]] Plan plan() const {
    Plan plan;
    for (const Step& step : steps_) {
      if (step.change == Change::released) plan.releases.push_back(step.subject);
      if (step.change == Change::added) plan.placements.push_back(step.subject.placement);
    }
    return plan;
  }

  /// Whether the allocation is still held: not released on the overlay, nor in a base that can
  /// tell.
  [[nodiscard]] bool holds(const Allocation& allocation) const {
    if constexpr (requires { base_->holds(allocation); }) {
      if (!base_->holds(allocation)) return false;
    }
    for (const Step* step = step_at(allocation.placement.node.slot); step != nullptr;
         step = numbered(step->earlier)) {
      if (step->change == Change::released && step->subject.id == allocation.id) return false;
    }
    return true;
  }

  // ClusterView

  /// The base's number of slots.
  [[nodiscard]] std::size_t slot_count() const { return base_->slot_count(); }
  /// The node in a slot, or null if the slot is empty.
  [[nodiscard]] const Node* node_at(std::size_t slot) const {
    const Step* step = step_at(slot);
    return step != nullptr ? &step->node : base_->node_at(slot);
  }
  /// What is free after the tentative changes. It is a reference if the base gives one, and is then
  /// valid until the next change.
  [[nodiscard]] decltype(auto) state_at(std::size_t slot) const {
    using State = std::conditional_t<std::is_lvalue_reference_v<decltype(base_->state_at(slot))>,
                                     const NodeState&, NodeState>;
    const Step* step = step_at(slot);
    if (step != nullptr) return static_cast<State>(step->after);
    return static_cast<State>(base_->state_at(slot));
  }
  /// The handle of the node in a slot.
  [[nodiscard]] NodeId id_at(std::size_t slot) const {
    const Step* step = step_at(slot);
    return step != nullptr ? step->subject.placement.node : detail::id_at(*base_, slot);
  }
  /// The node's revision in the base; for a touched node, as of when it was first touched.
  [[nodiscard]] std::uint64_t revision_at(std::size_t slot) const {
    const Step* step = step_at(slot);
    return step != nullptr ? step->revision : detail::revision_at(*base_, slot);
  }
  /// Calls `visit(slot)` for the overlay's own changes, and for the base's if it reports them.
  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    if constexpr (ReportsChanges<Base>) since.base = base_->visit_changes(since.base, visit);
    since.own =
        changes_.visit_since(since.own, [&](std::size_t row) { visit(touched_[row].slot); });
    return since;
  }

 private:
  enum class Change : std::uint8_t { added, released };

  /// Steps are numbered from 1, so that 0 means none.
  struct Step {
    Allocation subject;
    Change change = Change::added;
    Node node;
    NodeState after;
    std::uint64_t revision = 0;
    std::uint32_t row = 0;      // in touched_
    std::uint32_t earlier = 0;  // the step before, on the same node
  };

  /// Kept by hash, not by slot, so that a small overlay is cheap on a large cluster.
  struct Touched {
    std::size_t slot;
    std::uint32_t latest;
  };

  [[nodiscard]] std::optional<std::uint32_t> row_of(std::size_t slot) const {
    return rows_.find(detail::scramble(slot),
                      [&](std::uint32_t row) { return touched_[row].slot == slot; });
  }

  std::uint32_t row_for(std::size_t slot) {
    if (const auto row = row_of(slot)) return *row;
    const auto row = static_cast<std::uint32_t>(touched_.size());
    changes_.reserve(touched_.size() + 1);
    rows_.make_room_for(row);
    touched_.push_back({slot, 0});
    rows_.insert(row, detail::scramble(slot));
    return row;
  }

  [[nodiscard]] const Step* numbered(std::uint32_t number) const {
    return number == 0 ? nullptr : &steps_[number - 1];
  }
  [[nodiscard]] const Step* step_at(std::size_t slot) const {
    if (steps_.empty()) return nullptr;
    const auto row = row_of(slot);
    return row ? numbered(touched_[*row].latest) : nullptr;
  }

  void record(Allocation subject, Change change, NodeState after) {
    const std::size_t slot = subject.placement.node.slot;
    const std::uint32_t row = row_for(slot);
    steps_.push_back({std::move(subject), change, *node_at(slot), std::move(after),
                      revision_at(slot), row, touched_[row].latest});
    touched_[row].latest = static_cast<std::uint32_t>(steps_.size());
    changes_.touch(row);
  }

  const Base* const base_;  // no assignment: a placer on the overlay could not follow it
  std::vector<Step> steps_;
  std::vector<Touched> touched_;
  detail::HashIndex rows_;
  detail::ChangeLog changes_;
};

/// `Overlay{overlay}` makes a second layer, not a copy.
template <ClusterView Base>
Overlay(const Overlay<Base>&) -> Overlay<Overlay<Base>>;

namespace detail {

/// Applies the plan to an overlay, and stops at the first placement that does not fit.
template <class Base>
std::optional<Refusal> rehearse(Overlay<Base>& overlay, const Plan& plan) {
  for (const Allocation& allocation : plan.releases) overlay.release(allocation);
  for (const Placement& placement : plan.placements) {
    if (auto conflict = overlay.try_add(placement)) return conflict;
  }
  return std::nullopt;
}

}  // namespace detail

/// Why the plan cannot be carried out on `view` as it is now, if it cannot. A host with its own
/// node table calls this before it applies a plan; `Cluster::commit` does so itself.
template <ClusterView View>
[[nodiscard]] std::optional<Refusal> find_conflict(const View& view, const Plan& plan) {
  Overlay<View> overlay{view};
  return detail::rehearse(overlay, plan);
}

}  // namespace accelsched
