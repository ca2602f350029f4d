#pragma once

#include <optional>
#include <string>

#include <accelsched/cluster/cluster_view.hpp>
#include <accelsched/cluster/refusal.hpp>

namespace accelsched::detail {

inline Refusal refusal_by(Rule rule, std::string_view resource = {}, Amount needed = {},
                          Amount available = {}) {
  return {{{.rule = rule, .resource = std::string(resource), .needed = needed, .best = available}}};
}

/// Throws unless the grants make sense on this node, whatever its state.
inline void expect_well_formed(const Placement& placement, const Node& node) {
  DeviceSet seen;
  for (const DeviceGrant& grant : placement.grants) {
    if (grant.share.is_zero() || grant.share > 1) {
      throw InvalidInput("a device's share must be above 0 and at most 1, not " +
                         to_string(grant.share));
    }
    if (!(seen & grant.devices).empty()) throw InvalidInput("a device is granted twice");
    seen |= grant.devices;
  }
  for (const std::size_t device : seen) {
    if (device < node.hardware().device_count()) continue;
    throw InvalidInput("node '" + node.name() + "' has no device " + std::to_string(device));
  }
}

/// What the placement would over-commit, if anything.
inline std::optional<Refusal> conflict_on(const Node& node, const NodeState& state,
                                          const Placement& placement) {
  expect_consistent(node, state);
  expect_well_formed(placement, node);
  for (const DeviceGrant& grant : placement.grants) {
    for (const std::size_t device : grant.devices) {
      if (state.free_shares[device] >= grant.share) continue;
      return refusal_by(Rule::free_share, node.hardware().group_of(device).kind, grant.share,
                        state.free_shares[device]);
    }
  }
  if (const auto lack = placement.resources.shortage_in(state.free)) {
    return refusal_by(Rule::free_amount, lack->resource, lack->needed, lack->available);
  }
  return std::nullopt;
}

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
