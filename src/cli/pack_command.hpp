#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/sim/compare.hpp>

#include "caller.hpp"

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

struct Packing {
  std::vector<sim::PolicyFigures> figures;
  /// What was packed, as a sentence.
  std::string subject;
};

std::string policy_help();

/// Reads the files and runs the policies. It writes nothing.
Packing pack(const PackOptions& options, const Caller& caller);
/// What the command prints: a summary, or with `as_json` the figures.
std::string output_of(const Packing& packing, const PackOptions& options, bool as_json);

/// Writes the files asked for, and returns what is to be printed.
std::string run_pack(const PackOptions& options);

}  // namespace accelsched::cli
