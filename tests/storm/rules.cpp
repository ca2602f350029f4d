#include "rules.hpp"

#include <algorithm>
#include <tuple>

namespace accelsched::storm {
namespace {

std::tuple<int, Duration, std::size_t> place_in_line(const Settings& settings, const Job& job) {
  using Order = Settings::Order;
  constexpr Duration longest = std::chrono::hours{60};
  const bool ages =
      settings.ageing && settings.order != Order::fifo && settings.order != Order::shortest;
  if (ages) {
    const Duration handicap = settings.order == Order::balanced
                                  ? std::min(4 * job.limit.value_or(longest), longest)
                                  : Duration{};
    return {0,
            job.submitted.time_since_epoch() + handicap -
                job.spec.priority * *settings.ageing * settings.beat,
            job.sequence};
  }
  switch (settings.order) {
    case Order::fifo: return {0, {}, job.sequence};
    case Order::shortest: return {0, job.limit.value_or(Duration::max()), job.sequence};
    case Order::balanced: {
      const Duration handicap = std::min(4 * job.limit.value_or(longest), longest);
      return {-job.spec.priority, job.submitted.time_since_epoch() + handicap, job.sequence};
    }
    default: return {-job.spec.priority, {}, job.sequence};
  }
}

/// Whether `holds` is true of a queue with a guarantee that has `job` in it and not `other`.
bool any_guarantee(const Ledger& ledger, const Job& job, const Job& other, auto holds) {
  for (std::size_t at = job.spec.queue; !is_within(other.spec.queue, at); at = queue_parents[at]) {
    if (ledger.queues[at].guarantee != 0 && holds(at)) return true;
  }
  return false;
}

bool has_guarantee_against(const Ledger& ledger, const Job& insider, const Job& outsider) {
  return any_guarantee(ledger, insider, outsider, [](std::size_t /*queue*/) { return true; });
}

bool has_priority_over(const Ledger& ledger, const Job& job, const Job& victim) {
  return ledger.settings.for_priority && job.spec.may_preempt &&
         victim.spec.priority < job.spec.priority &&
         (job.spec.queue == victim.spec.queue ||
          (!ledger.settings.is_fair() && !has_guarantee_against(ledger, victim, job)));
}

bool keeps_extras_by_priority(const Ledger& ledger, const Job& job, const Job& victim) {
  return victim.spec.priority > job.spec.priority &&
         (job.spec.queue == victim.spec.queue || !ledger.settings.is_fair());
}

}  // namespace

bool is_surely_ahead(const Ledger& ledger, const Job& job, const Job& of) {
  if (job.id == JobId{} || of.id == JobId{}) return false;  // a declaration
  const auto has_guarantee = [](const SetQueue& queue) { return queue.guarantee != 0; };
  if (job.spec.queue != of.spec.queue &&
      (ledger.settings.is_fair() || std::ranges::any_of(ledger.queues, has_guarantee)))
    return false;
  return place_in_line(ledger.settings, job) < place_in_line(ledger.settings, of);
}

int gpus_used_by(const Ledger& ledger, std::size_t queue, const MemberFilter& counts) {
  int gpus = 0;
  for (const Job* job : ledger.jobs) {
    if (!job->run || job->run->is_revocable || !is_within(job->spec.queue, queue)) continue;
    for (const Held& held : job->run->members) gpus += !counts || counts(held) ? held.gpus() : 0;
  }
  return gpus;
}

std::optional<int> limit_of(const SetQueue& queue) {
  return !queue.borrows && queue.guarantee != 0 ? queue.guarantee : queue.limit;
}

int gpus_kept_idle(const Ledger& ledger, std::optional<std::size_t> asker,
                   const MemberFilter& counts) {
  const auto keeps = [&](std::size_t queue) {
    const SetQueue& spec = ledger.queues[queue];
    return !spec.lends && spec.guarantee != 0 && !(asker && is_within(*asker, queue));
  };
  const auto idle = [&](std::size_t queue) {
    return std::max(ledger.queues[queue].guarantee - gpus_used_by(ledger, queue, counts), 0);
  };
  int kept = 0;
  for (std::size_t queue = 1; queue < ledger.queues.size(); ++queue) {
    // No queue has two children, so a parent's idle guarantee covers only this one's.
    const std::size_t parent = queue_parents[queue];
    if (keeps(queue))
      kept += std::max(idle(queue) - (asker && keeps(parent) ? idle(parent) : 0), 0);
  }
  return kept;
}

Duration grace_of(const Ledger& ledger, const Job& job, const Run& run) {
  const int asked = job.spec.grace.value_or(ledger.settings.grace);
  return ledger.beats(run.is_revocable ? std::min(asked, ledger.settings.grace) : asked);
}

Duration min_run_time_of(const Ledger& ledger, const Job& job) {
  return ledger.beats(job.spec.min_run_time.value_or(ledger.settings.min_run_time));
}

bool may_have_ground(const Ledger& ledger, Cause ground, const Job& job, const Job& victim) {
  if (&job == &victim) return false;
  if (ground == Cause::revoked) return victim.spec.best_effort;
  if (!victim.spec.preemptible && victim.run) return false;  // it guards a run, and no held room
  if (ground == Cause::trial) {
    return ledger.settings.backfill == Settings::Passing::trial &&

           (job.run || may_be_ahead(ledger, job, victim));
  }
  if (ground == Cause::priority) return has_priority_over(ledger, job, victim);
  if (ground == Cause::elastic)
    return victim.spec.shape.extras != 0 && !keeps_extras_by_priority(ledger, job, victim);
  if (!job.spec.may_preempt) return false;
  if (ground == Cause::fair_share)
    return ledger.settings.for_fair_share && job.spec.queue != victim.spec.queue;
  return ground == Cause::guarantee && ledger.settings.for_guarantees &&
         job.spec.shape.gpus() != 0 && has_guarantee_against(ledger, job, victim);
}

bool may_outrank(const Ledger& ledger, const Job& claimant, const Job& victim) {
  return may_have_ground(ledger, Cause::priority, claimant, victim) ||
         may_have_ground(ledger, Cause::trial, claimant, victim) ||
         may_have_ground(ledger, Cause::fair_share, claimant, victim) ||
         may_have_ground(ledger, Cause::guarantee, claimant, victim);
}

bool surely_outranks(const Ledger& ledger, const Job& job, const Job& victim, int promised) {
  if (!victim.spec.preemptible || victim.times_preempted >= ledger.settings.max_stops) return false;
  const std::optional<int> ageing = ledger.settings.ageing;
  const auto most_gained = ageing ? (ledger.now - victim.submitted) / ledger.beats(*ageing) : 0;
  if (has_priority_over(ledger, job, victim) &&
      victim.spec.priority + most_gained < job.spec.priority)
    return true;
  const int wanted = job.demand().gpus();
  const auto is_exceeded = [&](std::size_t queue) {
    return gpus_used_by(ledger, queue) + promised + wanted > ledger.queues[queue].guarantee;
  };
  return wanted != 0 && may_have_ground(ledger, Cause::guarantee, job, victim) &&
         !any_guarantee(ledger, job, victim, is_exceeded) &&
         !has_guarantee_against(ledger, victim, job);
}

bool surely_takes_extras(const Ledger& ledger, const Job& job, const Job& victim) {
  return may_have_ground(ledger, Cause::elastic, job, victim) &&
         !has_guarantee_against(ledger, victim, job);
}

}  // namespace accelsched::storm
