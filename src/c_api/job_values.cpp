#include "job_values.hpp"

#include <accelsched/scheduling/orders.hpp>

#include "../io/builtins/builtins.hpp"

namespace accelsched::c_api {
namespace {

accelsched_scheduler_options default_options() {
  const SchedulerOptions usual;
  accelsched_scheduler_options options{};
  options.fair_half_life = ACCELSCHED_UNSET;
  options.backfill_depth = usual.backfill.depth;
  options.backfill_reservations = usual.backfill.reservations;
  options.backfill_trial_period = usual.backfill.trial_period.count();
  options.grace = usual.grace.count();
  options.start_timeout = ms_of(usual.start_timeout);
  options.repair_timeout = usual.repair_timeout.count();
  options.max_stops_per_job = usual.preemption.max_stops_per_job;
  options.offer_timeout = ms_of(usual.offers.timeout);
  options.ageing = ms_of(usual.ageing);
  return options;
}

accelsched_job_terms default_terms() {
  accelsched_job_terms terms{};
  terms.limit = terms.not_before = terms.min_run_time = ACCELSCHED_UNSET;
  terms.grace = terms.checkpoint_interval = ACCELSCHED_UNSET;
  terms.max_retries = JobTerms{}.max_retries;
  terms.preemptible = terms.lends = 1;
  return terms;
}

accelsched_reservation_spec default_reservation() {
  accelsched_reservation_spec spec{};
  spec.start = spec.end = ACCELSCHED_UNSET;
  spec.evicts = 1;
  return spec;
}

accelsched_run run_to_c(RunId run) { return {id_of(run.job), run.attempt}; }

}  // namespace

SchedulerParts scheduler_parts_of(const accelsched_scheduler_options* options) {
  const auto given = sized_or(options, "the options", default_options());
  const std::string order = text_of(given.order, "fifo");
  const auto half_life = unless_unset<Duration>(given.fair_half_life);
  if (half_life && order != "fair") throw InvalidInput("only the fair order has a half-life");
  return {{.backfill = {given.backfill_depth, given.backfill_reservations,
                        narrow<std::uint32_t>(given.backfill_trials, "backfill_trials"),
                        Duration{given.backfill_trial_period}},
           .preemption = {given.preempt_for_priority != 0, given.preempt_for_guarantees != 0,
                          Duration{given.min_run_time},
                          narrow<std::uint32_t>(given.max_stops_per_job, "max_stops_per_job"),
                          given.preempt_for_fair_share != 0},
           .levels = texts_of(given.levels, given.level_count, "the levels"),
           .grace = Duration{given.grace},
           .enforce_limits = given.enforce_limits != 0,
           .start_timeout = unless_unset<Duration>(given.start_timeout),
           .repair_timeout = Duration{given.repair_timeout},
           .enforce_quota_changes = given.enforce_quota_changes != 0,
           .lending = given.lending != 0 ? std::optional{Lending{}} : std::nullopt,
           .offers = {.timeout = unless_unset<Duration>(given.offer_timeout)},
           .defrag = io::builtins::make_defrag(text_of(given.defrag, "off")),
           .use_caches = given.disable_caches == 0,
           .ageing = unless_unset<Duration>(given.ageing),
           .confirm_stops = given.confirm_stops != 0},
          half_life ? Fair{half_life} : io::builtins::make_order(order),
          policy_named(given.policy, "lookahead")};
}

JobTerms terms_of(const accelsched_job_terms* terms) {
  const auto given = sized_or(terms, "a job's terms", default_terms());
  // Zeros would pass for a job of no length, with no retries and no grace.
  if (given.not_before == 0 && given.min_run_time == 0 && given.checkpoint_interval == 0)
    throw InvalidInput("a job's terms are zeroed; start them with accelsched_job_terms_init");
  return {.queue = text_of(given.queue),
          .priority = narrow<std::int32_t>(given.priority, "a priority"),
          .limit = unless_unset<Duration>(given.limit),
          .not_before = unless_unset<Time>(given.not_before),
          .on_failure = enumerator(given.on_failure, OnFailure::carry_on, "on_failure"),
          .max_retries = narrow<std::uint32_t>(given.max_retries, "max_retries"),
          .preemptible = given.preemptible != 0,
          .min_run_time = unless_unset<Duration>(given.min_run_time),
          .grace = unless_unset<Duration>(given.grace),
          .checkpoint_interval = unless_unset<Duration>(given.checkpoint_interval),
          .best_effort = given.best_effort != 0,
          .lends = given.lends != 0,
          .key = text_of(given.key),
          .after = handles_of<JobId>(given.after, given.after_count, "after"),
          .may_preempt = given.never_preempts == 0,
          .held = given.held != 0};
}

QueueSpec queue_spec_of(const accelsched_queue_spec* spec) {
  const auto given = sized(spec, "a queue's spec");
  return {text_of(given.name),
          given.weight == 0 ? 1.0 : given.weight,
          amounts_of(given.guarantee, given.guarantee_count),
          amounts_of(given.limit, given.limit_count),
          given.never_borrows == 0,
          given.never_lends == 0};
}

std::variant<ReservationSpec, Maintenance> reservation_of(const accelsched_reservation_spec* spec,
                                                          Time now) {
  const auto given = sized(spec, "a reservation's spec", default_reservation());
  ReservationSpec made{text_of(given.name),
                       text_of(given.queue),
                       nodes_of(given.nodes, given.node_count),
                       given.count,
                       optional_request_of(given.each),
                       unless_unset<Time>(given.start),
                       unless_unset<Time>(given.end),
                       given.evicts != 0,
                       given.lends != 0};
  if (given.is_maintenance == 0) return made;
  if (!made.queue.empty() || made.count != 0 || given.each != nullptr || made.lends) {
    throw InvalidInput("maintenance names its nodes, and has no queue, count, request or loans");
  }
  return Maintenance{text_of(given.name, Maintenance{}.name), made.nodes, made.start.value_or(now),
                     made.end, made.evicts};
}

UseSample use_sample_of(const accelsched_use_sample* sample) {
  const auto given = sized(sample, "a sample");
  UseSample made{amounts_of(given.resources, given.resource_count)};
  for (const accelsched_grant& each :
       list(given.devices, given.device_count, "a sample's devices")) {
    made.devices.push_back({each.position, each.share});
  }
  return made;
}

RunId run_of(const accelsched_run* run) {
  return {handle<JobId>(given(run, "the run").job),
          narrow<std::uint32_t>(run->attempt, "an attempt")};
}

FrameworkSpec framework_spec_of(const accelsched_framework_spec* spec) {
  const auto given = sized(spec, "a framework's spec");
  return {text_of(given.queue), optional_request_of(given.min_offer), given.wants_no_devices == 0,
          given.accepts_revocable != 0};
}

std::vector<OfferedTask> offered_tasks_of(const accelsched_offered_task* tasks, std::size_t count) {
  std::vector<OfferedTask> all;
  for (const accelsched_offered_task& each : sized_list(tasks, count, "the tasks")) {
    all.push_back({optional_request_of(each.firm), optional_request_of(each.revocable),
                   terms_of(each.terms)});
  }
  return all;
}

accelsched_reclaim to_c(Arena& arena, const Reclaim& reclaim) {
  return {sizeof(accelsched_reclaim),
          id_of(reclaim.id),
          run_to_c(reclaim.run),
          ids_in(arena, reclaim.allocations),
          reclaim.allocations.size(),
          flag(reclaim.whole),
          arena.text(to_string(reclaim.cause)),
          ms_of(reclaim.deadline),
          flag(reclaim.enforced),
          id_of(reclaim.for_job.value_or(JobId{}))};
}

accelsched_job_terms to_c(Arena& arena, const JobTerms& terms) {
  return {sizeof(accelsched_job_terms),
          arena.text(terms.queue),
          terms.priority,
          ms_of(terms.limit),
          ms_of(terms.not_before),
          static_cast<int>(terms.on_failure),
          terms.max_retries,
          flag(terms.preemptible),
          ms_of(terms.min_run_time),
          ms_of(terms.grace),
          ms_of(terms.checkpoint_interval),
          flag(terms.best_effort),
          flag(terms.lends),
          arena.text(terms.key),
          ids_in(arena, terms.after),
          terms.after.size(),
          flag(!terms.may_preempt),
          flag(terms.held)};
}

const accelsched_decisions* result_of(const Cluster& cluster, const Decisions& decisions) {
  return Arena::result([&](Arena& arena) {
    const auto stop = [&](const Stop& each) {
      return accelsched_stop{sizeof(accelsched_stop),
                             run_to_c(each.run),
                             ids_in(arena, each.allocations),
                             each.allocations.size(),
                             arena.text(to_string(each.cause)),
                             static_cast<int>(each.leaves_job),
                             id_of(each.reclaim.value_or(ReclaimId{}))};
    };
    const auto start = [&](const Start& each) {
      return accelsched_start{sizeof(accelsched_start),
                              run_to_c(each.run),
                              arena.keep(to_c(arena, cluster, each.members, each.allocations)),
                              ids_in(arena, each.allocations),
                              flag(each.joins),
                              flag(each.revocable),
                              flag(each.on_trial)};
    };
    const auto reclaim = [&](const Reclaim& each) { return to_c(arena, each); };
    const auto offer = [&](const Offer& each) {
      const auto part = [&](Placement placement) {
        placement.node = each.node;
        return arena.keep(to_c(arena, cluster, placement));
      };
      return accelsched_offer{sizeof(accelsched_offer), id_of(each.id),       id_of(each.framework),
                              part(each.firm),          part(each.revocable), ms_of(each.expires),
                              ms_of(each.closes)};
    };
    return accelsched_decisions{.size = sizeof(accelsched_decisions),
                                .stops = arena.pointers(decisions.stops, stop),
                                .stop_count = decisions.stops.size(),
                                .starts = arena.pointers(decisions.starts, start),
                                .start_count = decisions.starts.size(),
                                .reclaims = arena.pointers(decisions.reclaims, reclaim),
                                .reclaim_count = decisions.reclaims.size(),
                                .withdrawn = ids_in(arena, decisions.withdrawn),
                                .withdrawn_count = decisions.withdrawn.size(),
                                .rescinded = ids_in(arena, decisions.rescinded),
                                .rescinded_count = decisions.rescinded.size(),
                                .offers = arena.pointers(decisions.offers, offer),
                                .offer_count = decisions.offers.size(),
                                .next_call = ms_of(decisions.next_call),
                                .abandoned = ids_in(arena, decisions.abandoned),
                                .abandoned_count = decisions.abandoned.size()};
  });
}

}  // namespace accelsched::c_api

using namespace accelsched::c_api;

void accelsched_scheduler_options_init(accelsched_scheduler_options* options, size_t size) {
  write_defaults(options, size, default_options());
}
void accelsched_job_terms_init(accelsched_job_terms* terms, size_t size) {
  write_defaults(terms, size, default_terms());
}
void accelsched_reservation_spec_init(accelsched_reservation_spec* spec, size_t size) {
  write_defaults(spec, size, default_reservation());
}
