#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/cluster/cluster_view.hpp>
#include <accelsched/detail/change_log.hpp>
#include <accelsched/placement/node_mask.hpp>

namespace accelsched::detail {

/// The nodes that match each of the label selectors used lately.
class LabelMasks {
 public:
  /// Call for every changed slot; `node` is null for an empty one.
  void note(std::size_t slot, const Node* node) {
    if (slot >= seen_.size()) seen_.resize(slot + 1);
    std::optional<Node>& seen = seen_[slot];
    if (node != nullptr && seen && seen->is(*node)) return;
    relabelled_.touch(slot);
    seen = node != nullptr ? std::optional{*node} : std::nullopt;
  }

  /// Valid until the next call.
  const NodeMask& mask_for(const LabelSelector& selector) {
    auto found = std::find_if(recent_.begin(), recent_.end(),
                              [&](const Entry& entry) { return entry.selector == selector; });
    if (found == recent_.end()) {
      if (recent_.size() < max_selectors) recent_.emplace_back();
      found = recent_.end() - 1;
      *found = Entry{selector};
    }
    std::rotate(recent_.begin(), found, found + 1);
    Entry& entry = recent_.front();
    entry.cursor = relabelled_.visit_since(entry.cursor, [&](std::uint32_t slot) {
      const bool matches = seen_[slot] && broken_rule(selector, seen_[slot]->labels()) == nullptr;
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

  std::vector<std::optional<Node>> seen_;  // by slot
  ChangeLog relabelled_;
  std::vector<Entry> recent_;  // the latest first
};

}  // namespace accelsched::detail
