#pragma once

#include <span>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/io/openb.hpp>

namespace accelsched::sim {

/// A cluster's idle GPUs, as the average GPU task sees them. The parts add up to all that is idle.
struct IdleGpus {
  /// GPUs that the task could run on now.
  double usable = 0;
  /// What is left on devices that have less room than the task takes.
  double slivers = 0;
  /// GPUs on nodes where too few devices have room.
  double scattered = 0;
  /// GPUs on nodes that lack the CPUs, memory or other resources to go with them.
  double stranded = 0;
  /// GPUs that have failed, or are of a model that the task does not accept.
  double unsuitable = 0;

  /// The idle GPUs that the task cannot use.
  [[nodiscard]] double fragmented() const { return slivers + scattered + stranded + unsuitable; }
  /// All the idle GPUs.
  [[nodiscard]] double total() const { return usable + fragmented(); }
};

/// Averages over up to 1,000 of the tasks that ask for GPUs, evenly spaced. If none does, all that
/// is idle counts as usable.
IdleGpus measure_idle_gpus(const Cluster& cluster, std::span<const io::Task> tasks);

}  // namespace accelsched::sim
