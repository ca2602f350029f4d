#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/preemptor.hpp>
#include <accelsched/scheduling/detail/queue_walk.hpp>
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
    full_quotas_.clear();
    blocked_ = 0;
    // A line may take only its part of the depth where it could otherwise hide all the others.
    const std::size_t part =
        (backfill.depth - 1) / std::max<std::size_t>(walk_.line_count(), 1) + 1;
    while (blocked_ < backfill.depth) {
      Job* job = walk_.next();
      if (job == nullptr) break;
      switch (consider(*job)) {
        case Verdict::started: walk_.note_start(); break;
        case Verdict::set_aside: break;
        case Verdict::over_quota: walk_.note_skip(part); break;
        case Verdict::blocked:
          ++blocked_;
          if (books_.queues.share_fairly()) walk_.note_skip(part);
      }
    }
    planner_.end_pass();
    return blocked_ == 0 || backfill.depth > 1;
  }

 private:
  enum class Verdict : std::uint8_t { started, set_aside, over_quota, blocked };

  Verdict consider(Job& job) {
    if (!lines_.is_viable(*job.work)) return park(job);
    if (books_.queues.binds(*job.queue) && is_over_quota(job)) {
      if (!lines_.could_ever_start(job)) return park(job);
      planner_.forget(job);
      return preemptor_.try_for(job) ? Verdict::set_aside : Verdict::over_quota;
    }
    // With preemption, even a job whose booking stands may have gained victims.
    if (planner_.keeps(job, !preemptor_.is_on())) return Verdict::blocked;
    if (starter_.try_start(job)) {
      planner_.pass_over();
      planner_.note_backfill(job);
      if (blocked_ > 0) ++books_.counters.backfilled;
      return Verdict::started;
    }
    if (preemptor_.try_for(job)) {
      planner_.pass_over();
      return Verdict::set_aside;
    }
    planner_.book(job);
    return Verdict::blocked;
  }

  Verdict park(Job& job) {
    lines_.refile(job);
    return Verdict::set_aside;
  }

  /// Where starts are promised, a job that waits for quota is not passed by others that need the
  /// same quota, or a stream of small ones would starve it.
  bool is_over_quota(const Job& job) {
    const Usage& demand = job.work->demand;
    for (const Queues::Breach& full : full_quotas_) {
      if (demand[full.of] > 0 && job.queue->is_within(full.queue)) return true;
    }
    const auto breach = books_.queues.breach(*job.queue, demand, Queues::Count::present);
    const Backfill backfill = books_.options.backfill;
    const bool is_greedy = backfill.reservations == 0 && backfill.depth > 1;
    if (breach && !breach->kept_idle && !is_greedy && lines_.could_ever_start(job))
      full_quotas_.push_back(*breach);
    return breach.has_value();
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Starter& starter_;
  Preemptor& preemptor_;
  QueueWalk walk_;
  std::vector<Queues::Breach> full_quotas_;
  std::size_t blocked_ = 0;
};

}  // namespace accelsched::detail
