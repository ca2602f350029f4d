#pragma once

#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/handles.hpp>
#include <accelsched/resource/request.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched {

using ReservationId = Handle<struct ReservationTag>;

/// Whole nodes, kept for one queue and those below it. Other jobs start there only if their limit
/// has them gone before it begins.
struct ReservationSpec {
  /// For explanations.
  std::string name{};
  std::string queue{};

  /// These nodes, and `count` more that could each hold `each`: those that come free soonest.
  std::vector<NodeId> nodes{};
  std::size_t count = 0;
  Request each{};

  /// By default from now, and for good.
  std::optional<Time> start{};
  std::optional<Time> end{};
  /// Whether preemptible jobs of other queues that are still there at the start must leave.
  bool evicts = true;
  /// Whether best-effort jobs may use the nodes while the queue does not. It needs `Lending`.
  bool lends = false;
};

/// Nodes that nobody may use for a time. Jobs that would run into it are asked at once to be gone
/// by its start, and others start there only if they will be.
struct Maintenance {
  std::string name = "maintenance";
  std::vector<NodeId> nodes{};
  Time start{};
  /// By default, until it is cancelled.
  std::optional<Time> end{};
  /// Whether jobs that are still there at the start are stopped.
  bool enforced = true;
};

}  // namespace accelsched
