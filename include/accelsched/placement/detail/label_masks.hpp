#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/detail/roster.hpp>
#include <accelsched/placement/node_mask.hpp>

namespace accelsched::detail {

/// The nodes that match each of the label selectors used lately.
template <class = Deferred>
class BasicLabelMasks {
 public:
  /// Valid until the next call.
  const NodeMask& mask_for(const LabelSelector& selector, const Roster& roster) {
    auto found = std::find_if(recent_.begin(), recent_.end(),
                              [&](const Entry& entry) { return entry.selector == selector; });
    if (found == recent_.end()) {
      if (recent_.size() < max_selectors) recent_.emplace_back();
      found = recent_.end() - 1;
      *found = Entry{selector};
    }
    std::rotate(recent_.begin(), found, found + 1);
    Entry& entry = recent_.front();
    entry.cursor = roster.replaced().visit_since(entry.cursor, [&](std::uint32_t slot) {
      const Node* node = roster.node_at(slot);
      const bool matches = node != nullptr && broken_rule(selector, node->labels()) == nullptr;
      matches ? entry.mask.allow({slot}) : entry.mask.forbid({slot});
    });
    return entry.mask;
  }

 private:
  static constexpr std::size_t max_selectors = 64;

  struct Entry {
    LabelSelector selector{};
    NodeMask mask{};
    ChangeLog::Cursor cursor = 0;
  };

  std::vector<Entry> recent_;  // the latest first
};
using LabelMasks = BasicLabelMasks<>;

}  // namespace accelsched::detail
