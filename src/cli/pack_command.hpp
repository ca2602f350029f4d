#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace accelsched::cli {

/// An empty path means that the option was not given.
struct PackOptions {
  std::string nodes;
  std::string tasks;
  std::optional<std::string> policy;
  std::string placements;
  std::uint64_t seed = 1;
  bool json = false;
};

std::string policy_help();

/// Writes the files asked for, and returns what is to be printed.
std::string run_pack(const PackOptions& options);

}  // namespace accelsched::cli
