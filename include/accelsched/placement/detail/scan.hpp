#pragma once

// The reference: look at every node. The index must decide and explain exactly as this does.

#include <optional>

#include <accelsched/placement/detail/evaluate.hpp>
#include <accelsched/placement/detail/tally.hpp>
#include <accelsched/placement/node_mask.hpp>

namespace accelsched::detail {

/// The node and the devices that won.
struct Pick {
  Standing standing;
  DeviceSet devices;
};

/// Calls `use(site)`, telling the node's identity only to a policy that may know it.
template <ClusterView View, Policy Chooser, class Use>
auto with_site(const View& view, std::size_t slot, const Node& node, Chooser& policy, Use use) {
  const NodeState& state = view.state_at(slot);
  expect_consistent(node, state);
  if (hooks::indexable(policy)) return use(Site{node.hardware(), state});
  return use(Site{node.hardware(), state, &node, detail::id_at(view, slot)});
}

/// The best of the nodes that both masks allow. A null mask allows all.
template <ClusterView View, Policy Chooser>
std::optional<Pick> scan(const View& view, Chooser& policy, const Wish& wish,
                         const NodeMask* within, const NodeMask* also_within = nullptr) {
  std::optional<Pick> best;
  const auto visit = [&](std::size_t slot) {
    const Node* node = view.node_at(slot);
    if (node == nullptr || broken_rule(wish.labels, node->labels()) != nullptr) return;
    if (also_within != nullptr && !also_within->allows(detail::id_at(view, slot))) return;
    const auto offer = with_site(view, slot, *node, policy, [&](const Site& site) {
      return evaluate(policy, wish.shape, site);
    });
    if (!offer) return;
    const Standing standing{offer->score, {hooks::tie_rank(policy, slot), slot}};
    if (!best || best->standing < standing) best = Pick{standing, offer->devices};
  };
  if (within != nullptr) {
    within->for_each_slot(view.slot_count(), visit);
  } else {
    for (std::size_t slot = 0; slot < view.slot_count(); ++slot) visit(slot);
  }
  return best;
}

/// Counts every node under the first rule that it breaks.
template <ClusterView View, Policy Chooser>
Tally scan_misses(const View& view, Chooser& policy, const Wish& wish, const NodeMask* within) {
  Tally tally;
  for (std::size_t slot = 0; slot < view.slot_count(); ++slot) {
    const Node* node = view.node_at(slot);
    if (node == nullptr) continue;
    std::optional<Miss> miss;
    if (const LabelRule* broken = broken_rule(wish.labels, node->labels())) {
      miss = Miss{.rule = Rule::labels, .detail = broken->key};
    } else if (within != nullptr && !within->allows(detail::id_at(view, slot))) {
      miss = hardware_miss(wish.shape, node->hardware()).value_or(Miss{Rule::excluded});
    } else {
      miss = with_site(view, slot, *node, policy,
                       [&](const Site& site) { return explain(policy, wish.shape, site); });
    }
    if (miss) tally.add(*miss, 1);
  }
  return tally;
}

}  // namespace accelsched::detail
