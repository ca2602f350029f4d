#pragma once

#include <accelsched/resource/quantity.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE void reject(const char* cause) { throw InvalidInput(cause); }

ACCELSCHED_INLINE std::string digits_of(Wide value) {
  std::string digits;
  for (; value > 0 || digits.empty(); value /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + static_cast<int>(value % 10)));
  }
  return digits;
}

ACCELSCHED_INLINE std::string decimal_text(Wide billionths) {
  std::string text = digits_of(billionths / Quantity::units_per_whole);
  if (const Wide rest = billionths % Quantity::units_per_whole; rest != 0) {
    text += '.' + digits_of(rest + Quantity::units_per_whole).substr(1);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

ACCELSCHED_INLINE std::string size_text(Wide bytes) {
  const char* suffix = " B";
  for (const char* larger : {" KiB", " MiB", " GiB", " TiB", " PiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    suffix = larger;
  }
  return digits_of(bytes) + suffix;
}

ACCELSCHED_INLINE std::string amount_text(Wide units, Unit unit) {
  return unit == Unit::bytes ? size_text(units) : decimal_text(units);
}

}  // namespace accelsched::detail

namespace accelsched {

ACCELSCHED_INLINE std::string to_string(Amount amount) {
  return detail::amount_text(amount.units(), amount.unit());
}

}  // namespace accelsched
