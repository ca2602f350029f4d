#pragma once

#include <cstdint>

namespace accelsched::detail {

/// Holds any product of two amounts, and any sum over a cluster.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// `value * numerator / denominator`, rounded toward zero, without overflow in the middle.
constexpr std::int64_t scale(std::int64_t value, std::int64_t numerator, std::int64_t denominator) {
  std::int64_t product = 0;
  if (!__builtin_mul_overflow(value, numerator, &product)) return product / denominator;
  return static_cast<std::int64_t>(Wide{value} * numerator / denominator);
}

}  // namespace accelsched::detail
