#pragma once

// Charts for a report page, in SVG.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace accelsched::cli::html {

struct Point {
  double x;
  double y;
};

/// What an axis shows. All but numbers are given in seconds, and dates count from 1970.
enum class Scale : std::uint8_t { numbers, durations, log_durations, dates };

struct ChartStyle {
  Scale x = Scale::numbers;
  /// Whether the y axis begins at zero.
  bool from_zero = false;
  /// Whether each series is an area on top of those before it. They must have the same x values.
  bool is_stacked = false;
};

/// One line or area for each series, and axes that fit the points.
std::string line_chart(std::vector<std::vector<Point>> series, std::string_view x_label,
                       std::string_view y_label, ChartStyle style = {});

}  // namespace accelsched::cli::html
