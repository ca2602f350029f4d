#include "charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "html.hpp"

namespace accelsched::cli::html {
namespace {

constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;

/// The least round step that is no smaller than `rough`.
double round_step(double rough) {
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * decade >= rough) return multiple * decade;
  }
  return 10 * decade;
}

double round_time_step(double rough) {
  for (const double step : {1.0, 2.0, 5.0, 10.0, 30.0, minute, 2 * minute, 5 * minute, 10 * minute,
                            30 * minute, hour, 2 * hour, 6 * hour, 12 * hour}) {
    if (step >= rough) return step;
  }
  return day * round_step(std::max(rough / day, 1.0));
}

/// In the largest unit that is no larger than `step`.
std::string duration_label(double seconds, double step) {
  constexpr std::array<std::pair<double, const char*>, 3> units{
      {{day, "d"}, {hour, "h"}, {minute, "min"}}};
  for (const auto& [size, name] : units) {
    if (step >= size) return fmt::format("{:g} {}", seconds / size, name);
  }
  return fmt::format("{:g} s", seconds);
}

std::string date_label(double seconds, double step) {
  const std::tm date = fmt::gmtime(static_cast<std::time_t>(seconds));
  if (step >= day) return fmt::format("{:%Y-%m-%d}", date);
  return step >= minute ? fmt::format("{:%d %b %H:%M}", date) : fmt::format("{:%H:%M:%S}", date);
}

/// Round values that cover a range, and where they fall between two pixels.
class Axis {
 public:
  Axis(Scale scale, std::pair<double, double> range, double from_pixel, double to_pixel)
      : is_log_(scale == Scale::log_durations), from_pixel_(from_pixel), to_pixel_(to_pixel) {
    const auto [least, most] = range;
    is_log_ ? add_log_ticks(most) : add_even_ticks(scale, least, most);
    range_ = {ticks_.front().first, ticks_.back().first};
    if (scale != Scale::dates || most - least < 2) return;
    // A step of dates is long, and rounding out to it would leave much of the chart empty.
    range_ = range;
    std::erase_if(ticks_, [&](const auto& tick) {
      return tick.first < range.first || tick.first > range.second;
    });
  }

  [[nodiscard]] double pixel(double value) const {
    const double low = position(range_.first);
    return from_pixel_ +
           (to_pixel_ - from_pixel_) * (position(value) - low) / (position(range_.second) - low);
  }

  /// Values, and their labels.
  [[nodiscard]] const std::vector<std::pair<double, std::string>>& ticks() const { return ticks_; }

 private:
  [[nodiscard]] double position(double value) const {
    return is_log_ ? std::log(std::max(value, 1.0)) : value;
  }

  void add_even_ticks(Scale scale, double least, double most) {
    const double rough = std::max(most - least, 1.0) / (scale == Scale::dates ? 5 : 6);
    const double step = scale == Scale::numbers ? round_step(rough) : round_time_step(rough);
    const double first = step * std::floor(least / step);
    // The margin keeps a sum such as 100.0000001 from adding a step.
    const int steps = std::max(static_cast<int>(std::ceil((most - first) / step - 1e-6)), 1);
    for (int at = 0; at <= steps; ++at) {
      const double value = first + at * step;
      ticks_.emplace_back(value, scale == Scale::numbers ? fmt::format("{:g}", value)
                                 : scale == Scale::dates ? date_label(value, step)
                                                         : duration_label(value, step));
    }
  }

  void add_log_ticks(double most) {
    for (const double value : {1.0, 10.0, minute, 10 * minute, hour, 6 * hour, day}) {
      if (ticks_.size() < 2 || ticks_.back().first < most)
        ticks_.emplace_back(value, duration_label(value, value));
    }
    while (ticks_.back().first < most) {
      const double value = 10 * ticks_.back().first;
      ticks_.emplace_back(value, duration_label(value, value));
    }
  }

  bool is_log_;
  double from_pixel_;
  double to_pixel_;
  std::pair<double, double> range_;
  std::vector<std::pair<double, std::string>> ticks_;
};

std::pair<double, double> range_of(std::span<const std::vector<Point>> series, double Point::*value,
                                   bool with_zero) {
  std::vector<double> values;
  for (const std::vector<Point>& line : series) {
    for (const Point& point : line) values.push_back(point.*value);
  }
  if (values.empty() || with_zero) values.push_back(0);
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  return {*least, *most};
}

/// Puts each series on top of the one before, and closes it along the axis.
void stack(std::vector<std::vector<Point>>& series) {
  for (std::size_t at = 1; at < series.size(); ++at) {
    for (std::size_t point = 0; point < series[at].size(); ++point)
      series[at][point].y += series[at - 1].at(point).y;
  }
  for (std::vector<Point>& line : series) {
    if (!line.empty()) line.insert(line.end(), {{line.back().x, 0}, {line.front().x, 0}});
  }
}

}  // namespace

std::string line_chart(std::vector<std::vector<Point>> series, std::string_view x_label,
                       std::string_view y_label, ChartStyle style) {
  if (style.is_stacked) stack(series);
  const Axis x{style.x, range_of(series, &Point::x, false), 50, 485};
  const Axis y{Scale::numbers, range_of(series, &Point::y, style.from_zero), 295, 10};
  std::string svg = fmt::format(
      R"svg(<svg viewBox="0 0 520 340" role="img" aria-label="{1} against {0}" text-anchor="middle">)svg"
      R"svg(<text x="268" y="333">{0}</text><text transform="translate(12 152) rotate(-90)">{1}</text>)svg",
      escape(x_label), escape(y_label));
  for (const auto& [tick, label] : x.ticks()) {
    svg += fmt::format(
        R"(<path d="M{0:.1f} 10V295" stroke="#e4e7eb"/><text x="{0:.1f}" y="312">{1}</text>)",
        x.pixel(tick), label);
  }
  for (const auto& [tick, label] : y.ticks()) {
    svg += fmt::format(R"(<path d="M50 {0:.1f}H485" stroke="#e4e7eb"/>)"
                       R"(<text x="44" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)",
                       y.pixel(tick), label);
  }
  for (std::size_t at = series.size(); at-- > 0;) {  // the first is drawn on top
    svg += style.is_stacked
               ? fmt::format(R"(<polygon fill="{}" points=")", colour(at))
               : fmt::format(R"(<polyline fill="none" stroke-width="2" stroke="{}" points=")",
                             colour(at));
    for (const Point& point : series[at])
      svg += fmt::format("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y));
    svg += "\"/>";
  }
  return svg + "</svg>\n";
}

}  // namespace accelsched::cli::html
