#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/sim/idle_gpus.hpp>
#include <accelsched/sim/workload.hpp>

namespace accelsched::sim {

/// Tasks whose nearest miss was the same.
struct RefusalCount {
  Rule rule = Rule::capacity;
  std::string resource{};
  std::size_t tasks = 0;
};

struct PackResult {
  /// As the last task left it.
  Cluster cluster{};
  /// One for each task, in order.
  std::vector<io::TaskPlacement> placements{};
  /// The commonest first.
  std::vector<RefusalCount> refusals{};
  IdleGpus idle_gpus{};
  /// Entry i is the percentage of GPUs allocated once i% of them had been asked for, up to 1,000%.
  /// The last entry is the end of the run.
  std::vector<double> curve{};
  /// Spent deciding, committing and explaining refusals.
  double seconds = 0;

  /// Of the GPUs, at the end.
  [[nodiscard]] double allocated_percent() const { return curve.empty() ? 0 : curve.back(); }
  [[nodiscard]] double decisions_per_second() const {
    return seconds > 0 ? static_cast<double>(placements.size()) / seconds : 0;
  }
};

/// A cluster of these nodes, in these slots.
Cluster make_cluster(const std::vector<NodeSpec>& nodes);

/// Offers the tasks in order to an empty cluster. None ends, and one that does not fit is dropped.
PackResult pack(const Workload& workload, AnyPolicy policy);

}  // namespace accelsched::sim
