#pragma once

#include <accelsched/placement/detail/ranking.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void Ranking::push(const Entry& entry) {
  heap_.push_back(entry);
  std::push_heap(heap_.begin(), heap_.end());
}

ACCELSCHED_INLINE void Ranking::pop() {
  std::pop_heap(heap_.begin(), heap_.end());
  heap_.pop_back();
}

ACCELSCHED_INLINE bool Ranking::settle(const NodeClasses& classes) {
  std::size_t dropped = 0;
  while (!heap_.empty()) {
    Entry top = heap_.front();
    const NodeClasses::Head& head = classes.head(top.node_class);
    if (head.version == top.version && head.leader == top.pick.tie) return true;
    pop();
    if (head.version == top.version) {
      top.pick.tie = head.leader;
      push(top);
    } else if (++dropped > 8 + heap_.size() / 8) {
      sweep(classes);  // by now cheaper than popping the rest
    }
  }
  return false;
}

ACCELSCHED_INLINE void Ranking::sweep(const NodeClasses& classes) {
  std::erase_if(heap_, [&](const Entry& entry) {
    return classes.head(entry.node_class).version != entry.version;
  });
  if (heap_.size() > depth_) {
    const auto cut = heap_.begin() + static_cast<std::ptrdiff_t>(depth_);
    std::nth_element(heap_.begin(), cut, heap_.end(), [](auto& a, auto& b) { return b < a; });
    floor_ = std::max(floor_.value_or(cut->pick), cut->pick);
    heap_.erase(cut, heap_.end());
  }
  std::make_heap(heap_.begin(), heap_.end());
}

}  // namespace accelsched::detail
