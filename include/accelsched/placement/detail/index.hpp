#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/placement/detail/label_masks.hpp>
#include <accelsched/placement/detail/scan.hpp>
#include <accelsched/placement/detail/shape_cache.hpp>

namespace accelsched::detail {

/// Gives the answers of `scan` and `scan_misses` at a cost that follows what has changed.
class Index {
 public:
  Index(std::size_t max_shapes, std::size_t max_bytes) : shapes_(max_shapes, max_bytes) {}

  // Cohorts keep iterators into themselves.
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;
  Index(Index&&) = default;
  Index& operator=(Index&&) = default;
  ~Index() = default;

  /// Reads one slot again.
  template <ClusterView View, Policy Chooser>
  void refresh(const View& view, Chooser& policy, std::size_t slot) {
    const Node* node = slot < view.slot_count() ? view.node_at(slot) : nullptr;
    if (slot >= slot_count_ && node == nullptr) return;
    labels_.note(slot, node);
    if (node == nullptr) return cohorts_.remove(slot);
    const NodeState& state = view.state_at(slot);
    cohorts_.file({hooks::tie_rank(policy, slot), slot}, *node, state);
  }

  /// Follows a view that has grown or shrunk.
  template <ClusterView View, Policy Chooser>
  void follow_size(const View& view, Chooser& policy) {
    for (; slot_count_ < view.slot_count(); ++slot_count_) refresh(view, policy, slot_count_);
    for (; slot_count_ > view.slot_count(); --slot_count_) refresh(view, policy, slot_count_ - 1);
  }

  template <ClusterView View, Policy Chooser>
  std::optional<Pick> best(const View& view, Chooser& policy, const Wish& wish,
                           const NodeMask* within) {
    // Of the two masks, `within` becomes the one that allows less.
    const NodeMask* wider = wish.labels.empty() ? nullptr : &labels_.mask_for(wish.labels);
    if (allowed_by(wider) < allowed_by(within) || within == nullptr) std::swap(within, wider);
    if (within != nullptr && allowed_by(within) <= few_nodes) {
      return scan(view, policy, wish, within, wider);
    }

    Ranking& ranking = shapes_.entry_for(wish.shape, hooks::epoch(policy)).ranking;
    ranking.catch_up(cohorts_, policy, wish.shape);
    if (within == nullptr) return pick_at(view, policy, wish.shape, ranking.best(cohorts_));

    const auto allows = [&](std::uint32_t slot) {
      return within->allows({slot}) && (wider == nullptr || wider->allows({slot}));
    };
    // Going down the ranking is given up before it costs more than scanning the mask.
    const Ranking::Search search = ranking.best_allowed(cohorts_, allows, allowed_by(within));
    if (search.finished) return pick_at(view, policy, wish.shape, search.slot);
    return scan(view, policy, wish, within, wider);
  }

  /// Over all nodes: it takes no account of labels or masks.
  template <Policy Chooser>
  const Tally& misses(Chooser& policy, const Shape& shape) {
    return shapes_.entry_for(shape, hooks::epoch(policy)).misses.catch_up(cohorts_, policy, shape);
  }

 private:
  static constexpr std::size_t few_nodes = 4;

  [[nodiscard]] std::size_t allowed_by(const NodeMask* mask) const {
    return mask != nullptr ? mask->count(slot_count_) : slot_count_;
  }

  /// Entries keep no devices, to stay small. Evaluating the winner on the view itself also means
  /// that a host which forgot to report a change is told so, and never over-commits.
  template <ClusterView View, Policy Chooser>
  static std::optional<Pick> pick_at(const View& view, Chooser& policy, const Shape& shape,
                                     std::optional<std::size_t> slot) {
    if (!slot) return std::nullopt;
    if (const Node* node = view.node_at(*slot)) {
      const auto offer = with_site(view, *slot, *node, policy,
                                   [&](const Site& site) { return evaluate(policy, shape, site); });
      if (offer) return Pick{{offer->score, {0, *slot}}, offer->devices};
    }
    throw Error("slot " + std::to_string(*slot) +
                " changed without a call to node_changed(), or the policy within an epoch");
  }

  std::size_t slot_count_ = 0;
  Cohorts cohorts_;
  ShapeCache shapes_;
  LabelMasks labels_;
};

}  // namespace accelsched::detail
