#pragma once

#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/handles.hpp>
#include <accelsched/resource/request.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched {

/// Names a reservation or a maintenance window until it ends.
using ReservationId = Handle<struct ReservationTag>;

/// Whole nodes, kept for one queue and those below it. Other jobs start there only if their limit
/// has them gone before it begins.
struct ReservationSpec {
  /// What `Scheduler::why` calls it.
  std::string name{};
  /// The queue that may use the nodes. It must exist.
  std::string queue{};

  /// Nodes to reserve by id.
  std::vector<NodeId> nodes{};
  /// How many more nodes the scheduler is to choose: those that come free soonest.
  std::size_t count = 0;
  /// What each chosen node must be able to hold.
  Request each{};

  /// By default, now.
  std::optional<Time> start{};
  /// By default, when it is cancelled.
  std::optional<Time> end{};
  /// Whether preemptible jobs of other queues that are still there at the start must leave.
  bool evicts = true;
  /// Whether best-effort jobs may use the nodes while the queue does not. It needs `Lending`.
  bool lends = false;
};

/// Nodes that nobody may use for a time. Jobs that would run into it are asked at once to be gone
/// by its start, and others start there only if they will be.
struct Maintenance {
  /// What `Scheduler::why` calls it.
  std::string name = "maintenance";
  /// The nodes to close; at least one.
  std::vector<NodeId> nodes{};
  /// When they close.
  Time start{};
  /// When they open again; by default, when it is cancelled.
  std::optional<Time> end{};
  /// Whether jobs that are still there at the start are stopped.
  bool enforced = true;
};

}  // namespace accelsched
