#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/quota/queue_tree.hpp>

namespace accelsched::detail {

/// Within one scheduling cycle, keeps quota for the blocked jobs that the cycle has passed. Without
/// it, a stream of small jobs would starve a large one of quota, as it would of room without
/// backfill bookings.
class QuotaGuard {
 public:
  explicit QuotaGuard(const QueueTree& queues) : queues_(queues) {}

  void clear() {
    awaited_.clear();
    booked_.clear();
  }

  /// The job waits for this quota, so no later job may have any of it.
  void note_waiting(const Job& job, const QuotaBreach& breach) {
    awaited_.push_back({job.id, breach});
  }

  /// The job is booked to start then, so a later job that would still be running must leave it its
  /// quota.
  void note_booked(const Job& job, Time start) {
    if (queues_.is_limited(*job.queue)) booked_.push_back({&job, start});
  }

  /// The earlier job, if any, for whose sake the queue may not take `demand` until `end`.
  [[nodiscard]] std::optional<JobId> kept_for(const Queue& queue, const Usage& demand,
                                              Time end) const {
    for (const auto& [job, breach] : awaited_) {
      // A limit binds the queues within it, and an idle guarantee those outside.
      if (demand[breach.resource] > 0 && queue.is_within(breach.queue) != breach.kept_idle)
        return job;
    }
    const auto overlaps = [end](const Booked& booked) { return booked.start < end; };
    const auto first = std::ranges::find_if(booked_, overlaps);
    if (first == booked_.end() || queues_.breach(queue, demand, Counting::present))
      return std::nullopt;
    std::vector<ExtraUsage> extras;
    for (const Booked& booked : booked_) {
      if (overlaps(booked)) extras.push_back({booked.job->queue, &booked.job->demand()});
    }
    if (!queues_.breach(queue, demand, Counting::present, extras)) return std::nullopt;
    return first->job->id;
  }

 private:
  struct Awaited {
    JobId job;
    QuotaBreach breach;
  };
  struct Booked {
    const Job* job;
    Time start;
  };

  const QueueTree& queues_;
  std::vector<Awaited> awaited_;
  std::vector<Booked> booked_;
};

}  // namespace accelsched::detail
