#pragma once

#include <algorithm>
#include <exception>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/intake.hpp>
#include <accelsched/scheduling/detail/nodes.hpp>
#include <accelsched/scheduling/detail/pass.hpp>
#include <accelsched/scheduling/detail/shedder.hpp>

namespace accelsched::detail {

/// The parts of a scheduler, and the order in which one `decide` runs them.
class Engine {
 public:
  Engine(SchedulerOptions options, AnyOrder order, AnyPolicy policy)
      : books(std::move(options), std::move(order), std::move(policy)) {}

  Books books;
  Reclaims reclaims{books};
  Planner planner{books};
  Lines lines{books, planner, reclaims};
  Intake intake{books, lines};
  Lender lender{books, reclaims};
  Runs runs{books, lines, reclaims, lender};
  OfferBook offer_book{books};
  OfferRound offer_round{books, offer_book};
  Frameworks frameworks{books, intake, lines, runs, offer_book, offer_round};
  Reservations reservations{books, lines, planner, reclaims, offer_book};
  Drains drains{books, lines, planner, reclaims, offer_book};
  Shedder shedder{books, lines, reclaims, offer_book};
  Nodes nodes{books, {lines, planner, runs, reservations, offer_book, drains}};
  Starter starter{books, runs, reclaims, reservations, lender, frameworks};
  Preemptor preemptor{books, lines, planner, reclaims};
  Pass pass{books, lines, planner, starter, preemptor};

  /// If the host's code throws, what has been decided so far stands, and comes with the next call.
  Decisions decide() {
    books.decisions.next_call.reset();
    try {
      work_through();
    } catch (const std::bad_alloc&) {
      throw;  // there is no telling what state the parts are in
    } catch (...) {
      tidy_after_interruption();
      throw;
    }
    offer_book.ask_for_call();
    if (const Reclaim* reclaim = reclaims.most_urgent()) books.call_by(reclaim->deadline);
    if (!books.alarms.empty()) books.call_by(books.alarms.begin()->first);
    if (const auto start = planner.next_start()) books.call_by(*start);
    if (books.held_back_exception)
      std::rethrow_exception(std::exchange(books.held_back_exception, nullptr));
    inform_observer();
    ++books.round;
    return std::exchange(books.decisions, {});
  }

 private:
  template <class>
  friend struct Stored;

  static constexpr std::size_t max_growths_tried = 64;

  void work_through() {
    if (books.policy.has_check()) ++books.loosened;  // a filter may have changed its mind
    reservations.keep_time();
    offer_book.keep_time();
    shedder.run();
    lines.wake_parked(false);
    std::optional<PassingBookings> kept_for_repairs;
    bool may_grow = false;
    do {
      keep_deadlines();
      drains.tidy();
      kept_for_repairs.emplace(books.timeline);
      repair_gangs(*kept_for_repairs);
      start_holders();
      land_movers();
      may_grow = pass.run();
      frameworks.drop_met_claims();
      drains.review();
    } while (is_due(reclaims.most_urgent()));
    if (may_grow) {
      grow_gangs();
      offer_round.run();
    }
  }

  /// Puts back what a step had set aside while it asked a policy.
  void tidy_after_interruption() {
    planner.forget_all();
    frameworks.drop_met_claims();
    for (const Ticket& ticket : lines.holders()) lines.set_hold(*ticket.job, true);
    for (const Ticket& ticket : books.broken) reclaims.retime(*ticket.job);
    books.note_windfall();
  }

  [[nodiscard]] bool is_due(const Reclaim* reclaim) const {
    return reclaim != nullptr && reclaim->deadline <= books.now();
  }

  void keep_deadlines() {
    while (true) {
      if (const Reclaim* reclaim = reclaims.most_urgent(); is_due(reclaim)) {
        runs.settle(reclaim->id, Runs::Notice::stop);
      } else if (!books.alarms.empty() && books.alarms.begin()->first <= books.now()) {
        Job& job = books.jobs[books.alarms.begin()->second.slot];
        job.run ? ring_for_run(job) : lines.refile(job);
      } else {
        return;
      }
    }
  }

  /// A gang under repair holds resources that are no use until it is whole, so it goes first.
  void repair_gangs(PassingBookings& kept) {
    if (books.broken.empty()) return;
    planner.forget_all();
    books.note_windfall();  // what the last call kept for them is free again
    for (const Ticket& ticket : std::set<Ticket>{books.broken}) {
      Job& job = *ticket.job;
      if (starter.try_grow(job, 0)) continue;
      // Its own members will not make room for it.
      for (std::size_t at = 0; at < job.run->members.size(); ++at) {
        books.timeline
            .tenant(job.run->members[at].placement.node.slot, job.run->holdings[at].allocation)
            .end = never;
      }
      if (auto booking = planner.room_for_repair(job)) kept.add(std::move(*booking));
      reclaims.retime(job);
    }
  }

  void ring_for_run(Job& job) {
    if (job.start_deadline(books.options.start_timeout) <= books.now()) {
      runs.interrupt(job, Cause::start_timeout, job.count_failure(), Runs::Notice::stop);
    } else if (job.limit_deadline(books.options.enforce_limits) <= books.now()) {
      job.run->is_past_limit = true;
      reclaims.demand(job, Cause::time_limit);
      runs.review(job);
    } else {
      planner.forget_all();
      if (starter.try_grow(job, 0)) return;
      runs.interrupt(job, Cause::unrepaired, job.state_after_stop(), Runs::Notice::stop);
    }
  }

  /// A job for which room is being made takes any that it can get, whatever was booked since.
  void start_holders() {
    for (const Ticket& ticket : std::set<Ticket>{lines.holders()}) {
      Job& job = *ticket.job;
      const Hold& hold = *job.hold;
      if (!hold.is_drain) planner.forget_all();
      lines.set_hold(job, false);
      if (starter.try_start(job) == Starter::Result::started) continue;
      const auto is_open = [&](ReclaimId id) { return reclaims.find(id) != nullptr; };
      const bool lasts =
          hold.is_drain || std::any_of(hold.awaits.begin(), hold.awaits.end(), is_open);
      lasts ? lines.set_hold(job, true) : lines.refile(job);
    }
  }

  /// A job that was stopped to be moved starts again in the room kept for it.
  void land_movers() {
    for (const Ticket& ticket : std::set<Ticket>{lines.movers()}) {
      Job& job = *ticket.job;
      if (job.run && reclaims.covers_whole(*job.run)) continue;
      lines.drop_landing(job);
      if (job.phase == Job::Phase::in_line) starter.try_start(job);
    }
  }

  /// Elastic runs take turns at what is left.
  void grow_gangs() {
    const std::size_t tries = std::min(books.growing.size(), max_growths_tried);
    for (std::size_t tried = 0; tried < tries && !books.growing.empty(); ++tried) {
      const auto next = last_grown_ ? books.growing.upper_bound(*last_grown_) : books.growing.end();
      last_grown_ = next != books.growing.end() ? *next : *books.growing.begin();
      if (!pass.keeps_quota_from(*last_grown_->job))
        starter.try_grow(*last_grown_->job, max_gang_size);
    }
    if (tries < max_growths_tried) last_grown_.reset();
  }

  void inform_observer() {
    if (books.options.observer == nullptr) return;
    while (!books.events.empty()) {
      const JobEvent event = books.events.front();
      books.events.pop_front();
      books.options.observer->on_event(event);
    }
    books.options.observer->on_counters(books.now(), books.counters);
  }

  std::optional<Ticket> last_grown_;
};

}  // namespace accelsched::detail
