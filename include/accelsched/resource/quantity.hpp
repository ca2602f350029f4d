#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include <accelsched/detail/config.hpp>
#include <accelsched/detail/wide.hpp>
#include <accelsched/error.hpp>

namespace accelsched {

/// What the integer inside an amount counts.
enum class Unit : std::uint8_t {
  billionths,  ///< Billionths of a CPU, a device, or anything else that is counted.
  bytes,       ///< Bytes of memory or storage.
};

namespace detail {

/// Throws `InvalidInput`. It is a function so that constant expressions can name it.
[[noreturn]] void reject(const char* cause);

/// The checked arithmetic of `Quantity` and `Bytes`: never negative, never wrapping round.
template <class Self>
class Counted {
 public:
  /// An amount of so many billionths or bytes. Throws `InvalidInput` if it is negative.
  static constexpr Self from_units(std::int64_t units) {
    if (units < 0) reject("an amount cannot be negative");
    Self made;
    made.units_ = units;
    return made;
  }

  /// The amount in billionths or bytes.
  [[nodiscard]] constexpr std::int64_t units() const { return units_; }
  /// Whether the amount is exactly zero.
  [[nodiscard]] constexpr bool is_zero() const { return units_ == 0; }

  /// Amounts compare exactly.
  friend constexpr bool operator==(Self a, Self b) { return a.units() == b.units(); }
  /// Orders amounts by size.
  friend constexpr auto operator<=>(Self a, Self b) { return a.units() <=> b.units(); }
  /// The difference. Throws `InvalidInput` if it is negative.
  friend constexpr Self operator-(Self a, Self b) { return from_units(a.units() - b.units()); }
  /// The sum. Throws `InvalidInput` if it overflows.
  friend constexpr Self operator+(Self a, Self b) { return checked(Wide{a.units()} + b.units()); }
  /// A multiple. Throws `InvalidInput` if it is negative or overflows.
  template <std::integral Count>
  friend constexpr Self operator*(Self amount, Count times) {
    return checked(Wide{amount.units()} * times);
  }
  /// Adds in place, with the checks of `+`.
  friend constexpr Self& operator+=(Self& a, Self b) { return a = a + b; }
  /// Subtracts in place, with the checks of `-`.
  friend constexpr Self& operator-=(Self& a, Self b) { return a = a - b; }

 protected:
  /// Narrows a 128-bit result. Throws `InvalidInput` if it is negative or too large.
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
  /// How many of `units()` make 1.
  static constexpr std::int64_t units_per_whole = 1'000'000'000;

  /// Zero.
  constexpr Quantity() = default;

  /// A whole number. Throws `InvalidInput` if it is negative or above about 9.2 billion.
  template <std::integral Whole>
  constexpr Quantity(Whole whole) : Quantity(checked(detail::Wide{whole} * units_per_whole)) {}

  /// A decimal such as 0.1 is taken exactly, and anything finer than a billionth rounds down.
  /// Throws `InvalidInput` if it is negative, NaN, too large, or would round to zero.
  template <std::same_as<double> Double>
  constexpr Quantity(Double value) : Quantity(from_double(value)) {}

  /// `numerator / denominator`, rounded down so that n shares of 1/n always fit in one. Throws
  /// `InvalidInput` if it is negative, undefined, or would round to zero.
  static constexpr Quantity ratio(std::int64_t numerator, std::int64_t denominator) {
    if (denominator <= 0) detail::reject("a ratio needs a positive denominator");
    if (numerator < 0) detail::reject("an amount cannot be negative");
    return above_zero_if(numerator > 0,
                         checked(detail::Wide{numerator} * units_per_whole / denominator));
  }

  /// The value in wholes, for display and statistics.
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
  /// Zero bytes.
  constexpr Bytes() = default;
  /// So many bytes. Throws `InvalidInput` if the count is negative or needs over 63 bits.
  template <std::integral Count>
  constexpr explicit Bytes(Count bytes) : Bytes(checked(bytes)) {}
};

/// Suffixes for sizes: `16_GiB`.
inline namespace literals {
/// A size in bytes.
constexpr Bytes operator""_B(unsigned long long count) { return Bytes{count}; }
/// A size in units of 1,024 bytes.
constexpr Bytes operator""_KiB(unsigned long long count) { return Bytes{1LL << 10U} * count; }
/// A size in units of 1,024 KiB.
constexpr Bytes operator""_MiB(unsigned long long count) { return Bytes{1LL << 20U} * count; }
/// A size in units of 1,024 MiB.
constexpr Bytes operator""_GiB(unsigned long long count) { return Bytes{1LL << 30U} * count; }
/// A size in units of 1,024 GiB.
constexpr Bytes operator""_TiB(unsigned long long count) { return Bytes{1LL << 40U} * count; }
}  // namespace literals

/// A `Quantity` or `Bytes`, for code that treats all resources alike.
class Amount {
 public:
  /// Zero, counted in billionths.
  constexpr Amount() = default;
  /// An amount of something that is counted.
  constexpr Amount(Quantity quantity) : units_(quantity.units()) {}
  /// An amount in bytes.
  constexpr Amount(Bytes bytes) : units_(bytes.units()), unit_(Unit::bytes) {}

  /// So many of `unit`. Throws `InvalidInput` if `units` is negative.
  static constexpr Amount from_units(std::int64_t units, Unit unit) {
    if (unit == Unit::bytes) return Bytes::from_units(units);
    return Quantity::from_units(units);
  }

  /// The amount, in `unit()`.
  [[nodiscard]] constexpr std::int64_t units() const { return units_; }
  /// What `units()` counts.
  [[nodiscard]] constexpr Unit unit() const { return unit_; }

  /// Equal if both the number and the unit are.
  friend constexpr bool operator==(Amount, Amount) = default;

 private:
  std::int64_t units_ = 0;
  Unit unit_ = Unit::billionths;
};

namespace detail {

/// The decimal digits of a value that is not negative.
std::string digits_of(Wide value);

/// Billionths as a decimal without trailing zeros: "0.25".
std::string decimal_text(Wide billionths);

/// A size in the largest unit that divides it: "1536 MiB".
std::string size_text(Wide bytes);

/// `size_text` or `decimal_text`, as the unit requires.
std::string amount_text(Wide units, Unit unit);

}  // namespace detail

/// The exact value: "0.25", or a size in the largest unit that divides it, "1536 MiB".
std::string to_string(Amount amount);

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/resource/quantity.ipp>
#endif
