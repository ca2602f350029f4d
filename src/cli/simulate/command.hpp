#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace accelsched::cli {

/// An empty value means that the option was not given. Lists have several only with `compare`.
struct SimulateOptions {
  std::string jobs;
  std::vector<std::string> columns;
  /// Listings of nodes, partitions and the topology.
  std::vector<std::string> nodes;
  std::vector<std::string> levels;
  std::vector<std::string> clusters;
  std::vector<std::size_t> node_counts;
  std::vector<std::string> orders;
  std::vector<std::string> weights;
  std::vector<std::string> backfills;
  std::size_t depth = 500;
  std::vector<std::string> policies;
  std::vector<std::string> queues;
  std::optional<bool> preempt;
  std::string defrag;
  bool compare = false;
  std::string why;
  std::string from;
  std::string until;
  std::string schedule;
  std::string report;
  bool json = false;
  /// Whether a run keeps where each job ran, even without `schedule`.
  bool keeps_schedule = false;
  /// Whether `compare` without lists tries every order, under two backfills.
  bool widens_lone_run = true;
};

/// Writes the files asked for, and returns what is to be printed.
std::string run_simulate(const SimulateOptions& options);

}  // namespace accelsched::cli
