#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/pending_jobs.hpp>
#include <accelsched/scheduling/detail/jobs/run_index.hpp>
#include <accelsched/scheduling/detail/reclaim/entitlement.hpp>
#include <accelsched/scheduling/detail/reclaim/eviction.hpp>

namespace accelsched::detail {

/// Preempts for blocked jobs that are entitled to it, and nominates them for the room that this
/// clears.
class Preemptor {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    Meter& meter;
    JobTable& jobs;
    const RunIndex& runs;
    FitOracle& oracle;
    BackfillPlanner& planner;
    Reclaims& reclaims;
    const Nominations& nominations;
    PendingJobs& pending;
    Outbox& outbox;
  };

  explicit Preemptor(Parts parts) : parts_(parts) {}

  void begin_cycle() {
    std::erase_if(backoffs_, [&](const auto& entry) { return entry.second.until <= now(); });
    costly_failures_ = 0;
  }

  /// Whether anything could be preempted. Revocable runs always can.
  [[nodiscard]] bool is_on() const {
    const Preemption& allowed = parts_.options.preemption;
    return allowed.for_priority || allowed.for_guarantees || !parts_.runs.revocable().empty();
  }

  /// Returns true if the job is now nominated.
  bool try_for(Job& job) {
    if (!is_on()) return false;
    const SearchKey key{job.job_class->serial, job.queue->number, job.terms.priority,
                        job.terms.best_effort,
                        parts_.timeline.last_start_before(job.end_if_started(now()))};
    if (const auto known = backoffs_.find(key); known != backoffs_.end()) {
      const Backoff& backoff = known->second;
      if (backoff.until > now() && backoff.epoch != epoch()) parts_.outbox.wake_at(backoff.until);
      if (backoff.next_victim_at) parts_.outbox.wake_at(*backoff.next_victim_at);
      return !parts_.options.use_caches && backoff.until <= now() && search(job);
    }
    if (costly_failures_ >= max_costly_failures_a_cycle) {
      parts_.outbox.wake_at(now() + tick);
      return false;
    }
    if (search(job)) return true;

    const bool is_costly = examined_ > max_examined_if_cheap;
    if (is_costly) ++costly_failures_;
    if (next_victim_at_) parts_.outbox.wake_at(*next_victim_at_);
    const Time until =
        is_costly ? std::min(now() + costly_backoff, next_victim_at_.value_or(never)) : now();
    backoffs_[key] = {until, epoch(), next_victim_at_};
    return false;
  }

 private:
  template <class>
  friend struct Stored;

  /// How many runs of each queue a search begins with.
  static constexpr std::size_t first_candidates = 256;
  // A search that has examined many runs in vain is not made again for a while, so that hopeless
  // jobs neither slow every event nor keep others from their turn.
  static constexpr std::size_t max_examined_if_cheap = 64;
  static constexpr std::size_t max_costly_failures_a_cycle = 16;
  static constexpr Duration costly_backoff = std::chrono::seconds{10};

  /// Jobs that are equal in these get the same result: the class's serial, the queue's number, the
  /// priority, `best_effort`, and the start of the last commitment that the job would run into.
  using SearchKey = std::tuple<std::uint64_t, std::size_t, std::int32_t, bool, Time>;

  /// A failed search is not repeated before `until`, nor within one cycle.
  struct Backoff {
    Time until{};
    /// The host is woken at `until` only if `epoch()` has moved on from this.
    std::uint64_t epoch = 0;
    /// When the next run that was too young to preempt stops being so.
    std::optional<Time> next_victim_at{};
  };

  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  /// Rises whenever a search might end differently.
  [[nodiscard]] std::uint64_t epoch() const {
    return parts_.planner.epoch() + parts_.jobs.activity_epoch();
  }

  [[nodiscard]] std::optional<Cause> ground_in(const Job& job, const Queue& queue) const {
    return ground_against(job, queue, parts_.options.preemption, parts_.queues.shares());
  }

  /// The ground on which the job may preempt this run, ignoring the run's minimum run time.
  [[nodiscard]] std::optional<Cause> cause_against(const Job& job, const Job& victim) const {
    // Best-effort jobs do not revoke each other, or they would take turns at it for ever.
    if (victim.run->is_revocable)
      return job.terms.best_effort ? std::nullopt : std::optional{Cause::revoked};
    const auto ground = victim.terms.preemptible ? ground_in(job, *victim.queue) : std::nullopt;
    const bool is_outranked =
        ground == Cause::priority && victim.terms.priority >= job.terms.priority;
    return is_outranked ? std::nullopt : ground;
  }

  /// Whether the job may preempt this run now: it has a ground, the run has had its minimum run
  /// time, and the host has heard of its start.
  bool can_evict_now(const Job& job, const Job& victim) {
    ++examined_;
    if (!cause_against(job, victim)) return false;
    const Time from = std::max(victim.preemptible_at(parts_.options), now());
    if (from == now() && !parts_.outbox.has_start_of(*victim.run)) return true;
    next_victim_at_ = std::min(next_victim_at_.value_or(never), from);
    return false;
  }

  /// The runs that the job may preempt: up to `most` revocable ones, and `most` from each queue.
  std::vector<Job*> candidates(const Job& job, std::size_t most) {
    std::vector<Job*> found;
    const auto take_from = [&](const JobList& runs, bool only_lower_priority) {
      const std::size_t before = found.size();
      for (auto at = runs.begin(); at != runs.end() && found.size() - before < most; ++at) {
        if (only_lower_priority && at->job->terms.priority >= job.terms.priority) break;
        if (can_evict_now(job, *at->job)) found.push_back(at->job);
      }
    };
    if (!job.terms.best_effort) take_from(parts_.runs.revocable(), false);
    for (const auto& [name, queue] : parts_.queues.by_name()) {
      const JobList& runs = parts_.runs.preemptible_in(queue);
      if (const auto ground = runs.empty() ? std::nullopt : ground_in(job, queue))
        take_from(runs, ground == Cause::priority);
    }
    return found;
  }

  /// Tries each queue's `first_candidates` runs, and all of them only if that fails.
  bool search(Job& job) {
    examined_ = 0;
    next_victim_at_.reset();
    const std::vector<Job*> first = candidates(job, first_candidates);
    // Even with no candidate, another job's preemption may be clearing more room than it needs.
    if ((!first.empty() || !parts_.nominations.empty()) && search_among(job, first)) return true;
    return first.size() >= first_candidates && search_among(job, candidates(job, SIZE_MAX));
  }

  bool search_among(Job& job, const std::vector<Job*>& runs) {
    Duration longest_grace{};
    for (const Job* other : runs)
      longest_grace = std::max(longest_grace, other->grace(parts_.options));
    Matcher& matcher = parts_.oracle.matcher(Window::Kind::after_reclaims);
    matcher.window().aim(job.queue, min_time, job.end_if_started(now() + longest_grace));

    // A job that got more than its guarantee would be the next victim, and so on for ever. These
    // are the queues within which it invokes a guarantee.
    std::set<const Queue*> scopes;
    for (const Job* other : runs) {
      if (cause_against(job, *other) == Cause::guarantee)
        scopes.insert(common_ancestor(*job.queue, *other->queue));
    }
    const auto is_guaranteed = [&](const Usage& usage) {
      return std::ranges::all_of(scopes,
                                 [&](const Queue* top) { return is_owed(*job.queue, top, usage); });
    };
    const auto permit = [&](const Job& victim) { return can_evict_now(job, victim); };
    const Eviction::Parts uses{parts_.timeline, parts_.queues, parts_.meter, parts_.oracle,
                               parts_.reclaims};
    const auto found = Eviction{uses, matcher, job, permit}.find_among(runs, is_guaranteed);
    return found && nominate(job, *found, !scopes.empty());
  }

  /// Returns false if there is nothing to wait for.
  bool nominate(Job& job, const Eviction::Result& found, bool is_capped) {
    Nomination nomination{.ready_by = now(), .is_capped = is_capped};
    nomination.booking = {job.id, now(), never, loads_of(found.members)};
    nomination.promised = parts_.meter.usage_of(job.gang(), found.members);
    std::set<ReclaimId> awaited = enforced_reclaims_on(nomination.booking.loads);
    // Every cause is settled before any reclaim is opened, since opening one changes the grounds.
    std::map<JobId, Reclaim> reclaims = reclaims_of(found.victims, parts_.options, now());
    for (auto& [id, reclaim] : reclaims) {
      reclaim.cause = cause_against(job, parts_.jobs[id]).value_or(Cause::priority);
      reclaim.for_job = job.id;
    }
    for (auto& [id, reclaim] : reclaims)
      awaited.insert(parts_.reclaims.open(parts_.jobs[id], std::move(reclaim)));
    if (awaited.empty()) return false;
    for (const ReclaimId id : awaited) {
      parts_.reclaims.retain(id);
      nomination.awaits.push_back(id);
      nomination.ready_by = std::max(nomination.ready_by, parts_.reclaims.find(id)->deadline);
    }
    nomination.booking.end = job.end_if_started(nomination.ready_by);
    parts_.planner.drop_unreached();
    parts_.pending.nominate(job, std::move(nomination));
    return true;
  }

  /// The reclaims that are open already on these nodes. The job may be counting on their room.
  [[nodiscard]] std::set<ReclaimId> enforced_reclaims_on(const Loads& loads) const {
    std::set<ReclaimId> found;
    for (const auto& entry : loads) {
      for (const RunningAllocation& each : parts_.timeline.running_on(entry.first)) {
        for (const ReclaimId id : each.job->run->reclaims) {
          const Reclaim& reclaim = *parts_.reclaims.find(id);
          if (reclaim.enforced && Reclaims::names(reclaim, each.id)) found.insert(id);
        }
      }
    }
    return found;
  }

  Parts parts_;
  std::map<SearchKey, Backoff> backoffs_;
  std::size_t costly_failures_ = 0;
  // Of the search under way: how many runs it has examined, and when the next is old enough.
  std::size_t examined_ = 0;
  std::optional<Time> next_victim_at_;
};

}  // namespace accelsched::detail
