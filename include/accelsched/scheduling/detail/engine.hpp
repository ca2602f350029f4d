#pragma once

#include <new>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/adoption/adopter.hpp>
#include <accelsched/scheduling/detail/cycle/deadlines.hpp>
#include <accelsched/scheduling/detail/cycle/gang_grower.hpp>
#include <accelsched/scheduling/detail/cycle/gang_repairer.hpp>
#include <accelsched/scheduling/detail/cycle/kept_room_starter.hpp>
#include <accelsched/scheduling/detail/cycle/pass_review.hpp>
#include <accelsched/scheduling/detail/explain.hpp>
#include <accelsched/scheduling/detail/jobs/job_editor.hpp>
#include <accelsched/scheduling/detail/node_events.hpp>
#include <accelsched/scheduling/detail/offers/framework_calls.hpp>
#include <accelsched/scheduling/detail/queue_events.hpp>
#include <accelsched/scheduling/detail/reclaim/quota_enforcer.hpp>

namespace accelsched::detail {

/// The parts of a scheduler, and the order in which one `decide` runs them.
///
/// The engine has no state of its own. Each part owns its own, and is given only the parts that it
/// uses. Those are listed before it, except in the meter's callback. docs/architecture.md has a
/// map.
class Engine {
 public:
  /// Throws if an option is invalid.
  Engine(SchedulerOptions given, AnyOrder order, AnyPolicy policy)
      : options(checked(std::move(given))),
        queues(sharing_under(options, order), meter, clock),
        oracle({options, timeline, loans, queues, meter}, std::move(policy)),
        admission({options, clock, queues, jobs, dependencies, oracle, pending, outbox},
                  std::move(order)) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  SchedulerOptions options;
  Clock clock;
  Outbox outbox{options, clock};

  // What there is, and who holds it
  Timeline timeline{clock};
  Loans loans;
  Meter meter{timeline.cluster(), [this](std::size_t resource) {
                return queues.mentions(resource) || jobs.classes().mentions(meter.name(resource));
              }};
  QueueTree queues;
  JobTable jobs{clock, meter, outbox};
  Dependencies dependencies{jobs};
  RunIndex runs;
  FitOracle oracle;

  // Room that is kept, and room that is asked back
  EarliestStart earliest_start{timeline, oracle, options.use_caches};
  BackfillPlanner planner{{options, timeline, queues, meter, jobs, earliest_start}};
  Reclaims reclaims{{options, timeline, queues, jobs, runs, planner, outbox}};
  Nominations nominations{{timeline, queues, jobs, reclaims}};
  Migrations migrations{timeline};

  // A job's life
  PendingJobs pending{{options, timeline, jobs, oracle, planner, nominations, migrations}};
  Admission admission;
  Lender lender{{options, timeline, loans, meter, jobs, reclaims, outbox}};
  RunningJobs running{{options, timeline, queues, meter, jobs, runs, pending, reclaims, nominations,
                       lender, outbox}};
  Stops stops{{options, timeline.cluster(), jobs, running, reclaims, outbox}};
  RunEndings endings{{clock, timeline.cluster(), jobs, dependencies, pending, running, stops,
                      reclaims, migrations, outbox}};
  Overcommits overcommits{{timeline, running}};

  // Two-level scheduling
  FrameworkTable frameworks{timeline};
  OpenOffers offers{{options, timeline, queues, meter, loans, nominations, frameworks, outbox}};
  OfferRound offer_round{{options, timeline, queues, meter, loans, oracle, frameworks, offers}};
  Declarations declarations{{jobs, admission, pending, frameworks, offers}};
  FrameworkCalls framework_calls{{timeline, queues, meter, admission, running, frameworks,
                                  declarations, offers, offer_round, outbox}};

  // The reasons for taking resources back
  Preemptor preemptor{{{options, timeline, queues, meter, jobs, runs, oracle, planner, reclaims,
                        nominations, outbox},
                       planner,
                       reclaims,
                       nominations,
                       pending,
                       running,
                       offers,
                       outbox}};
  Reservations reservations{
      {options, timeline, queues, jobs, oracle, planner, reclaims, pending, offers, outbox}};
  QuotaEnforcer quota_enforcer{
      {options, timeline, queues, jobs, runs, reclaims, frameworks, offers, outbox}};
  DrainPlanner drain_planner{
      {options, timeline, queues, meter, jobs, oracle, reclaims, nominations, outbox}};
  Drains drains{{options, timeline, jobs, drain_planner, planner, reclaims, nominations, migrations,
                 pending, offers, outbox}};

  // The host's changes
  NodeEvents nodes{{timeline, queues, meter, loans, jobs, planner, nominations, pending, endings,
                    overcommits, frameworks, offers, reservations, drains}};
  QueueEvents queue_events{{timeline, queues, meter, jobs, oracle, pending, running, frameworks,
                            offers, preemptor, quota_enforcer}};
  JobEditor editor{{options, timeline, queues, jobs, admission, planner, reclaims, migrations,
                    pending, running, reservations, quota_enforcer}};
  Adopter adopter{{options, timeline, jobs, dependencies, admission, migrations, running,
                   overcommits, reservations, quota_enforcer, nodes, outbox}};

  // The steps of `decide`
  JobLauncher launcher{{timeline, queues, meter, oracle, planner, reclaims, nominations,
                        reservations, lender, running, declarations}};
  Deadlines deadlines{{options, clock, jobs, runs, reclaims, nominations, planner, pending, running,
                       endings, launcher}};
  GangRepairer repairer{{options, timeline, queues, meter, runs, oracle, earliest_start, planner,
                         reclaims, nominations, launcher, preemptor}};
  KeptRoomStarter kept_room{{options, timeline, queues, jobs, oracle, earliest_start, planner,
                             reclaims, nominations, migrations, pending, launcher, preemptor}};
  TrialRuns trials{{options, timeline, queues, runs, earliest_start, planner, running}};
  SchedulingCycle cycle{{options, timeline, queues, meter, jobs, runs, oracle, planner, reclaims,
                         pending, launcher, preemptor, trials, outbox}};
  GangGrower grower{{runs, launcher, cycle}};
  PassReview pass_review{{timeline, jobs, runs, planner, reclaims, nominations}};
  WaitExplainer explainer{{timeline, queues, meter, jobs, dependencies, runs, oracle, planner,
                           nominations, migrations}};

  /// If the host's code throws, what has been decided so far stands, and comes with the next call.
  Decisions decide() {
    outbox.cancel_wake();
    try {
      catch_up_with_the_clock();
      hand_out_room();
    } catch (const std::bad_alloc&) {
      throw;  // there is no telling what state the parts are in
    } catch (...) {
      abandon_cycle();
      throw;
    }
    for (const std::optional<Time> time : {offers.next_expiry(), frameworks.next_filter_end(),
                                           deadlines.next(), planner.next_start()}) {
      if (time) outbox.wake_at(*time);
    }
    reclaims.end_decide();
    return outbox.collect();
  }

 private:
  /// Applies what the passing of time and changed settings call for. It comes first so that no job
  /// is placed around a reservation or an offer that is over, or on room that is about to be asked
  /// back.
  void catch_up_with_the_clock() {
    oracle.begin_decide();
    planner.begin_decide();
    preemptor.begin_decide();
    pass_review.begin_decide();
    reservations.follow_clock();
    offers.expire();
    frameworks.expire_filters();
    quota_enforcer.enforce();
    pending.follow_layout();  // after the reservations, whose end can make a job schedulable
  }

  /// Makes passes until nothing more can be done, so that a second `decide` at this time would find
  /// nothing to do.
  void hand_out_room() {
    // Every further pass follows from a start, a stop or a nomination, so this is only a guard
    // against a defragmentation policy or a filter that keeps changing its mind.
    std::size_t passes_left = 64 + 4 * jobs.size();
    // Victims are stopped only once all else is settled, since their preemptor may yet find other
    // room, or lose its own. The next pass then hands out what they have freed.
    while (!make_pass() || deadlines.stop_victims() || offers.rescind_uncovered() || grow()) {
      if (--passes_left == 0) return outbox.wake_at(clock.now() + tick);
    }
    // Offers are last because they take all that is left on a node.
    if (!cycle.has_leftovers()) return;
    if (!frameworks.ids().empty()) planner.book_all_deferred();
    offer_round.run([this](const Queue& queue, const Usage& usage) {
      return cycle.keeps_quota_from(queue, usage);
    });
  }

  /// Elastic extras are optional, so they get only what no waiting job can use. They change their
  /// queue's share, so this returns whether another pass is needed.
  bool grow() {
    reclaims.withdraw_orphans();
    return cycle.has_leftovers() && grower.run();
  }

  /// Frees what is due, and then gives room to each claimant in turn, those who would lose the most
  /// by waiting first. Returns false if another pass is needed.
  bool make_pass() {
    preemptor.begin_pass();
    // Stops come before starts, so that the same call can reuse their room.
    deadlines.enforce();
    if (overcommits.settle()) pending.follow_layout();
    drains.end_finished();
    pass_review.begin_pass();
    // A gang below its minimum holds resources that do nothing until it is whole.
    repairer.run();
    // Work has been stopped for these two, which would be in vain if a queued job took the room.
    kept_room.review_nominations();
    kept_room.restart_migrating_jobs();
    const bool is_settled = cycle.run();
    declarations.remove_met();
    if (!is_settled || pass_review.needs_another_pass()) return false;
    // Only after the cycle is it known which jobs are blocked.
    drains.review();
    return planner.is_intact() && !nominations.has_news();
  }

  /// The host's code has thrown part of the way through a cycle, so its bookings are incomplete.
  void abandon_cycle() {
    planner.drop_all();
    declarations.remove_met();
    timeline.room_came_free();
  }

  static std::optional<FairSharing> sharing_under(const SchedulerOptions& given,
                                                  const AnyOrder& order) {
    return given.preemption.for_fair_share ? order.sharing().value_or(FairSharing{})
                                           : order.sharing();
  }

  static void expect_well_spelt(const std::string& resource) {
    if (!misspells_built_in(resource)) return;
    throw InvalidInput("there is no resource '" + resource + "'" +
                       did_you_mean(built_in_resource_like(resource)));
  }

  static SchedulerOptions checked(SchedulerOptions given) {
    if (given.backfill.depth == 0) throw InvalidInput("the backfill depth must be at least 1");
    if (given.backfill.trials > 0 && given.backfill.reservations == 0)
      throw InvalidInput("trial backfill needs at least one booking, for the job that it protects");
    expect_valid(given.backfill.trial_period, "the trial period");
    expect_valid(given.ageing.value_or(tick), "the time of ageing");
    if (given.ageing == Duration{}) throw InvalidInput("the time of ageing is zero");
    expect_valid(given.grace, "the grace period");
    expect_valid(given.repair_timeout, "the repair timeout");
    expect_valid(given.start_timeout.value_or(tick), "the start timeout");
    expect_valid(given.preemption.min_run_time, "the minimum run time");
    expect_valid(given.offers.timeout.value_or(tick), "the offer timeout");
    if (!(given.disruption.lost_hours_per_day.value_or(0) >= 0))
      throw InvalidInput("the disruption budget is negative or NaN");
    if (const auto& kept = given.offers.kept_per_idle_device) {
      for (const Resource& named : kept->named()) expect_well_spelt(named.name);
    }
    if (!given.lending) return given;
    for (const std::string& name : given.lending->resources) expect_well_spelt(name);
    expect_valid(given.lending->history, "the length of the history of use");
    if (!given.lending->estimator || !given.lending->controller)
      throw InvalidInput("lending needs an estimator and a controller");
    return given;
  }
};

}  // namespace accelsched::detail
