#pragma once

#include <accelsched/scheduling/detail/jobs/job.hpp>

namespace accelsched::detail {

/// The running jobs, listed by what other parts may do to them. `RunningJobs` keeps it.
class RunIndex {
 public:
  /// The gangs that have lost members and are to be repaired, in queue order.
  [[nodiscard]] const JobList& below_minimum() const { return below_minimum_; }
  /// The elastic gangs that have their minimum and could take more, in queue order.
  [[nodiscard]] const JobList& below_maximum() const { return below_maximum_; }

  // These two are in the order in which a search for victims takes its candidates: the lowest
  // priority first, and then the newest. `Loss` chooses among the candidates, and ignores priority.
  [[nodiscard]] const JobList& revocable() const { return revocable_; }
  /// The queue's own firm runs that are preemptible.
  [[nodiscard]] const JobList& preemptible_in(const Queue& queue) const {
    return preemptible_[queue];
  }

 private:
  friend class RunningJobs;

  /// The order of the list depends on `Run::started`, which must not change while it is listed.
  void set_evictable(Job& job, bool is_listed) {
    const QueuePosition position{{job.terms.priority, -job.run->started.time_since_epoch().count()},
                                 job.position.sequence,
                                 &job};
    JobList& list = job.run->is_revocable ? revocable_ : preemptible_[*job.queue];
    if (!is_listed) list.erase(position);
    if (is_listed && (job.terms.preemptible || job.run->is_revocable)) list.insert(position);
  }

  void unlist_size(const Job& job) {
    below_minimum_.erase(job.position);
    below_maximum_.erase(job.position);
  }

  JobList below_minimum_;
  JobList below_maximum_;
  JobList revocable_;
  PerQueue<JobList> preemptible_;
};

}  // namespace accelsched::detail
