#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/preemptor.hpp>
#include <accelsched/scheduling/detail/queue_walk.hpp>
#include <accelsched/scheduling/detail/quota_guard.hpp>
#include <accelsched/scheduling/detail/starter.hpp>

namespace accelsched::detail {

/// One walk down the waiting jobs: the loop behind every kind of backfill.
class Pass {
 public:
  Pass(Books& books, Lines& lines, Planner& planner, Starter& starter, Preemptor& preemptor)
      : books_(books), lines_(lines), planner_(planner), starter_(starter), preemptor_(preemptor) {}

  /// Returns false if a blocked job holds up everything behind it.
  bool run() {
    const Backfill backfill = books_.options.backfill;
    walk_.begin(books_.queues, books_.now());
    planner_.begin_pass();
    preemptor_.begin_pass();
    guard_.clear();
    std::size_t blocked = 0;
    // A line may take only its part of the depth where it could otherwise hide all the others.
    const std::size_t part =
        (backfill.depth - 1) / std::max<std::size_t>(walk_.line_count(), 1) + 1;
    while (blocked < backfill.depth) {
      Job* job = walk_.next();
      if (job == nullptr) break;
      switch (consider(*job)) {
        case Verdict::started:
          walk_.note_start();
          if (blocked > 0 && !job->claimant) ++books_.counters.backfilled;
          break;
        case Verdict::set_aside: break;
        case Verdict::over_quota: walk_.note_skip(part); break;
        case Verdict::blocked:
          ++blocked;
          if (const auto start = planner_.booked_start(*job)) guard_.note_booked(*job, *start);
          if (books_.queues.share_fairly()) walk_.note_skip(part);
      }
    }
    planner_.end_pass();
    return blocked == 0 || backfill.depth > 1;
  }

  /// Whether a run should not grow, because a job of the last pass needs the quota.
  [[nodiscard]] bool keeps_quota_from(const Job& job) const {
    if (!books_.queues.binds(*job.queue)) return false;
    Usage most;
    for (const Role& role : job.work->gang.roles) {
      most.add(books_.queues.meter.demand_of(gang_of(role.most() - role.count, role.request)));
    }
    return guard_.objector(*job.queue, most, job.span ? job.expected_end() : never).has_value();
  }

 private:
  enum class Verdict : std::uint8_t { started, set_aside, over_quota, blocked };

  Verdict consider(Job& job) {
    if (!lines_.is_viable(job)) return park(job);
    std::optional<Queues::Breach> breach;
    if (books_.queues.binds(*job.queue)) {
      const Usage& demand = job.work->demand;
      job.held_back_by = guard_.objector(*job.queue, demand, job.end_if_started(books_.now()));
      if (job.held_back_by) return wait_for_quota(job, std::nullopt);
      breach = books_.queues.breach(*job.queue, demand, Queues::Count::present);
      // What another queue keeps idle is a matter of quota only once there is room.
      if (breach && !breach->kept_idle) return wait_for_quota(job, breach);
    }
    // Even a job whose booking stands may have gained victims, or slack.
    if (planner_.keeps(job, !preemptor_.is_on() && !job.terms.best_effort)) return Verdict::blocked;
    const Starter::Result result = starter_.try_start(job);
    if (result == Starter::Result::no_room) return wait_for_room(job);
    planner_.pass_over();
    if (result == Starter::Result::over_quota)
      return lines_.suits_quota(job) ? wait_for_quota(job, breach) : park(job);
    planner_.note_backfill(job);
    return Verdict::started;
  }

  Verdict park(Job& job) {
    lines_.refile(job);
    return Verdict::set_aside;
  }

  std::optional<Verdict> find_other_way(Job& job) {
    if (preemptor_.try_for(job)) return Verdict::set_aside;
    return starter_.try_borrow(job) ? std::optional{Verdict::started} : std::nullopt;
  }

  Verdict wait_for_room(Job& job) {
    const std::optional<Verdict> verdict = find_other_way(job);
    verdict ? planner_.pass_over() : planner_.book(job);
    return verdict.value_or(Verdict::blocked);
  }

  Verdict wait_for_quota(Job& job, std::optional<Queues::Breach> breach) {
    if (books_.queues.breach(*job.queue, job.work->demand, Queues::Count::nothing))
      return park(job);
    planner_.forget(job);
    if (const auto verdict = find_other_way(job)) return *verdict;
    const Backfill backfill = books_.options.backfill;
    const bool is_greedy = backfill.reservations == 0 && backfill.depth > 1;
    if (breach && !is_greedy) guard_.note_waiting(job, *breach);
    return Verdict::over_quota;
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Starter& starter_;
  Preemptor& preemptor_;
  QueueWalk walk_;
  QuotaGuard guard_{books_};
};

}  // namespace accelsched::detail
