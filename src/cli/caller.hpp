#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/scheduling/order.hpp>
#include <accelsched/scheduling/queue.hpp>
#include <accelsched/sim/compare.hpp>

#include "warnings.hpp"

namespace accelsched::cli {

/// What `pack` and `simulate` get from the program that runs them, beyond what a command line can
/// say. That program is the command, or the Python package.
struct Caller {
  /// Texts that stand in for the files of these names.
  std::map<std::string, std::string> texts{};
  /// Policies that the options may name, as they do the built-in ones.
  std::map<std::string, sim::PolicyMaker> policies{};
  /// Likewise, orders.
  std::map<std::string, AnyOrder> orders{};
  /// Queues, beside those of the options.
  std::vector<QueueSpec> queues{};
  /// Whether copies of the policies and orders may run on other threads.
  bool allows_threads = true;

  Warn warn = cli::warn;
  /// Called often, and on the caller's thread. It may throw to stop the work.
  std::function<void(std::size_t done, std::size_t total)> progress{};

  [[nodiscard]] io::TextFile read(const std::string& path) const {
    const auto given = texts.find(path);
    return given != texts.end() ? io::TextFile{path, given->second} : io::read_text(path);
  }
};

}  // namespace accelsched::cli
