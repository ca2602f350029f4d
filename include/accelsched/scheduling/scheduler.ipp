#pragma once

#include <utility>

#include <accelsched/scheduling/detail/core.ipp>
#include <accelsched/scheduling/detail/engine.hpp>
#include <accelsched/scheduling/detail/lending/loan_list.hpp>
#include <accelsched/scheduling/detail/names/unknown_names.hpp>
#include <accelsched/scheduling/detail/reports.hpp>
#include <accelsched/scheduling/scheduler.hpp>

namespace accelsched {

ACCELSCHED_INLINE Scheduler::Scheduler() : Scheduler(SchedulerOptions{}) {}

ACCELSCHED_INLINE Scheduler::Scheduler(SchedulerOptions options)
    : Scheduler(std::move(options), Fifo{}) {}

ACCELSCHED_INLINE Scheduler::Scheduler(SchedulerOptions options, AnyOrder order)
    : Scheduler(std::move(options), std::move(order), DefaultPolicy{}) {}

ACCELSCHED_INLINE Scheduler::Scheduler(SchedulerOptions options, AnyOrder order, AnyPolicy policy)
    : core_(std::make_unique<detail::SchedulerCore>(std::move(options), std::move(order),
                                                    std::move(policy))) {}

ACCELSCHED_INLINE Scheduler::Scheduler(Scheduler&& other) noexcept = default;
ACCELSCHED_INLINE Scheduler& Scheduler::operator=(Scheduler&& other) noexcept = default;
ACCELSCHED_INLINE Scheduler::~Scheduler() = default;

ACCELSCHED_INLINE detail::SchedulerCore& detail::core_of(const Scheduler& scheduler) {
  return *scheduler.core_;
}

ACCELSCHED_INLINE bool detail::is_moved_from(const Scheduler& scheduler) {
  return !scheduler.core_;
}

ACCELSCHED_INLINE std::set<JobId>& detail::stalled_jobs_of(Scheduler& scheduler) {
  return scheduler.stalled_jobs_;
}

// Calls that change the scheduler

ACCELSCHED_INLINE JobId Scheduler::submit(Time now, Request task, JobTerms terms) {
  return submit_gang(now, gang_of(1, std::move(task)), std::move(terms));
}

ACCELSCHED_INLINE Decisions Scheduler::decide(Time now) {
  return core_->make_directly(detail::calls::Decide{now});
}

ACCELSCHED_INLINE JobId Scheduler::submit_gang(Time now, Gang gang, JobTerms terms) {
  return core_->make_directly(detail::calls::Submit{now, std::move(gang), std::move(terms)});
}

ACCELSCHED_INLINE bool Scheduler::cancel(Time now, JobId id) {
  return core_->make_directly(detail::calls::Cancel{now, id});
}

ACCELSCHED_INLINE bool Scheduler::update(Time now, JobId id, JobUpdate change) {
  return core_->make_directly(detail::calls::Update{now, id, std::move(change)});
}

ACCELSCHED_INLINE bool Scheduler::hold(Time now, JobId id) {
  return core_->make_directly(detail::calls::Hold{now, id});
}

ACCELSCHED_INLINE bool Scheduler::release(Time now, JobId id) {
  return core_->make_directly(detail::calls::Release{now, id});
}

ACCELSCHED_INLINE JobId Scheduler::adopt(Time now, Adoption work) {
  return core_->make_directly(detail::calls::Adopt{now, std::move(work)});
}

ACCELSCHED_INLINE bool Scheduler::take_back(Time now, RunId run,
                                            std::vector<AllocationId> members) {
  return core_->make_directly(detail::calls::TakeBack{now, run, std::move(members)});
}

ACCELSCHED_INLINE bool Scheduler::started(Time now, RunId run) {
  return core_->make_directly(detail::calls::Started{now, run});
}

ACCELSCHED_INLINE bool Scheduler::finished(Time now, RunId run) {
  return core_->make_directly(detail::calls::Finished{now, run});
}

ACCELSCHED_INLINE bool Scheduler::failed(Time now, RunId run) {
  return core_->make_directly(detail::calls::Failed{now, run});
}

ACCELSCHED_INLINE bool Scheduler::member_failed(Time now, AllocationId member) {
  return core_->make_directly(detail::calls::MemberFailed{now, member});
}

ACCELSCHED_INLINE bool Scheduler::member_finished(Time now, AllocationId member) {
  return core_->make_directly(detail::calls::MemberFinished{now, member});
}

ACCELSCHED_INLINE bool Scheduler::trim(Time now, AllocationId member, Placement kept) {
  return core_->make_directly(detail::calls::Trim{now, member, std::move(kept)});
}

ACCELSCHED_INLINE bool Scheduler::vacated(Time now, ReclaimId id) {
  return core_->make_directly(detail::calls::Vacated{now, id});
}

ACCELSCHED_INLINE bool Scheduler::answer(Time now, ReclaimId id, bool accepts) {
  return core_->make_directly(detail::calls::AnswerReclaim{now, id, accepts});
}

ACCELSCHED_INLINE bool Scheduler::report_use(Time now, AllocationId member, UseSample sample) {
  return core_->make_directly(detail::calls::ReportUse{now, member, std::move(sample)});
}

ACCELSCHED_INLINE NodeId Scheduler::add_node(NodeSpec spec) {
  return core_->make_directly(detail::calls::AddNode{std::move(spec)});
}

ACCELSCHED_INLINE std::optional<Refusal> Scheduler::resize_node(Time now, NodeId node,
                                                                NodeSpec spec) {
  return core_->make_directly(detail::calls::ResizeNode{now, node, std::move(spec)});
}

ACCELSCHED_INLINE bool Scheduler::cordon(NodeId node) {
  return core_->make_directly(detail::calls::SetCordoned{node, true});
}

ACCELSCHED_INLINE bool Scheduler::uncordon(NodeId node) {
  return core_->make_directly(detail::calls::SetCordoned{node, false});
}

ACCELSCHED_INLINE bool Scheduler::cordon_device(NodeId node, std::size_t device) {
  return core_->make_directly(detail::calls::CordonDevice{node, device});
}

ACCELSCHED_INLINE bool Scheduler::restore_device(NodeId node, std::size_t device) {
  return core_->make_directly(detail::calls::RestoreDevice{node, device});
}

ACCELSCHED_INLINE bool Scheduler::lose_node(Time now, NodeId node) {
  return core_->make_directly(detail::calls::LoseNode{now, node});
}

ACCELSCHED_INLINE bool Scheduler::fail_device(Time now, NodeId node, std::size_t device) {
  return core_->make_directly(detail::calls::FailDevice{now, node, device});
}

ACCELSCHED_INLINE void Scheduler::set_queue(QueueSpec spec) {
  core_->make_directly(detail::calls::SetQueue{std::move(spec)});
}

ACCELSCHED_INLINE bool Scheduler::remove_queue(std::string name) {
  return core_->make_directly(detail::calls::RemoveQueue{std::move(name)});
}

ACCELSCHED_INLINE Outcome<ReservationId> Scheduler::reserve(Time now, ReservationSpec spec) {
  return core_->make_directly(detail::calls::Reserve{now, std::move(spec)});
}

ACCELSCHED_INLINE Outcome<ReservationId> Scheduler::schedule_maintenance(Time now,
                                                                         Maintenance window) {
  return core_->make_directly(detail::calls::ScheduleMaintenance{now, std::move(window)});
}

ACCELSCHED_INLINE bool Scheduler::cancel_reservation(ReservationId id) {
  return core_->make_directly(detail::calls::CancelReservation{id});
}

ACCELSCHED_INLINE OfferDesk Scheduler::offers() { return OfferDesk{*core_}; }

// Questions

ACCELSCHED_INLINE const Cluster& Scheduler::cluster() const { return core_->cluster(); }

ACCELSCHED_INLINE const SchedulerCounters& Scheduler::counters() const {
  return core_->engine().outbox.counters();
}

ACCELSCHED_INLINE std::vector<NodeId> Scheduler::nodes_of(ReservationId id) const {
  return core_->engine().reservations.nodes_of(id);
}

ACCELSCHED_INLINE QueueStatus Scheduler::status(const std::string& queue) const {
  const detail::Engine& engine = core_->engine();
  const detail::Queue& found = engine.queues.named(queue);
  QueueStatus status = engine.queues.status_of(found);
  status.waiting = engine.jobs.waiting_in(found);
  status.running = engine.jobs.running_in(found);
  return status;
}

ACCELSCHED_INLINE JobStatus Scheduler::status(JobId id) const {
  return detail::status_of(core_->engine(), id);
}

ACCELSCHED_INLINE std::vector<QueueSpec> Scheduler::queues() const {
  const detail::QueueTree& tree = core_->engine().queues;
  std::vector<QueueSpec> specs;
  for (const auto& [name, queue] : tree.by_name()) specs.push_back(tree.spec_of(queue));
  return specs;
}

ACCELSCHED_INLINE std::vector<JobId> Scheduler::waiting(const std::string& queue) {
  return core_->ask([&](detail::Engine& engine) {
    const detail::Queue& within = engine.queues.named(queue);
    std::vector<JobId> ids;
    for (const detail::Job* job : detail::waiting_line(engine)) {
      if (!job->declared_by && job->queue->is_within(&within)) ids.push_back(job->id);
    }
    return ids;
  });
}

ACCELSCHED_INLINE WaitSummary Scheduler::waits(const std::string& queue) const {
  return detail::waits_in(core_->engine(), core_->engine().queues.named(queue));
}

ACCELSCHED_INLINE std::vector<UnknownName> Scheduler::unknown_names() const {
  return detail::unknown_names_in(core_->engine());
}

ACCELSCHED_INLINE std::vector<JobId> Scheduler::jobs() const {
  std::vector<JobId> ids;
  core_->engine().jobs.for_each([&](JobId id, const detail::Job& job) {
    if (!job.declared_by) ids.push_back(id);
  });
  return ids;
}

ACCELSCHED_INLINE std::optional<RunId> Scheduler::run_of(JobId id) const {
  const std::uint32_t attempt = core_->attempt_of(id);
  return attempt != 0 ? std::optional{RunId{id, attempt}} : std::nullopt;
}

ACCELSCHED_INLINE JobState Scheduler::state(JobId id) const {
  const detail::Job* job = core_->engine().jobs.find(id);
  if (job == nullptr) return JobState::gone;
  return job->run ? JobState::running : JobState::waiting;
}

ACCELSCHED_INLINE std::span<const Member> Scheduler::members(JobId id) const {
  const detail::Job* job = core_->engine().jobs.find(id);
  return job != nullptr && job->run ? job->run->members : std::span<const Member>{};
}

ACCELSCHED_INLINE std::vector<AllocationId> Scheduler::allocations(JobId id) const {
  std::vector<AllocationId> held;
  if (const detail::Job* job = core_->engine().jobs.find(id); job != nullptr && job->run) {
    for (const detail::MemberAllocation& member : job->run->allocations) held.push_back(member.id);
  }
  return held;
}

ACCELSCHED_INLINE const Reclaim* Scheduler::reclaim(ReclaimId id) const { return core_->find(id); }

ACCELSCHED_INLINE Slack Scheduler::slack_on(NodeId node) const {
  static_cast<void>(cluster().node(node));  // throws if it has gone
  return core_->engine().loans.slack_on(node);
}

ACCELSCHED_INLINE std::vector<Loan> Scheduler::loans_on(NodeId node) const {
  const detail::Engine& engine = core_->engine();
  return detail::list_loans(node, cluster(), engine.loans, engine.jobs, engine.reservations);
}

ACCELSCHED_INLINE std::vector<Drain> Scheduler::drains() const {
  return core_->engine().drains.under_way();
}

ACCELSCHED_INLINE DefragPlan Scheduler::plan_defrag(Defrag policy) {
  if (!policy) throw InvalidInput("there is no defragmentation policy to ask");
  return core_->ask([&](detail::Engine& engine) { return engine.drains.plan(policy).plan; });
}

ACCELSCHED_INLINE std::optional<Wait> Scheduler::why(JobId id) {
  if (state(id) != JobState::waiting) return std::nullopt;
  return core_->ask(
      [&](detail::Engine& engine) { return engine.explainer.explain(engine.jobs[id]); });
}

}  // namespace accelsched
