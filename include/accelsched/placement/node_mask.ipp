#pragma once

#include <accelsched/placement/node_mask.hpp>

namespace accelsched {

ACCELSCHED_INLINE void NodeMask::set(std::uint32_t slot, bool allowed) {
  if (allows({.slot = slot}) == allowed) return;
  flipped_.resize(std::max<std::size_t>(flipped_.size(), slot / word_bits + 1));
  flipped_[slot / word_bits] ^= std::uint64_t{1} << (slot % word_bits);
  allowed == rest_allowed_ ? --exceptions_ : ++exceptions_;
}

}  // namespace accelsched
