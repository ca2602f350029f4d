#pragma once

// Amounts rounded up to what cluster managers count in.

#include <accelsched/resource/quantity.hpp>

namespace accelsched::io::spark {

inline std::int64_t steps_in(std::int64_t units, std::int64_t step) {
  return units / step + (units % step != 0 ? 1 : 0);
}

inline std::int64_t mebibytes_in(Bytes size) { return steps_in(size.units(), (1_MiB).units()); }

/// The amount rounded up to whole units, which for a size are bytes.
inline std::int64_t wholes_in(Amount amount) {
  return steps_in(amount.units(), amount.unit() == Unit::bytes ? 1 : Quantity::units_per_whole);
}

}  // namespace accelsched::io::spark
