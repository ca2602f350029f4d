#pragma once

// Two questions about a plain gang that counting can answer, at a fraction of a placement's cost.

#include <optional>
#include <utility>

#include <accelsched/placement/detail/room.hpp>
#include <accelsched/placement/node_mask.hpp>
#include <accelsched/scheduling/detail/timeline/window.hpp>

namespace accelsched::detail {

/// Whether the gang has one role, and no rule on where its members go together. With no filter, it
/// fits just when the nodes' room for its members adds up to their count.
inline bool is_plain(const Gang& gang) {
  return gang.roles.size() == 1 && !gang.roles[0].is_even() && !gang.one_gpu_model &&
         (gang.spacing == Spacing::pack || gang.spacing == Spacing::spread) &&
         gang.required_level.empty() && gang.preferred_level.empty();
}

/// Whether the nodes have room for a plain gang's minimum, under any of its fallbacks. It stops at
/// the node that makes enough.
inline bool adds_up(const Window& window, const Role& role, const NodeMask* within) {
  const std::size_t slots = window.slot_count();
  for (std::size_t rank = 0; rank < wish_count(role.request); ++rank) {
    const Wish wish = wish_of(role.request, rank);
    std::size_t room = 0;
    const auto add = [&](std::size_t slot) {
      const Node* node = room < role.count ? window.node_at(slot) : nullptr;
      if (node == nullptr || (within != nullptr && !within->allows(window.id_at(slot))) ||
          broken_rule(wish.labels, node->labels()) != nullptr)
        return;
      room += headroom(wish.shape, node->hardware(), window.state_at(slot)).tasks;
    };
    if (window.timeline().most_matching(wish.labels) <= slots / 8) {
      window.timeline().nodes_matching(wish.labels).for_each_slot(slots, add);
    } else {
      // Like nodes tend to be neighbours. A prime stride meets every slot once, and each kind soon.
      constexpr std::uint64_t stride = 2'654'435'761;
      for (std::uint64_t at = 0; at < slots && room < role.count; ++at) add(at * stride % slots);
    }
    if (room >= role.count) return true;
  }
  return false;
}

/// What a plain gang's minimum takes of these nodes, if the placer would have no choice: the gang
/// needs all their room for its members, and every free device that suits. The nodes must match its
/// labels, and it must have no fallbacks.
inline std::optional<Loads> forced_loads(const Window& window, const Role& role,
                                         const NodeMask& nodes) {
  const Shape shape{role.request.resources, role.request.devices};
  Loads::sequence_type loads;
  loads.reserve(nodes.count(window.slot_count()));
  std::size_t room = 0;
  bool is_forced = true;
  // Most of the nodes are clear and alike, and so have the same load as the one before.
  const Hardware* last_clear = nullptr;
  std::size_t members = 0;
  nodes.for_each_slot(window.slot_count(), [&](std::size_t slot) {
    if (!is_forced) return;
    const Hardware& hardware = window.node_at(slot)->hardware();
    const bool is_clear = window.is_clear(slot);
    if (is_clear && last_clear != nullptr && *last_clear == hardware) {
      loads.emplace_back(slot, loads.back().second);
      room += members;
      return;
    }
    const NodeState state = window.state_at(slot);
    members = headroom(shape, hardware, state).tasks;
    last_clear = is_clear && members != 0 ? &hardware : nullptr;
    if (members == 0) return;
    room += members;
    auto& [load_slot, load] = loads.emplace_back();
    load_slot = slot;
    for (std::size_t member = 0; member < members; ++member) load.add(shape.resources);
    for (const DeviceRequest& request : shape.devices) {
      const DeviceSet idle = idle_devices(request, hardware, state);
      is_forced = is_forced && request.share == 1 && idle.size() == members * request.count;
      load.add(DeviceGrant{idle});
    }
  });
  if (!is_forced || room != role.count) return std::nullopt;
  return sorted_loads(std::move(loads));
}

}  // namespace accelsched::detail
