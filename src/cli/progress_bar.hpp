#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <optional>

#include <fmt/format.h>

namespace accelsched::cli {

/// Draws on standard error if that is a terminal, and erases the bar when it is destroyed.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (drawn_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  }

  void show(std::size_t done, std::size_t total) {
    constexpr std::size_t width = 30;
    if (total < 2 || !is_terminal_) return;
    const auto now = std::chrono::steady_clock::now();
    if (drawn_ && now - *drawn_ < std::chrono::milliseconds{100}) return;
    const std::size_t filled = width * done / total;
    fmt::print(stderr, "\r[{:#<{}}{:.<{}}] {} of {}", "", filled, "", width - filled, done, total);
    drawn_ = now;
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::optional<std::chrono::steady_clock::time_point> drawn_;
};

}  // namespace accelsched::cli
