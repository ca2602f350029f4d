#pragma once

#include <string>
#include <vector>

#include <accelsched/sim/replay_figures.hpp>

#include "simulate_command.hpp"

namespace accelsched::cli {

struct Simulation {
  const SimulateOptions& options;
  std::string policy;
  const io::JobLog& log;
  std::size_t nodes;
  sim::Replay replay{};
  sim::ReplayFigures figures{};
};

/// What was run, and how it went, as sentences.
std::vector<std::string> headlines(const Simulation& run);

/// A heading row, then all jobs, each size and each queue.
std::vector<std::vector<std::string>> wait_rows(const sim::ReplayFigures& figures);

std::string simulation_text(const Simulation& run);
std::string simulation_json(const Simulation& run);

}  // namespace accelsched::cli
