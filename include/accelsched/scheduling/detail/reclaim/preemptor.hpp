#pragma once

#include <algorithm>
#include <compare>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/cycle/queue_walk.hpp>
#include <accelsched/scheduling/detail/jobs/running_jobs.hpp>
#include <accelsched/scheduling/detail/offers/open_offers.hpp>
#include <accelsched/scheduling/detail/reclaim/victim_search.hpp>

namespace accelsched::detail {

/// Jobs that are equal in these get the same result from a search for victims.
struct SearchKey {
  std::uint64_t class_serial = 0;
  std::size_t queue_number = 0;
  std::int32_t priority = 0;
  bool best_effort = false;
  /// The start of the last commitment that the job would run into.
  Time last_commitment{};
  bool may_preempt = true;

  friend auto operator<=>(const SearchKey&, const SearchKey&) = default;
};

/// Preempts for jobs that are entitled to it, and nominates them for the room that this clears.
class Preemptor {
 public:
  struct Parts {
    VictimSearch::Parts search;
    BackfillPlanner& planner;
    Reclaims& reclaims;
    Nominations& nominations;
    PendingJobs& pending;
    RunningJobs& running;
    OpenOffers& offers;
    Outbox& outbox;
  };

  enum class Outcome : std::uint8_t {
    failed,
    nominated,
    /// As `nominated`, and another job has lost a start or kept room, and must have its turn again.
    displaced,
  };

  explicit Preemptor(Parts parts) : parts_(parts) {}

  void begin_decide() { costly_failures_ = 0; }

  void begin_pass() {
    std::erase_if(backoffs_, [&](const auto& entry) { return entry.second.until <= now(); });
    has_failed_ = false;
    lowest_kept_priority_ = INT32_MAX;
    for (const auto& entry : parts_.search.nominations.all()) note_kept_room(*entry.first.job);
  }

  /// The job has been booked or nominated, so a job of a higher priority may take its room.
  void note_kept_room(const Job& job) {
    lowest_kept_priority_ = std::min(lowest_kept_priority_, job.terms.priority);
  }

  /// For a queue that is being removed.
  void forget(const Queue& queue) {
    std::erase_if(backoffs_,
                  [&](const auto& entry) { return entry.first.queue_number == queue.number; });
  }

  /// Whether a search has failed in this pass. A later start may change who is above a guarantee.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  /// False if the job surely has no victim, but for those that `TrialRuns` allows a queued job. It
  /// is asked of every blocked job, so it is cheap.
  [[nodiscard]] bool may_preempt(const Job& job) const {
    const RunIndex& runs = parts_.search.runs;
    if (!runs.with_extras().empty() || (!job.terms.best_effort && !runs.revocable().empty()))
      return true;
    if (job.run && !runs.on_trial().empty()) return true;
    const Preemption& allowed = options().preemption;
    if (!job.terms.may_preempt) return false;
    if (allowed.for_fair_share &&
        jobs().running_in(parts_.search.queues.root()) >
            (job.queue->children.empty() ? jobs().running_in(*job.queue) : 0))
      return true;
    if (allowed.for_priority &&
        job.terms.priority > std::min(runs.lowest_priority(), lowest_kept_priority_))
      return true;
    if (!allowed.for_guarantees) return false;
    for (const Queue* queue = job.queue; queue != nullptr; queue = queue->parent) {
      if (!queue->guarantee.empty()) return job.run || guarantee_covers(*queue, job.demand());
    }
    return false;
  }

  /// For a queued job, or a gang under repair that holds no room.
  Outcome try_for(Job& job) {
    if (!may_preempt(job) && parts_.search.runs.on_trial().empty()) return Outcome::failed;
    // No other job lacks what a gang under repair does, so its search has a key of its own.
    const SearchKey key{job.job_class->serial,
                        job.queue->number,
                        job.terms.priority,
                        job.terms.best_effort,
                        job.run
                            ? never - Duration{job.id.slot}
                            : parts_.search.timeline.last_start_before(job.end_if_started(now())),
                        job.terms.may_preempt};
    if (!is_due(key)) return Outcome::failed;
    parts_.planner.book_all_deferred();
    std::optional<PreemptionPlan> plan;
    {
      VictimSearch search{parts_.search, job};
      plan = search.among_all();
      if (plan && job.has_failed_at(plan->members)) search.avoid_failed_nodes(*plan);
      if (plan && plan->victims.empty() && !has_right_to_any(search.rights(), plan->counts_on))
        plan.reset();
      if (plan && would_come_straight_back(job, *plan)) plan = search.among_kept_rooms();
      if (!plan) back_off(key, search);
    }
    if (plan) prefer_offered_room(job, *plan);
    return plan ? nominate(job, std::move(*plan)) : Outcome::failed;
  }

  /// The search alone, which changes nothing.
  [[nodiscard]] std::optional<PreemptionPlan> plan_for(const Job& job) const {
    return VictimSearch{parts_.search, job}.among_all();
  }

  /// For a nominated job whose room has been freed. Releases the victims that it can do without.
  /// Returns false if even all of them would no longer let it start.
  bool trim(Job& job, const Nomination& nomination) {
    std::size_t asked = 0;
    parts_.reclaims.for_each_taken_only_by(
        nomination.awaits, [&](const Job& /*victim*/, std::size_t /*at*/) { ++asked; });
    if (asked == 0) return true;
    std::optional<PreemptionPlan> plan;
    {
      VictimSearch search{parts_.search, job};
      search.reconsider(nomination);
      plan = search.among_own();
      if (!plan) return false;
      std::size_t needed = 0;
      for (const Victim& victim : plan->victims) needed += victim.members.size();
      if (needed >= asked || (needed == 0 && plan->counts_on.empty()) ||
          lets_others_down(nomination, *plan))
        return true;
    }
    nominate(job, std::move(*plan), nomination.is_capped);
    return true;
  }

  /// For a nominated job whose room has been freed, and will not do. Returns false if it has no
  /// other.
  bool renew(Job& job, const Nomination& nomination) {
    std::optional<PreemptionPlan> plan = search_again(job, nomination, &VictimSearch::among_asked);
    if (!plan) plan = search_again(job, nomination, &VictimSearch::among_all);
    if (!plan || (plan->victims.empty() && plan->counts_on.empty())) return false;
    if (!is_as_it_was(nomination, *plan)) nominate(job, std::move(*plan), nomination.is_capped);
    return true;
  }

 private:
  template <class>
  friend struct Stored;

  // A search that has examined many runs in vain is not made again for a while, so that hopeless
  // jobs neither slow every event nor keep others from their turn.
  static constexpr std::size_t max_examined_if_cheap = 64;
  static constexpr std::size_t max_costly_failures_a_decide = 16;
  static constexpr Duration costly_backoff = std::chrono::seconds{10};

  /// A failed search is not repeated before `until`, nor within one pass.
  struct Backoff {
    Time until{};
    /// The host is woken at `until` only if `epoch()` has moved on from this.
    std::uint64_t epoch = 0;
    /// When the next run that was too young to preempt stops being so.
    std::optional<Time> next_victim_at{};
  };

  [[nodiscard]] Time now() const { return parts_.search.timeline.now(); }
  [[nodiscard]] const SchedulerOptions& options() const { return parts_.search.options; }
  [[nodiscard]] JobTable& jobs() const { return parts_.search.jobs; }

  /// Rises whenever a search might end differently.
  [[nodiscard]] std::uint64_t epoch() const {
    return parts_.planner.epoch() + parts_.search.timeline.early_releases().now() +
           jobs().activity_epoch();
  }

  /// Whether the search is to be made now. If not, the host is woken for it.
  bool is_due(const SearchKey& key) {
    if (const auto known = backoffs_.find(key); known != backoffs_.end()) {
      const Backoff& backoff = known->second;
      if (backoff.until > now() && backoff.epoch != epoch()) parts_.outbox.wake_at(backoff.until);
      if (backoff.next_victim_at) parts_.outbox.wake_at(*backoff.next_victim_at);
      return false;
    }
    if (costly_failures_ < max_costly_failures_a_decide) return true;
    parts_.outbox.wake_at(now() + tick);
    return false;
  }

  void back_off(const SearchKey& key, const VictimSearch& search) {
    const std::optional<Time> next = search.next_victim_at();
    const bool is_costly = search.examined() > max_examined_if_cheap;
    if (is_costly) ++costly_failures_;
    if (next) parts_.outbox.wake_at(*next);
    backoffs_[key] = {is_costly ? std::min(now() + costly_backoff, next.value_or(never)) : now(),
                      epoch(), next};
    has_failed_ = true;
  }

  /// The search is greedy, so among its own victims it can miss the very plan that a job has. To
  /// nominate the job again for that would be news to its neighbours, pass after pass.
  [[nodiscard]] bool is_as_it_was(const Nomination& nomination, const PreemptionPlan& plan) const {
    const auto is_awaited = [&](const Victim& victim) {
      if (victim.kept != nullptr || !victim.is_asked) return false;
      const std::vector<ReclaimId>& open = victim.job->run->reclaims;
      return std::ranges::find_first_of(open, nomination.awaits) != open.end();
    };
    const auto is_kept = [&](ReclaimId id) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      return reclaim == nullptr || std::ranges::any_of(plan.victims, [&](const Victim& it) {
               return it.job->id == reclaim->run.job;
             });
    };
    return !parts_.nominations.is_ready(nomination) &&
           !parts_.nominations.is_let_down(nomination) &&
           loads_of(plan.members) == nomination.booking.loads &&
           plan.counts_on == nomination.counts_on &&
           std::ranges::all_of(plan.victims, is_awaited) &&
           std::ranges::all_of(nomination.awaits, is_kept);
  }

  /// Whether another nomination would lose room or quota if only the plan's victims left. It would
  /// take the spared ones up, and two jobs could hand them back and forth for ever. The timeline
  /// must show the nomination's victims as staying.
  [[nodiscard]] bool lets_others_down(const Nomination& nomination,
                                      const PreemptionPlan& plan) const {
    Timeline& timeline = parts_.search.timeline;
    Supposition supposition{timeline, parts_.search.queues};
    for (const Victim& victim : plan.victims) {
      for (const std::size_t at : victim.members) supposition.suppose_leaving(*victim.job, at);
    }
    supposition.book({{}, now(), now() + tick, loads_of(plan.members)});
    const ExtraUsage own{jobs()[nomination.booking.job].queue, &nomination.promised};
    return std::ranges::any_of(parts_.nominations.all(), [&](const auto& entry) {
      const Nomination& other = entry.second;
      if (std::ranges::find_first_of(other.counts_on, nomination.awaits) == other.counts_on.end())
        return false;
      const Job& job = *entry.first.job;
      supposition.suppose_yielded(*job.queue, other.booking, &other.promised);
      const bool holds =
          has_room(timeline, other.booking.loads, {job.queue, true}, now(), now() + tick) &&
          !parts_.search.queues.breach(*job.queue, other.promised, Counting::after_reclaims,
                                       {&own, 1});
      supposition.suppose_kept(other.booking);
      return !holds;
    });
  }

  /// Whether only bookings are in the job's way, and all the runs that it would stop are ahead of
  /// those. They would then take the booked room themselves, and have been stopped in vain.
  [[nodiscard]] bool would_come_straight_back(const Job& job, const PreemptionPlan& plan) const {
    QueueTree& queues = parts_.search.queues;
    const Loads loads = loads_of(plan.members);
    const auto is_free = [&](const auto& entry) {
      return entry.second.fits_in(parts_.search.timeline.cluster().state_at(entry.first));
    };
    if (!std::ranges::all_of(loads, is_free)) return false;
    Supposition supposition{parts_.search.timeline, queues};
    std::vector<const Job*> stopped;
    std::set<const Booking*> taken;
    for (const Victim& victim : plan.victims) {
      if (victim.kept != nullptr) {
        supposition.suppose_yielded(*victim.job->queue, **taken.insert(victim.kept).first,
                                    victim.promised);
      } else if (victim.whole && !victim.is_unannounced) {
        stopped.push_back(victim.job);
      } else {
        return false;
      }
    }
    if (stopped.empty() || queues.breach(*job.queue, job.demand(), Counting::present)) return false;
    parts_.planner.for_each_booking([&](const Booking& booking) {
      const Job& booked = jobs()[booking.job];
      const auto goes_first = [&](const Job* it) { return is_ahead(*it, booked, queues.shares()); };
      if (!taken.contains(&booking) && std::ranges::all_of(stopped, goes_first))
        supposition.suppose_yielded(*booked.queue, booking, nullptr);
    });
    return has_room(parts_.search.timeline, loads, {job.queue}, now(),
                    job.needs_room_until(plan.ready_by));
  }

  /// An offer that meets no declaration costs nothing to take back. So if the job needs fewer
  /// victims with the room of some, they are rescinded, and the plan is replaced.
  void prefer_offered_room(const Job& job, PreemptionPlan& plan) {
    if (plan.victims.empty() || parts_.offers.empty()) return;
    std::optional<PreemptionPlan> other;
    {
      Supposition supposition{parts_.search.timeline, parts_.search.queues};
      parts_.offers.for_each([&](const OpenOffer& open) {
        if (!open.is_declared) supposition.suppose_yielded(*job.queue, open.booking, nullptr);
      });
      other = VictimSearch{parts_.search, job}.among_all();
    }
    if (!other || other->victims.size() >= plan.victims.size() ||
        loss_of(plan) <= loss_of(*other) || job.has_failed_at(other->members))
      return;
    for (const Member& member : other->members) {
      for (const OfferId id : parts_.offers.on(member.placement.node.slot)) {
        if (!parts_.offers.find(id)->is_declared) parts_.offers.rescind(id);
      }
    }
    plan = std::move(*other);
  }

  /// Such a ground covers only so much.
  static bool is_for_queue(Cause ground) {
    return ground == Cause::guarantee || ground == Cause::fair_share;
  }

  static Loss loss_of(const PreemptionPlan& plan) {
    Loss sum;
    for (const Victim& victim : plan.victims) sum += victim.loss;
    return sum;
  }

  [[nodiscard]] bool has_right_to_any(const Entitlement& rights,
                                      std::span<const ReclaimId> ids) const {
    return std::ranges::any_of(ids, [&](ReclaimId id) {
      const Reclaim& reclaim = *parts_.reclaims.find(id);
      return rights.ground_for(reclaim, jobs()[reclaim.run.job]).has_value();
    });
  }

  std::optional<PreemptionPlan> search_again(
      const Job& job, const Nomination& nomination,
      std::optional<PreemptionPlan> (VictimSearch::*among)()) const {
    VictimSearch search{parts_.search, job};
    search.reconsider(nomination);
    return (search.*among)();
  }

  Outcome nominate(Job& job, PreemptionPlan plan, bool is_capped = false) {
    Nomination nomination;
    nomination.promised = job.usage_with(plan.members, parts_.search.meter);
    nomination.ready_by = plan.ready_by;
    nomination.is_capped = is_capped;
    // A second look sometimes finds that fewer victims will do, for a gang or on a failed node.
    nomination.is_stale =
        (!job.job_class->is_task || !job.failed_nodes.empty()) && plan.victims.size() > 1;
    nomination.counts_on = std::move(plan.counts_on);
    std::map<JobId, Reclaim> reclaims = reclaims_of(plan.victims, options(), now());
    // The reclaims of an earlier nomination become orphans first, so that this one can adopt them.
    parts_.pending.dequeue(job);
    bool has_displaced = false;
    for (const Victim& victim : plan.victims) {
      nomination.is_capped = nomination.is_capped || is_for_queue(victim.cause);
      if (victim.kept != nullptr) take_kept_room(job, *victim.job, nomination);
      has_displaced = has_displaced || victim.kept != nullptr || victim.is_repair ||
                      (victim.whole && victim.is_unannounced);
    }
    for (auto& [id, reclaim] : reclaims) {
      Job& victim = jobs()[id];
      if (!take_back_unannounced(victim, reclaim)) continue;
      reclaim.for_job = job.id;
      for (const Member& member : victim.run->members)
        parts_.nominations.note_more_room(member.placement.node.slot);
      parts_.nominations.note_more_quota(*victim.queue);
      nomination.awaits.push_back(parts_.reclaims.require(victim, std::move(reclaim)));
      nomination.ready_by =
          std::max(nomination.ready_by, parts_.reclaims.find(nomination.awaits.back())->deadline);
    }
    nomination.booking = {job.id, now(), job.needs_room_until(nomination.ready_by),
                          loads_of(plan.members)};
    parts_.planner.lift_unreached();
    parts_.pending.nominate(job, std::move(nomination));
    note_kept_room(job);
    return has_displaced ? Outcome::displaced : Outcome::nominated;
  }

  /// The job takes over the holder's victims, and will release those that it does not need.
  void take_kept_room(const Job& job, Job& holder, Nomination& heir) {
    const Nomination* held = parts_.search.nominations.find(holder);
    if (held == nullptr)
      return parts_.planner.drop_from([&](const Job& other) { return &other == &holder; });
    const Entitlement rights{job, heir.promised, options(), parts_.search.queues.shares()};
    for (const ReclaimId id : held->awaits) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      if (reclaim == nullptr || !parts_.reclaims.is_prompt(id)) continue;
      const auto ground = rights.ground_for(*reclaim, jobs()[reclaim->run.job]);
      parts_.reclaims.take_over(id, job.id, ground.value_or(reclaim->cause));
      heir.awaits.push_back(id);
      heir.is_capped = heir.is_capped || is_for_queue(reclaim->cause);
      heir.is_stale = true;
      std::erase(heir.counts_on, id);
    }
    parts_.pending.drop_nomination(holder);
  }

  /// Undoes the starts that the host has yet to hear of, so that it never starts a member only to
  /// stop it. Returns whether any member is left to reclaim.
  bool take_back_unannounced(Job& victim, Reclaim& reclaim) {
    const Run& run = *victim.run;
    std::ranges::sort(reclaim.allocations);
    std::vector<AllocationId> unannounced;
    for (std::size_t at = parts_.outbox.announced_of(run); at < run.members.size(); ++at) {
      if (reclaim.whole || Reclaims::names(reclaim, run.allocations[at].id))
        unannounced.push_back(run.allocations[at].id);
    }
    if (unannounced.empty()) return true;
    std::ranges::sort(unannounced);
    std::erase_if(reclaim.allocations,
                  [&](AllocationId id) { return std::ranges::binary_search(unannounced, id); });
    parts_.running.undo_start(victim, std::move(unannounced));
    return !reclaim.allocations.empty();
  }

  Parts parts_;
  std::map<SearchKey, Backoff> backoffs_;
  std::size_t costly_failures_ = 0;
  bool has_failed_ = false;
  /// The lowest priority among the jobs for which room has been kept in this pass.
  std::int32_t lowest_kept_priority_ = INT32_MAX;
};

}  // namespace accelsched::detail
