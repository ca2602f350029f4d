#pragma once

// Numbers from text. Each reader takes the whole text, and ignores the locale.

#include <cstdint>
#include <optional>
#include <string_view>

#include <accelsched/detail/wide.hpp>

namespace accelsched::io {

/// A decimal number as a count of some unit, such as billionths.
struct Decimal {
  /// Rounded toward zero. A count beyond 2^100 stops there, which is above every limit.
  detail::Wide units = 0;
  /// Whether the rounding lost nothing.
  bool is_exact = true;
  /// Whether the number is below zero, even if it rounds to zero.
  bool is_negative = false;
};

/// The number times ten to the power of `places`, with no floating point on the way. Empty unless
/// the text is like `12`, `-0.5`, `.5` or `1e+05`.
std::optional<Decimal> exact_decimal(std::string_view text, int places = 0);

/// The nearest double. Empty unless the text is a finite number that a double can hold.
std::optional<double> real_number(std::string_view text);

/// Empty unless the text is digits alone, and the number is at most `most`.
std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most, int base = 10);

/// The digits that the text starts with: `16` of `16Gi`.
std::string_view leading_digits(std::string_view text);

}  // namespace accelsched::io
