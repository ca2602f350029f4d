#pragma once

#include <accelsched/placement/detail/node_registry.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void NodeRegistry::erase(std::size_t slot) {
  if (node_at(slot) == nullptr) return;
  Entry& entry = entries_[slot];
  entry.node.reset();
  replaced_.touch(slot);
  if (--hardware_[entry.row].nodes != 0) return;
  by_hardware_.erase(entry.row);
  vacant_.push_back(entry.row);
}

ACCELSCHED_INLINE std::uint32_t NodeRegistry::hardware_row_of(const Node& node) {
  const auto found = by_hardware_.find(node.hardware().hash(), [&](std::uint32_t row) {
    return hardware_[row].sample.hardware() == node.hardware();
  });
  if (found) return *found;
  if (vacant_.empty()) {
    hardware_.push_back({node});
    vacant_.push_back(static_cast<std::uint32_t>(hardware_.size() - 1));
  }
  const std::uint32_t row = vacant_.back();
  hardware_[row].sample = node;
  by_hardware_.insert(row, node.hardware().hash());
  vacant_.pop_back();
  return row;
}

}  // namespace accelsched::detail
