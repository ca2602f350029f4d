#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <accelsched/cluster/handles.hpp>
#include <accelsched/detail/config.hpp>

namespace accelsched {

/// The nodes that one call may use. It records slots, not generations: a node that reuses a slot is
/// allowed if the slot's earlier node was.
class NodeMask {
 public:
  /// Allows no node.
  NodeMask() = default;

  /// Allows these nodes and no others.
  static NodeMask only(std::initializer_list<NodeId> nodes) {
    NodeMask mask;
    for (const NodeId node : nodes) mask.allow(node);
    return mask;
  }

  /// Allows every node except these, including nodes that join later.
  static NodeMask all_but(std::initializer_list<NodeId> nodes = {}) {
    NodeMask mask;
    mask.rest_allowed_ = true;
    for (const NodeId node : nodes) mask.forbid(node);
    return mask;
  }

  /// Adds the node to the mask.
  void allow(NodeId node) { set(node.slot, true); }
  /// Removes the node from the mask.
  void forbid(NodeId node) { set(node.slot, false); }

  /// Whether the node may be used.
  [[nodiscard]] bool allows(NodeId node) const {
    return ((word(node.slot / word_bits) >> (node.slot % word_bits)) & 1U) != 0;
  }

  /// How many of the first `slots` are allowed. It is exact if the mask names no slot beyond them.
  [[nodiscard]] std::size_t count(std::size_t slots) const {
    const std::size_t listed = std::min(exceptions_, slots);
    return rest_allowed_ ? slots - listed : listed;
  }

  /// Calls `visit(slot)` for each allowed slot below `slots`, in order.
  template <class Visit>
  void for_each_slot(std::size_t slots, Visit&& visit) const {
    const std::size_t end = rest_allowed_ ? slots : std::min(slots, flipped_.size() * word_bits);
    for (std::size_t first = 0; first < end; first += word_bits) {
      for (std::uint64_t bits = word(first / word_bits); bits != 0; bits &= bits - 1) {
        const std::size_t slot = first + static_cast<std::size_t>(std::countr_zero(bits));
        if (slot < slots) visit(slot);
      }
    }
  }

 private:
  static constexpr std::size_t word_bits = 64;

  [[nodiscard]] std::uint64_t word(std::size_t at) const {
    const std::uint64_t flipped = at < flipped_.size() ? flipped_[at] : 0;
    return rest_allowed_ ? ~flipped : flipped;
  }

  void set(std::uint32_t slot, bool allowed) {
    if (allows({.slot = slot}) == allowed) return;
    if (slot / word_bits >= flipped_.size()) grow_to(slot);
    flipped_[slot / word_bits] ^= std::uint64_t{1} << (slot % word_bits);
    allowed == rest_allowed_ ? --exceptions_ : ++exceptions_;
  }
  void grow_to(std::uint32_t slot);

  std::vector<std::uint64_t> flipped_;  // a bit for each slot that differs from the rest
  std::size_t exceptions_ = 0;
  bool rest_allowed_ = false;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/node_mask.ipp>
#endif
