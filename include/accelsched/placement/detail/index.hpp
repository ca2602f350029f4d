#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/detail/label_masks.hpp>
#include <accelsched/placement/detail/scan.hpp>
#include <accelsched/placement/detail/shape_cache.hpp>
#include <accelsched/placement/detail/streak.hpp>

namespace accelsched::detail {

/// Gives the answers of `scan` and `scan_misses` at a cost that follows what has changed.
template <class = Deferred>
class BasicIndex {
 public:
  BasicIndex(std::size_t max_shapes, std::size_t max_bytes) : shapes_(max_shapes, max_bytes) {}

  // Cohorts keep iterators into themselves.
  BasicIndex(const BasicIndex&) = delete;
  BasicIndex& operator=(const BasicIndex&) = delete;
  BasicIndex(BasicIndex&&) noexcept = default;
  BasicIndex& operator=(BasicIndex&&) = delete;
  ~BasicIndex() = default;

  /// Forgets everything, whatever state it is in, and needs no memory.
  void clear() {
    slot_count_ = 0;
    roster_ = {};
    cohorts_ = {};
    shapes_.clear();
    labels_ = {};
  }

  /// As of the last `follow_size`.
  [[nodiscard]] std::size_t slot_count() const { return slot_count_; }

  /// Reads one slot again.
  template <ClusterView View, Policy Chooser>
  void refresh(const View& view, Chooser& policy, std::size_t slot) {
    const Node* node = slot < view.slot_count() ? view.node_at(slot) : nullptr;
    if (slot >= slot_count_ && node == nullptr) return;
    if (node == nullptr) {
      cohorts_.remove(slot);
      return roster_.vacate(slot);
    }
    const NodeState& state = view.state_at(slot);
    roster_.seat(slot, *node, [&](const Hardware& hardware) {
      if (!is_within(state, hardware)) expect_within_capacity(*node, state);
      cohorts_.file({hooks::tie_rank(policy, slot), slot}, hardware, state);
    });
  }

  /// Follows a view that has grown or shrunk.
  template <ClusterView View, Policy Chooser>
  void follow_size(const View& view, Chooser& policy) {
    for (; slot_count_ < view.slot_count(); ++slot_count_) refresh(view, policy, slot_count_);
    for (; slot_count_ > view.slot_count(); --slot_count_) refresh(view, policy, slot_count_ - 1);
    shapes_.suit(slot_count_);
  }

  template <ClusterView View, Policy Chooser>
  std::optional<Pick> best(const View& view, Chooser& policy, const Wish& wish,
                           const NodeMask* within) {
    // Of the two masks, `within` becomes the one that allows less.
    const NodeMask* wider = wish.labels.empty() ? nullptr : &labels_.mask_for(wish.labels, roster_);
    if (allowed_by(wider) < allowed_by(within) || within == nullptr) std::swap(within, wider);
    if (within != nullptr && allowed_by(within) <= few_nodes) {
      return scan(view, policy, wish, within, wider);
    }

    const auto allows = [&](std::uint32_t slot) {
      return (within == nullptr || within->allows({slot})) &&
             (wider == nullptr || wider->allows({slot}));
    };
    // Going down the ranking is given up before it costs more than scanning the mask.
    Ranking& ranking = shapes_.entry_for(wish.shape).ranking;
    const Ranking::Search search =
        ranking.find(cohorts_, policy, wish.shape, allows, allowed_by(within));
    if (search.finished) return verified(view, wish.shape, search.best);
    return scan(view, policy, wish, within, wider);
  }

  /// For the node that `best` has just returned. With a mask, the rival may be one that the mask
  /// forbids; that only ends the streak early.
  template <Policy Chooser>
  std::optional<Streak> streak_of(Chooser& policy, const Wish& wish, std::size_t slot,
                                  const NodeMask* within) {
    if (within != nullptr && allowed_by(within) <= few_nodes) return std::nullopt;
    Ranking& ranking = shapes_.entry_for(wish.shape).ranking;
    const auto is_rival = [&](std::size_t other) { return other != slot; };
    return Streak{slot, hooks::epoch(policy),
                  ranking.find(cohorts_, policy, wish.shape, is_rival).best};
  }

  template <class Visit>
  void census(Visit& visit) const {
    cohorts_.census(visit);
  }

  /// Over all nodes: it takes no account of labels or masks.
  template <Policy Chooser>
  const Tally& misses(Chooser& policy, const Shape& shape) {
    return shapes_.entry_for(shape).misses.catch_up(cohorts_, policy, shape);
  }

 private:
  static constexpr std::size_t few_nodes = 4;

  [[nodiscard]] std::size_t allowed_by(const NodeMask* mask) const {
    return mask != nullptr ? mask->count(slot_count_) : slot_count_;
  }

  /// A host that forgot to report a change is told so, and is never led to over-commit.
  template <ClusterView View>
  static std::optional<Pick> verified(const View& view, const Shape& shape,
                                      std::optional<Pick> pick) {
    if (!pick) return std::nullopt;
    const std::size_t slot = pick->tie.slot();
    if (const Node* node = view.node_at(slot)) {
      const NodeState& state = view.state_at(slot);
      expect_consistent(*node, state);
      if (fits_on(pick->devices, shape, node->hardware(), state)) return pick;
    }
    throw Error("slot " + std::to_string(slot) + " changed without a call to node_changed()");
  }

  std::size_t slot_count_ = 0;
  Roster roster_;
  Cohorts cohorts_;
  ShapeCache shapes_;
  LabelMasks labels_;
};
using Index = BasicIndex<>;

}  // namespace accelsched::detail
