#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <accelsched/detail/wide.hpp>

namespace accelsched::detail {

/// Exact amounts of the things that quotas count, indexed by the `Meter`'s resource numbers.
class Usage {
 public:
  [[nodiscard]] std::size_t size() const { return usual_.size() + others_.size(); }
  [[nodiscard]] Wide operator[](std::size_t at) const {
    if (at < usual_.size()) return usual_[at];
    return at < size() ? others_[at - usual_.size()] : 0;
  }

  void add(std::size_t at, Wide units) {
    if (at >= size()) others_.resize(at + 1 - usual_.size());
    (at < usual_.size() ? usual_[at] : others_[at - usual_.size()]) += units;
  }
  void add(const Usage& other, std::int64_t times = 1) {
    for (std::size_t at = 0; at < usual_.size(); ++at) usual_[at] += times * other.usual_[at];
    for (std::size_t at = usual_.size(); at < other.size(); ++at) add(at, times * other[at]);
  }

  [[nodiscard]] bool fits_in(const Usage& other) const {
    for (std::size_t at = 0; at < size(); ++at) {
      if ((*this)[at] > other[at]) return false;
    }
    return true;
  }

 private:
  std::array<Wide, 4> usual_{};  // CPUs, memory, GPUs and their memory
  std::vector<Wide> others_;
};

}  // namespace accelsched::detail
