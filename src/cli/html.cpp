#include "html.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

namespace accelsched::cli::html {
namespace {

constexpr std::string_view base_style = R"(
body{font:15px/1.5 system-ui,sans-serif;color:#1f2933;background:#fff;max-width:1060px;margin:2em auto;padding:0 1em}
h1{margin-bottom:0}h2{margin:1.8em 0 .2em}p{color:#52606d;margin:.3em 0 .8em}
table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}
th,td{padding:.3em .6em;text-align:right;border-bottom:1px solid #e4e7eb;white-space:nowrap}
th:first-child,td:first-child{text-align:left}
.legend span{margin-right:1.2em;white-space:nowrap}
.legend b{display:inline-block;width:.8em;height:.8em;margin-right:.35em}
svg{width:520px;max-width:100%;font-size:12px}svg text{fill:#52606d}
)";

/// Round numbers that cover a range, and where they fall between two pixels.
class Axis {
 public:
  Axis(double least, double most, double from_pixel, double to_pixel)
      : from_pixel_(from_pixel), to_pixel_(to_pixel) {
    const double rough = std::max(most - least, 1.0) / 6;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    for (const double multiple : {10, 5, 2, 1}) {
      if (multiple * decade >= rough) step_ = multiple * decade;
    }
    low_ = step_ * std::floor(least / step_);
    steps_ = std::max(static_cast<int>(std::ceil((most - low_) / step_)), 1);
  }

  [[nodiscard]] double pixel(double value) const {
    return from_pixel_ + (to_pixel_ - from_pixel_) * (value - low_) / (step_ * steps_);
  }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (int tick = 0; tick <= steps_; ++tick) values.push_back(low_ + tick * step_);
    return values;
  }

 private:
  double from_pixel_;
  double to_pixel_;
  double low_ = 0;
  double step_ = 1;
  int steps_ = 1;
};

Axis axis_for(std::span<const std::vector<Point>> series, double Point::*value, double from_pixel,
              double to_pixel) {
  std::vector<double> values;
  for (const std::vector<Point>& line : series) {
    for (const Point& point : line) values.push_back(point.*value);
  }
  if (values.empty()) values.push_back(0);
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  return {*least, *most, from_pixel, to_pixel};
}

}  // namespace

std::string escape(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool is_markup = std::string_view{"&<>\"'"}.find(letter) != std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return safe;
}

std::string page(std::string_view title, std::string_view extra_style, std::string_view body) {
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}{2}</style></head>\n<body><h1>{0}</h1>\n{3}</body></html>\n",
      escape(title), base_style, extra_style, body);
}

std::string_view colour(std::size_t series) {
  // The palette of Okabe and Ito.
  constexpr std::array<std::string_view, 7> colours{"#0072b2", "#d55e00", "#009e73", "#e69f00",
                                                    "#cc79a7", "#56b4e9", "#000000"};
  return colours[series % colours.size()];
}

std::string legend(std::span<const std::string> names) {
  std::string markup = "<p class=\"legend\">";
  for (std::size_t at = 0; at < names.size(); ++at) {
    markup += fmt::format("<span><b style=\"background:{}\"></b>{}</span> ", colour(at),
                          escape(names[at]));
  }
  return markup + "</p>\n";
}

std::string table(std::span<const std::vector<std::string>> rows) {
  std::string markup = "<table>";
  const char* tag = "th";
  for (const std::vector<std::string>& row : rows) {
    markup += "<tr>";
    for (const std::string& cell : row) markup += fmt::format("<{0}>{1}</{0}>", tag, escape(cell));
    markup += "</tr>\n";
    tag = "td";
  }
  return markup + "</table>\n";
}

std::string line_chart(std::span<const std::vector<Point>> series, std::string_view x_label,
                       std::string_view y_label) {
  const Axis x = axis_for(series, &Point::x, 50, 505);
  const Axis y = axis_for(series, &Point::y, 295, 10);
  std::string svg = fmt::format(
      R"svg(<svg viewBox="0 0 520 340" role="img" aria-label="{1} against {0}" text-anchor="middle">)svg"
      R"svg(<text x="278" y="333">{0}</text><text transform="translate(12 152) rotate(-90)">{1}</text>)svg",
      escape(x_label), escape(y_label));
  for (const double tick : x.ticks()) {
    svg += fmt::format(
        R"(<path d="M{0:.1f} 10V295" stroke="#e4e7eb"/><text x="{0:.1f}" y="312">{1:g}</text>)",
        x.pixel(tick), tick);
  }
  for (const double tick : y.ticks()) {
    svg += fmt::format(R"(<path d="M50 {0:.1f}H505" stroke="#e4e7eb"/>)"
                       R"(<text x="44" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
                       y.pixel(tick), tick);
  }
  for (std::size_t at = series.size(); at-- > 0;) {  // the first is drawn on top
    svg +=
        fmt::format(R"(<polyline fill="none" stroke-width="2" stroke="{}" points=")", colour(at));
    for (const Point& point : series[at])
      svg += fmt::format("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y));
    svg += "\"/>";
  }
  return svg + "</svg>\n";
}

}  // namespace accelsched::cli::html
