#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdio>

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
    if (total < 2 || isatty(STDERR_FILENO) == 0) return;
    const std::size_t filled = width * done / total;
    fmt::print(stderr, "\r[{:#<{}}{:.<{}}] {} of {}", "", filled, "", width - filled, done, total);
    drawn_ = true;
  }

 private:
  bool drawn_ = false;
};

}  // namespace accelsched::cli
