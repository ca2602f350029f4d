#pragma once

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/cycle/rival_bookings.hpp>
#include <accelsched/scheduling/detail/fit/earliest_start.hpp>
#include <accelsched/scheduling/detail/fit/pools.hpp>
#include <accelsched/scheduling/detail/jobs/job_table.hpp>
#include <accelsched/scheduling/detail/quota/model_limits.hpp>

namespace accelsched::detail {

/// Owns the backfill bookings: the start times of the first blocked jobs, which no later job may
/// put off. They are kept in the order in which a scheduling cycle meets their jobs.
///
/// A job is tried and planned against only the bookings ahead of it, so those behind it that could
/// use the same nodes are lifted first. A lifted booking is put back, or moved earlier, if the jobs
/// ahead have left its room alone.
class BackfillPlanner {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    const QueueTree& queues;
    Meter& meter;
    const JobTable& jobs;
    EarliestStart& earliest_start;
  };

  explicit BackfillPlanner(Parts parts) : parts_(parts), pools_(parts.timeline) {}

  /// While this stays the same, nothing has happened that could move a booking earlier, but for
  /// the timeline's early releases.
  [[nodiscard]] std::uint64_t epoch() const {
    return parts_.timeline.plan_epoch() + parts_.queues.settings_epoch();
  }

  /// Forgets what the last `decide` has lifted or deferred.
  void begin_decide() {
    lifted_.clear();
    deferred_.clear();
  }

  // A cycle calls `keep` for each job that waits for room, and if that is false and the job does
  // not start, `book`.

  void begin_cycle() {
    const std::vector<std::size_t> released = unread_releases();
    for (Plan& each : plans_) each.epoch = is_current(each, released) ? each.epoch : 0;
    releases_read_ = parts_.timeline.early_releases().now();
    next_ = plans_.begin();
    passed_ = 0;
    passed_victims_ = 0;
    searches_ = 0;
    is_numbered_ = false;
    deferred_.clear();
    pools_.begin_round();
    is_intact_ = true;
  }

  /// Returns true if the job has a booking that still stands, so that it need not be tried.
  bool keep(const Job& job) {
    if (!is_next(job) || next_->epoch != epoch() || next_->booking.start <= now() + tick ||
        !deferred_.empty() || has_model_limit(*job.queue))
      return false;
    ++next_;
    pass(job);
    return true;
  }

  /// If the job's booking is due, and others were planned around it, this lifts only that one and
  /// returns it. Starting on its nodes keeps all the others.
  std::optional<Booking> lift_if_due(const Job& job) {
    if (!is_next(job) || next_->booking.start > now() || std::next(next_) == plans_.end())
      return std::nullopt;
    Booking booking = next_->booking;
    lift(next_);
    return booking;
  }

  /// The job has started on the nodes of its due booking. The others may move into any of the
  /// booked room that it has left.
  void note_due_start(const Job& job, const Booking& booking) {
    if (!job.run || loads_of(job.run->members) != booking.loads) parts_.timeline.cancel_lifted();
  }

  /// Lifts the job's own booking, and those of the later jobs that could use any of its nodes.
  void make_way_for(const Job& job) {
    if (next_ == plans_.end()) return;
    if (!std::exchange(is_numbered_, true)) {
      rivals_.begin_cycle();
      for (auto at = next_; at != plans_.end(); ++at)
        at->number = rivals_.add(pools_.few_nodes_of(parts_.jobs[at->booking.job]));
    }
    const RivalBookings::Number last = rivals_.last_for(pools_.few_nodes_of(job));
    for (auto at = next_; at != plans_.end() && at->number <= last;) {
      const Job& other = parts_.jobs[at->booking.job];
      at = &other == &job || pools_.overlap(other, job) ? lift(at) : std::next(at);
    }
  }

  /// Lifts the bookings of the jobs that the cycle has not passed.
  void lift_unreached() {
    while (next_ != plans_.end()) lift(next_);
  }

  /// Whether the job that the cycle has come to is booked if it cannot start.
  [[nodiscard]] bool is_first_in_line(const Job& job) {
    const std::size_t most = parts_.options.backfill.reservations;
    // A victim that is back in line takes no job's booking. If it did, the room that it has just
    // left could go to a job that this booking had kept out, and it would have left in vain.
    const bool stays_booked =
        passed_ - passed_victims_ < most && (is_next(job) || lifted_.contains(job.id));
    return passed_ < most || stays_booked || (most != 0 && pools_.has_unclaimed_node(job));
  }

  /// Whether the cycle has booked any job so far.
  [[nodiscard]] bool has_passed_any() const { return passed_ != 0; }

  /// Whether it has booked one that could use a node of this job's, and of which `holds`.
  template <class Holds>
  [[nodiscard]] bool has_passed_rival_of(const Job& job, Holds holds) const {
    return std::any_of(plans_.begin(), std::list<Plan>::const_iterator{next_}, [&](const Plan& it) {
      const Job& booked = parts_.jobs[it.booking.job];
      return holds(booked) && pools_.overlap(booked, job);
    });
  }

  /// The latest booked start among those rivals; nothing if there is none.
  [[nodiscard]] std::optional<Time> last_start_passed_by(const Job& job) const {
    std::optional<Time> last;
    for (auto at = plans_.begin(); at != next_; ++at) {
      if (last < at->booking.start && pools_.overlap(parts_.jobs[at->booking.job], job))
        last = at->booking.start;
    }
    return last;
  }

  /// The job cannot start now. Returns whether it is among the first in line, and so is booked.
  ///
  /// A booking matters only once a later job could start, and under conservative backfill an early
  /// end moves them all. So beyond the first few they are deferred until `book_some_deferred`.
  bool book(const Job& job) {
    if (!is_first_in_line(job)) return false;
    const bool defers = ++searches_ > max_eager_searches;
    if (defers) deferred_.push_back(job.id);
    if (!defers && !plan(job)) return false;
    pass(job);
    return true;
  }

  /// Call when a job fits, and before it takes the room. If this returns true there are new
  /// bookings, and the job must be tried again.
  bool book_some_deferred() {
    if (deferred_.empty()) return false;
    for (std::size_t left = plans_.size() / 2 + 1; left > 0 && !deferred_.empty(); --left) {
      const Job* job = parts_.jobs.find(deferred_.front());
      deferred_.pop_front();
      if (job != nullptr && job->phase() == Job::Phase::queued) plan(*job);
    }
    return true;
  }

  void book_all_deferred() {
    while (!deferred_.empty()) book_some_deferred();
  }

  /// A job has started. If it ends before the only booking begins, that booking may move to its
  /// nodes, and so leave idle ones to longer jobs. Returns whether it has moved.
  bool note_backfill(const Job& job) {
    if (passed_ != 1 || plans_.size() != 1 || next_ != plans_.end() ||
        job.end_if_started(now()) > plans_.front().booking.start ||
        has_model_limit(*parts_.jobs[plans_.front().booking.job].queue))
      return false;
    Booking& booking = plans_.front().booking;
    parts_.timeline.lift(booking);
    Booking old = std::move(booking);
    plans_.clear();  // the search may throw, and a plan must be on the timeline
    std::optional<Booking> found =
        parts_.earliest_start.find(StartQuery::of(parts_.jobs[old.job]), old.start);
    const bool has_moved = found && found->loads != old.loads;
    insert(std::move(found ? *found : old));
    return has_moved;
  }

  /// When the job that the cycle has just dealt with is booked to start, if it is.
  [[nodiscard]] std::optional<Time> booked_start(const Job& job) const {
    if (next_ == plans_.begin() || std::prev(next_)->booking.job != job.id) return std::nullopt;
    return std::prev(next_)->booking.start;
  }

  // At any time

  /// Whether the next cycle would plan some booking again.
  [[nodiscard]] bool has_stale_bookings() const {
    const std::vector<std::size_t> released = unread_releases();
    return !std::ranges::all_of(plans_, [&](const Plan& it) { return is_current(it, released); });
  }

  /// False if bookings have been dropped since the last cycle began.
  [[nodiscard]] bool is_intact() const { return is_intact_; }

  template <class Visit>
  void for_each_booking(Visit visit) const {
    for (const Plan& each : plans_) visit(each.booking);
  }

  /// Drops the job's booking, if it has one. During a cycle, the job must not have been passed.
  void drop(const Job& job) {
    lifted_.erase(job.id);
    const auto found = find(job);
    if (found == plans_.end()) return;
    parts_.timeline.cancel(found->booking);
    if (found == next_) ++next_;
    plans_.erase(found);
  }

  /// For when something that the bookings counted on is no longer so: a run started late, a reclaim
  /// was withdrawn, or a node changed or was reserved. Repairs also go before all bookings.
  void drop_all() {
    drop_from([](const Job& /*job*/) { return true; });
  }

  /// Lifts the first booking whose job `is_behind`, and all after it. It ends any cycle under way.
  template <class IsBehind>
  void drop_from(IsBehind is_behind) {
    next_ = std::ranges::find_if(
        plans_, [&](const Plan& it) { return is_behind(parts_.jobs[it.booking.job]); });
    lift_unreached();
    deferred_.clear();
    is_intact_ = false;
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
    for (const Plan& each : plans_) {
      const Time start = each.booking.start;
      if (start > now() + tick && start < unknown_end) next = std::min(next.value_or(never), start);
    }
    return next;
  }

 private:
  template <class>
  friend struct Stored;

  /// How many bookings one cycle plans before it defers the rest.
  static constexpr std::size_t max_eager_searches = 32;

  struct Plan {
    Booking booking;
    /// The `epoch()` in which it was last planned.
    std::uint64_t epoch = 0;
    RivalBookings::Number number = 0;
  };
  using Position = std::list<Plan>::iterator;

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  Position find(const Job& job) {
    return std::ranges::find(plans_, job.id, [](const Plan& it) { return it.booking.job; });
  }

  [[nodiscard]] std::vector<std::size_t> unread_releases() const {
    std::vector<std::size_t> slots;
    if (!plans_.empty())
      parts_.timeline.early_releases().visit_since(
          releases_read_, [&](std::size_t slot) { slots.push_back(slot); });
    return slots;
  }

  /// Whether nothing has happened since it was planned by which it could move earlier.
  [[nodiscard]] bool is_current(const Plan& plan, std::span<const std::size_t> released) const {
    if (plan.epoch != epoch() || released.empty()) return plan.epoch == epoch();
    const SlotSet& pool = pools_.of(parts_.jobs[plan.booking.job]);
    return std::ranges::none_of(released, [&](std::size_t slot) { return pool[slot]; });
  }

  [[nodiscard]] bool is_next(const Job& job) const {
    return next_ != plans_.end() && next_->booking.job == job.id;
  }

  void pass(const Job& job) {
    ++passed_;
    passed_victims_ += job.times_preempted > 0 ? 1 : 0;
    pools_.claim(job);
  }

  /// Returns the next one.
  Position lift(Position position) {
    parts_.timeline.lift(position->booking);
    rivals_.remove(position->number);
    const JobId job = position->booking.job;
    lifted_.insert_or_assign(job, std::move(*position));
    if (position == next_) ++next_;
    return plans_.erase(position);
  }

  void insert(Booking booking) {
    parts_.timeline.book(plans_.insert(next_, {std::move(booking), epoch()})->booking, true);
  }

  /// Returns false if the job has no time and place at all.
  bool plan(const Job& job) {
    StartQuery query = StartQuery::of(job);
    std::optional<JobClass> narrowed;
    if (has_model_limit(*job.queue)) {
      narrowed = within_model_limits(job, parts_.timeline, parts_.queues, parts_.meter);
      if (!narrowed) return false;
      query.job_class = &*narrowed;
      lifted_.erase(job.id);  // its old room may be of a model that is used up now
    }
    std::optional<Booking> found;
    // A booking that was due, and did not start, counted on a run that has passed its limit.
    if (auto old = lifted_.extract(job.id); old && old.mapped().booking.start > now() + tick) {
      Booking& booking = old.mapped().booking;
      // Only a sole booking moves to other nodes for the same time. It would put off any others.
      const bool may_move =
          old.mapped().epoch != epoch() && next_ == plans_.begin() && lifted_.empty();
      found = parts_.earliest_start.find(query, may_move ? booking.start : booking.start - tick);
      if (!found &&
          has_room(parts_.timeline, booking.loads, {job.queue}, booking.start, booking.end))
        found = std::move(booking);
    }
    if (!found) found = parts_.earliest_start.find(query);
    if (found) insert(std::move(*found));
    return found.has_value();
  }

  Parts parts_;
  Pools pools_;
  std::list<Plan> plans_;
  ChangeLog::Cursor releases_read_ = 0;
  /// It is filled when a cycle first has to make way for a job.
  RivalBookings rivals_;
  bool is_numbered_ = false;
  /// The bookings that this `decide` has taken off the timeline.
  std::map<JobId, Plan> lifted_;
  // Of the cycle under way: the first plan that it has not reached, how many jobs it has kept or
  // booked, how many of those had been preempted, how many needed a search, and which of them have
  // yet to get it.
  Position next_ = plans_.end();
  std::size_t passed_ = 0;
  std::size_t passed_victims_ = 0;
  std::size_t searches_ = 0;
  std::deque<JobId> deferred_;
  bool is_intact_ = true;
};

}  // namespace accelsched::detail
