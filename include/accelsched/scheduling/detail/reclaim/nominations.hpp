#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reclaim/reclaims.hpp>

namespace accelsched::detail {

/// Room that is being cleared for a waiting job, by preemption or by a drain, and is kept for it
/// meanwhile. Kubernetes calls such a pod nominated.
struct Nomination {
  Booking booking{};
  /// What the job's queue is charged meanwhile.
  Usage promised{};
  /// The reclaims that clear the room. The nomination retains each.
  std::vector<ReclaimId> awaits{};
  /// When the room will be clear.
  Time ready_by{};
  /// Whether the job may start with no more than `promised`, because it preempted on the ground of
  /// a guarantee that covers only so much.
  bool is_capped = false;
  /// A drain lasts until its policy calls it off; a preemption, until its reclaims are over.
  bool is_drain = false;
};

/// Owns the nominations, and keeps each on the timeline and in its queue's account. `PendingJobs`
/// adds and removes them, along with the job's phase.
class Nominations {
 public:
  struct Parts {
    Timeline& timeline;
    QueueTree& queues;
    Reclaims& reclaims;
  };

  explicit Nominations(Parts parts) : parts_(parts) {}

  [[nodiscard]] bool empty() const { return by_job_.empty(); }

  /// Null unless the job is nominated.
  [[nodiscard]] const Nomination* find(const Job& job) const {
    return job.phase() == Job::Phase::nominated ? &by_job_.at(job.position) : nullptr;
  }

  [[nodiscard]] bool has_drain(const Job& job) const {
    const Nomination* nomination = find(job);
    return nomination != nullptr && nomination->is_drain;
  }

  /// The nominated jobs in order. It is a copy, so they can be started or given up in a loop.
  [[nodiscard]] std::vector<Job*> jobs() const { return jobs_in(by_job_); }

  /// Whether the room is still being cleared.
  [[nodiscard]] bool is_under_way(const Nomination& nomination) const {
    const auto is_open = [&](ReclaimId id) { return parts_.reclaims.find(id) != nullptr; };
    return nomination.is_drain || std::ranges::any_of(nomination.awaits, is_open);
  }

  void add(const Job& job, Nomination nomination) {
    keep_room(job, by_job_[job.position] = std::move(nomination));
  }

  /// Gives up the room, and releases the reclaims.
  void remove(const Job& job) {
    const auto entry = by_job_.find(job.position);
    Nomination& nomination = entry->second;
    if (std::exchange(freed_for_, nullptr) != &job) free_room(job, nomination);
    parts_.timeline.cancel_lifted();
    parts_.reclaims.release(nomination.awaits);
    by_job_.erase(entry);
  }

  /// Moves a drain to other room, or to another time.
  void move_drain(const Job& job, Booking booking) {
    Nomination& nomination = by_job_.at(job.position);
    free_room(job, nomination);
    nomination.ready_by = booking.start;
    nomination.booking = std::move(booking);
    keep_room(job, nomination);
  }

  /// The nomination takes over the caller's `retain` of the reclaim.
  void await(const Job& job, ReclaimId id) { by_job_.at(job.position).awaits.push_back(id); }

  /// Calls `attempt` with the job's own room and quota free. They are kept again afterwards, even
  /// if it throws, unless it has ended the nomination.
  template <class Attempt>
  void with_room_freed(const Job& job, Attempt attempt) {
    Nomination& nomination = by_job_.at(job.position);
    const auto keep_again = [&] {
      if (std::exchange(freed_for_, nullptr) == &job) keep_room(job, nomination);
    };
    free_room(job, nomination);
    freed_for_ = &job;
    // Booking the room again needs memory, so it cannot be left to a destructor.
    try {
      attempt();
    } catch (...) {
      keep_again();
      throw;
    }
    keep_again();
  }

 private:
  void keep_room(const Job& job, const Nomination& nomination) {
    parts_.timeline.book_nominated(nomination.booking);
    parts_.queues.charge(*job.queue, &Account::promised, nomination.promised, +1);
  }

  void free_room(const Job& job, const Nomination& nomination) {
    parts_.timeline.lift(nomination.booking);
    parts_.queues.charge(*job.queue, &Account::promised, nomination.promised, -1);
  }

  Parts parts_;
  std::map<QueuePosition, Nomination> by_job_;
  /// The job of the `with_room_freed` that is under way. No other nomination ends meanwhile.
  const Job* freed_for_ = nullptr;
};

}  // namespace accelsched::detail
