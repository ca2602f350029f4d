#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/cycle/scheduling_cycle.hpp>
#include <accelsched/scheduling/detail/timeline/trial.hpp>

namespace accelsched::detail {

/// Repairs the gangs that are below their minimum, and grows the elastic ones.
class GangResizer {
 public:
  struct Parts {
    Timeline& timeline;
    QueueTree& queues;
    const RunIndex& runs;
    EarliestStart& earliest_start;
    BackfillPlanner& planner;
    JobLauncher& launcher;
    const SchedulingCycle& cycle;
  };

  explicit GangResizer(Parts parts) : parts_(parts) {}

  /// Replaces lost members, whatever was booked for waiting jobs. For a gang that cannot be
  /// repaired now, the earliest room is booked in `kept`.
  void repair(Trial& kept) {
    if (parts_.runs.below_minimum().empty()) return;
    parts_.planner.drop_all();
    parts_.timeline.room_came_free();  // what the last `decide` kept for these gangs
    for (const QueuePosition& position : JobList{parts_.runs.below_minimum()}) {
      Job& job = *position.job;
      if (parts_.launcher.try_repair(job)) continue;
      if (auto booking = room_for_repair(job)) kept.book(std::move(*booking));
    }
  }

  /// Lets the elastic runs take what is left. If there are many, they take turns over several
  /// calls.
  void grow() {
    const JobList& growing = parts_.runs.below_maximum();
    const std::size_t tries = std::min(growing.size(), max_growths_tried);
    for (std::size_t tried = 0; tried < tries && !growing.empty(); ++tried) {
      const auto next = last_grown_ ? growing.upper_bound(*last_grown_) : growing.end();
      last_grown_ = next != growing.end() ? *next : *growing.begin();
      if (!parts_.cycle.keeps_quota_from(*last_grown_->job))
        parts_.launcher.try_grow(*last_grown_->job);
    }
    if (tries < max_growths_tried) last_grown_.reset();
  }

 private:
  template <class>
  friend struct Stored;

  static constexpr std::size_t max_growths_tried = 64;

  /// The earliest room for the members that a run lacks of its minimum.
  std::optional<Booking> room_for_repair(const Job& job) {
    JobClass missing{.gang = job.gang()};
    const std::vector<std::size_t> counts = count_by_role(missing.gang, job.run->members);
    for (std::size_t at = 0; at < counts.size(); ++at) {
      Role& role = missing.gang.roles[at];
      role = {.request = role.request, .count = role.count - std::min(role.count, counts[at])};
    }
    // The gang's own members end only with it, so their room is of no use for its repair.
    Trial trial{parts_.timeline, parts_.queues};
    for (std::size_t member = 0; member < job.run->members.size(); ++member)
      trial.suppose_endless(job, member);
    return parts_.earliest_start.find({job.id, &missing, job.queue});
  }

  Parts parts_;
  /// Where the last `grow` stopped. The job may have gone since, so only its position is compared.
  std::optional<QueuePosition> last_grown_;
};

}  // namespace accelsched::detail
