#pragma once

#include <string>
#include <vector>

#include <accelsched/resource/resource_vector.hpp>

namespace accelsched {

/// Amounts by name: `{cpus(64), resource("gpu", 0.3), resource("gpu_memory", 80_GiB)}`. A kind of
/// device counts shares, and that name with `_memory` their memory. What is not listed is not
/// bound.
using Quota = std::vector<Resource>;

struct QueueSpec {
  /// A path such as "eng/vision". Queues above it are made as needed, and count all below them.
  std::string name{};
  /// Against its siblings, for what is beyond their guarantees.
  Quantity weight = 1;
  /// Below this it goes first, and may preempt queues that are above theirs.
  Quota guarantee{};
  Quota limit{};
  /// Whether it may use more than its guarantee, or anything revocable.
  bool borrows = true;
  /// Whether others may use its guarantee while it does not.
  bool lends = true;
};

struct QueueStatus {
  /// What it and the queues below it hold, without the zeros.
  Quota used{};
  /// What their revocable runs have, which counts toward no share or quota.
  Quota borrowed{};
  /// The largest part of any resource of the cluster that this is, from 0 to 1.
  double share = 0;
  /// The decayed average of that; zero unless the order keeps a history.
  double past_share = 0;
  std::size_t waiting = 0;
  std::size_t running = 0;
};

}  // namespace accelsched
