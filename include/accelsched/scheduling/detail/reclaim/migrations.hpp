#pragma once

#include <map>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/timeline/timeline.hpp>

namespace accelsched::detail {

/// Owns the room that is kept for jobs that defragmentation stops in order to restart them
/// elsewhere.
class Migrations {
 public:
  explicit Migrations(Timeline& timeline) : timeline_(timeline) {}

  /// Null unless the job is migrating.
  [[nodiscard]] const Booking* target_of(const Job& job) const {
    const auto found = targets_.find(job.position);
    return found != targets_.end() ? &found->second : nullptr;
  }

  /// The migrating jobs in order. It is a copy, so they can be restarted in a loop.
  [[nodiscard]] std::vector<Job*> jobs() const { return jobs_in(targets_); }

  void set_target(const Job& job, Booking target) {
    drop_target(job);
    timeline_.book(targets_[job.position] = std::move(target));
  }

  /// Does nothing unless the job is migrating.
  void drop_target(const Job& job) {
    const auto found = targets_.find(job.position);
    if (found == targets_.end()) return;
    timeline_.cancel(found->second);
    targets_.erase(found);
  }

 private:
  Timeline& timeline_;
  std::map<QueuePosition, Booking> targets_;
};

}  // namespace accelsched::detail
