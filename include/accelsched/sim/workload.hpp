#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <accelsched/io/openb.hpp>

namespace accelsched::sim {

/// Nodes, and the tasks that arrive for them, in order.
struct Workload {
  /// The cluster.
  std::vector<NodeSpec> nodes{};
  /// The tasks, in order of arrival.
  std::vector<io::Task> tasks{};
};

/// The settings of `synthetic_workload`.
struct SyntheticOptions {
  /// The number of nodes.
  std::size_t nodes = 400;
  /// Tasks arrive until they have asked for this multiple of the GPUs.
  double load = 1.1;
  /// Seeds the nodes and the tasks.
  std::uint64_t seed = 1;
};

/// A made-up cluster of five kinds of node, with a mix of notebooks, inference, training and
/// CPU-only work. The same options give the same workload in every build.
Workload synthetic_workload(const SyntheticOptions& options = {});

/// The arrivals of the fill experiment: the tasks shuffled, then drawn again at random, for as long
/// as they have asked for no more than `load` times the GPUs.
Workload inflate(const Workload& workload, double load, std::uint64_t seed);

/// `count` nodes of the same kinds in the same proportions, with names of their own.
std::vector<NodeSpec> scale_nodes(const std::vector<NodeSpec>& nodes, std::size_t count);

/// Whether `gpus_asked` is above zero for any task.
bool asks_for_gpus(const Workload& workload);

/// The GPUs that a request asks for as a share; a request for device memory alone counts as none.
Quantity gpus_asked(const Request& request);

/// The number of GPUs on all the nodes.
std::size_t gpu_count(const Workload& workload);

}  // namespace accelsched::sim
