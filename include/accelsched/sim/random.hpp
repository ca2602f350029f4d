#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <accelsched/detail/hash.hpp>

namespace accelsched::sim {

/// SplitMix64. The standard distributions differ between libraries; these draws do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// From 0 to `bound` - 1. The bound must be above zero.
  std::size_t below(std::size_t bound) {
    return detail::scramble(state_ += 0x9e3779b97f4a7c15U) % bound;
  }

  /// The range must not be empty.
  template <class Range>
  const auto& one_of(const Range& range) {
    return *(range.begin() + static_cast<std::ptrdiff_t>(below(range.size())));
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace accelsched::sim
