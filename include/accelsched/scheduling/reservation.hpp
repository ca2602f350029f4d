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
};

}  // namespace accelsched
