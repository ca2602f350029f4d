#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/fit/earliest_start.hpp>
#include <accelsched/scheduling/detail/jobs/job_table.hpp>

namespace accelsched::detail {

/// Owns the backfill bookings: the start times of the first blocked jobs, which no later job may
/// put off. They are kept in the order in which a scheduling cycle meets their jobs. They last from
/// cycle to cycle, and planning one again only moves it earlier. It can come later only after it
/// was dropped: when a job ahead needs the room, or by `drop_all`.
class BackfillPlanner {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    const QueueTree& queues;
    const JobTable& jobs;
    EarliestStart& earliest_start;
  };

  explicit BackfillPlanner(Parts parts) : parts_(parts) {}

  /// While this stays the same, nothing has happened that could move a booking earlier.
  [[nodiscard]] std::uint64_t epoch() const {
    return parts_.timeline.plan_epoch() + parts_.queues.settings_epoch();
  }

  // A cycle calls `reach` for each job that it meets, and then `book` or `needs_no_booking`.

  void begin_cycle() {
    next_ = plans_.begin();
    passed_ = 0;
    lifted_.reset();
  }

  /// Returns true if the job has a booking that still stands, so that it need not be tried.
  /// Otherwise its booking is lifted. If the next booking is another job's, the order has changed,
  /// and all that remain are dropped.
  bool reach(const Job& job, bool may_keep) {
    if (next_ == plans_.end()) return false;
    if (next_->booking.job != job.id) {
      drop_unreached();
      return false;
    }
    if (may_keep && next_->epoch == epoch() && next_->booking.start > now() + tick) {
      ++next_;
      ++passed_;
      return true;
    }
    lifted_ = lift(next_);
    next_ = plans_.erase(next_);
    return false;
  }

  /// The job cannot start now. It is booked if `Backfill::reservations` allows one more.
  void book(const Job& job) {
    if (passed_ >= parts_.options.backfill.reservations) return;
    std::optional<Booking> old = std::exchange(lifted_, std::nullopt);
    if (old && old->start <= now() + tick) {
      // A run has passed its limit. The later bookings assumed a start that has not happened.
      drop_unreached();
      old.reset();
    }
    // Only the first booking is worth moving to other nodes for the same start time.
    const Time latest = !old ? never : old->start - (passed_ == 0 ? Duration{} : tick);
    std::optional<Booking> found = parts_.earliest_start.find(StartQuery::of(job), latest);
    if (!found && !old) return;
    parts_.timeline.book(
        plans_.insert(next_, {std::move(found ? *found : *old), epoch()})->booking);
    ++passed_;
  }

  /// The job has started, or waits for something other than room.
  void needs_no_booking() { lifted_.reset(); }

  /// A job has started. If it ends before the first booking begins, that booking may move to its
  /// nodes, and so leave idle ones to longer jobs.
  void note_backfill(const Job& job) {
    if (passed_ == 0 || job.end_if_started(now()) > plans_.front().booking.start) return;
    Booking old = lift(plans_.begin());
    std::optional<Booking> found =
        parts_.earliest_start.find(StartQuery::of(parts_.jobs[old.job]), old.start);
    parts_.timeline.book(plans_.front().booking = std::move(found ? *found : old));
  }

  /// When the job that the cycle has just dealt with is booked to start, if it is.
  [[nodiscard]] std::optional<Time> booked_start(const Job& job) const {
    if (next_ == plans_.begin() || std::prev(next_)->booking.job != job.id) return std::nullopt;
    return std::prev(next_)->booking.start;
  }

  /// Drops the bookings of the jobs that the cycle has not reached.
  void drop_unreached() {
    for (; next_ != plans_.end(); next_ = plans_.erase(next_)) lift(next_);
  }

  // At any time

  /// Drops the job's booking, if it has one. During a cycle, the job must not have been passed.
  void drop(const Job& job) {
    const auto found = find(job);
    if (found == plans_.end()) return;
    parts_.timeline.cancel(found->booking);
    if (found == next_) ++next_;
    plans_.erase(found);
  }

  /// For when something that the bookings counted on is no longer so: a run started late, a reclaim
  /// was withdrawn, or a node changed or was reserved. Repairs and preemptors also go before all
  /// bookings.
  void drop_all() {
    begin_cycle();
    drop_unreached();
  }

  /// Nothing unless the job is booked, and behind jobs that all have limits.
  [[nodiscard]] std::optional<Time> estimated_start(const Job& job) {
    const auto found = find(job);
    if (found == plans_.end() || found->booking.start >= unknown_end) return std::nullopt;
    return std::max(found->booking.start, now());
  }

  /// The next booked start. The host must be woken for it, since no run need end at that time if
  /// the booking that it was planned behind has moved.
  [[nodiscard]] std::optional<Time> next_start() const {
    std::optional<Time> next;
    for (const Plan& plan : plans_) {
      const Time start = plan.booking.start;
      if (start > now() + tick && start < unknown_end) next = std::min(next.value_or(never), start);
    }
    return next;
  }

 private:
  template <class>
  friend struct Stored;

  struct Plan {
    Booking booking;
    /// The `epoch()` in which it was last planned.
    std::uint64_t epoch = 0;
  };
  using Position = std::list<Plan>::iterator;

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  Position find(const Job& job) {
    return std::ranges::find(plans_, job.id, [](const Plan& plan) { return plan.booking.job; });
  }

  Booking lift(Position plan) {
    parts_.timeline.lift(plan->booking);
    return std::move(plan->booking);
  }

  Parts parts_;
  std::list<Plan> plans_;

  // Of the cycle under way: the first plan that it has not reached, how many it has kept or made,
  // and the old booking of the job that it is at.
  Position next_ = plans_.end();
  std::size_t passed_ = 0;
  std::optional<Booking> lifted_;
};

}  // namespace accelsched::detail
