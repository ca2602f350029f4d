#include <algorithm>

#include <accelsched/scheduling/scheduler.hpp>

#include "oracles.hpp"
#include "rules.hpp"

namespace accelsched::storm {

void check_trials(const Outlook& outlook, const Scheduler& scheduler, Verdicts& verdicts) {
  const Ledger& ledger = outlook.ledger;
  for (const Departure& gone : ledger.departures) {
    if (gone.cause != Cause::trial) continue;
    verdicts.expect(Oracle::right, gone.run.began_on_trial && gone.job->spec.preemptible,
                    [&] { return gone.job->name() + " is stopped as a trial, and was none"; });
    verdicts.expect(Oracle::bounded_stops, gone.job->times_stopped_on_trial <= 3,
                    [&] { return gone.job->name() + " is stopped on trial once too often"; });
  }
  // Borrowers may outlast a run on trial, and nobody is stopped if runs that are leaving will do.
  if (ledger.settings.is_opaque || ledger.settings.lending != Settings::Slack::off ||
      !ledger.reclaims.empty())
    return;
  for (const Claimant& first : outlook.claimants) {
    const auto is_behind = [&](const Claimant& other) {
      return &other == &first ||
             (!other.holds_room && is_surely_ahead(ledger, *first.job, *other.job));
    };
    if (first.holds_room || first.wait == nullptr || !outlook.drains.empty() ||
        !std::ranges::all_of(outlook.claimants, is_behind))
      continue;
    Rooms rooms = outlook.vacant;
    Time ready = outlook.now;
    for (const Job* job : ledger.jobs) {
      if (!job->run || !scheduler.status(job->id).is_on_trial ||
          !is_surely_ahead(ledger, *first.job, *job) ||
          may_have_ground(ledger, Cause::priority, *job, *first.job))
        continue;
      for (const Held& held : job->run->members) rooms[held.node].give_back(held);
      ready = std::max(ready, outlook.now + grace_of(ledger, *job, *job->run));
    }
    const auto leeway = outlook.leeway(*first.job, first.demand, first.job->end_if_started(ready));
    if (!leeway) continue;
    verdicts.expect(Oracle::preempts, !outlook.fits(first.demand, rooms, *leeway),
                    [&] { return first.job->name() + " waits for runs on trial"; });
  }
}

}  // namespace accelsched::storm
