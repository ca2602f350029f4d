#include "imposer.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <accelsched/scheduling/detail/core.hpp>
#include <accelsched/scheduling/detail/engine.hpp>

#include "../description/words.hpp"

namespace accelsched::detail {

/// Reaches the tables that give out ids.
template <>
struct Stored<io::Imposer> {
  static auto& table(Engine& engine, JobId /*id*/) { return engine.jobs.jobs_; }
  static auto& table(Engine& engine, ReclaimId /*id*/) { return engine.reclaims.open_; }
  static auto& table(Engine& engine, OfferId /*id*/) { return engine.offers.open_; }
  static auto& table(Engine& engine, ReservationId /*id*/) { return engine.reservations.entries_; }
  static auto& table(Engine& engine, AllocationId /*id*/) {
    return engine.timeline.cluster_.allocations_;
  }
};

}  // namespace accelsched::detail

namespace accelsched::io {
namespace {

using detail::Engine;
using detail::Job;
using Kind = log::Decision::Kind;

void expect_to_follow(bool follows) {
  if (!follows) throw InvalidInput("the record does not follow from those before it");
}

template <class Id>
Id handle_in(const std::string& text) {
  const std::optional<Id> id = log::NameTable<Id>{}.find(text);
  expect_to_follow(id.has_value());
  return *id;
}

template <class Id>
std::vector<Id> handles_in(const std::vector<std::string>& texts) {
  std::vector<Id> ids(texts.size());
  std::ranges::transform(texts, ids.begin(), handle_in<Id>);
  return ids;
}

/// Has the next insertions give out these ids, except those that are live already.
template <class Id>
void give_out(Engine& engine, const std::vector<Id>& ids) {
  constexpr std::size_t most_skipped = 1U << 20U;
  auto& table = detail::Stored<Imposer>::table(engine, Id{});
  for (auto id = ids.rbegin(); id != ids.rend(); ++id)
    expect_to_follow(table.find(*id) != nullptr ||
                     (id->slot < table.slot_count() + most_skipped && table.make_next(*id)));
}

Cause cause_in(const log::Decision& decision) {
  const auto& words = detail::all_words<Cause>;
  const auto* const found = std::ranges::find(words, decision.cause);
  expect_to_follow(found != words.end());
  return static_cast<Cause>(found - words.begin());
}

bool fits(const Engine& engine, const Members& members) {
  return std::ranges::all_of(detail::loads_of(members), [&](const auto& entry) {
    NodeState state = engine.timeline.cluster().state_at(entry.first);
    state.cordoned = false;
    return entry.second.fits_in(state);
  });
}

/// Whether the room is what the request takes and no more, as in an offer that meets a declaration.
bool is_just(const Placement& room, const Request& request) {
  for (std::size_t rank = 0; rank < detail::wish_count(request); ++rank) {
    const detail::Shape shape = detail::wish_of(request, rank).shape;
    std::size_t devices = 0;
    for (const DeviceRequest& wanted : shape.devices) devices += wanted.count;
    if (room.resources == shape.resources && room.devices().size() == devices) return true;
  }
  return false;
}

}  // namespace

Imposer::Imposer(detail::SchedulerCore& core) : core_(core), engine_(core.engine_to_restore()) {
  for (const auto& [position, nomination] : engine_.nominations.all()) {
    for (const ReclaimId id : nomination.awaits) {
      if (engine_.reclaims.find(id) != nullptr) engine_.reclaims.retain(retained_.emplace_back(id));
    }
  }
  for (Job* job : engine_.nominations.jobs()) engine_.pending.drop_nomination(*job);
  for (const Job* job : engine_.migrations.jobs()) engine_.migrations.drop_target(*job);
  engine_.planner.drop_all();
}

void Imposer::make(const log::Event& event, const log::Names& names) {
  namespace calls = detail::calls;
  const calls::Any& call = *event.call;
  if (const auto* decide = std::get_if<calls::Decide>(&call)) {
    expect_to_follow(event.annotations.decisions.has_value());
    engine_.clock.advance_to(decide->now);
    return impose(*event.annotations.decisions, names);
  }
  const std::vector<std::string>& made = event.annotations.names;
  const bool reserves = std::holds_alternative<calls::Reserve>(call) ||
                        std::holds_alternative<calls::ScheduleMaintenance>(call);
  if (reserves && made.empty()) return;  // it was refused
  const auto* accept = std::get_if<calls::Accept>(&call);
  if (accept != nullptr && made.size() != accept->tasks.size()) return;
  const std::vector<JobId> jobs = reserves ? std::vector<JobId>{} : handles_in<JobId>(made);
  const std::vector<calls::Declare> displaced = retract_declarations_in(jobs);
  reserves ? give_out(engine_, handles_in<ReservationId>(made)) : give_out(engine_, jobs);
  give_out(engine_, handles_in<AllocationId>(event.annotations.allocations));
  give_out(engine_, handles_in<ReclaimId>(event.annotations.reclaims));
  const detail::AnyResult result = core_.apply(call);
  for (const calls::Declare& again : displaced) core_.apply(again);
  if (const auto* starts = std::get_if<Outcome<std::vector<Start>>>(&result))
    expect_to_follow(made.empty() || static_cast<bool>(*starts));
}

/// A declaration has a job's id, which the host never sees and so is not recorded. It may have been
/// given the slot of a job that is.
std::vector<detail::calls::Declare> Imposer::retract_declarations_in(
    const std::vector<JobId>& jobs) {
  std::vector<detail::calls::Declare> retracted;
  for (const FrameworkId id : engine_.frameworks.ids()) {
    const detail::Framework& framework = engine_.frameworks[id];
    const Job* job = engine_.jobs.find(framework.declaration);
    if (job == nullptr || std::ranges::count(jobs, job->id.slot, &JobId::slot) == 0) continue;
    retracted.push_back({.now = engine_.clock.now(),
                         .framework = id,
                         .largest = job->gang().roles.front().request,
                         .priority = job->terms.priority});
    engine_.declarations.retract(framework);
  }
  return retracted;
}

void Imposer::finish() { engine_.reclaims.release(std::exchange(retained_, {})); }

void Imposer::impose(const std::vector<log::Decision>& decisions, const log::Names& names) {
  engine_.reservations.end_those_over();
  // What a `decide` has ended may have left an id, or room, to what it has begun.
  for (const log::Decision& it : decisions) {
    if (it.kind == Kind::withdraw && engine_.reclaims.find(handle_in<ReclaimId>(it.id)) != nullptr)
      engine_.reclaims.close(handle_in<ReclaimId>(it.id));
    if (it.kind == Kind::rescind && engine_.offers.find(handle_in<OfferId>(it.id)) != nullptr)
      engine_.offers.take(handle_in<OfferId>(it.id));
  }
  for (const log::Decision& it : decisions) {
    if (it.kind == Kind::offer) offer(it, names);
    Job* job = it.job ? engine_.jobs.find(handle_in<JobId>(*it.job)) : nullptr;
    expect_to_follow(job != nullptr || it.kind != Kind::start);
    if (job == nullptr) continue;
    const bool is_its_run = job->run && job->attempts == it.attempt;
    if (it.kind == Kind::stop && is_its_run) stop(it, *job);
    if (it.kind == Kind::start) start(it, *job, names);
    if (it.kind == Kind::reclaim && is_its_run) reclaim(it, *job, names);
  }
  expire_asked_runs();
  engine_.overcommits.settle();
  engine_.reclaims.end_decide();
  engine_.outbox.discard();
}

/// A run that passes its limit while it is being asked back gets no reclaim of its own, so no
/// record says that it is not to be requeued.
void Imposer::expire_asked_runs() {
  std::erase_if(retained_, [&](ReclaimId id) { return engine_.reclaims.find(id) == nullptr; });
  for (const ReclaimId id : retained_) {
    Job& job = engine_.jobs[engine_.reclaims.find(id)->run.job];
    if (!job.run->stopping && job.limit_deadline(engine_.options) <= engine_.clock.now())
      engine_.running.expire(job);
  }
}

/// A stop that followed from a call has been made again with that call, and changes nothing here.
void Imposer::stop(const log::Decision& stop, Job& job) {
  const Cause cause = cause_in(stop);
  if (!stop.id.empty()) {
    const auto id = handle_in<ReclaimId>(stop.id);
    const bool is_made =
        std::ranges::all_of(handles_in<AllocationId>(stop.allocations), [&](AllocationId member) {
          return !engine_.timeline.cluster().contains(member) ||
                 engine_.reclaims.is_stopping(*job.run, member);
        });
    if (is_made && (job.run->stopping || stop.leaves_job == JobState::running)) return;
    give_out(engine_, std::vector{id});
  }
  if (stop.leaves_job == JobState::running) {
    std::vector<AllocationId> members = handles_in<AllocationId>(stop.allocations);
    expect_to_follow(!engine_.stops.would_leave_none(job, members) || job.run->stopping);
    if (!job.run->stopping) engine_.stops.stop_members(job, std::move(members), cause, {});
    return;
  }
  if (cause == Cause::start_timeout) ++job.failures;
  engine_.endings.interrupt(job, cause, stop.leaves_job, detail::Notice::stop);
}

void Imposer::start(const log::Decision& start, Job& job, const log::Names& names) {
  expect_to_follow(start.joins == (job.run != nullptr) && !start.members.empty() &&
                   !job.declared_by);
  engine_.overcommits.settle();
  const Cluster& cluster = engine_.timeline.cluster();
  Members members;
  std::vector<AllocationId> ids;
  for (const log::StartedMember& it : start.members) {
    Member& member = members.emplace_back(it.member);
    names.find(it.node, member.placement.node);
    expect_to_follow(member.role < job.gang().roles.size() &&
                     member.placement.wish <
                         detail::wish_count(job.gang().roles[member.role].request));
    const Node& node = cluster.node(member.placement.node);
    detail::expect_well_formed(member.placement, node);
    const detail::Shape shape =
        detail::wish_of(job.gang().roles[member.role].request, member.placement.wish).shape;
    for (const std::size_t device : member.placement.devices())
      expect_to_follow(shape.devices.find(node.hardware().group_of(device).kind) != nullptr);
    ids.push_back(handle_in<AllocationId>(it.allocation));
  }
  std::optional<std::vector<Placement>> from_slack;
  if (start.revocable && !start.joins) {
    Members devices = members;
    for (Member& member : devices) member.placement.resources = {};
    from_slack = engine_.lender.parts_from_slack(members, !fits(engine_, devices));
  }
  expect_to_follow(from_slack || fits(engine_, members));
  give_out(engine_, ids);
  if (start.joins) return engine_.running.grow(job, std::move(members));
  expect_to_follow(job.unmet_dependencies == 0);
  job.numbering = {job.attempts, start.attempt};
  if (start.on_trial) {
    expect_to_follow(job.terms.preemptible && !from_slack);
    return engine_.running.start_on_trial(job, std::move(members));
  }
  engine_.running.start(job, std::move(members), from_slack);
}

void Imposer::reclaim(const log::Decision& reclaim, Job& job, const log::Names& names) {
  Reclaim wanted{.allocations = handles_in<AllocationId>(reclaim.allocations),
                 .whole = reclaim.whole,
                 .cause = cause_in(reclaim),
                 .deadline = reclaim.deadline.value_or(engine_.clock.now()),
                 .enforced = reclaim.enforced};
  if (reclaim.for_job) names.find(reclaim.for_job, wanted.for_job.emplace());
  const bool is_for_limit = wanted.cause == Cause::time_limit;
  job.run->is_past_limit = job.run->is_past_limit || is_for_limit;
  give_out(engine_, std::vector{handle_in<ReclaimId>(reclaim.id)});
  const ReclaimId id = engine_.reclaims.require(job, std::move(wanted));
  (is_for_limit ? job.run->limit_reclaim : retained_.emplace_back()) = id;
  engine_.running.review(job);
}

void Imposer::offer(const log::Decision& offer, const log::Names& names) {
  FrameworkId framework;
  detail::OpenOffer draft{.offer = {.firm = offer.firm, .revocable = offer.borrowed}};
  names.find(offer.framework, framework);
  names.find(offer.node, draft.offer.node);
  const NodeId node = draft.offer.firm.node = draft.offer.revocable.node = draft.offer.node;
  expect_to_follow(engine_.frameworks.find(framework) != nullptr);
  for (const Placement* part : {&draft.offer.firm, &draft.offer.revocable})
    detail::expect_well_formed(*part, engine_.timeline.cluster().node(node));
  draft.is_slack =
      !detail::is_empty(offer.firm) ||
      !detail::is_closed(engine_.timeline, node.slot, {engine_.frameworks[framework].queue},
                         engine_.clock.now() + detail::tick);
  const Job* declared = engine_.jobs.find(engine_.frameworks[framework].declaration);
  draft.is_declared =
      declared != nullptr && is_just(draft.offer.firm, declared->gang().roles.front().request);
  if (draft.is_declared) engine_.declarations.retract(engine_.frameworks[framework]);
  give_out(engine_, std::vector{handle_in<OfferId>(offer.id)});
  engine_.offers.make(engine_.frameworks[framework], std::move(draft));
}

}  // namespace accelsched::io
