#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/detail/explain.hpp>
#include <accelsched/scheduling/offer_desk.hpp>
#include <accelsched/scheduling/orders.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>

namespace accelsched {

/// Queues, reservations, backfill and preemption over a cluster of its own.
///
/// The host reports events and then calls `decide`. An event about something that is over changes
/// nothing and returns false, so late, repeated and reordered ones are harmless. A time before the
/// latest one given counts as that one.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options = {}, AnyOrder order = Fifo{},
                     AnyPolicy policy = DefaultPolicy{})
      : engine_(std::make_unique<detail::Engine>(std::move(options), std::move(order),
                                                 std::move(policy))) {}

  /// What to do about everything that has been reported. See docs/scheduler.md.
  [[nodiscard]] Decisions decide(Time now) {
    books().advance_to(now);
    return engine_->decide();
  }

  // Jobs

  JobId submit(Time now, Request task, JobTerms terms = {}) {
    return submit_gang(now, gang_of(1, std::move(task)), std::move(terms));
  }
  JobId submit_gang(Time now, const Gang& gang, JobTerms terms = {}) {
    detail::expect_valid(now, "the time");
    return engine_->intake.admit(now, gang, std::move(terms));
  }

  /// A running job gets a `Stop`.
  bool cancel(Time now, JobId id) {
    detail::Job* job = heed(now, books().jobs.find(id));
    if (job == nullptr) return false;
    if (job->run) {
      engine_->runs.interrupt(*job, Cause::cancelled, JobState::gone, detail::Runs::Notice::stop);
    } else {
      engine_->lines.leave(*job);
      engine_->runs.abandon(*job, Cause::cancelled);
    }
    return true;
  }

  /// The run's limit counts from now, and not from its `Start`. Optional without a start timeout.
  bool started(Time now, RunId run) {
    detail::Job* job = running(run);
    job = heed(now, job != nullptr && !job->run->is_confirmed ? job : nullptr);
    if (job != nullptr && engine_->runs.confirm(*job)) engine_->planner.forget_all();
    return job != nullptr;
  }

  bool finished(Time now, RunId run) {
    detail::Job* job = heed(now, running(run));
    if (job != nullptr) engine_->runs.finish(*job);
    return job != nullptr;
  }

  /// The whole run has failed and stopped. `state` tells whether the job will be tried again.
  bool failed(Time now, RunId run) {
    detail::Job* job = heed(now, running(run));
    if (job == nullptr) return false;
    engine_->runs.interrupt(*job, Cause::failed, job->count_failure(), detail::Runs::Notice::none);
    return true;
  }

  /// One member has failed. A `Stop` says what else goes with it.
  bool member_failed(Time now, AllocationId member) {
    const Allocation* lost =
        heed(now, cluster().contains(member) ? &cluster().allocation(member) : nullptr);
    if (lost != nullptr) engine_->nodes.lose({*lost}, Cause::failed);
    return lost != nullptr;
  }

  /// One member has ended and the others go on. The run is neither grown nor repaired after that,
  /// and it is finished with its last member.
  bool member_finished(Time now, AllocationId member) {
    detail::Job* job = heed(now, holder_of(member));
    if (job != nullptr) engine_->runs.dismiss(*job, member);
    return job != nullptr;
  }

  /// The member needs only the resources and grants of `kept` from now on; more than it holds is an
  /// error. A member that borrows, or whose slack is on loan, keeps all it has, and gets false.
  bool trim(Time now, AllocationId member, Placement kept) {
    detail::Job* job = heed(now, holder_of(member));
    return job != nullptr && engine_->runs.trim(*job, member, std::move(kept));
  }

  /// The members that a reclaim names have stopped.
  bool vacated(Time now, ReclaimId id) {
    const Reclaim* reclaim = heed(now, engine_->reclaims.find(id));
    if (reclaim != nullptr) engine_->runs.settle(id, detail::Runs::Notice::none);
    return reclaim != nullptr;
  }

  /// The job's answer to a reclaim. Declining ends one that is not enforced; otherwise it is only
  /// noted.
  bool answer(Time now, ReclaimId id, bool accepts) {
    const Reclaim* open = engine_->reclaims.find(id);
    open = heed(now, open != nullptr && open->answer == Answer::none ? open : nullptr);
    if (open != nullptr) engine_->reclaims.answer(id, accepts);
    return open != nullptr;
  }

  /// What a member's own work uses, without its borrowers'. It may lead to loans, or revoke them.
  bool report_use(Time now, AllocationId member, const UseSample& sample) {
    books().advance_to(now);
    if (!books().heeds(cluster().contains(member))) return false;
    engine_->lender.report(member, sample);
    return true;
  }

  // Nodes, as in `Cluster`. Jobs that lose members are treated as their `on_failure` asks.

  NodeId add_node(NodeSpec spec) { return engine_->nodes.add(std::move(spec)); }
  [[nodiscard]] std::optional<Refusal> resize_node(Time now, NodeId node, NodeSpec spec) {
    books().advance_to(now);
    return engine_->nodes.resize(node, std::move(spec));
  }
  bool cordon(NodeId node) { return engine_->nodes.set_cordoned(node, true); }
  bool uncordon(NodeId node) { return engine_->nodes.set_cordoned(node, false); }
  bool restore_device(NodeId node, std::size_t device) {
    return engine_->nodes.restore_device(node, device);
  }

  bool lose_node(Time now, NodeId node) {
    books().advance_to(now);
    return engine_->nodes.lose(node);
  }
  bool fail_device(Time now, NodeId node, std::size_t device) {
    books().advance_to(now);
    return engine_->nodes.fail_device(node, device);
  }

  // Queues and reservations

  /// Makes the queue, or replaces its settings. It is asked to give back what is above a new limit.
  void set_queue(const QueueSpec& spec) {
    engine_->shedder.note_change(books().queues.set(spec));
    books().note_windfall();
    engine_->lines.wake_parked(true);
  }

  /// Refused if the nodes are reserved for some of that time already.
  Outcome<ReservationId> reserve(Time now, const ReservationSpec& spec) {
    books().advance_to(now);
    return engine_->reservations.add(spec);
  }
  Outcome<ReservationId> schedule_maintenance(Time now, const Maintenance& window) {
    books().advance_to(now);
    return engine_->reservations.add(window);
  }
  bool cancel_reservation(ReservationId id) { return engine_->reservations.remove(id); }

  /// For a host with two-level scheduling. Valid as long as the scheduler.
  [[nodiscard]] OfferDesk offers() { return OfferDesk{*engine_}; }

  // Questions

  /// Each allocation's owner is `owner_of` its job.
  [[nodiscard]] const Cluster& cluster() const { return books().cluster; }
  [[nodiscard]] const Counters& counters() const { return books().counters; }
  [[nodiscard]] std::vector<NodeId> nodes_of(ReservationId id) const {
    return engine_->reservations.nodes_of(id);
  }

  [[nodiscard]] QueueStatus status(const std::string& queue) const {
    return books().queues.status_of(books().queues.named(queue), books().now());
  }

  [[nodiscard]] JobState state(JobId id) const {
    const detail::Job* job = books().jobs.find(id);
    if (job == nullptr) return JobState::gone;
    return job->run ? JobState::running : JobState::waiting;
  }

  /// In the order for `assign_ranks`; none unless it is running. Valid until the next change.
  [[nodiscard]] std::span<const Member> members(JobId id) const {
    const detail::Job* job = books().jobs.find(id);
    return job != nullptr && job->run ? job->run->members : std::span<const Member>{};
  }

  /// Null once it is over. Valid until the next change.
  [[nodiscard]] const Reclaim* reclaim(ReclaimId id) const { return engine_->reclaims.find(id); }

  [[nodiscard]] Slack slack_on(NodeId node) const {
    static_cast<void>(cluster().node(node));  // throws if it has gone
    return books().loans.slack_on(node);
  }
  /// Everything that revocable members have on the node.
  [[nodiscard]] std::vector<Loan> loans_on(NodeId node) const {
    return detail::list_loans(books(), engine_->reservations, node);
  }

  [[nodiscard]] std::vector<Drain> drains() const { return engine_->drains.under_way(); }
  /// What the policy would do as of the last `decide`, without doing it. The policy is copied.
  [[nodiscard]] DefragPlan plan_defrag(Defrag policy) {
    if (!policy) throw InvalidInput("there is no defragmentation policy to ask");
    return engine_->drains.plan(policy);
  }

  /// Why the job is waiting; nothing if it is not. It changes no decision, but counts as a change
  /// for locking, and may look at every node.
  [[nodiscard]] std::optional<Wait> why(JobId id) {
    const detail::Job* job = books().jobs.find(id);
    if (job == nullptr || job->run) return std::nullopt;
    return detail::explain_wait(books(), engine_->lines, engine_->planner, *job);
  }

 private:
  [[nodiscard]] detail::Books& books() const { return engine_->books; }

  [[nodiscard]] detail::Job* running(RunId run) const {
    detail::Job* job = books().jobs.find(run.job);
    return job != nullptr && job->run && job->attempts == run.attempt ? job : nullptr;
  }

  [[nodiscard]] detail::Job* holder_of(AllocationId member) const {
    if (!cluster().contains(member)) return nullptr;
    return books().jobs.find(job_of(cluster().allocation(member).terms.owner));
  }

  /// Takes the time of an event, and counts it as ignored if its subject is null.
  template <class Subject>
  Subject* heed(Time now, Subject* subject) {
    books().advance_to(now);
    books().heeds(subject != nullptr);
    return subject;
  }

  std::unique_ptr<detail::Engine> engine_;
};

}  // namespace accelsched
