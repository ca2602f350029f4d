#include "log.hpp"

#include <algorithm>
#include <ctime>
#include <iostream>

#include <fmt/chrono.h>

namespace accelsched::kube {

Time wall_time() {
  return Time{std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch())};
}

std::string timestamp(Time time, bool with_micros) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  const std::string fraction =
      fmt::format(".{:03}000", (time.time_since_epoch() - seconds).count());
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}{}Z", fmt::gmtime(seconds.count()),
                     with_micros ? fraction : "");
}

std::optional<Time> time_in(const std::string& text) {
  std::tm parts{};
  if (strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr) return std::nullopt;
  return Time{std::chrono::seconds{std::max<std::time_t>(timegm(&parts), 0)}};
}

void log(const std::string& text) {
  std::string line = timestamp(wall_time()) + ' ' + text;
  // Annotations are anyone's text, and must not forge a line.
  std::ranges::replace_if(
      line, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
  std::cerr << line + '\n';
}

}  // namespace accelsched::kube
