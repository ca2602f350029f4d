#include "scalars.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "../jobs/cells.hpp"

namespace accelsched::io::log {
namespace {

using detail::Wide;

/// What a string, a number or a boolean says. Empty for any other value.
std::string content_of(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  if (is_number(json)) return digits_of(json);
  return json.is_boolean() ? json.dump() : "";
}

[[noreturn]] void reject(const Json& json, const std::string& cause) {
  throw InvalidInput(cited(content_of(json)) + ' ' + cause);
}

std::string read_text(const Json& json) {
  expect_type(json, json.is_string(), "text");
  return json.get<std::string>();
}

/// For values that are written as text, but that a person may well type as a number.
std::string read_text_or_digits(const Json& json) {
  return is_number(json) ? digits_of(json) : read_text(json);
}

/// The number times ten to the power of `places`.
Decimal read_decimal(const Json& json, int places) {
  expect_type(json, is_number(json), "a number");
  const std::optional<Decimal> number = exact_decimal(digits_of(json), places);
  if (!number) reject(json, "is out of range");
  return *number;
}

/// Rounds to the nearest millisecond, since a script's 0.1 + 0.2 is not 0.3.
Duration read_seconds(const Json& json, Duration most) {
  const Wide tenths = read_decimal(json, 4).units;
  const Wide count = (tenths + (tenths < 0 ? -5 : 5)) / 10;
  if (count > most.count() || -count > most.count())
    reject(json, "is out of range; is it in seconds?");
  return Duration{static_cast<Duration::rep>(count)};
}

}  // namespace

void expect_type(const Json& json, bool holds, std::string_view wanted) {
  if (holds) return;
  std::string found = cited(content_of(json));
  if (json.is_string()) found = "the text " + found;
  if (json.is_null()) found = "null";
  if (json.is_structured()) found = json.is_object() ? "an object" : "a list";
  throw InvalidInput("needs " + std::string(wanted) + ", not " + found);
}

std::size_t read_choice(const Json& json, std::span<const std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), read_text(json));
  if (found == words.end()) reject(json, "is not one of " + joined(words));
  return static_cast<std::size_t>(found - words.begin());
}

Wide read_whole(const Json& json, Wide least, Wide most) {
  const Decimal value = read_decimal(json, 0);
  if (least == 0 && value.is_negative) reject(json, "is negative");
  if (!value.is_exact) reject(json, "is not a whole number");
  if (value.units < least) reject(json, "is too low");
  if (value.units > most) reject(json, "is above the limit of " + detail::digits_of(most));
  return value.units;
}

void read_scalar(const Json& json, bool& value) {
  expect_type(json, json.is_boolean(), "true or false");
  value = json.get<bool>();
}

void read_scalar(const Json& json, double& value) {
  expect_type(json, is_number(json), "a number");
  const std::optional<double> number = real_number(digits_of(json));
  if (!number) reject(json, "is out of range");
  value = *number;
}
Json scalar(double value) {
  constexpr double most = std::numeric_limits<double>::max();  // JSON has no infinity
  std::array<char, 32> digits{};
  char* const first = digits.data();
  return decimal({first, std::to_chars(first, first + digits.size(), std::min(value, most)).ptr});
}

void read_scalar(const Json& json, std::string& value) { value = read_text(json); }
Json scalar(const std::string& value) { return value; }

void read_scalar(const Json& json, Quantity& value) {
  const Decimal billionths = read_decimal(json, 9);
  if (billionths.is_negative) reject(json, "is negative");
  if (billionths.units > INT64_MAX) reject(json, "is too large");
  if (billionths.units == 0 && !billionths.is_exact) reject(json, "is below one billionth");
  value = Quantity::from_units(static_cast<std::int64_t>(billionths.units));
}
Json scalar(Quantity value) { return decimal(to_string(value)); }

void read_scalar(const Json& json, Bytes& value) {
  const std::string text = read_text_or_digits(json);
  if (is_number(json) && text == "0") {  // the one size that needs no unit
    value = {};
    return;
  }
  if (text.starts_with('-')) reject(json, "is negative");
  const std::size_t unit_at = text.find_first_not_of("0123456789.");
  const std::optional<Decimal> billionths = exact_decimal(text.substr(0, unit_at), 9);
  if (is_number(json) || unit_at == std::string::npos || !billionths)
    reject(json, "is not a size with its unit, such as \"16GiB\"");
  const auto unit = static_cast<std::int64_t>(size_unit(trimmed(text.substr(unit_at))));
  if (billionths->units / Quantity::units_per_whole > INT64_MAX / unit)
    reject(json, "is too large");
  value = Bytes{static_cast<std::uint64_t>(billionths->units * unit / Quantity::units_per_whole)};
}
Json scalar(Bytes value) {
  std::int64_t count = value.units();
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (count == 0 || count % 1024 != 0) break;
    count /= 1024;
    unit = larger;
  }
  return std::to_string(count) + unit;
}

void read_scalar(const Json& json, Amount& value) {
  const auto read = [&](auto amount) {
    read_scalar(json, amount);
    value = amount;
  };
  json.is_string() ? read(Bytes{}) : read(Quantity{});
}
Json scalar(Amount value) {
  return value.unit() == Unit::bytes ? scalar(Bytes::from_units(value.units()))
                                     : scalar(Quantity::from_units(value.units()));
}

void read_scalar(const Json& json, Duration& value) {
  value = read_seconds(json, max_duration);
  if (read_decimal(json, 0).is_negative) reject(json, "is negative");
}
Json scalar(Duration value) {
  // Arguments are written before the scheduler checks them, and negating `min()` would overflow.
  return decimal(detail::in_seconds(std::max(value, -Duration::max())));
}

void read_scalar(const Json& json, Time& value) {
  value = Time{read_seconds(json, detail::never.time_since_epoch())};
}
Json scalar(Time value) { return scalar(value.time_since_epoch()); }

void read_scalar(const Json& json, ComputeCapability& value) {
  const std::string text = read_text_or_digits(json);
  const auto parts = split(text, '.');
  const auto major = whole_number(parts.front(), UINT16_MAX);
  const auto minor = whole_number(parts.size() == 1 ? "0" : parts[1], UINT16_MAX);
  if (parts.size() > 2 || !major || !minor) reject(json, "is not a version such as \"8.0\"");
  value = {static_cast<std::uint16_t>(*major), static_cast<std::uint16_t>(*minor)};
}
Json scalar(ComputeCapability value) { return to_string(value); }

void read_scalar(const Json& json, DeviceSet& value) {
  expect_type(json, json.is_array(), "a list");
  value = {};
  for (const Json& device : json)
    value.insert(static_cast<std::size_t>(read_whole(device, 0, max_devices_per_node - 1)));
}
Json scalar(DeviceSet value) {
  Json::array_t devices;
  for (const std::size_t device : value) devices.push_back(scalar(device));
  return devices;
}

}  // namespace accelsched::io::log
