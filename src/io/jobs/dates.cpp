#include "dates.hpp"

#include <chrono>
#include <ctime>
#include <string>

#include "../text.hpp"

namespace accelsched::io {
namespace {

/// Matches text from the left against formats of `strptime`.
class DateText {
 public:
  explicit DateText(std::string text) : text_(std::move(text)) {}

  /// If the format matches, moves past it and keeps its values in `fields()`.
  bool take(const char* format) {
    const char* const end = strptime(text_.c_str() + taken_, format, &fields_);
    if (end != nullptr) taken_ = static_cast<std::size_t>(end - text_.c_str());
    return end != nullptr;
  }

  /// Moves past one letter, if it is among these.
  bool take_any_of(std::string_view letters) {
    const bool found = letters.find(text_[taken_]) != std::string_view::npos;
    if (found) ++taken_;
    return found;
  }

  /// `SS[.fff]`, cut to the millisecond. No format of `strptime` reads a fraction.
  std::optional<Duration> take_seconds() {
    if (!take("%S") || fields_.tm_sec > 60) return std::nullopt;
    const Duration whole = std::chrono::seconds{fields_.tm_sec};
    if (!take_any_of(".,")) return whole;
    const std::string digits{leading_digits(std::string_view{text_}.substr(taken_))};
    taken_ += digits.size();
    const auto fraction = exact_decimal('.' + digits, 3);
    if (!fraction) return std::nullopt;
    return whole + Duration{static_cast<Duration::rep>(fraction->units)};
  }

  [[nodiscard]] const std::tm& fields() const { return fields_; }
  [[nodiscard]] bool at_end() const { return taken_ == text_.size(); }

 private:
  std::string text_;
  std::size_t taken_ = 0;
  std::tm fields_{};
};

/// With one dash between the three parts of the day, whatever stood there.
std::string with_dashed_day(std::string text) {
  constexpr const char* separators = " ,-./";
  std::size_t at = 0;
  for (int gap = 0; gap < 2; ++gap, ++at) {
    at = text.find_first_of(separators, at);
    if (at == std::string::npos) break;
    text.replace(at, text.find_first_not_of(separators, at) - at, "-");
  }
  return text;
}

std::optional<std::chrono::sys_days> take_day(DateText& text, bool is_year_first) {
  const bool is_read =
      is_year_first ? text.take("%Y-%m-%d") : text.take("%d-%b-%Y") || text.take("%b-%d-%Y");
  const int year = text.fields().tm_year + 1900;
  const auto day = std::chrono::year{year} / (text.fields().tm_mon + 1) / text.fields().tm_mday;
  const bool may_lack_century = !is_year_first && year < 1000;
  if (!is_read || may_lack_century || !day.ok()) return std::nullopt;
  return day;
}

std::optional<Duration> take_time_of_day(DateText& text) {
  if (!text.take("%H:%M")) return std::nullopt;
  int hour = text.fields().tm_hour;
  const std::chrono::minutes minutes{text.fields().tm_min};
  const auto seconds = text.take(":") ? text.take_seconds() : Duration{};
  if (!seconds) return std::nullopt;
  if (const bool is_pm = text.take(" pm"); is_pm || text.take(" am")) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (is_pm ? 12 : 0);
  }
  return std::chrono::hours{hour} + minutes + *seconds;
}

/// How far the zone is ahead of UTC: `Z`, `UTC`, `+02:00`, `-0530` or `UTC+2`. Zero if none is
/// given.
Duration take_offset(DateText& text) {
  if (!text.take(" z")) text.take(" utc");
  const bool is_west = text.take(" -%H");
  if (!is_west && !text.take(" +%H")) return Duration{};
  Duration offset = std::chrono::hours{text.fields().tm_hour};
  if (text.take(":%M") || text.take("%M")) offset += std::chrono::minutes{text.fields().tm_min};
  return is_west ? -offset : offset;
}

}  // namespace

bool names_month(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool may_be_letter = text.front() >= 'A';  // plain numbers need no call to strptime
    if (may_be_letter && DateText{std::string(text.substr(0, 3))}.take("%b")) return true;
  }
  return false;
}

std::optional<Time> date_in(std::string_view text) {
  DateText date{with_dashed_day(lower_case(text))};
  const auto day = take_day(date, leading_digits(text).size() == 4);
  if (!day) return std::nullopt;
  const Time midnight{day->time_since_epoch()};
  if (date.at_end()) return midnight;
  if (!date.take_any_of(" t")) return std::nullopt;
  const auto time = take_time_of_day(date);
  const Duration offset = take_offset(date);
  if (!time || !date.at_end()) return std::nullopt;
  return midnight + *time - offset;
}

std::optional<Duration> clock_duration_in(std::string_view text) {
  const std::string_view first = leading_digits(text);
  const auto count = whole_number(first, 99'999);
  if (!count) return std::nullopt;
  DateText rest{std::string(text.substr(first.size()))};
  Duration duration = std::chrono::hours{*count};
  if (rest.take("-%H")) duration = duration * 24 + std::chrono::hours{rest.fields().tm_hour};
  const auto seconds = rest.take(":%M:") ? rest.take_seconds() : std::nullopt;
  if (!seconds || !rest.at_end()) return std::nullopt;
  return duration + std::chrono::minutes{rest.fields().tm_min} + *seconds;
}

}  // namespace accelsched::io
