#pragma once

#include <optional>
#include <string>

#include <accelsched/cluster/cluster_view.hpp>
#include <accelsched/cluster/refusal.hpp>
#include <accelsched/detail/config.hpp>

namespace accelsched::detail {

/// A refusal with a single shortfall, for one node.
Refusal refusal_by(Rule rule, std::string_view resource = {}, Amount needed = {},
                   Amount available = {});

/// Throws unless the grants make sense on this node, whatever its state.
void expect_well_formed(const Placement& placement, const Node& node);

/// What the placement would over-commit, if anything.
std::optional<Refusal> conflict_on(const Node& node, const NodeState& state,
                                   const Placement& placement);

/// Why the placement cannot start as new work on `view`, if it cannot.
template <ClusterView View>
std::optional<Refusal> conflict_in(const View& view, const Placement& placement) {
  const Node* node = find_node(view, placement.node);
  if (node == nullptr) return refusal_by(Rule::node_gone);
  if (detail::revision_at(view, placement.node.slot) != placement.revision) {
    return refusal_by(Rule::stale);
  }
  const NodeState& state = view.state_at(placement.node.slot);
  if (state.cordoned) return refusal_by(Rule::cordoned);
  if (auto conflict = conflict_on(*node, state, placement)) return conflict;
  const DeviceSet devices = placement.devices();
  if (const DeviceSet failed = devices - node->hardware().healthy(); !failed.empty()) {
    return refusal_by(Rule::device_failed, node->hardware().group_of(*failed.begin()).kind,
                      Quantity{devices.size()}, Quantity{(devices - failed).size()});
  }
  return std::nullopt;
}

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/cluster/detail/conflict.ipp>
#endif
