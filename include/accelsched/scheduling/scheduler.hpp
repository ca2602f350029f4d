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

class Scheduler;
namespace detail {
/// For snapshots and replays.
inline Reception& reception_of(const Scheduler& scheduler);
}  // namespace detail

/// Queues, reservations, backfill and preemption over a cluster of its own.
///
/// The host reports events and then calls `decide`. An event about something that is over changes
/// nothing and returns false, so late, repeated and reordered ones are harmless. A time before the
/// latest one given counts as that one. docs/restart.md says what an exception leaves behind.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options = {}, AnyOrder order = Fifo{},
                     AnyPolicy policy = DefaultPolicy{})
      : reception_(std::make_unique<detail::Reception>(std::move(options), std::move(order),
                                                       std::move(policy))) {}

  /// What to do about everything that has been reported. See docs/scheduler.md.
  [[nodiscard]] Decisions decide(Time now) { return reception_->make(detail::calls::Decide{now}); }

  // Jobs

  JobId submit(Time now, Request task, JobTerms terms = {}) {
    return submit_gang(now, gang_of(1, std::move(task)), std::move(terms));
  }
  JobId submit_gang(Time now, Gang gang, JobTerms terms = {}) {
    return reception_->make(detail::calls::Submit{now, std::move(gang), std::move(terms)});
  }

  /// A running job gets a `Stop`.
  bool cancel(Time now, JobId id) { return reception_->make(detail::calls::Cancel{now, id}); }

  /// The run's limit counts from now, and not from its `Start`. Optional without a start timeout.
  bool started(Time now, RunId run) { return reception_->make(detail::calls::Started{now, run}); }

  bool finished(Time now, RunId run) { return reception_->make(detail::calls::Finished{now, run}); }

  /// The whole run has failed and stopped. `state` tells whether the job will be tried again.
  bool failed(Time now, RunId run) { return reception_->make(detail::calls::Failed{now, run}); }

  /// One member has failed. A `Stop` says what else goes with it.
  bool member_failed(Time now, AllocationId member) {
    return reception_->make(detail::calls::MemberFailed{now, member});
  }

  /// One member has ended and the others go on. The run is neither grown nor repaired after that,
  /// and it is finished with its last member.
  bool member_finished(Time now, AllocationId member) {
    return reception_->make(detail::calls::MemberFinished{now, member});
  }

  /// The member needs only the resources and grants of `kept` from now on; more than it holds is an
  /// error. A member that borrows, or whose slack is on loan, keeps all it has, and gets false.
  bool trim(Time now, AllocationId member, Placement kept) {
    return reception_->make(detail::calls::Trim{now, member, std::move(kept)});
  }

  /// The members that a reclaim names have stopped.
  bool vacated(Time now, ReclaimId id) { return reception_->make(detail::calls::Vacated{now, id}); }

  /// The job's answer to a reclaim. Declining ends one that is not enforced; otherwise it is only
  /// noted.
  bool answer(Time now, ReclaimId id, bool accepts) {
    return reception_->make(detail::calls::AnswerReclaim{now, id, accepts});
  }

  /// What a member's own work uses, without its borrowers'. It may lead to loans, or revoke them.
  bool report_use(Time now, AllocationId member, UseSample sample) {
    return reception_->make(detail::calls::ReportUse{now, member, std::move(sample)});
  }

  // Nodes, as in `Cluster`. Jobs that lose members are treated as their `on_failure` asks.

  NodeId add_node(NodeSpec spec) {
    return reception_->make(detail::calls::AddNode{std::move(spec)});
  }
  [[nodiscard]] std::optional<Refusal> resize_node(Time now, NodeId node, NodeSpec spec) {
    return reception_->make(detail::calls::ResizeNode{now, node, std::move(spec)});
  }
  bool cordon(NodeId node) { return reception_->make(detail::calls::SetCordoned{node, true}); }
  bool uncordon(NodeId node) { return reception_->make(detail::calls::SetCordoned{node, false}); }
  bool restore_device(NodeId node, std::size_t device) {
    return reception_->make(detail::calls::RestoreDevice{node, device});
  }

  bool lose_node(Time now, NodeId node) {
    return reception_->make(detail::calls::LoseNode{now, node});
  }
  bool fail_device(Time now, NodeId node, std::size_t device) {
    return reception_->make(detail::calls::FailDevice{now, node, device});
  }

  // Queues and reservations

  /// Makes the queue, or replaces its settings. It is asked to give back what is above a new limit.
  void set_queue(QueueSpec spec) { reception_->make(detail::calls::SetQueue{std::move(spec)}); }

  /// Refused if the nodes are reserved for some of that time already.
  Outcome<ReservationId> reserve(Time now, ReservationSpec spec) {
    return reception_->make(detail::calls::Reserve{now, std::move(spec)});
  }
  Outcome<ReservationId> schedule_maintenance(Time now, Maintenance window) {
    return reception_->make(detail::calls::ScheduleMaintenance{now, std::move(window)});
  }
  bool cancel_reservation(ReservationId id) {
    return reception_->make(detail::calls::CancelReservation{id});
  }

  /// For a host with two-level scheduling. Valid as long as the scheduler.
  [[nodiscard]] OfferDesk offers() { return OfferDesk{*reception_}; }

  // Questions

  /// Each allocation's owner is `owner_of` its job.
  [[nodiscard]] const Cluster& cluster() const { return books().cluster; }
  [[nodiscard]] const SchedulerCounters& counters() const { return books().counters; }
  [[nodiscard]] std::vector<NodeId> nodes_of(ReservationId id) const {
    return engine().reservations.nodes_of(id);
  }

  [[nodiscard]] QueueStatus status(const std::string& queue) const {
    return books().queues.status_of(books().queues.named(queue), books().now());
  }

  /// All that are waiting or running, for comparing with the host's own list after a restart.
  [[nodiscard]] std::vector<JobId> jobs() const {
    std::vector<JobId> ids;
    books().jobs.for_each([&](JobId id, const detail::Job& job) {
      if (!job.claimant) ids.push_back(id);
    });
    return ids;
  }

  /// Nothing unless it is running.
  [[nodiscard]] std::optional<RunId> run_of(JobId id) const {
    const detail::Job* job = books().jobs.find(id);
    return job != nullptr && job->run ? std::optional{job->run_id()} : std::nullopt;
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
  [[nodiscard]] const Reclaim* reclaim(ReclaimId id) const { return engine().reclaims.find(id); }

  [[nodiscard]] Slack slack_on(NodeId node) const {
    static_cast<void>(cluster().node(node));  // throws if it has gone
    return books().loans.slack_on(node);
  }
  /// Everything that revocable members have on the node.
  [[nodiscard]] std::vector<Loan> loans_on(NodeId node) const {
    return detail::list_loans(books(), engine().reservations, node);
  }

  [[nodiscard]] std::vector<Drain> drains() const { return engine().drains.under_way(); }
  /// What the policy would do as of the last `decide`, without doing it. The policy is copied.
  [[nodiscard]] DefragPlan plan_defrag(Defrag policy) {
    if (!policy) throw InvalidInput("there is no defragmentation policy to ask");
    return reception_->ask([&](detail::Engine& asked) { return asked.drains.plan(policy); });
  }

  /// Why the job is waiting; nothing if it is not. It changes no decision, but counts as a change
  /// for locking, and may look at every node.
  [[nodiscard]] std::optional<Wait> why(JobId id) {
    const detail::Job* job = books().jobs.find(id);
    if (job == nullptr || job->run) return std::nullopt;
    return reception_->ask([&](detail::Engine& asked) {
      return detail::explain_wait(asked.books, asked.lines, asked.planner, *job);
    });
  }

 private:
  friend detail::Reception& detail::reception_of(const Scheduler& scheduler);

  [[nodiscard]] detail::Engine& engine() const { return reception_->engine(); }
  [[nodiscard]] detail::Books& books() const { return engine().books; }

  std::unique_ptr<detail::Reception> reception_;
};

inline detail::Reception& detail::reception_of(const Scheduler& scheduler) {
  return *scheduler.reception_;
}

}  // namespace accelsched
