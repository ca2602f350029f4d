#pragma once

#include <accelsched/placement/detail/index.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE Index::Index(std::size_t max_shapes, std::size_t max_bytes)
    : shapes_(max_shapes, max_bytes) {}

ACCELSCHED_INLINE void Index::clear() {
  slot_count_ = 0;
  registry_ = {};
  classes_ = {};
  shapes_.clear();
  labels_ = {};
}

}  // namespace accelsched::detail
