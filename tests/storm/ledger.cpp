#include "ledger.hpp"

#include <algorithm>

namespace accelsched::storm {
namespace {

int thousandths(Quantity amount) { return static_cast<int>(amount.units() / 1'000'000); }

bool names(std::span<const AllocationId> ids, const Held& held) {
  return std::ranges::find(ids, held.id) != ids.end();
}

void add_to(Room& room, const Placement& placement) {
  room.cpus += (thousandths(placement.resources.cpus()) + 999) / 1000;
  for (const std::size_t device : placement.devices())
    room.shares[device] += thousandths(placement.share_of(device));
}

}  // namespace

bool is_preemption(Cause cause) {
  return cause == Cause::priority || cause == Cause::guarantee || cause == Cause::revoked ||
         cause == Cause::elastic || cause == Cause::fair_share || cause == Cause::trial;
}

NodeSet nodes_of(std::span<const Held> members) {
  NodeSet nodes = 0;
  for (const Held& held : members) nodes |= only(held.node);
  return nodes;
}

Job* Ledger::find(JobId id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : nullptr;
}

Job* Ledger::numbered(int number) const {
  for (const auto& [id, job] : by_id_) {
    if (job->spec.job == number) return job;
  }
  return nullptr;
}

Job* Ledger::find(RunId run) const {
  Job* job = find(run.job);
  return job != nullptr && job->run && job->run->attempt == run.attempt ? job : nullptr;
}

const Reclaim* Ledger::find(ReclaimId id) const {
  const auto found = std::ranges::find(reclaims, id, &Reclaim::id);
  return found != reclaims.end() ? &*found : nullptr;
}

std::size_t Ledger::number_of(NodeId id) const {
  return static_cast<std::size_t>(std::ranges::find(node_ids, id) - node_ids.begin());
}

bool Ledger::is_in_a_window(const Job& job, const Run& run) const {
  return std::ranges::any_of(windows, [&](const Window& window) {
    return (window.nodes & nodes_of(run.members)) != 0 && window.shuts_out(job.spec.queue);
  });
}

Job& Ledger::submit(const Submit& spec, JobId id) {
  Job& job = all_jobs_.emplace_back(Job{spec, id, all_jobs_.size(), now, now + beats(spec.delay)});
  if (spec.limit) job.limit = beats(*spec.limit);
  job.not_before = job.due;
  job.after = spec.after ? numbered(*spec.after) : nullptr;
  job.waiting_since = decisions;
  jobs.push_back(by_id_[id] = &job);
  return job;
}

void Ledger::start(const Start& start) {
  Job* job = find(start.run.job);
  if (job == nullptr || job->state != (start.joins ? JobState::running : JobState::waiting))
    throw Error("a start names a job that is not ready for it");
  Arrival arrival{job, {}, start.joins, job->is_short(), job->attempts, job->failed_on};
  arrival.had_victims = std::exchange(job->has_victims, false);
  if (!start.joins)
    job->run = Run{.attempt = start.run.attempt,
                   .started = now,
                   .is_revocable = start.revocable,
                   .began_on_trial = start.on_trial};
  for (std::size_t at = 0; at < start.members.size(); ++at) {
    const Placement& placement = start.members[at].placement;
    Held held{start.allocations[at], start.members[at].role != 0, number_of(placement.node),
              thousandths(placement.resources.cpus()) / 1000};
    for (const std::size_t device : placement.devices()) {
      held.devices |= 1U << device;
      held.share = thousandths(placement.share_of(device));
    }
    arrival.members.push_back(held);
    job->run->members.push_back(held);
  }
  job->state = JobState::running;
  job->attempts = start.run.attempt;
  job->failed_on = 0;
  review_size(*job);
  arrivals.push_back(std::move(arrival));
}

void Ledger::end(Job& job, JobState state) {
  if (job.run && now < job.expected_end()) ++early_ends;
  if (job.run && now > job.expected_end()) ++late_starts_and_ends;
  std::erase_if(reclaims, [&](const Reclaim& open) { return open.run.job == job.id; });
  job.run.reset();
  job.state = state;
  job.waiting_since = decisions;
  if (state == JobState::gone) std::erase(jobs, &job);
}

void Ledger::shrink(Job& job, std::span<const AllocationId> leaving) {
  std::vector<Held>& members = job.run->members;
  std::erase_if(members, [&](const Held& held) { return names(leaving, held); });
  ++early_ends;
  review_size(job);
}

void Ledger::vacate(const Reclaim& reclaim, JobState state) {
  std::erase_if(reclaims, [&](const Reclaim& open) { return open.id == reclaim.id; });
  depart(*find(reclaim.run), reclaim.allocations, state,
         {.cause = reclaim.cause, .reclaim = reclaim, .is_vacated = true});
}

void Ledger::note_failure(Job& job, NodeSet nodes) {
  job.failed_on = nodes;
  job.ever_failed_on |= nodes;
}

void Ledger::carry_out(const Decisions& decided) {
  for (const ReclaimId id : decided.withdrawn)
    std::erase_if(reclaims, [&](const Reclaim& open) { return open.id == id; });
  for (const Stop& each : decided.stops) stop(each);
  for (const Start& each : decided.starts) start(each);
  for (const JobId id : decided.abandoned) end(*find(id), JobState::gone);
  reclaims.insert(reclaims.end(), decided.reclaims.begin(), decided.reclaims.end());
  for (const Reclaim& opened : decided.reclaims) {
    if (Job* job = find(opened.for_job.value_or(JobId{}))) job->has_victims = true;
  }
  early_ends += decided.reclaims.size();
  for (const OfferId id : decided.rescinded)
    std::erase_if(offers, [&](const OpenOffer& open) { return open.id == id; });
  for (const Offer& offer : decided.offers) {
    OpenOffer open{offer.id, frameworks.at(offer.framework), number_of(offer.node)};
    add_to(open.room, offer.firm);
    add_to(open.room, offer.revocable);
    offers.push_back(open);
  }
  for (Job* job : jobs) {
    if (settings.enforce_limits && job->run && job->expected_end() <= now)
      job->run->has_expired = true;
  }
  std::erase_if(windows, [&](const Window& window) { return window.end <= now; });
}

void Ledger::turn_page() {
  ++decisions;
  calls = 0;
  departures.clear();
  arrivals.clear();
}

void Ledger::depart(Job& job, std::span<const AllocationId> leaving, JobState state,
                    Departure departure) {
  departure.job = &job;
  departure.run = *job.run;
  departure.is_whole = state != JobState::running;
  if (departure.is_whole) {
    if (is_preemption(departure.cause)) ++job.times_preempted;
    if (is_preemption(departure.cause) && !is_in_a_window(job, *job.run))
      ++job.times_only_preempted;
    if (departure.cause == Cause::defragmentation) ++job.times_drained;
    if (departure.cause == Cause::trial) ++job.times_stopped_on_trial;
    end(job, state);
  } else {
    std::erase_if(departure.run.members, [&](const Held& held) { return !names(leaving, held); });
    shrink(job, leaving);
  }
  departures.push_back(std::move(departure));
}

void Ledger::stop(const Stop& stop) {
  Job* job = find(stop.run);
  if (job == nullptr) return;  // the host has reported its end since
  const bool is_loss = stop.cause == Cause::failed || stop.cause == Cause::node_lost ||
                       stop.cause == Cause::device_failed;
  if (is_loss && job->spec.on_failure == OnFailure::carry_on) job->run->is_winding_down = true;
  if (stop.cause == Cause::start_timeout) note_failure(*job, nodes_of(job->run->members));
  Departure departure{.cause = stop.cause};
  for (const Reclaim& open : reclaims) {
    if (open.run == stop.run && open.cause == stop.cause && open.enforced && open.deadline <= now)
      departure.reclaim = open;
  }
  depart(*job, stop.allocations, stop.leaves_job, std::move(departure));
}

void Ledger::review_size(Job& job) const {
  Run& run = *job.run;
  const bool is_short = !run.is_winding_down && job.demand().members() > 0;
  run.short_since = is_short ? std::optional{run.short_since.value_or(now)} : std::nullopt;
}

}  // namespace accelsched::storm
