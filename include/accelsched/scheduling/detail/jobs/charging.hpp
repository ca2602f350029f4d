#pragma once

#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/quota/queue_tree.hpp>

namespace accelsched::detail {

/// Enters a running member's usage in its queue's account, as `used` or as `leaving`. A revocable
/// run is only ever `borrowed`.
inline void charge_member(QueueTree& queues, const Job& job, Usage Account::*column,
                          const Usage& usage, int sign) {
  if (!job.run->is_revocable) return queues.charge(*job.queue, column, usage, sign);
  if (column == &Account::used) queues.charge(*job.queue, &Account::borrowed, usage, sign);
}

}  // namespace accelsched::detail
