#pragma once

#include <string>
#include <vector>

namespace accelsched::cli {

struct PlanOptions {
  std::string conf;
  /// Each is KEY=VALUE.
  std::vector<std::string> pairs;
  std::vector<std::string> yarn;
  std::string nodes;
  bool json = false;
};

/// Returns what is to be printed, warnings included.
std::string run_plan(const PlanOptions& options);

}  // namespace accelsched::cli
