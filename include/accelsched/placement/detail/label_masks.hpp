#pragma once

#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/placement/detail/label_index.hpp>
#include <accelsched/placement/detail/node_registry.hpp>
#include <accelsched/placement/node_mask.hpp>

namespace accelsched::detail {

/// The nodes that match each of the label selectors used lately.
class LabelMasks {
 public:
  /// The nodes that match the selector. The mask is valid until the next call.
  const NodeMask& mask_for(const LabelSelector& selector, const NodeRegistry& registry);

 private:
  static constexpr std::size_t max_selectors = 64;

  struct Entry {
    std::uint64_t hash = 0;
    LabelSelector selector{};
    NodeMask mask{};
    ChangeLog::Cursor cursor = 0;
    std::uint64_t used = 0;  // the last call that asked for it
  };

  LabelIndex index_;
  std::vector<Entry> recent_;
  std::uint64_t calls_ = 0;
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/detail/label_masks.ipp>
#endif
