#pragma once

#include <algorithm>

#include <accelsched/placement/detail/label_masks.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE const NodeMask& LabelMasks::mask_for(const LabelSelector& selector,
                                                       const NodeRegistry& registry) {
  auto found = std::find_if(recent_.begin(), recent_.end(),
                            [&](const Entry& entry) { return entry.selector == selector; });
  if (found == recent_.end()) {
    if (recent_.size() < max_selectors) recent_.emplace_back();
    found = recent_.end() - 1;
    *found = Entry{selector};
  }
  std::rotate(recent_.begin(), found, found + 1);
  Entry& entry = recent_.front();
  entry.cursor = registry.replaced().visit_since(entry.cursor, [&](std::uint32_t slot) {
    const Node* node = registry.node_at(slot);
    const bool matches = node != nullptr && broken_rule(selector, node->labels()) == nullptr;
    matches ? entry.mask.allow({slot}) : entry.mask.forbid({slot});
  });
  return entry.mask;
}

}  // namespace accelsched::detail
