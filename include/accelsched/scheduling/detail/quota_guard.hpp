#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/books.hpp>

namespace accelsched::detail {

/// Within one pass, keeps for the jobs that it has passed the quota that they need. Without that, a
/// stream of small jobs would starve a large one of quota as it would of room.
class QuotaGuard {
 public:
  explicit QuotaGuard(Books& books) : books_(books) {}

  void clear() {
    awaited_.clear();
    booked_.clear();
  }

  /// The job waits for this quota, so no later job may have any of it.
  void note_waiting(const Job& job, const Queues::Breach& breach) {
    awaited_.push_back({job.id, breach});
  }

  /// The job is to start then, so a later job that would still be running must leave it its quota.
  void note_booked(const Job& job, Time start) {
    if (books_.queues.binds(*job.queue)) booked_.push_back({&job, start});
  }

  /// The job for whose sake this one may not take `demand` until `end`.
  [[nodiscard]] std::optional<JobId> objector(const Queue& queue, const Usage& demand,
                                              Time end) const {
    for (const auto& [job, breach] : awaited_) {
      if (demand[breach.of] > 0 && queue.is_within(breach.queue) != breach.kept_idle) return job;
    }
    const auto is_in_the_way = [end](const Booked& booked) { return booked.start < end; };
    const auto first = std::find_if(booked_.begin(), booked_.end(), is_in_the_way);
    if (first == booked_.end() || books_.queues.breach(queue, demand, Queues::Count::present))
      return std::nullopt;
    const auto promise = [&](int sign) {
      for (const Booked& booked : booked_) {
        if (!is_in_the_way(booked)) continue;
        books_.queues.book(*booked.job->queue, &Account::promised, booked.job->work->demand, sign,
                           books_.now());
      }
    };
    promise(+1);
    const bool is_over = books_.queues.breach(queue, demand, Queues::Count::present).has_value();
    promise(-1);
    return is_over ? std::optional{first->job->id} : std::nullopt;
  }

 private:
  struct Awaited {
    JobId job;
    Queues::Breach breach;
  };
  struct Booked {
    const Job* job;
    Time start;
  };

  Books& books_;
  std::vector<Awaited> awaited_;
  std::vector<Booked> booked_;
};

}  // namespace accelsched::detail
