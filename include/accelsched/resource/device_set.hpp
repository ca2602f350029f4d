#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>

#include <accelsched/detail/config.hpp>
#include <accelsched/error.hpp>

namespace accelsched {

/// The most devices, of all kinds together, that one node may have.
inline constexpr std::size_t max_devices_per_node = 64;

/// Some of one node's devices, by their positions in its list. Iterates in rising order.
class DeviceSet {
 public:
  /// A forward iterator over the positions in a set.
  class Iterator {
   public:
    /// The set can be walked more than once.
    using iterator_category = std::forward_iterator_tag;
    /// A device's position.
    using value_type = std::size_t;
    /// The distance between two iterators.
    using difference_type = std::ptrdiff_t;
    /// Positions are computed, so nothing points to them.
    using pointer = void;
    /// Positions are returned by value.
    using reference = std::size_t;

    /// The end of any set.
    constexpr Iterator() = default;
    /// At the lowest of the bits that are set.
    constexpr explicit Iterator(std::uint64_t bits) : bits_(bits) {}
    /// The current position.
    constexpr std::size_t operator*() const {
      return static_cast<std::size_t>(std::countr_zero(bits_));
    }
    /// Moves to the next higher position.
    constexpr Iterator& operator++() {
      bits_ &= bits_ - 1;
      return *this;
    }
    /// Moves on, and returns the iterator as it was.
    constexpr Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    /// Equal if the same positions remain.
    friend constexpr bool operator==(Iterator, Iterator) = default;

   private:
    std::uint64_t bits_ = 0;
  };

  /// The empty set.
  constexpr DeviceSet() = default;
  /// The devices at these positions. Throws `InvalidInput` for a position above 63.
  constexpr DeviceSet(std::initializer_list<std::size_t> devices) {
    for (const std::size_t device : devices) insert(device);
  }

  /// The set in which bit i stands for device i.
  static constexpr DeviceSet from_bits(std::uint64_t bits) {
    DeviceSet set;
    set.bits_ = bits;
    return set;
  }
  /// The set as a mask, in which bit i stands for device i.
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

  /// Adds a device. Throws `InvalidInput` for a position above 63.
  constexpr void insert(std::size_t device) {
    if (device >= max_devices_per_node) throw InvalidInput("a device position is above 63");
    bits_ |= std::uint64_t{1} << device;
  }

  /// Whether the set has no devices.
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  /// The number of devices.
  [[nodiscard]] constexpr std::size_t size() const {
    // `std::popcount` is a library call on baseline x86-64, which shows in profiles.
    std::uint64_t sums = bits_ - ((bits_ >> 1U) & 0x5555555555555555U);
    sums = (sums & 0x3333333333333333U) + ((sums >> 2U) & 0x3333333333333333U);
    return (((sums + (sums >> 4U)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U) >> 56U;
  }
  /// Whether the device at that position is in the set.
  [[nodiscard]] constexpr bool contains(std::size_t device) const {
    return device < max_devices_per_node && ((bits_ >> device) & 1U) != 0;
  }
  /// Whether every device of `other` is in this set.
  [[nodiscard]] constexpr bool includes(DeviceSet other) const { return (other - *this).empty(); }

  /// The `count` lowest members, or all if there are fewer.
  [[nodiscard]] constexpr DeviceSet first(std::size_t count) const {
    std::uint64_t rest = bits_;
    for (; count > 0 && rest != 0; --count) rest &= rest - 1;
    return from_bits(bits_ ^ rest);
  }

  /// At the lowest position.
  [[nodiscard]] constexpr Iterator begin() const { return Iterator{bits_}; }
  /// Past the highest position.
  [[nodiscard]] static constexpr Iterator end() { return {}; }

  /// The union.
  friend constexpr DeviceSet operator|(DeviceSet a, DeviceSet b) {
    return from_bits(a.bits_ | b.bits_);
  }
  /// The intersection.
  friend constexpr DeviceSet operator&(DeviceSet a, DeviceSet b) {
    return from_bits(a.bits_ & b.bits_);
  }
  /// The devices of `a` that are not in `b`.
  friend constexpr DeviceSet operator-(DeviceSet a, DeviceSet b) {
    return from_bits(a.bits_ & ~b.bits_);
  }
  /// Adds the devices of `b` to `a`.
  friend constexpr DeviceSet& operator|=(DeviceSet& a, DeviceSet b) { return a = a | b; }
  /// Equal if they hold the same positions.
  friend constexpr bool operator==(DeviceSet, DeviceSet) = default;

 private:
  std::uint64_t bits_ = 0;
};

/// The positions joined by `separator`: "0,2,3".
std::string to_string(DeviceSet devices, char separator = ',');

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/resource/device_set.ipp>
#endif
