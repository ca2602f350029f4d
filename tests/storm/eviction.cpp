#include <algorithm>
#include <utility>

#include <accelsched/scheduling/defrag.hpp>

#include "oracles.hpp"

namespace accelsched::storm {
namespace {

template <class Range>
bool contains(const Range& range, const typename Range::value_type& value) {
  return std::ranges::find(range, value) != range.end();
}

bool has_arrived(const Ledger& ledger, const Job& job) {
  return std::ranges::find(ledger.arrivals, &job, &Arrival::job) != ledger.arrivals.end();
}

bool is_past_enforced_limit(const Ledger& ledger, const Job& job, const Run& run) {
  return run.has_expired ||
         (ledger.settings.enforce_limits && job.limit && run.started + *job.limit <= ledger.now);
}

/// Whether something other than a waiting job may need the run gone, and so keep its reclaim open.
bool may_be_needed_otherwise(const Outlook& outlook, const Job& job, const Run& run) {
  const auto is_over_limit = [&](const SetQueue& queue) {
    return is_within(job.spec.queue, queue.queue) && limit_of(queue) &&
           gpus_used_by(outlook.ledger, queue.queue) + (job.run ? 0 : job.spec.shape.gpus()) >
               *limit_of(queue);
  };
  const Shape& shape = job.spec.shape;
  const bool is_too_large =
      std::ssize(run.members) > shape.workers.count + shape.extras + shape.chiefs.count;
  return std::ranges::any_of(outlook.ledger.queues, is_over_limit) || is_too_large ||
         outlook.ledger.is_in_a_window(job, run) || run.is_revocable || !outlook.drains.empty() ||
         is_past_enforced_limit(outlook.ledger, job, run);
}

/// Whether the queues' use allows the ground of a guarantee. Starts and stops of this `decide` may
/// have come before the reclaim or after it, so they count in its favour.
bool is_owed(const Outlook& outlook, const Job& job, const Job& victim) {
  const Ledger& ledger = outlook.ledger;
  for (std::size_t at = job.spec.queue; !is_within(victim.spec.queue, at); at = queue_parents[at]) {
    int gpus = job.demand().gpus();
    for (const Job* other : ledger.jobs) {
      if (!other->run || other->run->is_revocable || !is_within(other->spec.queue, at) ||
          has_arrived(ledger, *other))
        continue;
      for (const Held& held : other->run->members)
        gpus += outlook.is_leaving(held) ? 0 : held.gpus();
    }
    if (ledger.queues[at].guarantee != 0 && gpus > ledger.queues[at].guarantee) return false;
  }
  if (outlook.has_evicted()) return true;
  for (std::size_t at = victim.spec.queue; !is_within(job.spec.queue, at); at = queue_parents[at]) {
    const int guarantee = ledger.queues[at].guarantee;
    if (guarantee != 0 && gpus_used_by(ledger, at) + outlook.gpus_promised(job) <= guarantee)
      return false;
  }
  return true;
}

/// Whether a job that holds room, or has just got some, passes `has_right`.
bool any_beneficiary(const Outlook& outlook, auto has_right) {
  const auto waits = [&](const Claimant& each) {
    return (each.holds_room || each.job->id == JobId{}) && has_right(*each.job);
  };
  const auto started = [&](const Arrival& each) { return has_right(*each.job); };
  return std::ranges::any_of(outlook.claimants, waits) ||
         std::ranges::any_of(outlook.ledger.arrivals, started);
}

/// Whether the run's own terms and its history let that cause stop it.
bool is_exposed_to(const Ledger& ledger, Cause cause, const Job& job, const Run& run,
                   bool is_whole) {
  const bool is_ripe =
      run.began_on_trial || run.started + min_run_time_of(ledger, job) <= ledger.now;
  switch (cause) {
    case Cause::priority:
    case Cause::fair_share:
    case Cause::guarantee: return job.spec.preemptible && is_ripe && !run.is_revocable;
    case Cause::elastic: return job.spec.preemptible && is_ripe && !is_whole;
    case Cause::revoked: return run.is_revocable;
    case Cause::trial: return run.began_on_trial;
    case Cause::maintenance: return ledger.is_in_a_window(job, run);
    case Cause::reservation:
      return ledger.is_in_a_window(job, run) && (job.spec.preemptible || run.is_revocable);
    case Cause::quota: return job.spec.preemptible;
    case Cause::defragmentation: return job.spec.preemptible || run.is_revocable;
    case Cause::time_limit: return is_past_enforced_limit(ledger, job, run);
    default: return true;
  }
}

std::string complaint(const Job& victim, Cause cause, const char* fault) {
  return victim.name() + " is evicted for " + std::string(to_string(cause)) + fault;
}

void check_rights(const Outlook& outlook, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  for (const Reclaim& reclaim : outlook.decisions.reclaims) {
    const Job& victim = *ledger.find(reclaim.run);
    bool is_right = is_exposed_to(ledger, reclaim.cause, victim, *victim.run, reclaim.whole);
    const Job* job = reclaim.for_job ? ledger.find(*reclaim.for_job) : nullptr;
    if (job != nullptr && is_preemption(reclaim.cause)) {
      is_right = is_right && may_have_ground(ledger, reclaim.cause, *job, victim) &&
                 (reclaim.cause != Cause::guarantee || is_owed(outlook, *job, victim));
    }
    verdicts.expect(Oracle::right, is_right,
                    [&] { return complaint(victim, reclaim.cause, ", with no right to that"); });
  }
  // A victim with no grace period gets only a stop.
  for (const Departure& gone : ledger.departures) {
    if (gone.reclaim || !is_preemption(gone.cause)) continue;
    verdicts.expect(Oracle::right,
                    is_exposed_to(ledger, gone.cause, *gone.job, gone.run, gone.is_whole),
                    [&] { return complaint(*gone.job, gone.cause, ", with no right to that"); });
  }
}

void check_need(const Outlook& outlook, const Job& victim, const Run& run, Cause cause,
                bool is_whole, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  if (!is_preemption(cause) || may_be_needed_otherwise(outlook, victim, run)) return;
  const auto has_right = [&](const Job& job) {
    return may_outrank(ledger, job, victim) ||
           (!is_whole && may_have_ground(ledger, Cause::elastic, job, victim));
  };
  verdicts.expect(Oracle::needed, any_beneficiary(outlook, has_right), [&] {
    return complaint(victim, cause, ", and no job with a right to its room gets it");
  });
}

void check_needs(const Outlook& outlook, Verdicts& verdicts) {
  for (const Reclaim& open : outlook.ledger.reclaims) {
    const Job& victim = *outlook.ledger.find(open.run);
    check_need(outlook, victim, *victim.run, open.cause, open.whole, verdicts);
  }
  for (const Departure& gone : outlook.ledger.departures) {
    // The job that it was stopped for may have been preempted in turn, before it could start.
    const Job* job =
        outlook.ledger.find(gone.reclaim.value_or(Reclaim{}).for_job.value_or(JobId{}));
    const auto preempts_it = [&](const Arrival& arrival) {
      return job != nullptr && may_outrank(outlook.ledger, *job, *gone.job) &&
             may_outrank(outlook.ledger, *arrival.job, *job);
    };
    if (!gone.is_vacated && std::ranges::none_of(outlook.ledger.arrivals, preempts_it))
      check_need(outlook, *gone.job, gone.run, gone.cause, gone.is_whole, verdicts);
  }
}

/// With one job making room, it must not fit if any one of the victims stays.
void check_spare_victims(const Outlook& outlook, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  if (std::ranges::count_if(outlook.claimants, &Claimant::holds_room) != 1) return;
  const Claimant& holder = *std::ranges::find_if(outlook.claimants, &Claimant::holds_room);
  if (holder.wait == nullptr || !outlook.drains.empty()) return;
  Time ready = outlook.now;
  for (const Job* job : ledger.jobs) {
    if (job->run) ready = std::max(ready, outlook.now + grace_of(ledger, *job, *job->run));
  }
  const auto leeway = outlook.leeway(*holder.job, holder.demand, holder.job->end_if_started(ready));
  if (!leeway) return;
  for (const Reclaim& spared : ledger.reclaims) {
    const Job& victim = *ledger.find(spared.run);
    if (!is_preemption(spared.cause) || may_be_needed_otherwise(outlook, victim, *victim.run))
      continue;
    Rooms rooms = outlook.vacant;
    for (const Job* job : ledger.jobs) {
      if (!job->run || job == &victim) continue;
      for (const Held& held : job->run->members) {
        const auto takes = [&](const Reclaim& open) {
          return is_preemption(open.cause) && contains(open.allocations, held.id);
        };
        if (std::ranges::any_of(ledger.reclaims, takes)) rooms[held.node].give_back(held);
      }
    }
    verdicts.expect(Oracle::no_spare, !outlook.fits(holder.demand, rooms, *leeway), [&] {
      return complaint(victim, spared.cause, ", but ") + holder.job->name() + " fits without that";
    });
  }
}

void check_stop_counts(const Ledger& ledger, Verdicts& verdicts) {
  const auto most_drains = static_cast<int>(DisruptionBudget{}.max_stops_per_job);
  for (const Departure& gone : ledger.departures) {
    if (!gone.is_whole || !(is_preemption(gone.cause) || gone.cause == Cause::defragmentation))
      continue;
    const Job& job = *gone.job;
    verdicts.expect(
        Oracle::bounded_stops,
        job.times_only_preempted <= ledger.settings.max_stops && job.times_drained <= most_drains,
        [&] { return complaint(job, gone.cause, " once too often"); });
  }
}

void check_drains(const Outlook& outlook, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  for (const Drain& drain : outlook.drains) {
    const Job* job = drain.for_job ? ledger.find(*drain.for_job) : nullptr;
    verdicts.expect(
        Oracle::drains,
        job != nullptr ? outlook.holds_room(*job) : drain.for_job && !ledger.declarations.empty(),
        [] { return "a drain is for no waiting job"; });
  }
  for (const Reclaim& open : ledger.reclaims) {
    const Job& victim = *ledger.find(open.run);
    if (open.cause != Cause::defragmentation) continue;
    const auto has_right = [&](const Job& job) { return may_outrank(ledger, job, victim); };
    verdicts.expect(Oracle::drains,
                    may_be_needed_otherwise(outlook, victim, *victim.run) ||
                        any_beneficiary(outlook, has_right),
                    [&] { return complaint(victim, open.cause, ", with no drain under way"); });
  }
}

auto places_of(const std::vector<Held>& members) {
  std::vector<std::tuple<std::size_t, std::uint32_t, bool>> places;
  places.reserve(members.size());
  for (const Held& held : members) places.emplace_back(held.node, held.devices, held.is_chief);
  std::ranges::sort(places);
  return places;
}

/// Whether the victim has preempted a run in turn, which nobody else who started had the right to.
bool preempts_in_turn(const Ledger& ledger, const Job& victim) {
  return std::ranges::any_of(ledger.departures, [&](const Departure& gone) {
    const auto had_right = [&](const Arrival& other) {
      return other.job != &victim && surely_outranks(ledger, *other.job, *gone.job, 0);
    };
    return (gone.cause == Cause::guarantee || gone.cause == Cause::fair_share) &&
           may_outrank(ledger, victim, *gone.job) &&
           std::ranges::none_of(ledger.arrivals, had_right);
  });
}

}  // namespace

void check_stops_are_bounded(const Outlook& outlook, Verdicts& verdicts) {
  check_stop_counts(outlook.ledger, verdicts);
}

void EvictionOracles::check(const Outlook& outlook, Verdicts& verdicts) {
  check_rights(outlook, verdicts);
  check_fresh_starts(outlook, verdicts);
  check_needs(outlook, verdicts);
  check_spare_victims(outlook, verdicts);
  check_restarts_in_place(outlook, verdicts);
  check_beneficiaries(outlook, verdicts);
  check_stop_counts(outlook.ledger, verdicts);
  check_drains(outlook, verdicts);
  last_call_ = outlook.now;
  next_call_ = outlook.decisions.next_call;
}

bool EvictionOracles::follow(Pledge& pledge, const Outlook& outlook, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  const Job& job = *pledge.job;
  for (const Departure& gone : ledger.departures) {
    if (gone.reclaim && contains(pledge.awaited, gone.reclaim->id)) pledge.has_cost_work = true;
    if (gone.job == &job) return true;
  }
  const bool has_started = has_arrived(ledger, job);
  if (!has_started && job.state != JobState::waiting && !job.is_short()) return true;
  const auto is_more_urgent = [&](const Job& other) {
    return &other != &job && (other.is_short() || may_be_ahead(ledger, other, job) ||
                              may_outrank(ledger, other, job));
  };
  pledge.is_excused = pledge.is_excused || pledge.upsets != ledger.changes + ledger.cancellations ||
                      any_beneficiary(outlook, is_more_urgent) ||
                      std::ranges::any_of(ledger.arrivals, &Arrival::was_short);
  if (!has_started) {
    // The job may also count on older reclaims, and may have changed its victims.
    const auto is_older = [&](const Reclaim& open) {
      return open.enforced && !contains(outlook.decisions.reclaims, open);
    };
    const auto is_awaited = [&](ReclaimId id) { return contains(pledge.awaited, id); };
    if (outlook.holds_room(job) && (std::ranges::any_of(ledger.reclaims, is_older) ||
                                    std::ranges::any_of(outlook.decisions.withdrawn, is_awaited)))
      return false;
  }
  if (pledge.has_cost_work && !pledge.is_excused) {
    verdicts.expect(Oracle::beneficiary, has_started, [&] {
      return "the victims of " + job.name() + " have gone, and it does not start";
    });
  }
  return true;
}

void EvictionOracles::check_beneficiaries(const Outlook& outlook, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  for (auto pledge = pledges_.begin(); pledge != pledges_.end();)
    pledge = follow(*pledge, outlook, verdicts) ? pledges_.erase(pledge) : std::next(pledge);
  for (const Reclaim& reclaim : outlook.decisions.reclaims) {
    const Job* job = reclaim.for_job ? ledger.find(*reclaim.for_job) : nullptr;
    if (job == nullptr || !is_preemption(reclaim.cause) || !outlook.holds_room(*job)) continue;
    auto pledge = std::ranges::find(pledges_, job, &Pledge::job);
    if (pledge == pledges_.end())
      pledge = pledges_.insert(pledge, {job, ledger.changes + ledger.cancellations});
    pledge->awaited.push_back(reclaim.id);
  }
}

void EvictionOracles::check_fresh_starts(const Outlook& outlook, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  if (ledger.calls != 0 || outlook.now != last_call_) fresh_.clear();
  for (const Arrival& arrival : ledger.arrivals) {
    for (const Held& held : arrival.members) fresh_.push_back(held.id);
    if (arrival.joins) continue;
    verdicts.expect(Oracle::fresh_start, arrival.job->attempts == arrival.last_attempt + 1,
                    [&] { return arrival.job->name() + " had an attempt that nobody heard of"; });
  }
  const auto check_eviction = [&](const auto& order) {
    if (!is_preemption(order.cause)) return;
    const auto is_fresh = [&](AllocationId id) { return contains(fresh_, id); };
    verdicts.expect(Oracle::fresh_start, std::ranges::none_of(order.allocations, is_fresh), [&] {
      return complaint(*ledger.find(order.run.job), order.cause, " as soon as it has started");
    });
  };
  std::ranges::for_each(outlook.decisions.reclaims, check_eviction);
  std::ranges::for_each(outlook.decisions.stops, check_eviction);
}

void EvictionOracles::check_restarts_in_place(const Outlook& outlook, Verdicts& verdicts) const {
  const Ledger& ledger = outlook.ledger;
  // A job that leaves by itself may do so before the scheduler can act on other news, or may change
  // the order so that its preemptor finds other room.
  const bool has_other_news =
      !outlook.decisions.withdrawn.empty() || next_call_.value_or(doomsday) <= outlook.now ||
      std::cmp_not_equal(ledger.calls,
                         std::ranges::count(ledger.departures, true, &Departure::is_vacated));
  for (const Departure& gone : ledger.departures) {
    const bool is_for_its_owner =
        gone.cause == Cause::revoked && !(gone.reclaim && gone.reclaim->for_job);
    if (!(is_preemption(gone.cause) || gone.cause == Cause::defragmentation) || is_for_its_owner ||
        (gone.is_vacated && has_other_news) || preempts_in_turn(ledger, *gone.job))
      continue;
    const auto is_in_place = [&](const Arrival& arrival) {
      // An estimator that needs no samples finds slack in the newcomer at once.
      if (gone.run.is_revocable && ledger.settings.lending == Settings::Slack::fixed) return false;
      return arrival.job == gone.job && gone.job->run->is_revocable == gone.run.is_revocable &&
             places_of(arrival.members) == places_of(gone.run.members);
    };
    verdicts.expect(Oracle::not_in_place, std::ranges::none_of(ledger.arrivals, is_in_place), [&] {
      return complaint(*gone.job, gone.cause, ", and starts again in place");
    });
  }
}

}  // namespace accelsched::storm
