#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace accelsched::cli {

/// An empty path means that the option was not given.
struct SimulateOptions {
  std::string jobs;
  std::vector<std::string> columns;
  std::string nodes;
  std::string cluster;
  std::string order = "fifo";
  std::string backfill = "easy";
  std::size_t depth = 500;
  std::string policy;
  std::vector<std::string> queues;
  bool preempt = false;
  std::string defrag = "off";
  std::string schedule;
  std::string report;
  bool json = false;
};

/// Writes the files asked for, and returns what is to be printed.
std::string run_simulate(const SimulateOptions& options);

}  // namespace accelsched::cli
