#pragma once

#include <accelsched/placement/detail/new_class_log.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void NewClassLog::append(std::uint32_t node_class,
                                           const ResourceSummary& summary) {
  if (node_class >= positions_.size()) positions_.resize(node_class + 1, none);
  remove(node_class);
  if (removed_ > 16 + entries_.size() / 4) compact();
  summaries_.resize(entries_.size() + 1);
  entries_.push_back({++now_, node_class});
  summaries_.back() = summary;
  positions_[node_class] = static_cast<std::uint32_t>(entries_.size() - 1);
}

ACCELSCHED_INLINE void NewClassLog::remove(std::uint32_t node_class) {
  if (node_class >= positions_.size() || positions_[node_class] == none) return;
  entries_[positions_[node_class]].node_class = none;
  summaries_[positions_[node_class]] = {};
  positions_[node_class] = none;
  ++removed_;
}

ACCELSCHED_INLINE void NewClassLog::compact() {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    if (entries_[at].node_class == none) continue;
    positions_[entries_[at].node_class] = static_cast<std::uint32_t>(kept);
    summaries_[kept] = summaries_[at];
    entries_[kept++] = entries_[at];
  }
  entries_.resize(kept);
  removed_ = 0;
}

}  // namespace accelsched::detail
