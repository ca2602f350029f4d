#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace accelsched::cli {

/// The arguments of `accelsched replay`. An empty name leaves the log's own setting in force.
struct ReplayOptions {
  std::string log;
  std::optional<std::string> why;
  std::string at;
  std::string order;
  std::string policy;
  std::string backfill;
  std::size_t depth = 500;
  std::optional<bool> preempt;
  std::string defrag;
  bool json = false;
};

struct ReplayOutput {
  std::string text;
  /// Whether any decision differs from the recorded one.
  bool differs = false;
};

ReplayOutput run_replay(const ReplayOptions& options);

}  // namespace accelsched::cli
