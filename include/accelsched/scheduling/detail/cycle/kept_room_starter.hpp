#pragma once

#include <algorithm>
#include <set>

#include <accelsched/scheduling/detail/cycle/job_launcher.hpp>
#include <accelsched/scheduling/detail/cycle/queue_walk.hpp>
#include <accelsched/scheduling/detail/reclaim/preemptor.hpp>

namespace accelsched::detail {

/// Looks after the jobs for which room has been kept outside their queue: nominated and migrating
/// ones. It starts them when it can, and sees that none keeps a victim that it does not need.
class KeptRoomStarter {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    const JobTable& jobs;
    FitOracle& oracle;
    EarliestStart& earliest_start;
    BackfillPlanner& planner;
    const Reclaims& reclaims;
    Nominations& nominations;
    Migrations& migrations;
    PendingJobs& pending;
    JobLauncher& launcher;
    Preemptor& preemptor;
  };

  explicit KeptRoomStarter(Parts parts) : parts_(parts) {}

  void review_nominations() {
    for (Job* job : parts_.nominations.jobs()) {
      // A more urgent job may have taken its room meanwhile.
      const Nomination* nomination = parts_.nominations.find(*job);
      if (nomination == nullptr || nomination->kind == Nomination::Kind::repair) continue;
      if (has_lapsed(*job, *nomination)) {
        parts_.pending.drop_nomination(*job);
        continue;
      }
      drop_bookings_behind(*job, *nomination);
      if (!is_worth_a_look(*job, *nomination)) continue;
      parts_.nominations.set_stale(*job, false);
      parts_.nominations.with_room_freed(*job, [&] { review(*job, *nomination); });
    }
  }

  /// A job that was stopped in order to move starts again, ahead of its queue.
  void restart_migrating_jobs() {
    for (Job* job : parts_.migrations.jobs()) {
      if (job->run && parts_.reclaims.stops_whole(*job->run)) continue;  // it has yet to stop
      parts_.migrations.drop_target(*job);
      if (job->phase() == Job::Phase::queued) parts_.launcher.try_start(*job);
    }
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  /// A job whose victims have gone takes their room, or they would start again in place. Until then
  /// it takes any room that it can get, which spares them.
  void review(Job& job, const Nomination& nomination) {
    const bool is_ready = parts_.nominations.is_ready(nomination);
    const NodeMask own = nodes_of(nomination.booking, parts_.timeline.cluster());
    if (parts_.launcher.launch(job, find_room(job, nomination, own))) return;
    if (nomination.kind == Nomination::Kind::drain) return;
    // A new search could swap victims with another job, and let that one down in turn.
    if (parts_.nominations.is_let_down(nomination) && still_holds(job, nomination))
      return parts_.nominations.forget_orphans(job);
    if (!is_ready && !parts_.nominations.is_let_down(nomination) &&
        parts_.preemptor.trim(job, nomination))
      return;
    if (is_ready && parts_.launcher.launch(job, find_before_other_nominees(job, nomination, own)))
      return;
    // If this call is late, the job ends later than the bookings made around it expected.
    parts_.planner.drop_all();
    if (is_ready && parts_.launcher.try_claim(job, &own)) return;
    if (!parts_.preemptor.renew(job, nomination)) parts_.pending.drop_nomination(job);
  }

  /// Another job on the same nodes holds CPUs from now that its victims have yet to free. That must
  /// not keep this one from its own, as long as both will fit.
  std::optional<Members> find_before_other_nominees(const Job& job, const Nomination& nomination,
                                                    const NodeMask& own) {
    std::optional<Members> members;
    {
      Supposition supposition{parts_.timeline, parts_.queues};
      const auto is_shared = [&](const auto& entry) {
        return nomination.booking.loads.contains(entry.first);
      };
      for (const auto& [position, other] : parts_.nominations.all()) {
        if (&other != &nomination && other.kind == Nomination::Kind::preemption &&
            !parts_.nominations.is_ready(other) &&
            std::ranges::any_of(other.booking.loads, is_shared))
          supposition.suppose_yielded(*position.job->queue, other.booking, nullptr);
      }
      members = parts_.launcher.find_claim(job, &own);
    }
    if (members && !job.run) drop_extras(job.gang(), *members);
    return members && will_be_clear(job, loads_of(*members), job.needs_room_until(now()))
               ? std::move(members)
               : std::nullopt;
  }

  [[nodiscard]] bool will_be_clear(const Job& job, const Loads& loads, Time until) const {
    return has_room(parts_.timeline, loads, {job.queue, true}, now(), until);
  }

  /// Whether its room and quota, which must have been freed, will be clear after the reclaims.
  [[nodiscard]] bool still_holds(const Job& job, const Nomination& nomination) const {
    return will_be_clear(job, nomination.booking.loads, nomination.booking.end) &&
           !parts_.queues.breach(*job.queue, nomination.promised, Counting::after_reclaims);
  }

  /// If the job starts, the victims that it still has will stay. So it may not count on their
  /// going, and the room that they would have moved to is free.
  std::optional<Members> find_room(const Job& job, const Nomination& nomination,
                                   const NodeMask& own) {
    Supposition supposition{parts_.timeline, parts_.queues};
    parts_.reclaims.for_each_taken_only_by(
        nomination.awaits,
        [&](const Job& victim, std::size_t at) { supposition.suppose_unasked(victim, at); });
    std::set<const Booking*> targets;
    for (const ReclaimId id : nomination.awaits) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      if (reclaim == nullptr) continue;
      const Job& victim = parts_.jobs[reclaim->run.job];
      const Booking* target = parts_.migrations.target_of(victim);
      if (target != nullptr && targets.insert(target).second)
        supposition.suppose_yielded(*victim.queue, *target, nullptr);
    }
    std::optional<Members> members = parts_.launcher.find_claim(job, &own);
    if (members && !job.has_failed_at(*members)) return members;
    std::optional<Members> anywhere = parts_.launcher.find_claim(job, nullptr);
    if (anywhere && would_delay_a_booking(job, *anywhere)) return members;
    const bool is_better = !members || (anywhere && !job.has_failed_at(*anywhere));
    return is_better ? std::move(anywhere) : std::move(members);
  }

  /// A booking ahead may have moved to what the job's victims would leave. If they stay, the job
  /// must not take the room that this booking falls back on.
  bool would_delay_a_booking(const Job& job, const Members& members) {
    const Booking* broken = nullptr;
    parts_.planner.for_each_booking([&](const Booking& it) {
      const Viewpoint own{.queue = parts_.jobs[it.job].queue, .self = it.job};
      if (broken == nullptr && !has_room(parts_.timeline, it.loads, own, it.start, it.end))
        broken = &it;
    });
    if (broken == nullptr) return false;
    const Job& booked = parts_.jobs[broken->job];
    Supposition supposition{parts_.timeline, parts_.queues};
    supposition.suppose_yielded(*booked.queue, *broken, nullptr);
    const std::optional<Booking> soonest = parts_.earliest_start.find(StartQuery::of(booked));
    supposition.book({job.id, now(), job.needs_room_until(now()), loads_of(members)});
    return soonest && !parts_.earliest_start.find(StartQuery::of(booked), soonest->start);
  }

  /// A nominated job gives way only to the booking of a job that is ahead of it, and that it does
  /// not outrank. What it has been promised does not count against its place.
  void drop_bookings_behind(const Job& job, const Nomination& nomination) {
    const FairShare& shares = parts_.queues.shares();
    parts_.queues.charge(*job.queue, &Account::promised, nomination.promised, -1);
    const Entitlement rights{job, job.demand(), parts_.options, shares};
    parts_.planner.drop_from([&](const Job& other) {
      return job.run || !is_ahead(other, job, shares) ||
             (other.terms.preemptible && rights.ground_over(other));
    });
    parts_.queues.charge(*job.queue, &Account::promised, nomination.promised, +1);
  }

  [[nodiscard]] bool is_any_due(const Nomination& nomination) const {
    return std::ranges::any_of(nomination.awaits, [&](ReclaimId id) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      return reclaim != nullptr && reclaim->deadline <= now();
    });
  }

  /// Whether the reclaim was of extras, and its run has since lost so many others that they are
  /// not.
  [[nodiscard]] bool takes_more_than_extras(ReclaimId id) const {
    const Reclaim* reclaim = parts_.reclaims.find(id);
    if (reclaim == nullptr || reclaim->whole || parts_.reclaims.is_stopping(id)) return false;
    const Job& victim = parts_.jobs[reclaim->run.job];
    const Run& run = *victim.run;
    if (parts_.reclaims.stops_in_time(run, std::nullopt)) return false;
    std::vector<std::size_t> staying(victim.gang().roles.size());
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      if (!run.allocations[at].is_leaving) ++staying[run.members[at].role];
    }
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      const std::size_t role = run.members[at].role;
      if (Reclaims::names(*reclaim, run.allocations[at].id) &&
          staying[role] < victim.gang().roles[role].count)
        return true;
    }
    return false;
  }

  /// Whether the victim's queue has fallen to the share that the job's has without its promises.
  [[nodiscard]] bool has_evened_out(const Job& victim, const Job& job) const {
    const FairShare& shares = parts_.queues.shares();
    const Queue& common = *common_ancestor(*victim.queue, *job.queue);
    Usage asked = job.run ? Usage{} : job.demand();
    const Queue* part = &part_with(*job.queue, common);
    asked.add((part == &common ? common.own : part->total).promised, -1);
    return shares.weighted_share(*victim.queue, common, {}, true) <=
           shares.weighted_share(*job.queue, common, asked, true);
  }

  /// Whether it has lost its purpose. A drain's job may be short of a lowered limit when its
  /// victims are due. And a queue may fall to its guarantee before any victim has left it.
  [[nodiscard]] bool has_lapsed(const Job& job, const Nomination& nomination) const {
    if (nomination.kind == Nomination::Kind::drain) {
      return is_any_due(nomination) && !parts_.nominations.has_quota(job, Counting::after_reclaims);
    }
    if (job.run && (job.run->is_winding_down || parts_.reclaims.asks_for_whole(*job.run) ||
                    parts_.reclaims.is_any_stopping(*job.run)))
      return true;
    if (std::ranges::any_of(nomination.awaits,
                            [&](ReclaimId id) { return takes_more_than_extras(id); }))
      return true;
    bool has_lost_ground = false;
    for (const ReclaimId id : nomination.awaits) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      if (reclaim == nullptr || !nomination.is_capped) return false;
      // A victim under repair would only grow above its guarantee again.
      const Job& victim = parts_.jobs[reclaim->run.job];
      if (victim.run->repair_by || victim.run->stopping) continue;
      has_lost_ground =
          has_lost_ground ||
          (reclaim->cause == Cause::guarantee && is_sheltered(*victim.queue, *job.queue)) ||
          (reclaim->cause == Cause::fair_share && has_evened_out(victim, job));
    }
    return has_lost_ground;
  }

  /// A review costs a search, so it is made only if it might change something.
  bool is_worth_a_look(const Job& job, const Nomination& nomination) {
    const auto is_free = [&](const auto& entry) {
      return entry.second.might_fit_in(parts_.timeline.cluster().state_at(entry.first));
    };
    return nomination.is_stale || parts_.nominations.is_ready(nomination) ||
           parts_.nominations.is_let_down(nomination) || is_any_due(nomination) ||
           std::ranges::all_of(nomination.booking.loads, is_free) || has_room_elsewhere(job);
  }

  /// Whether some member would fit outside the job's own room, once what is leaving has gone.
  bool has_room_elsewhere(const Job& job) {
    Matcher& matcher = parts_.oracle.matcher(Window::Kind::after_reclaims);
    matcher.window().aim(job.queue, min_time, job.needs_room_until(now()));
    if (job.job_class->is_task) return matcher.find(*job.job_class, {}).has_value();
    return std::ranges::any_of(job.gang().roles, [&](const Role& role) {
      return matcher.find({.gang = gang_of(1, role.request), .is_task = true}, {}).has_value();
    });
  }

  Parts parts_;
};

}  // namespace accelsched::detail
