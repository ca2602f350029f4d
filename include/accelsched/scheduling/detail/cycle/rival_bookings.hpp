#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

namespace accelsched::detail {

/// Numbers a cycle's bookings in order, and tells how far down them there can be one that competes
/// for a job's nodes. Hundreds of pinned jobs can each have a booking, and need not all be
/// compared.
///
/// Nodes are given as by `Pools::few_nodes_of`: an empty list stands for any of them.
class RivalBookings {
 public:
  using Number = std::uint64_t;

  /// Numbers only rise, so those of earlier cycles are below any that follow.
  Number add(std::span<const std::size_t> nodes) {
    ++latest_;
    if (nodes.empty()) anywhere_.insert(anywhere_.end(), latest_);
    for (const std::size_t slot : nodes) {
      if (slot >= last_on_.size()) last_on_.resize(slot + 1);
      last_on_[slot] = latest_;
    }
    return latest_;
  }

  void begin_cycle() { anywhere_.clear(); }
  /// The booking has been lifted.
  void remove(Number number) { anywhere_.erase(number); }

  /// No booking with a higher number could use any of these nodes.
  [[nodiscard]] Number last_for(std::span<const std::size_t> nodes) const {
    if (nodes.empty()) return latest_;
    Number last = anywhere_.empty() ? 0 : *anywhere_.rbegin();
    for (const std::size_t slot : nodes)
      last = std::max(last, slot < last_on_.size() ? last_on_[slot] : 0);
    return last;
  }

 private:
  Number latest_ = 0;
  std::vector<Number> last_on_;  // by slot
  std::set<Number> anywhere_;
};

}  // namespace accelsched::detail
