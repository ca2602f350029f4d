#include "html.hpp"

#include <array>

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

}  // namespace accelsched::cli::html
