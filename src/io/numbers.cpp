#include "numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace accelsched::io {
namespace {

bool take_prefix(std::string_view& rest, char first, char other) {
  const bool found = rest.starts_with(first) || rest.starts_with(other);
  if (found) rest.remove_prefix(1);
  return found;
}

std::string_view take_digits(std::string_view& rest) {
  const std::string_view digits = leading_digits(rest);
  rest.remove_prefix(digits.size());
  return digits;
}

/// Takes `e-3` or the like off `rest`. Zero if there is no exponent, and empty if it has no digits.
std::optional<std::int64_t> take_exponent(std::string_view& rest) {
  if (!take_prefix(rest, 'e', 'E')) return 0;
  const bool is_negative = rest.starts_with('-');
  take_prefix(rest, '-', '+');
  const std::string_view digits = take_digits(rest);
  if (digits.empty()) return std::nullopt;
  const auto size = static_cast<std::int64_t>(whole_number(digits, INT32_MAX).value_or(INT32_MAX));
  return is_negative ? -size : size;
}

}  // namespace

std::optional<Decimal> exact_decimal(std::string_view text, int places) {
  const bool has_minus = take_prefix(text, '-', '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take_prefix(text, '.', '.') ? take_digits(text) : "";
  const auto exponent = take_exponent(text);
  if (!exponent || !text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

  constexpr detail::Wide ceiling = detail::Wide{1} << 100U;
  Decimal number;
  std::int64_t digits_to_keep = std::ssize(whole) + *exponent + places;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (digits_to_keep-- > 0) {
        number.units = std::min(number.units * 10 + (digit - '0'), ceiling);
      } else if (digit != '0') {
        number.is_exact = false;
      }
    }
  }
  for (; digits_to_keep > 0 && number.units != 0 && number.units < ceiling; --digits_to_keep) {
    number.units = std::min(number.units * 10, ceiling);
  }
  number.is_negative = has_minus && (number.units != 0 || !number.is_exact);
  if (has_minus) number.units = -number.units;
  return number;
}

std::optional<double> real_number(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most, int base) {
  std::uint64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value, base);
  if (error != std::errc{} || end != last || value > most) return std::nullopt;
  return value;
}

std::string_view leading_digits(std::string_view text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return {text.begin(), std::find_if_not(text.begin(), text.end(), is_digit)};
}

}  // namespace accelsched::io
