#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/sim/pack.hpp>

namespace accelsched::sim {

struct CompareOptions {
  /// As `make_policy` names them. If empty, all.
  std::vector<std::string> policies{};
  /// If set, each seed draws its own arrivals with `inflate`.
  std::optional<double> load{};
  std::uint64_t first_seed = 1;
  std::size_t seeds = 1;
  /// Called before the first run and after each.
  std::function<void(std::size_t done, std::size_t total)> progress{};
};

/// One policy's figures, as means over the seeds.
struct PolicyFigures {
  std::string policy{};
  /// As `PackResult::curve`, as far as every seed reached.
  std::vector<double> curve{};
  /// The percentage of GPUs allocated at the end, and its standard deviation between seeds.
  double allocated_percent = 0;
  double deviation = 0;
  double refused = 0;
  IdleGpus idle_gpus{};
  double decisions_per_second = 0;
  /// The first seed's run, whole.
  PackResult sample{};
};

/// Packs the same arrivals with each policy.
std::vector<PolicyFigures> compare(const Workload& workload, const CompareOptions& options = {});

}  // namespace accelsched::sim
