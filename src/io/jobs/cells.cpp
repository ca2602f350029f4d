#include "cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include <accelsched/placement/gang.hpp>

#include "../text.hpp"

namespace accelsched::io {
namespace {

constexpr std::string_view digits = "0123456789";

constexpr std::array<std::string_view, 12> month_names{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

[[noreturn]] void reject(std::string_view cell, const std::string& cause) {
  throw InvalidInput(shown(cell) + ' ' + cause);
}

Duration rounded(std::string_view cell, double milliseconds, double most) {
  if (std::abs(milliseconds) > most) reject(cell, "is out of range; is its unit right?");
  return Duration{std::llround(milliseconds)};
}

/// Reads a date or a time of day from the left.
class Scanner {
 public:
  Scanner(std::string_view cell, const char* expected)
      : cell_(cell), rest_(cell), expected_(expected) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  void expect(bool holds) const {
    if (!holds) reject(cell_, std::string("is not ") + expected_);
  }

  bool skip(std::string_view any_of) {
    const bool found = !at_end() && any_of.find(rest_.front()) != std::string_view::npos;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  bool skip_word(std::string_view word) {
    const bool found = lower_case(rest_).starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  unsigned number(std::size_t most_digits, unsigned most) {
    const std::size_t size = std::min({rest_.find_first_not_of(digits), rest_.size(), most_digits});
    const auto value = whole_number(rest_.substr(0, size), most);
    expect(value.has_value());
    rest_.remove_prefix(size);
    return static_cast<unsigned>(*value);
  }

  /// From 1, for its name or the first three letters of it. Zero if there is none.
  unsigned month() {
    for (unsigned at = 0; at < month_names.size(); ++at) {
      if (skip_word(month_names[at]) || skip_word(month_names[at].substr(0, 3))) return at + 1;
    }
    return 0;
  }

  /// `SS[.fff]`
  Duration seconds() {
    Duration value = std::chrono::seconds{number(2, 60)};
    if (!skip(".,")) return value;
    int place = 100;
    do {
      value += Duration{place * static_cast<int>(number(1, 9))};
      place /= 10;
    } while (!at_end() && digits.find(rest_.front()) != std::string_view::npos);
    return value;
  }

 private:
  std::string_view cell_;
  std::string_view rest_;
  const char* expected_;
};

/// `2024-03-31`, `31 Mar 2024` or `March 31, 2024`.
std::chrono::year_month_day take_day(Scanner& scan, bool is_year_first) {
  const auto separator = [&] { scan.expect(scan.skip(is_year_first ? "-/." : " -")); };
  unsigned year = 0;
  unsigned month = scan.month();
  unsigned day = 0;
  if (is_year_first) {
    year = scan.number(4, 9999);
    separator();
    month = scan.number(2, 12);
    separator();
    day = scan.number(2, 31);
  } else {
    if (month != 0) separator();
    day = scan.number(2, 31);
    if (month == 0) {
      separator();
      month = scan.month();
    }
    scan.skip(",");
    separator();
    year = scan.number(4, 9999);
    scan.expect(year >= 1000);
  }
  return {std::chrono::year{static_cast<int>(year)}, std::chrono::month{month},
          std::chrono::day{day}};
}

bool names_month(std::string_view cell) {
  if (cell.find_first_not_of("0123456789.") == std::string_view::npos) return false;
  const std::string text = lower_case(cell);
  return std::any_of(month_names.begin(), month_names.end(),
                     [&](std::string_view name) { return contains(text, name.substr(0, 3)); });
}

Time read_date(std::string_view cell, bool is_year_first) {
  using namespace std::chrono;
  Scanner scan{cell, "a date such as 2024-03-31 17:05:00"};
  const year_month_day date = take_day(scan, is_year_first);
  scan.expect(date.ok());
  Duration since = sys_days{date}.time_since_epoch();
  if (scan.at_end()) return Time{since};

  scan.expect(scan.skip(" Tt"));
  unsigned hour = scan.number(2, 23);
  scan.expect(scan.skip(":"));
  since += minutes{scan.number(2, 59)};
  if (scan.skip(":")) since += scan.seconds();
  scan.skip(" ");
  if (const bool is_pm = scan.skip_word("pm"); is_pm || scan.skip_word("am")) {
    scan.expect(hour >= 1 && hour <= 12);
    hour = hour % 12 + (is_pm ? 12 : 0);
    scan.skip(" ");
  }
  since += hours{hour};
  if (!scan.skip("Zz")) scan.skip_word("utc");
  if (const bool is_west = scan.skip("-"); is_west || scan.skip("+")) {
    Duration offset = hours{scan.number(2, 23)};
    if (scan.skip(":") || !scan.at_end()) offset += minutes{scan.number(2, 59)};
    since += is_west ? offset : -offset;
  }
  scan.expect(scan.at_end());
  return Time{since};
}

}  // namespace

double time_unit(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, double>, 7> units{
      {{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"min", 6e4}, {"h", 36e5}, {"d", 864e5}}};
  for (const auto& [known, milliseconds] : units) {
    if (known == lower_case(name)) return milliseconds;
  }
  reject(name, "is not a unit of time: ns, us, ms, s, min, h or d");
}

double size_unit(std::string_view name) {
  const std::string unit = lower_case(name);
  double bytes = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (unit == prefix + 'b' ||
        (bytes > 1 && (unit == prefix || unit == prefix + 'i' || unit == prefix + "ib")))
      return bytes;
    bytes *= 1024;
  }
  reject(name, "is not a unit of size: B, KiB, MiB, GiB or TiB");
}

double read_number(std::string_view cell, CellFormat format) {
  std::string text{cell.substr(cell.starts_with('+') && !cell.starts_with("+-") ? 1 : 0)};
  const std::size_t mark = text.find_first_of(format.point_may_group ? ",." : ",");
  if (mark <= 3 && mark + 4 == text.size() && text.front() != '0' && mark > 0 &&
      text.find_first_not_of("0123456789,.") == std::string::npos) {
    reject(cell, "may be a decimal or a number of thousands; write it without a group of three");
  }
  std::replace(text.begin(), text.end(), ',', '.');
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error == std::errc::result_out_of_range) reject(cell, "is out of range");
  if (error != std::errc{} || end != last || !std::isfinite(value)) reject(cell, "is not a number");
  return value;
}

Duration read_duration(std::string_view cell, CellFormat format) {
  if (cell.starts_with('-')) reject(cell, "is negative");
  if (!contains(cell, ":")) {
    return rounded(cell, read_number(cell, format) * format.unit,
                   static_cast<double>(max_duration.count()));
  }
  Scanner scan{cell, "a duration such as 1-02:30:00"};
  Duration value = std::chrono::hours{scan.number(5, 99'999)};
  if (scan.skip("-")) value = value * 24 + std::chrono::hours{scan.number(2, 23)};
  scan.expect(scan.skip(":"));
  value += std::chrono::minutes{scan.number(2, 59)};
  scan.expect(scan.skip(":"));
  value += scan.seconds();
  scan.expect(scan.at_end());
  return value;
}

bool is_date(std::string_view cell) {
  const auto is_separator = [](char letter) {
    return letter == '-' || letter == '/' || letter == '.';
  };
  const std::string_view head = cell.substr(0, cell.find_first_not_of("0123456789-/."));
  return names_month(cell) ||
         (!cell.starts_with('-') && std::count_if(head.begin(), head.end(), is_separator) == 2);
}

bool may_be_day(std::string_view cell) {
  const std::string_view whole = cell.substr(0, cell.find_first_of(".,"));
  const auto number = static_cast<unsigned>(whole_number(whole, 20'991'231).value_or(0));
  const std::chrono::month_day day{std::chrono::month{number / 100 % 100},
                                   std::chrono::day{number % 100}};
  return (number >= 36'526 && number <= 73'050) || (number >= 20'000'101 && day.ok());
}

Time read_time(std::string_view cell, CellFormat format) {
  if (!is_date(cell)) {
    return Time{rounded(cell, read_number(cell, format) * format.unit,
                        8 * static_cast<double>(max_duration.count()))};
  }
  const bool is_year_first = cell.find_first_not_of(digits) == 4;
  if (!is_year_first && !names_month(cell))
    reject(cell, "could be day or month first; write the year first");
  return read_date(cell, is_year_first);
}

Bytes read_size(std::string_view cell, CellFormat format) {
  const std::size_t end = cell.find_last_of(digits) + 1;
  const std::string_view unit = trimmed(cell.substr(end));
  if (end == 0) reject(cell, "is not a number");
  const double bytes =
      read_number(cell.substr(0, end), format) * (unit.empty() ? format.unit : size_unit(unit));
  if (bytes < 0) reject(cell, "is negative");
  if (bytes > 0x1p62) reject(cell, "is out of range; is its unit right?");
  return Bytes{std::llround(bytes)};
}

Quantity read_count(std::string_view cell, CellFormat format) {
  const double count = read_number(cell, format);
  if (count < 0) reject(cell, "is negative");
  if (count > max_gang_size) reject(cell, "is above the limit of a million");
  return count;
}

Quantity read_gpus(std::string_view cell, CellFormat format) {
  const Quantity count = read_count(cell, format);
  if (count > 1 && count.units() % Quantity::units_per_whole != 0)
    reject(cell, "is neither whole nor a fraction of one GPU");
  return count;
}

}  // namespace accelsched::io
