#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace accelsched::cli {

/// An empty path means that the option was not given.
struct PackOptions {
  std::string nodes;
  std::string tasks;
  std::vector<std::string> policies;
  std::string placements;
  std::string report;
  bool compare = false;
  std::optional<double> inflate;
  std::size_t seeds = 1;
  std::uint64_t seed = 1;
  bool json = false;
};

std::string policy_help();

/// Writes the files asked for, and returns what is to be printed.
std::string run_pack(const PackOptions& options);

}  // namespace accelsched::cli
