#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>

#include <accelsched/error.hpp>

namespace accelsched {

inline constexpr std::size_t max_devices_per_node = 64;

/// Some of one node's devices, by their positions in its list. Iterates in rising order.
class DeviceSet {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = std::size_t;

    constexpr Iterator() = default;
    constexpr explicit Iterator(std::uint64_t bits) : bits_(bits) {}
    constexpr std::size_t operator*() const {
      return static_cast<std::size_t>(std::countr_zero(bits_));
    }
    constexpr Iterator& operator++() {
      bits_ &= bits_ - 1;
      return *this;
    }
    constexpr Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    friend constexpr bool operator==(Iterator, Iterator) = default;

   private:
    std::uint64_t bits_ = 0;
  };

  constexpr DeviceSet() = default;
  constexpr DeviceSet(std::initializer_list<std::size_t> devices) {
    for (const std::size_t device : devices) insert(device);
  }

  /// Bit i stands for device i.
  static constexpr DeviceSet from_bits(std::uint64_t bits) {
    DeviceSet set;
    set.bits_ = bits;
    return set;
  }
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

  constexpr void insert(std::size_t device) {
    if (device >= max_devices_per_node) throw InvalidInput("a device position is above 63");
    bits_ |= std::uint64_t{1} << device;
  }

  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr std::size_t size() const {
    // `std::popcount` is a library call on baseline x86-64, which shows in profiles.
    std::uint64_t sums = bits_ - ((bits_ >> 1U) & 0x5555555555555555U);
    sums = (sums & 0x3333333333333333U) + ((sums >> 2U) & 0x3333333333333333U);
    return (((sums + (sums >> 4U)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U) >> 56U;
  }
  [[nodiscard]] constexpr bool contains(std::size_t device) const {
    return device < max_devices_per_node && ((bits_ >> device) & 1U) != 0;
  }
  [[nodiscard]] constexpr bool includes(DeviceSet other) const { return (other - *this).empty(); }

  /// The `count` lowest members, or all if there are fewer.
  [[nodiscard]] constexpr DeviceSet first(std::size_t count) const {
    std::uint64_t rest = bits_;
    for (; count > 0 && rest != 0; --count) rest &= rest - 1;
    return from_bits(bits_ ^ rest);
  }

  [[nodiscard]] constexpr Iterator begin() const { return Iterator{bits_}; }
  [[nodiscard]] static constexpr Iterator end() { return {}; }

  friend constexpr DeviceSet operator|(DeviceSet a, DeviceSet b) {
    return from_bits(a.bits_ | b.bits_);
  }
  friend constexpr DeviceSet operator&(DeviceSet a, DeviceSet b) {
    return from_bits(a.bits_ & b.bits_);
  }
  friend constexpr DeviceSet operator-(DeviceSet a, DeviceSet b) {
    return from_bits(a.bits_ & ~b.bits_);
  }
  friend constexpr DeviceSet& operator|=(DeviceSet& a, DeviceSet b) { return a = a | b; }
  friend constexpr bool operator==(DeviceSet, DeviceSet) = default;

 private:
  std::uint64_t bits_ = 0;
};

/// The positions joined by `separator`: "0,2,3".
inline std::string to_string(DeviceSet devices, char separator = ',') {
  std::string text;
  for (const std::size_t device : devices) {
    if (!text.empty()) text += separator;
    text += std::to_string(device);
  }
  return text;
}

}  // namespace accelsched
