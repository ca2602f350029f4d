#include "cells.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include <accelsched/placement/gang.hpp>

#include "../text.hpp"
#include "dates.hpp"

namespace accelsched::io {
namespace {

[[noreturn]] void reject(std::string_view cell, const std::string& cause) {
  throw InvalidInput(shown(cell) + ' ' + cause);
}

Duration rounded(std::string_view cell, double milliseconds, double most) {
  if (std::abs(milliseconds) > most) reject(cell, "is out of range; is its unit right?");
  return Duration{std::llround(milliseconds)};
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
  if (const auto value = real_number(text)) return *value;
  reject(cell, exact_decimal(text) ? "is out of range" : "is not a number");
}

Duration read_duration(std::string_view cell, CellFormat format) {
  if (cell.starts_with('-')) reject(cell, "is negative");
  if (!contains(cell, ":")) {
    return rounded(cell, read_number(cell, format) * format.unit,
                   static_cast<double>(max_duration.count()));
  }
  if (const auto duration = clock_duration_in(cell)) return *duration;
  reject(cell, "is not a duration such as 1-02:30:00");
}

bool is_date(std::string_view cell) {
  const auto is_separator = [](char letter) {
    return letter == '-' || letter == '/' || letter == '.';
  };
  const std::string_view head = cell.substr(0, cell.find_first_not_of("0123456789-/."));
  return (!cell.starts_with('-') && std::count_if(head.begin(), head.end(), is_separator) == 2) ||
         names_month(cell);
}

bool may_be_day(std::string_view cell) {
  const std::string_view whole = cell.substr(0, cell.find_first_of(".,"));
  const auto number = static_cast<unsigned>(whole_number(whole, 20'991'231).value_or(0));
  const std::chrono::month_day day{std::chrono::month{number / 100 % 100},
                                   std::chrono::day{number % 100}};
  // A spreadsheet counts days from 1900, so 36,526 to 73,050 are the years 2000 to 2099.
  return (number >= 36'526 && number <= 73'050) || (number >= 20'000'101 && day.ok());
}

Time read_time(std::string_view cell, CellFormat format) {
  if (!is_date(cell)) {
    return Time{rounded(cell, read_number(cell, format) * format.unit,
                        8 * static_cast<double>(max_duration.count()))};
  }
  if (leading_digits(cell).size() != 4 && !names_month(cell))
    reject(cell, "could be day or month first; write the year first");
  if (const auto date = date_in(cell)) return *date;
  reject(cell, "is not a date such as 2024-03-31 17:05:00");
}

Bytes read_size(std::string_view cell, CellFormat format) {
  const std::size_t end = cell.find_last_of("0123456789") + 1;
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
