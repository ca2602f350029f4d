#pragma once

#include <algorithm>

#include <accelsched/detail/hash_index.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void HashIndex::grow(std::uint32_t row) {
  std::size_t rows = std::max<std::size_t>(links_.size(), 16);
  while (rows <= row) rows *= 2;
  std::vector<std::uint32_t> old(2 * rows, none);
  links_.resize(rows);
  old.swap(buckets_);
  for (auto moved : old) {
    while (moved != none) {
      const Link was = links_[moved];
      link(moved, was.hash);
      moved = was.next;
    }
  }
}

}  // namespace accelsched::detail
