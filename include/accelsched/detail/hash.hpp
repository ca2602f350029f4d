#pragma once

#include <cstdint>
#include <string_view>

namespace accelsched::detail {

/// The SplitMix64 finaliser. Unlike `std::hash`, it gives the same value in every build.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// Folds values into one hash, in order.
class Hasher {
 public:
  constexpr Hasher& add(std::uint64_t value) {
    state_ = (((state_ << 23U) | (state_ >> 41U)) ^ value) * 0x9e3779b97f4a7c15U;
    return *this;
  }
  constexpr Hasher& add(std::int64_t value) { return add(static_cast<std::uint64_t>(value)); }
  constexpr Hasher& add(std::string_view text) {
    std::uint64_t folded = text.size();
    for (const char letter : text) folded = folded * 131 + static_cast<unsigned char>(letter);
    return add(folded);
  }
  [[nodiscard]] constexpr std::uint64_t value() const { return scramble(state_); }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace accelsched::detail
