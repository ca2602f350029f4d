#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace accelsched::cli {

struct ProbeOptions {
  /// With none, this machine is probed.
  std::vector<std::string> files;
  std::vector<std::string> columns;
  bool json = false;
  /// "text" or "spark".
  std::string format = "text";
  std::optional<std::size_t> pick;
};

/// Returns what is to be printed. Warnings go to standard error.
std::string run_probe(const ProbeOptions& options);

}  // namespace accelsched::cli
