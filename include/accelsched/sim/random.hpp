#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <accelsched/detail/hash.hpp>

namespace accelsched::sim {

/// Random draws, by SplitMix64, that are the same in every build. Those of the standard
/// distributions are not.
class Random {
 public:
  /// Equal seeds give equal draws.
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// A number from 0 to `bound` - 1. The bound must be above zero.
  std::size_t below(std::size_t bound) {
    return detail::scramble(state_ += 0x9e3779b97f4a7c15U) % bound;
  }

  /// Any one element of the range, which must not be empty.
  template <class Range>
  const auto& one_of(const Range& range) {
    return *(range.begin() + static_cast<std::ptrdiff_t>(below(range.size())));
  }

  /// Puts the items in a random order.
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
