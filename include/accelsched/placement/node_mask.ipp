#pragma once

#include <accelsched/placement/node_mask.hpp>

namespace accelsched {

ACCELSCHED_INLINE void NodeMask::grow_to(std::uint32_t slot) {
  flipped_.resize(slot / word_bits + 1);
}

}  // namespace accelsched
