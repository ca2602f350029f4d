#include <accelsched/io/spark_conf.hpp>

#include "../text.hpp"

namespace accelsched::io {
namespace {

using detail::Wide;

struct Suffix {
  std::string_view text;
  std::int64_t size;
};

/// How many whole `unit`s the text stands for. Empty unless it is digits and one of the suffixes.
std::optional<Wide> count_of(std::string_view text, Wide unit,
                             std::initializer_list<Suffix> suffixes) {
  if (unit <= 0) throw InvalidInput("a unit must be above zero");
  const std::string lower = lower_case(trimmed(text));
  const std::size_t digits = leading_digits(lower).size();
  if (digits == 0) return std::nullopt;
  const auto count = whole_number(lower.substr(0, digits), INT64_MAX);
  if (!count) throw InvalidInput(shown(text) + " is too large");
  if (digits == lower.size()) return *count;
  for (const Suffix& suffix : suffixes) {
    if (suffix.text == lower.substr(digits)) return Wide{*count} * suffix.size / unit;
  }
  return std::nullopt;
}

}  // namespace

Bytes parse_spark_size(std::string_view text, Bytes unit) {
  constexpr std::int64_t k = 1024;
  constexpr std::int64_t m = k * k;
  constexpr std::int64_t g = m * k;
  const auto count = count_of(text, unit.units(),
                              {{"b", 1},
                               {"k", k},
                               {"kb", k},
                               {"m", m},
                               {"mb", m},
                               {"g", g},
                               {"gb", g},
                               {"t", g * k},
                               {"tb", g * k},
                               {"p", g * m},
                               {"pb", g * m}});
  if (!count) {
    throw InvalidInput(shown(text) + " is not a size: write a whole number and then b, k, m, g, " +
                       "t or p, as in 1536m or 4g");
  }
  if (*count > INT64_MAX / unit.units()) throw InvalidInput(shown(text) + " is too large");
  return unit * static_cast<std::int64_t>(*count);
}

Duration parse_spark_time(std::string_view text, Duration unit) {
  constexpr std::int64_t second = 1'000'000;
  const auto count = count_of(text, Wide{unit.count()} * 1000,
                              {{"us", 1},
                               {"ms", 1000},
                               {"s", second},
                               {"m", 60 * second},
                               {"min", 60 * second},
                               {"h", 3600 * second},
                               {"d", 86'400 * second}});
  if (!count) {
    throw InvalidInput(shown(text) + " is not a time: write a whole number and then us, ms, s, " +
                       "min, h or d, as in 1500ms");
  }
  if (*count > INT64_MAX / unit.count()) throw InvalidInput(shown(text) + " is too large");
  return unit * static_cast<std::int64_t>(*count);
}

}  // namespace accelsched::io
