#include "scalars.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "../jobs/cells.hpp"
#include "../text.hpp"

namespace accelsched::io::log {
namespace {

using detail::Wide;
using Kind = Json::Kind;

constexpr std::string_view hex_digits = "0123456789abcdef";

[[noreturn]] void reject(const Json& json, const std::string& cause) {
  throw InvalidInput(cited(json.text) + ' ' + cause);
}

struct Decimal {
  /// Rounded toward zero. Too large a number stays at some value beyond every limit.
  Wide units = 0;
  bool is_exact = true;
};

/// A well-formed number, times ten to the power of `places`.
Decimal scaled(std::string_view number, std::int64_t places) {
  constexpr Wide beyond = Wide{1} << 100U;
  const bool is_negative = number.starts_with('-');
  number.remove_prefix(is_negative ? 1 : 0);
  if (const std::size_t mark = number.find_first_of("eE"); mark != std::string_view::npos) {
    const std::string_view power = number.substr(number.find_first_not_of("+-", mark + 1));
    const auto size = static_cast<std::int64_t>(whole_number(power, INT32_MAX).value_or(INT32_MAX));
    places += number[mark + 1] == '-' ? -size : size;
    number = number.substr(0, mark);
  }
  std::int64_t left = places + static_cast<std::int64_t>(std::min(number.find('.'), number.size()));
  Decimal result;
  for (const char digit : number) {
    if (digit == '.') continue;
    if (left-- > 0) {
      result.units = std::min(result.units * 10 + (digit - '0'), beyond);
    } else if (digit != '0') {
      result.is_exact = false;
    }
  }
  for (; left > 0 && result.units != 0 && result.units < beyond; --left) result.units *= 10;
  if (is_negative) result.units = -result.units;
  return result;
}

void expect_not_negative(const Json& json) {
  const Decimal value = scaled(json.text, 0);
  if (json.text.starts_with('-') && (value.units != 0 || !value.is_exact))
    reject(json, "is negative");
}

/// To the nearest millisecond, since a script's 0.1 + 0.2 is not 0.3.
Duration read_seconds(const Json& json, Duration most) {
  expect_kind(json, Kind::number);
  const Wide tenths = scaled(json.text, 4).units;
  const Wide count = (tenths + (tenths < 0 ? -5 : 5)) / 10;
  if (count > most.count() || -count > most.count())
    reject(json, "is out of range; is it in seconds?");
  return Duration{static_cast<Duration::rep>(count)};
}

}  // namespace

void expect_kind(const Json& json, Kind kind) {
  constexpr std::array names{"null", "true or false", "a number", "text", "a list", "an object"};
  if (json.kind == kind) return;
  std::string found = names[static_cast<std::size_t>(json.kind)];
  if (!json.text.empty()) found = (json.kind == Kind::text ? "the text " : "") + cited(json.text);
  throw InvalidInput(std::string("needs ") + names[static_cast<std::size_t>(kind)] + ", not " +
                     found);
}

std::string listed(std::span<const std::string_view> words) {
  std::string list;
  for (const std::string_view word : words) list.append(list.empty() ? "" : ", ").append(word);
  return list;
}

std::size_t position_among(const Json& json, std::span<const std::string_view> words) {
  expect_kind(json, Kind::text);
  const auto found = std::find(words.begin(), words.end(), json.text);
  if (found == words.end()) reject(json, "is not one of " + listed(words));
  return static_cast<std::size_t>(found - words.begin());
}

Wide read_whole(const Json& json, Wide least, Wide most) {
  expect_kind(json, Kind::number);
  if (least == 0) expect_not_negative(json);
  const Decimal value = scaled(json.text, 0);
  if (!value.is_exact) reject(json, "is not a whole number");
  if (value.units < least) reject(json, "is too low");
  if (value.units > most) reject(json, "is above the limit of " + detail::digits_of(most));
  return value.units;
}

void read_scalar(const Json& json, bool& value) {
  expect_kind(json, Kind::boolean);
  value = json.text == "true";
}
Json scalar(bool value) { return {Kind::boolean, value ? "true" : "false"}; }

void read_scalar(const Json& json, double& value) {
  expect_kind(json, Kind::number);
  const char* const first = json.text.data();
  if (std::from_chars(first, first + json.text.size(), value).ec != std::errc{})
    reject(json, "is out of range");
}
Json scalar(double value) {
  constexpr double most = std::numeric_limits<double>::max();  // JSON has no infinity
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const end = std::to_chars(first, first + digits.size(), std::min(value, most)).ptr;
  return {Kind::number, std::string(first, end)};
}

void read_scalar(const Json& json, std::string& value) {
  expect_kind(json, Kind::text);
  value = json.text;
}
Json scalar(const std::string& value) { return {Kind::text, value}; }

void read_scalar(const Json& json, Quantity& value) {
  expect_kind(json, Kind::number);
  expect_not_negative(json);
  const Decimal billionths = scaled(json.text, 9);
  if (billionths.units > INT64_MAX) reject(json, "is too large");
  if (billionths.units == 0 && !billionths.is_exact) reject(json, "is below one billionth");
  value = Quantity::from_units(static_cast<std::int64_t>(billionths.units));
}
Json scalar(Quantity value) { return {Kind::number, to_string(value)}; }

void read_scalar(const Json& json, Bytes& value) {
  if (json.kind != Kind::number || json.text != "0") {
    if (json.kind != Kind::number) expect_kind(json, Kind::text);
    const std::size_t end = json.text.find_first_not_of("0123456789.");
    const std::string_view number = std::string_view{json.text}.substr(0, end);
    if (json.text.starts_with('-')) reject(json, "is negative");
    if (json.kind == Kind::number || end == std::string::npos ||
        number.find_first_not_of('.') == std::string_view::npos ||
        number.find('.') != number.rfind('.'))
      reject(json, "is not a size with its unit, such as \"16GiB\"");
    const auto unit = static_cast<std::int64_t>(size_unit(trimmed(json.text.substr(end))));
    const Wide billionths = scaled(number, 9).units;
    if (billionths / Quantity::units_per_whole > INT64_MAX / unit) reject(json, "is too large");
    value = Bytes{static_cast<std::uint64_t>(billionths * unit / Quantity::units_per_whole)};
    return;
  }
  value = {};
}
Json scalar(Bytes value) {
  std::int64_t count = value.units();
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (count == 0 || count % 1024 != 0) break;
    count /= 1024;
    unit = larger;
  }
  return {Kind::text, std::to_string(count) + unit};
}

void read_scalar(const Json& json, Amount& value) {
  const auto read = [&](auto amount) {
    read_scalar(json, amount);
    value = amount;
  };
  json.kind == Kind::text ? read(Bytes{}) : read(Quantity{});
}
Json scalar(Amount value) {
  return value.unit() == Unit::bytes ? scalar(Bytes::from_units(value.units()))
                                     : scalar(Quantity::from_units(value.units()));
}

void read_scalar(const Json& json, Duration& value) {
  value = read_seconds(json, max_duration);
  expect_not_negative(json);
}
Json scalar(Duration value) {
  // The scheduler has yet to reject the least of all, which has no opposite.
  return {Kind::number, detail::in_seconds(std::max(value, -Duration::max()))};
}

void read_scalar(const Json& json, Time& value) {
  value = Time{read_seconds(json, detail::never.time_since_epoch())};
}
Json scalar(Time value) { return scalar(value.time_since_epoch()); }

void read_scalar(const Json& json, ComputeCapability& value) {
  if (json.kind != Kind::number) expect_kind(json, Kind::text);
  const auto parts = split(json.text, '.');
  const auto major = whole_number(parts.front(), UINT16_MAX);
  const auto minor = whole_number(parts.size() == 1 ? "0" : parts[1], UINT16_MAX);
  if (parts.size() > 2 || !major || !minor) reject(json, "is not a version such as \"8.0\"");
  value = {static_cast<std::uint16_t>(*major), static_cast<std::uint16_t>(*minor)};
}
Json scalar(ComputeCapability value) { return {Kind::text, to_string(value)}; }

void read_scalar(const Json& json, DeviceSet& value) {
  expect_kind(json, Kind::list);
  value = {};
  for (const Json& part : json.parts)
    value.insert(static_cast<std::size_t>(read_whole(part, 0, max_devices_per_node - 1)));
}
Json scalar(DeviceSet value) {
  Json json{Kind::list};
  for (const std::size_t device : value) json.parts.push_back(scalar(device));
  return json;
}

std::string to_hex(std::string_view bytes) {
  std::string digits;
  for (const char each : bytes) {
    const std::size_t byte = static_cast<unsigned char>(each);
    digits += {hex_digits[byte / 16], hex_digits[byte % 16]};
  }
  return digits;
}

std::string from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of(hex_digits) != std::string_view::npos)
    throw InvalidInput("the snapshot is not pairs of hexadecimal digits");
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(hex_digits.find(digits[at]) * 16 + hex_digits.find(digits[at + 1]));
  return bytes;
}

}  // namespace accelsched::io::log
