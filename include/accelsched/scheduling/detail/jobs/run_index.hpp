#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include <accelsched/scheduling/detail/jobs/job.hpp>

namespace accelsched::detail {

/// The running jobs, listed by what other parts may do to them.
class RunIndex {
 public:
  /// The first key of the runs that cannot be evicted, or are leaving already.
  static constexpr std::int64_t no_victim = INT64_MAX;

  /// The gangs that have lost members and are to be repaired, in queue order.
  [[nodiscard]] const JobList& below_minimum() const { return below_minimum_; }
  /// The elastic gangs that have their minimum and could take more, in queue order.
  [[nodiscard]] const JobList& below_maximum() const { return below_maximum_; }

  // These four are in the order in which a search for victims takes its candidates: the lowest
  // `Job::eviction_rank` first, and then the newest.
  [[nodiscard]] const JobList& revocable() const { return revocable_; }
  [[nodiscard]] const JobList& on_trial() const { return on_trial_; }
  /// The preemptible elastic gangs that are above their minimum.
  [[nodiscard]] const JobList& with_extras() const { return with_extras_; }
  /// The queue's own firm runs that are preemptible.
  [[nodiscard]] const JobList& preemptible_in(const Queue& queue) const {
    return by_queue_[queue].preemptible;
  }

  /// The lowest priority of any firm run that is preemptible.
  [[nodiscard]] std::int32_t lowest_priority() const {
    return count_by_priority_.empty() ? INT32_MAX : count_by_priority_.begin()->first;
  }
  /// The queue's own firm runs that have a limit, in order of their expected ends.
  [[nodiscard]] const JobList& ending_in(const Queue& queue) const {
    return by_queue_[queue].ending;
  }

  /// Call after any change to a run's start, members or reclaims.
  void update(Job& job) {
    const RunKeys keys = keys_of(job);
    if (job.run->keys == keys) return;
    if (job.run->keys) set_listed(job, false);
    job.run->keys = keys;
    set_listed(job, true);
  }

  void set_size(const Job& job, bool is_below_minimum, bool is_below_maximum) {
    below_minimum_.erase(job.position);
    below_maximum_.erase(job.position);
    if (is_below_maximum) (is_below_minimum ? below_minimum_ : below_maximum_).insert(job.position);
  }

  void remove(Job& job) {
    if (job.run->keys) set_listed(job, false);
    set_size(job, false, false);
  }

 private:
  struct QueueRuns {
    JobList preemptible;
    JobList ending;
  };

  static RunKeys keys_of(const Job& job) {
    const Run& run = *job.run;
    const bool is_leaving = std::ranges::all_of(run.allocations, &MemberAllocation::is_leaving);
    RunKeys keys{
        {is_leaving ? no_victim : job.eviction_rank(), -run.started.time_since_epoch().count()},
        job.expected_end()};
    if (!job.job_class->is_elastic) return keys;
    const std::vector<std::size_t> counts = count_by_role(job.gang(), run.members);
    for (std::size_t role = 0; role < counts.size(); ++role)
      keys.has_extras = keys.has_extras || counts[role] > job.gang().roles[role].count;
    return keys;
  }

  void set_listed(Job& job, bool is_listed) {
    const RunKeys& keys = *job.run->keys;
    const auto set = [&](JobList& list, OrderKey key) {
      const QueuePosition position{key, ~job.position.sequence, &job};
      is_listed ? static_cast<void>(list.insert(position))
                : static_cast<void>(list.erase(position));
    };
    if (job.run->is_revocable) return set(revocable_, keys.for_eviction);
    QueueRuns& runs = by_queue_[*job.queue];
    if (job.span) set(runs.ending, {keys.end.time_since_epoch().count()});
    if (!job.terms.preemptible) return;
    set(runs.preemptible, keys.for_eviction);
    if (job.run->is_on_trial) set(on_trial_, keys.for_eviction);
    if (keys.has_extras) set(with_extras_, keys.for_eviction);
    std::size_t& count = count_by_priority_[job.terms.priority];
    if ((is_listed ? ++count : --count) == 0) count_by_priority_.erase(job.terms.priority);
  }

  JobList below_minimum_;
  JobList below_maximum_;
  JobList revocable_;
  JobList on_trial_;
  JobList with_extras_;
  PerQueue<QueueRuns> by_queue_;
  std::map<std::int32_t, std::size_t> count_by_priority_;
};

}  // namespace accelsched::detail
