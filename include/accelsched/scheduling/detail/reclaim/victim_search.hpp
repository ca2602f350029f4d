#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/missing_members.hpp>
#include <accelsched/scheduling/detail/reclaim/entitlement.hpp>
#include <accelsched/scheduling/detail/reclaim/eviction.hpp>
#include <accelsched/scheduling/detail/reclaim/nominations.hpp>
#include <accelsched/scheduling/detail/reclaim/overshoot.hpp>

namespace accelsched::detail {

/// How a job can get room by preemption.
struct PreemptionPlan {
  Members members{};
  std::vector<Victim> victims{};
  /// As in `Nomination`.
  std::vector<ReclaimId> counts_on{};
  Time ready_by{};
};

/// One job's search for victims: it says who may be taken, and has an `Eviction` choose among them.
/// It changes nothing.
class VictimSearch {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    Meter& meter;
    JobTable& jobs;
    const RunIndex& runs;
    FitOracle& oracle;
    const BackfillPlanner& planner;
    const Reclaims& reclaims;
    const Nominations& nominations;
    const Outbox& outbox;
  };

  /// A nominated job's own room must have been freed.
  VictimSearch(const Parts& parts, const Job& job)
      : parts_(parts),
        job_(job),
        missing_(job.run ? std::optional{missing_members_of(job, parts.timeline.cluster(),
                                                            parts.meter, parts.options)}
                         : std::nullopt),
        rights_(job, wanted().demand, parts.options, parts.queues.shares()),
        supposition_(parts.timeline, parts.queues) {}

  /// How many runs it has looked at.
  [[nodiscard]] std::size_t examined() const { return examined_; }
  /// When the next run that was too young to preempt stops being so.
  [[nodiscard]] std::optional<Time> next_victim_at() const { return next_victim_at_; }
  [[nodiscard]] const Entitlement& rights() const { return rights_; }

  /// Has the search choose afresh among the victims that the job has, with no need of a new ground.
  void reconsider(const Nomination& nomination) {
    if (nomination.is_capped) cap_ = nomination.promised;
    for (const ReclaimId id : nomination.counts_on) {
      if (parts_.reclaims.is_orphan(id))
        orphaned_.push_back(&parts_.jobs[parts_.reclaims.find(id)->run.job]);
    }
    for (const ReclaimId id : nomination.awaits) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      if (reclaim == nullptr) continue;
      own_.emplace(reclaim->run.job, reclaim);
    }
    parts_.reclaims.for_each_taken_only_by(
        nomination.awaits,
        [&](const Job& victim, std::size_t at) { supposition_.suppose_unasked(victim, at); });
  }

  /// Among only the victims from `reconsider`.
  std::optional<PreemptionPlan> among_own() {
    rank_limit_.reset();
    return among(own_runs(), {});
  }

  /// Among those, and the runs of the orphans that it counted on, where that stops no other run.
  std::optional<PreemptionPlan> among_asked() {
    std::vector<Job*> runs = own_runs();
    runs.insert(runs.end(), orphaned_.begin(), orphaned_.end());
    rank_limit_ = RunIndex::no_victim;
    std::optional<PreemptionPlan> plan = among(runs, {});
    const auto is_asked = [&](const Victim& victim) { return victim.is_asked; };
    return plan && std::ranges::all_of(plan->victims, is_asked) ? std::move(plan) : std::nullopt;
  }

  /// A job that is owed its room stops runs by priority only as a last resort. Those are within the
  /// same guarantee, and would at once preempt the runs that it had spared.
  std::optional<PreemptionPlan> among_all() {
    spares_by_priority_ = rights_.is_owed_anything() && parts_.options.preemption.for_priority;
    std::optional<PreemptionPlan> plan = among_lowest();
    return std::exchange(spares_by_priority_, false) && !plan ? among_lowest() : std::move(plan);
  }

  /// Stops no run, and takes only room that is kept for other jobs.
  std::optional<PreemptionPlan> among_kept_rooms() {
    rank_limit_ = RunIndex::no_victim;
    spares_runs_ = true;
    std::optional<PreemptionPlan> plan = among({}, kept_rooms());
    spares_runs_ = false;
    return plan && !plan->victims.empty() ? std::move(plan) : std::nullopt;
  }

  /// Replaces the plan with one that keeps off the nodes on which the job has failed, unless that
  /// would stop a job of a higher priority.
  void avoid_failed_nodes(PreemptionPlan& plan) {
    const Cluster& cluster = parts_.timeline.cluster();
    Booking closed{{}, now(), never};
    for (const NodeId node : job_.failed_nodes) {
      if (cluster.contains(node)) closed.loads[node.slot] = load_of_whole(cluster, node);
    }
    Supposition supposition{parts_.timeline, parts_.queues};
    supposition.book(std::move(closed));
    std::optional<PreemptionPlan> other = among_all();
    if (other && highest_priority_in(*other) <= highest_priority_in(plan)) plan = std::move(*other);
  }

 private:
  static constexpr std::size_t first_candidates = 256;
  static constexpr std::size_t widening = 8;
  static constexpr std::size_t max_spared = 8;

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }
  [[nodiscard]] const JobClass& wanted() const { return missing_ ? *missing_ : *job_.job_class; }

  /// Begins with the runs of the lowest rank, and looks further only if those are not enough.
  std::optional<PreemptionPlan> among_lowest() {
    const std::vector<Eviction::KeptRoom> rooms = kept_rooms();
    for (std::size_t most = first_candidates;; most *= widening) {
      const std::vector<Job*> runs = candidates(most);
      // Even with no candidate, another job's preemption may be clearing more room than it needs.
      if (runs.empty() && rooms.empty() && parts_.reclaims.most_urgent() == nullptr)
        return std::nullopt;
      std::optional<PreemptionPlan> plan = among(runs, rooms);
      if (plan || rank_limit_ == RunIndex::no_victim) return plan;
    }
  }

  /// Among the firm runs that it stops whole.
  static std::int64_t highest_priority_in(const PreemptionPlan& plan) {
    std::int64_t highest = INT64_MIN;
    for (const Victim& victim : plan.victims) {
      if (victim.whole && !victim.is_unannounced && !victim.job->run->is_revocable)
        highest = std::max<std::int64_t>(highest, victim.job->terms.priority);
    }
    return highest;
  }

  [[nodiscard]] std::vector<Job*> own_runs() const {
    std::vector<Job*> runs;
    for (const auto& entry : own_) runs.push_back(&parts_.jobs[entry.first]);
    return runs;
  }

  /// The ground on which the job may take the run or its extras now. Members that the host has yet
  /// to hear of have no work to protect.
  std::optional<Cause> cause_against(const Job& victim, bool whole, bool is_unannounced) {
    const std::optional<Cause> cause = rights_.ground_against(victim, whole);
    return cause && (is_unannounced || is_exposed(victim, whole)) ? cause : std::nullopt;
  }

  /// Whether neither its age nor its earlier stops protect the run.
  bool is_exposed(const Job& victim, bool whole) {
    if (victim.run->is_revocable) return true;
    if (whole && victim.has_been_stopped_enough(parts_.options)) return false;
    const Time from = victim.preemptible_at(parts_.options);
    if (from > now()) next_victim_at_ = std::min(next_victim_at_.value_or(never), from);
    return from <= now();
  }

  std::optional<Cause> permit(const Victim& victim) {
    const Job& other = *victim.job;
    if ((victim.whole || victim.promised != nullptr) && spared_.contains(&other))
      return std::nullopt;
    if (victim.kept != nullptr)
      return victim.loss.rank <= rank_limit_ ? rights_.ground_over(other) : std::nullopt;
    for (auto [at, end] = own_.equal_range(other.id); at != end; ++at) {
      const Reclaim& reclaim = *at->second;
      const AllocationId first = other.run->allocations[victim.members.front()].id;
      if (reclaim.whole || (!victim.whole && Reclaims::names(reclaim, first))) return reclaim.cause;
    }
    if (spares_runs_ || !rank_limit_ || victim.loss.rank > *rank_limit_) return std::nullopt;
    const auto cause =
        cause_against(other, victim.whole || victim.is_repair, victim.is_unannounced);
    const bool loses_work = victim.whole && !victim.is_unannounced && !victim.is_asked;
    return spares_by_priority_ && cause == Cause::priority && loses_work ? std::nullopt : cause;
  }

  /// Up to `most` each of revocable runs, runs on trial, gangs with extras and other runs. It sets
  /// the limit on ranks, so that no run is taken while one of a lower rank has not been looked at.
  std::vector<Job*> candidates(std::size_t most) {
    std::vector<Job*> found = own_runs();
    for (const ReclaimId id : parts_.reclaims.orphans())
      found.push_back(&parts_.jobs[parts_.reclaims.find(id)->run.job]);
    std::vector<QueuePosition> cheap;
    bool has_more_cheap =
        !job_.terms.best_effort && take(parts_.runs.revocable(), true, most, cheap);
    has_more_cheap = take(parts_.runs.on_trial(), true, most, cheap) || has_more_cheap;
    has_more_cheap = take(parts_.runs.with_extras(), false, most, cheap) || has_more_cheap;
    std::vector<QueuePosition> whole;
    const bool has_more = take_whole_runs(most, whole);
    std::sort(whole.begin(), whole.end());
    rank_limit_ = has_more_cheap ? Loss::trial_rank(INT32_MAX)
                  : has_more     ? whole.back().key[0]
                                 : RunIndex::no_victim;
    for (const std::vector<QueuePosition>* list : {&cheap, &whole}) {
      for (const QueuePosition& position : *list) found.push_back(position.job);
    }
    return found;
  }

  /// Lists the first `most` runs of all the queues, in no order. Returns whether there are more.
  bool take_whole_runs(std::size_t most, std::vector<QueuePosition>& found) {
    bool has_more = false;
    std::optional<QueuePosition> last;  // no run after it is among the first
    const auto keep_first = [&] {
      const auto cut = found.begin() + static_cast<std::ptrdiff_t>(most);
      std::nth_element(found.begin(), cut, found.end());
      last = *cut;
      found.resize(most);
      has_more = true;
    };
    const auto take_from = [&](const Queue& queue) {
      const JobList& runs = parts_.runs.preemptible_in(queue);
      const auto ground = runs.empty() ? std::nullopt : rights_.ground_in(queue);
      const std::int64_t below = ground == Cause::priority
                                     ? Job::lowest_rank_of(job_.terms.priority)
                                     : RunIndex::no_victim;
      if (ground) has_more = take(runs, true, most, found, below, last) || has_more;
      if (found.size() >= 2 * most) keep_first();
    };
    if (!rights_.is_owed_anything() && parts_.queues.shares().is_on() &&
        !parts_.options.preemption.for_fair_share) {
      take_from(*job_.queue);
    } else {
      for (const auto& [name, queue] : parts_.queues.by_name()) take_from(queue);
    }
    if (found.size() > most) keep_first();
    return has_more;
  }

  /// Appends the first runs that the job may take. Returns whether it stopped at `most`.
  bool take(const JobList& runs, bool whole, std::size_t most, std::vector<QueuePosition>& found,
            std::int64_t below_rank = RunIndex::no_victim,
            const std::optional<QueuePosition>& last = {}) {
    for (const QueuePosition& position : runs) {
      if (position.key[0] >= below_rank || (last && *last < position)) break;
      if (most == 0) return true;
      ++examined_;
      const Job& other = *position.job;
      const std::size_t announced = parts_.outbox.announced_of(*other.run);
      // The ground against whole runs has been checked for the list.
      if (whole ? &other == &job_ ||
                      (announced == other.run->members.size() && !is_exposed(other, true))
                : !cause_against(other, false, announced < other.run->members.size()))
        continue;
      found.push_back(position);
      --most;
    }
    return false;
  }

  /// The room that is kept for jobs that this one outranks. A nomination comes with its victims, so
  /// the job must have a right to those too.
  [[nodiscard]] std::vector<Eviction::KeptRoom> kept_rooms() const {
    std::vector<Eviction::KeptRoom> rooms;
    for (const auto& [position, nomination] : parts_.nominations.all()) {
      Job& other = *position.job;
      if (&other != &job_ && rights_.ground_over(other) &&
          (!other.run || other.terms.preemptible) && may_take_victims_of(other, nomination))
        rooms.push_back({&other, &nomination.booking, &nomination.promised});
    }
    parts_.planner.for_each_booking([&](const Booking& booking) {
      Job& other = parts_.jobs[booking.job];
      if (other.terms.preemptible && rights_.ground_over(other))
        rooms.push_back({&other, &booking});
    });
    return rooms;
  }

  /// The holder's promise would go with its room, and so does not use up the job's guarantee.
  [[nodiscard]] bool may_take_victims_of(const Job& holder, const Nomination& nomination) const {
    Supposition supposition{parts_.timeline, parts_.queues};
    if (nomination.is_capped)
      supposition.suppose_yielded(*holder.queue, nomination.booking, &nomination.promised);
    const Entitlement rights{job_, wanted().demand, parts_.options, parts_.queues.shares()};
    return std::ranges::all_of(nomination.awaits, [&](ReclaimId id) {
      const Reclaim* reclaim = parts_.reclaims.find(id);
      if (reclaim == nullptr) return true;
      const Job& victim = parts_.jobs[reclaim->run.job];
      const bool is_left_to_finish = reclaim->whole && !victim.run->is_revocable &&
                                     victim.has_been_stopped_enough(parts_.options);
      return !is_left_to_finish && rights.ground_for(*reclaim, victim).has_value();
    });
  }

  /// How long the job needs its room depends on when its victims leave. So if that turns out to
  /// run into a booking or a reservation, it searches again with the later end. It also searches
  /// again without a victim that would leave its queue below its fair share.
  std::optional<PreemptionPlan> among(const std::vector<Job*>& runs,
                                      std::span<const Eviction::KeptRoom> rooms) {
    spared_.clear();
    for (Time start = now();;) {
      const Time until = job_.needs_room_until(start);
      std::optional<Eviction::Result> found = evict(runs, rooms, until);
      if (!found || undercuts_its_ground(found->victims)) return std::nullopt;
      if (const Job* too_much = overshoot_in(found->victims)) {
        if (!spared_.insert(too_much).second || spared_.size() > max_spared) return std::nullopt;
        continue;
      }
      PreemptionPlan plan{std::move(found->members), std::move(found->victims), {}, now()};
      complete(plan);
      if (!meets_commitment(plan.members, until, job_.needs_room_until(plan.ready_by))) return plan;
      start = plan.ready_by;
    }
  }

  /// Victims that the job has already were judged when it got them. What has been promised to other
  /// jobs since must not undo that, or two nominations could cancel each other for ever.
  [[nodiscard]] const Job* overshoot_in(std::span<const Victim> victims) const {
    const auto is_own = [&](const Victim& it) { return own_.contains(it.job->id); };
    if (std::ranges::all_of(victims, is_own)) return nullptr;
    return overshooting_victim(job_, wanted().demand, victims, parts_.jobs, parts_.queues.shares());
  }

  /// Kept room and unannounced starts go at once. If a queue is above its guarantee or its fair
  /// share only with those, nothing is left to justify stopping its runs.
  [[nodiscard]] bool undercuts_its_ground(std::span<const Victim> victims) const {
    std::vector<std::pair<const Job*, Cause>> stopped;
    std::vector<ExtraUsage> undone;
    std::set<AllocationId> counted;
    for (const Victim& victim : victims) {
      const Job& other = *victim.job;
      if (victim.promised != nullptr) {
        undone.push_back({other.queue, victim.promised});
        for (const ReclaimId id : parts_.nominations.find(other)->awaits) {
          const Reclaim* reclaim = parts_.reclaims.find(id);
          if (reclaim != nullptr)
            stopped.emplace_back(&parts_.jobs[reclaim->run.job], victim.cause);
        }
      }
      if (victim.kept != nullptr || other.run->is_revocable) continue;
      if (!victim.is_unannounced) stopped.emplace_back(&other, victim.cause);
      for (const std::size_t at : victim.members) {
        const MemberAllocation& held = other.run->allocations[at];
        if (at >= parts_.outbox.announced_of(*other.run) && counted.insert(held.id).second)
          undone.push_back({other.queue, &held.usage});
      }
    }
    return !undone.empty() && std::ranges::any_of(stopped, [&](const auto& entry) {
      return is_groundless(*entry.first, entry.second, undone);
    });
  }

  [[nodiscard]] bool is_groundless(const Job& other, Cause cause,
                                   std::span<const ExtraUsage> undone) const {
    if (other.run->repair_by) return false;
    if (cause == Cause::guarantee) return is_sheltered(*other.queue, *job_.queue, undone);
    return cause == Cause::fair_share && !is_just_repaired(other) && evens_out(other, undone);
  }

  [[nodiscard]] bool is_just_repaired(const Job& other) const {
    std::size_t least = 0;
    for (const Role& role : other.gang().roles) least += role.count;
    return parts_.outbox.announced_of(*other.run) < least;
  }

  /// Whether, without the `undone` usage, the run's queue has no larger share than the job's would.
  [[nodiscard]] bool evens_out(const Job& other, std::span<const ExtraUsage> undone) const {
    const Queue& common = *common_ancestor(*other.queue, *job_.queue);
    Usage change;
    for (const ExtraUsage& part : undone) {
      if (part.queue->is_within(&common) &&
          &part_with(*part.queue, common) == &side_of(other, job_))
        change.add(*part.usage, -1);
    }
    const FairShare& shares = parts_.queues.shares();
    return shares.weighted_share(*other.queue, common, change, true) <=
           shares.weighted_share(*job_.queue, common, wanted().demand, true);
  }

  std::optional<Eviction::Result> evict(const std::vector<Job*>& runs,
                                        std::span<const Eviction::KeptRoom> rooms, Time until) {
    Matcher& matcher = parts_.oracle.matcher(Window::Kind::after_reclaims);
    matcher.window().aim(job_.queue, min_time, until);
    // A job that got more than its guarantee would be the next victim, and so on for ever. These
    // are the queues within which it invokes a guarantee.
    std::set<const Queue*> scopes;
    for (const Job* other : runs) {
      if (!cap_ && rights_.is_owed_anything() &&
          rights_.ground_in(*other->queue) == Cause::guarantee)
        scopes.insert(common_ancestor(*job_.queue, *other->queue));
    }
    const auto is_guaranteed = [&](const Usage& usage) {
      return (!cap_ || usage.fits_in(*cap_)) && std::ranges::all_of(scopes, [&](const Queue* top) {
               return is_owed(*job_.queue, top, usage);
             });
    };
    const auto may_take = [&](const Job& other) {
      return rights_.ground_against(other, !other.run->keys->has_extras) || own_.contains(other.id);
    };
    const Eviction::Parts uses{
        {parts_.options, parts_.timeline, parts_.queues, parts_.reclaims, parts_.outbox},
        parts_.meter,
        parts_.oracle};
    return Eviction{uses, matcher, {job_, wanted()}, [&](const Victim& it) { return permit(it); }}
        .find_among(runs, rooms, may_take, is_guaranteed);
  }

  /// Lists the reclaims of others that may be clearing the plan's room or quota, and dates the
  /// plan.
  void complete(PreemptionPlan& plan) const {
    std::set<ReclaimId> found;
    for (const auto& entry : loads_of(plan.members)) {
      for (const RunningAllocation& each : parts_.timeline.running_on(entry.first)) {
        for (const ReclaimId id : each.job->run->reclaims) {
          if (each.is_leaving && parts_.reclaims.is_prompt(id) &&
              Reclaims::names(*parts_.reclaims.find(id), each.id))
            found.insert(id);
        }
      }
    }
    add_reclaims_for_quota(plan, found);
    for (const auto& entry : own_) {
      if (parts_.reclaims.is_needed_once(entry.second->id)) found.erase(entry.second->id);
    }
    plan.counts_on.assign(found.begin(), found.end());
    for (const ReclaimId id : found)
      plan.ready_by = std::max(plan.ready_by, parts_.reclaims.find(id)->deadline);
    for (const Victim& victim : plan.victims)
      plan.ready_by = std::max(plan.ready_by, victim.gone_by);
  }

  /// If the plan's own victims do not free enough quota, it counts on all that is leaving the
  /// queues that bind the job.
  void add_reclaims_for_quota(const PreemptionPlan& plan, std::set<ReclaimId>& found) const {
    if (!parts_.queues.is_limited(*job_.queue)) return;
    std::vector<Usage> freed(plan.victims.size());
    std::vector<ExtraUsage> extras;
    for (const Victim& victim : plan.victims) {
      Usage& usage = freed[extras.size()];
      if (victim.promised != nullptr) usage.add(*victim.promised, -1);
      for (const std::size_t at : victim.members) {
        if (!victim.job->run->is_revocable) usage.add(victim.job->run->allocations[at].usage, -1);
      }
      extras.push_back({victim.job->queue, &usage});
    }
    const Usage usage = job_.usage_with(plan.members, parts_.meter);
    const auto breach = parts_.queues.breach(*job_.queue, usage, Counting::present, extras);
    if (!breach) return;
    const Queue* widest = breach->kept_idle ? &parts_.queues.root() : breach->queue;
    for (const Queue* at = widest; at != nullptr; at = at->parent) {
      if (!at->limit.empty()) widest = at;
    }
    parts_.reclaims.for_each_prompt([&](const Reclaim& reclaim) {
      if (parts_.jobs[reclaim.run.job].queue->is_within(widest)) found.insert(reclaim.id);
    });
  }

  [[nodiscard]] bool meets_commitment(const Members& members, Time from, Time until) const {
    const auto begins_between = [&](const Commitment& it) {
      return it.start >= from && it.start < until;
    };
    return std::ranges::any_of(members, [&](const Member& member) {
      return std::ranges::any_of(parts_.timeline.commitments_on(member.placement.node.slot),
                                 begins_between);
    });
  }

  Parts parts_;
  const Job& job_;
  std::optional<JobClass> missing_;
  Entitlement rights_;
  /// Shows the job's own victims as staying.
  Supposition supposition_;
  std::multimap<JobId, const Reclaim*> own_;
  std::vector<Job*> orphaned_;
  std::set<const Job*> spared_;
  std::optional<Usage> cap_;
  /// The highest rank of a victim; unset if the job may take only its own.
  std::optional<std::int64_t> rank_limit_;
  bool spares_by_priority_ = false;
  bool spares_runs_ = false;
  std::size_t examined_ = 0;
  std::optional<Time> next_victim_at_;
};

}  // namespace accelsched::detail
