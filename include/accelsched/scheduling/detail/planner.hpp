#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/books.hpp>
#include <accelsched/scheduling/detail/forecast.hpp>

namespace accelsched::detail {

/// The bookings of the first blocked jobs, in the order in which a pass meets them. They last from
/// pass to pass and only ever move earlier, until a job ahead of them in the order needs the room.
class Planner {
 public:
  explicit Planner(Books& books)
      : books_(books), forecast_(books.timeline, books.loans, books.policy, books.options.levels) {}

  void begin_pass() {
    next_ = plans_.begin();
    passed_ = 0;
    lifted_.reset();
  }
  void end_pass() { drop_rest(); }

  /// Brings the pass to a job. Returns true if it has a booking that still stands, so that it need
  /// not be tried. Otherwise the bookings that it need not respect are lifted.
  bool keeps(const Job& job, bool may_keep) {
    if (next_ == plans_.end()) return false;
    if (next_->booking.job != job.id) {
      drop_rest();
      return false;
    }
    if (may_keep && next_->as_of == books_.slack && next_->booking.start > books_.now() + tick) {
      advance();
      return true;
    }
    lifted_ = lift(next_);
    next_ = plans_.erase(next_);
    return false;
  }

  /// The job of the last `keeps` cannot start.
  void book(const Job& job) {
    if (passed_ >= books_.options.backfill.reservations) return;
    std::optional<Booking> old = std::exchange(lifted_, std::nullopt);
    if (old && old->start <= books_.now() + tick) {
      // Something overran. Those behind were planned around a start that has not happened.
      drop_rest();
      old.reset();
    }
    // Only the first booking is worth moving to other nodes for the same time.
    const Time latest = !old ? never : old->start - (passed_ == 0 ? Duration{} : tick);
    std::optional<Booking> found = forecast_.earliest(job, latest);
    if (!found && !old) return;
    books_.timeline.add(
        plans_.insert(next_, {std::move(found ? *found : *old), books_.slack})->booking);
    ++passed_;
  }

  /// The job of the last `keeps` has started, or needs no booking.
  void pass_over() { lifted_.reset(); }

  /// A job has started that ends before the first booking begins. That booking may now move to its
  /// nodes, and leave idle ones to longer jobs.
  void note_backfill(const Job& job) {
    if (passed_ == 0 || job.end_if_started(books_.now()) > plans_.front().booking.start) return;
    Booking old = lift(plans_.begin());
    std::optional<Booking> found = forecast_.earliest(books_.jobs[old.job.slot], old.start);
    books_.timeline.add(plans_.front().booking = std::move(found ? *found : old));
  }

  /// Outside a pass, or for a job that the pass has not passed.
  void forget(const Job& job) {
    const auto found = find(job);
    if (found == plans_.end()) return;
    lift(found);
    if (found == next_) ++next_;
    plans_.erase(found);
    ++books_.slack;
  }

  /// For when something that the bookings counted on is no longer so.
  void forget_all() {
    begin_pass();
    drop_rest();
  }

  /// The bookings that the pass has not reached.
  void drop_rest() {
    for (; next_ != plans_.end(); next_ = plans_.erase(next_)) lift(next_);
  }

  /// When the job that the pass has just dealt with is booked to start, if it is.
  [[nodiscard]] std::optional<Time> booked_start(const Job& job) const {
    if (next_ == plans_.begin() || std::prev(next_)->booking.job != job.id) return std::nullopt;
    return std::prev(next_)->booking.start;
  }

  /// Room for the members that a run under repair lacks, wherever it comes first.
  std::optional<Booking> room_for_repair(const Job& job) {
    Work missing{.gang = job.work->gang};
    const std::vector<std::size_t> counts = count_by_role(missing.gang, job.run->members);
    for (std::size_t at = 0; at < counts.size(); ++at) {
      Role& role = missing.gang.roles[at];
      role = {.request = role.request, .count = role.count - std::min(role.count, counts[at])};
    }
    return forecast_.earliest({.work = &missing, .queue = job.queue, .id = job.id});
  }

  [[nodiscard]] std::optional<Time> start_of(const Job& job) {
    const auto found = find(job);
    if (found == plans_.end() || found->booking.start >= unknown_end) return std::nullopt;
    return std::max(found->booking.start, books_.now());
  }

  /// No event need mark the start of a booking, if what it was planned behind has moved since.
  [[nodiscard]] std::optional<Time> next_start() const {
    std::optional<Time> next;
    for (const Plan& plan : plans_) {
      const Time start = plan.booking.start;
      if (start > books_.now() + tick && start < unknown_end)
        next = std::min(next.value_or(never), start);
    }
    return next;
  }

 private:
  template <class>
  friend struct Stored;

  struct Plan {
    Booking booking;
    std::uint64_t as_of = 0;  // the slack when it was last planned
  };
  using Position = std::list<Plan>::iterator;

  void advance() {
    ++next_;
    ++passed_;
  }

  Position find(const Job& job) {
    return std::find_if(plans_.begin(), plans_.end(),
                        [&](const Plan& plan) { return plan.booking.job == job.id; });
  }

  Booking lift(Position plan) {
    books_.timeline.remove(plan->booking);
    ++books_.loosened;
    return std::move(plan->booking);
  }

  Books& books_;
  Forecast forecast_;
  std::list<Plan> plans_;
  Position next_ = plans_.end();
  std::size_t passed_ = 0;
  std::optional<Booking> lifted_;
};

}  // namespace accelsched::detail
