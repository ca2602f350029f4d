#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include <accelsched/detail/wide.hpp>
#include <accelsched/error.hpp>

namespace accelsched {

/// What the integer inside an amount counts.
enum class Unit : std::uint8_t {
  billionths,  ///< of a CPU, a device, or anything else that is counted
  bytes,
};

namespace detail {

[[noreturn]] inline void reject(const char* cause) { throw InvalidInput(cause); }

/// The checked arithmetic of `Quantity` and `Bytes`: never negative, never wrapping round.
template <class Self>
class Counted {
 public:
  static constexpr Self from_units(std::int64_t units) {
    if (units < 0) reject("an amount cannot be negative");
    Self made;
    made.units_ = units;
    return made;
  }

  [[nodiscard]] constexpr std::int64_t units() const { return units_; }
  [[nodiscard]] constexpr bool is_zero() const { return units_ == 0; }

  friend constexpr bool operator==(Self a, Self b) { return a.units() == b.units(); }
  friend constexpr auto operator<=>(Self a, Self b) { return a.units() <=> b.units(); }
  friend constexpr Self operator-(Self a, Self b) { return from_units(a.units() - b.units()); }
  friend constexpr Self operator+(Self a, Self b) { return checked(Wide{a.units()} + b.units()); }
  template <std::integral Count>
  friend constexpr Self operator*(Self amount, Count times) {
    return checked(Wide{amount.units()} * times);
  }
  friend constexpr Self& operator+=(Self& a, Self b) { return a = a + b; }
  friend constexpr Self& operator-=(Self& a, Self b) { return a = a - b; }

 protected:
  static constexpr Self checked(Wide units) {
    if (units > INT64_MAX) reject("an amount is too large");
    return from_units(units < 0 ? -1 : static_cast<std::int64_t>(units));
  }

 private:
  std::int64_t units_ = 0;
};

}  // namespace detail

/// An exact, non-negative decimal with nine places: CPUs, shares of a device, licences.
class Quantity : public detail::Counted<Quantity> {
 public:
  static constexpr std::int64_t units_per_whole = 1'000'000'000;

  constexpr Quantity() = default;

  template <std::integral Whole>
  constexpr Quantity(Whole whole) : Quantity(checked(detail::Wide{whole} * units_per_whole)) {}

  /// A decimal such as 0.1 is taken exactly. Anything finer rounds down, as `ratio` does.
  template <std::same_as<double> Double>
  constexpr Quantity(Double value) : Quantity(from_double(value)) {}

  /// Rounds down, so that n shares of 1/n always fit in one.
  static constexpr Quantity ratio(std::int64_t numerator, std::int64_t denominator) {
    if (denominator <= 0) detail::reject("a ratio needs a positive denominator");
    if (numerator < 0) detail::reject("an amount cannot be negative");
    return above_zero_if(numerator > 0,
                         checked(detail::Wide{numerator} * units_per_whole / denominator));
  }

  [[nodiscard]] constexpr double to_double() const {
    return static_cast<double>(units()) / units_per_whole;
  }

 private:
  static constexpr Quantity above_zero_if(bool expected, Quantity rounded) {
    if (expected && rounded.is_zero()) detail::reject("an amount is below one billionth");
    return rounded;
  }

  static constexpr Quantity from_double(double value) {
    if (value < 0) detail::reject("an amount cannot be negative");
    if (!(value >= 0)) detail::reject("an amount cannot be NaN");
    const double scaled = value * units_per_whole;
    if (scaled >= 0x1p63) detail::reject("an amount is too large");
    const auto below = static_cast<std::int64_t>(scaled);
    // A double may fall a hair short of the decimal that was written.
    const double missing = 1 - (scaled - static_cast<double>(below));
    const bool is_noise = missing < 1 && missing <= 1e-4 + scaled * 0x1p-51;
    return above_zero_if(value > 0, from_units(below + (is_noise ? 1 : 0)));
  }
};

/// An exact, non-negative size.
class Bytes : public detail::Counted<Bytes> {
 public:
  constexpr Bytes() = default;
  template <std::integral Count>
  constexpr explicit Bytes(Count bytes) : Bytes(checked(bytes)) {}
};

inline namespace literals {
constexpr Bytes operator""_B(unsigned long long count) { return Bytes{count}; }
constexpr Bytes operator""_KiB(unsigned long long count) { return Bytes{1LL << 10U} * count; }
constexpr Bytes operator""_MiB(unsigned long long count) { return Bytes{1LL << 20U} * count; }
constexpr Bytes operator""_GiB(unsigned long long count) { return Bytes{1LL << 30U} * count; }
constexpr Bytes operator""_TiB(unsigned long long count) { return Bytes{1LL << 40U} * count; }
}  // namespace literals

/// A `Quantity` or `Bytes`, for code that treats all resources alike.
class Amount {
 public:
  constexpr Amount() = default;
  constexpr Amount(Quantity quantity) : units_(quantity.units()) {}
  constexpr Amount(Bytes bytes) : units_(bytes.units()), unit_(Unit::bytes) {}

  static constexpr Amount from_units(std::int64_t units, Unit unit) {
    if (unit == Unit::bytes) return Bytes::from_units(units);
    return Quantity::from_units(units);
  }

  [[nodiscard]] constexpr std::int64_t units() const { return units_; }
  [[nodiscard]] constexpr Unit unit() const { return unit_; }

  friend constexpr bool operator==(Amount, Amount) = default;

 private:
  std::int64_t units_ = 0;
  Unit unit_ = Unit::billionths;
};

namespace detail {

inline std::string digits_of(Wide value) {
  std::string digits;
  for (; value > 0 || digits.empty(); value /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + static_cast<int>(value % 10)));
  }
  return digits;
}

inline std::string decimal_text(Wide billionths) {
  std::string text = digits_of(billionths / Quantity::units_per_whole);
  if (const Wide rest = billionths % Quantity::units_per_whole; rest != 0) {
    text += '.' + digits_of(rest + Quantity::units_per_whole).substr(1);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

inline std::string size_text(Wide bytes) {
  const char* suffix = " B";
  for (const char* larger : {" KiB", " MiB", " GiB", " TiB", " PiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    suffix = larger;
  }
  return digits_of(bytes) + suffix;
}

inline std::string amount_text(Wide units, Unit unit) {
  return unit == Unit::bytes ? size_text(units) : decimal_text(units);
}

}  // namespace detail

/// The exact value: "0.25", or a size in the largest unit that divides it, "1536 MiB".
inline std::string to_string(Amount amount) {
  return detail::amount_text(amount.units(), amount.unit());
}

}  // namespace accelsched
