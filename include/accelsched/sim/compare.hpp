#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/sim/pack.hpp>

namespace accelsched::sim {

/// Makes a policy for one run, from its arrivals and its seed.
using PolicyMaker = std::function<AnyPolicy(const Workload& arrivals, std::uint64_t seed)>;

/// The settings of `compare`.
struct CompareOptions {
  /// The policies to run, as `make_policy` names them. If empty, all of those.
  std::vector<std::string> policies{};
  /// If set, each seed draws its own arrivals up to this load, with `inflate`.
  std::optional<double> load{};
  /// The seed of the first round. Each later round takes the next number.
  std::uint64_t first_seed = 1;
  /// The number of rounds; at least 1.
  std::size_t seeds = 1;
  /// Called now and then with the runs that are done, and their number in all. It may throw.
  std::function<void(std::size_t done, std::size_t total)> progress{};
  /// Policies of your own, which `policies` may name too.
  std::map<std::string, PolicyMaker> own_policies{};
};

/// One policy's figures, as means over the seeds.
struct PolicyFigures {
  /// The policy's name.
  std::string policy{};
  /// As `PackResult::curve`, as far as every seed reached.
  std::vector<double> curve{};
  /// The percentage of GPUs allocated at the end.
  double allocated_percent = 0;
  /// The standard deviation of that percentage between seeds.
  double deviation = 0;
  /// The number of tasks that were refused.
  double refused = 0;
  /// Why the other GPUs were idle at the end.
  IdleGpus idle_gpus{};
  /// The speed of placing, by this machine's clock.
  double decisions_per_second = 0;
  /// The first seed's run, whole.
  PackResult sample{};
};

/// Packs the same arrivals with each policy. Throws `InvalidInput` for an unknown name.
std::vector<PolicyFigures> compare(const Workload& workload, const CompareOptions& options = {});

}  // namespace accelsched::sim
