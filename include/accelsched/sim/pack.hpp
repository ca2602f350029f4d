#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/sim/idle_gpus.hpp>
#include <accelsched/sim/workload.hpp>

namespace accelsched::sim {

/// The refused tasks whose nearest miss had the same cause.
struct RefusalCount {
  /// The rule that the nearest node failed.
  Rule rule = Rule::capacity;
  /// The resource or kind of device that the rule concerns.
  std::string resource{};
  /// How many tasks were refused so.
  std::size_t tasks = 0;
};

/// The outcome of `pack`.
struct PackResult {
  /// The cluster as the last task left it.
  Cluster cluster{};
  /// Where each task went, in the order of the tasks.
  std::vector<io::TaskPlacement> placements{};
  /// The causes of refusal, the commonest first.
  std::vector<RefusalCount> refusals{};
  /// Why GPUs were idle at the end.
  IdleGpus idle_gpus{};
  /// Entry i is the percentage of GPUs allocated once i% of them had been asked for, up to 1,000%.
  /// The last entry is the end of the run.
  std::vector<double> curve{};
  /// The time spent deciding, committing and explaining refusals.
  double seconds = 0;

  /// The percentage of the GPUs that was allocated at the end.
  [[nodiscard]] double allocated_percent() const { return curve.empty() ? 0 : curve.back(); }
  /// The speed of placing, by this machine's clock.
  [[nodiscard]] double decisions_per_second() const {
    return seconds > 0 ? static_cast<double>(placements.size()) / seconds : 0;
  }
};

/// An empty cluster, in which each node's slot is its position in the list.
Cluster make_cluster(const std::vector<NodeSpec>& nodes);

/// Offers the tasks in order to an empty cluster. None ends, and one that does not fit is dropped.
/// `progress` is called every few tasks, and may throw to stop the run.
PackResult pack(const Workload& workload, AnyPolicy policy,
                const std::function<void()>& progress = {});

}  // namespace accelsched::sim
