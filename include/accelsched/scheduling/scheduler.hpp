#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/scheduling/adoption.hpp>
#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/offer_desk.hpp>
#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/orders.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>
#include <accelsched/scheduling/queue.hpp>
#include <accelsched/scheduling/status.hpp>
#include <accelsched/scheduling/unknown_name.hpp>
#include <accelsched/scheduling/wait.hpp>

namespace accelsched {

class Scheduler;
namespace detail {
class SchedulerCore;
/// For snapshots and replays.
SchedulerCore& core_of(const Scheduler& scheduler);
bool is_moved_from(const Scheduler& scheduler);
/// Shared by the scheduler's `ExecutorLink`s. The scheduler itself never reads it.
std::set<JobId>& stalled_jobs_of(Scheduler& scheduler);
}  // namespace detail

/// Queues, reservations, backfill and preemption over a cluster of its own.
///
/// The host reports events and then calls `decide`. An event about something that is over changes
/// nothing, not even the time, and returns false, so late, repeated and reordered ones are
/// harmless. A time before the scheduler's counts as the scheduler's. docs/restart.md says what an
/// exception leaves behind.
class Scheduler {
 public:
  /// With the default options, first in first out, and the default placement policy.
  Scheduler();
  /// First in first out, with the default placement policy. Throws `InvalidInput` on a bad option.
  explicit Scheduler(SchedulerOptions options);
  /// With the default placement policy.
  explicit Scheduler(SchedulerOptions options, AnyOrder order);
  /// `order` says which waiting job is considered first, and `policy` where a task goes.
  explicit Scheduler(SchedulerOptions options, AnyOrder order, AnyPolicy policy);
  /// Takes over the other's state. Its `cluster()` and `offers()` stay valid.
  Scheduler(Scheduler&& other) noexcept;
  /// Drops this scheduler's state, and takes over the other's.
  Scheduler& operator=(Scheduler&& other) noexcept;
  ~Scheduler();

  /// What to do about everything that has been reported. See docs/scheduler.md.
  [[nodiscard]] Decisions decide(Time now);

  // Jobs

  /// Queues a job of one member. Throws `InvalidInput` if its queue does not exist, or if it
  /// misspells a resource.
  JobId submit(Time now, Request task, JobTerms terms = {});
  /// Queues a job whose members all start together.
  JobId submit_gang(Time now, Gang gang, JobTerms terms = {});

  /// Removes the job. If it is running, the next `decide` has a `Stop` for it.
  bool cancel(Time now, JobId id);

  /// Changes a waiting or running job, which keeps its id and its time of submission. Throws
  /// `InvalidInput`, and changes nothing, if the job would be invalid.
  bool update(Time now, JobId id, JobUpdate change);
  /// Keeps the job from starting until `release`. A run goes on, but is the job's last until then.
  bool hold(Time now, JobId id);
  /// Lets a held job start, from its old place in line.
  bool release(Time now, JobId id);
  /// Enters work that runs already, whatever the cordons, reservations, taints and quotas say. A
  /// node that it over-commits takes no new work until all on it fits. No `Start` follows, and
  /// repeating the call with the same key and nodes changes nothing.
  JobId adopt(Time now, Adoption work);
  /// The host could not launch these members of the run; by default, any of them. No retry is used
  /// up, and the job tries other nodes. If that keeps happening, it pauses between tries.
  bool take_back(Time now, RunId run, std::vector<AllocationId> members = {});
  /// The run has begun, so its limit counts from now and not from its `Start`. The call is optional
  /// unless `SchedulerOptions::start_timeout` is set.
  bool started(Time now, RunId run);

  /// The whole run has succeeded, and its resources are free.
  bool finished(Time now, RunId run);

  /// The whole run has failed and stopped. The job is requeued unless it has used up its retries,
  /// or its `on_failure` is `give_up`; `state` tells which. A run that has been asked to leave has
  /// only vacated, and uses up nothing.
  bool failed(Time now, RunId run);

  /// One member has failed. A `Stop` says what else goes with it. If a reclaim names the member,
  /// the failure is not held against the job.
  bool member_failed(Time now, AllocationId member);

  /// One member has ended and the others go on. The run is neither grown nor repaired after that,
  /// and it is finished with its last member.
  bool member_finished(Time now, AllocationId member);

  /// The member needs only the resources and grants of `kept` from now on; more than it holds is an
  /// error. A member that borrows, or whose slack is on loan, keeps all it has, and gets false.
  bool trim(Time now, AllocationId member, Placement kept);

  /// The members that a reclaim names have stopped. This also confirms a `Stop`.
  bool vacated(Time now, ReclaimId id);

  /// The job's answer to a reclaim. Declining ends one that is not enforced; otherwise it is only
  /// noted.
  bool answer(Time now, ReclaimId id, bool accepts);

  /// What a member's own work uses, without its borrowers'. It may lead to loans, or revoke them.
  bool report_use(Time now, AllocationId member, UseSample sample);

  // Nodes, as in `Cluster`. Jobs that lose members are treated as their `on_failure` asks.

  /// Throws `InvalidInput` if the name is taken.
  NodeId add_node(NodeSpec spec);
  /// Replaces the node's description. It is refused if what runs there would no longer fit.
  [[nodiscard]] std::optional<Refusal> resize_node(Time now, NodeId node, NodeSpec spec);
  /// Keeps new work off the node. What runs there goes on.
  bool cordon(NodeId node);
  /// Lets the node take new work again.
  bool uncordon(NodeId node);
  /// Keeps new work off the device at this position. What runs on it goes on.
  bool cordon_device(NodeId node, std::size_t device);
  /// Puts a failed or cordoned device, given by its position on the node, back in use.
  bool restore_device(NodeId node, std::size_t device);

  /// The node has gone, and so have the members on it.
  bool lose_node(Time now, NodeId node);
  /// The device at this position has failed, and so have the members that use it.
  bool fail_device(Time now, NodeId node, std::size_t device);

  // Queues and reservations

  /// Makes the queue, or replaces its settings. It is asked to give back what is above a new limit.
  /// Throws `InvalidInput` if a quota misspells a resource, such as "gpus", or names a bare model.
  void set_queue(QueueSpec spec);
  /// Removes the queue and those below it, with their history. Returns false if there is none.
  /// Throws `InvalidInput` if it is the root, or if a job, a framework or a reservation is in it.
  bool remove_queue(std::string name);

  /// Keeps nodes for one queue. Refused if they are reserved for some of that time already.
  Outcome<ReservationId> reserve(Time now, ReservationSpec spec);
  /// Closes nodes to everyone for a time. Refused if one of them has gone.
  Outcome<ReservationId> schedule_maintenance(Time now, Maintenance window);
  /// Ends a reservation or a maintenance window, and withdraws its reclaims.
  bool cancel_reservation(ReservationId id);

  /// For a host with two-level scheduling. Valid as long as the scheduler.
  [[nodiscard]] OfferDesk offers();

  // Questions

  /// The nodes and what runs on them. Each allocation's owner is `owner_of` its job.
  [[nodiscard]] const Cluster& cluster() const;
  /// How many jobs wait and run, and how many have started, finished and so on.
  [[nodiscard]] const SchedulerCounters& counters() const;
  /// The nodes of a reservation or a maintenance window; none once it has ended.
  [[nodiscard]] std::vector<NodeId> nodes_of(ReservationId id) const;

  /// What a queue holds, with those below it. Throws `InvalidInput` if there is no such queue.
  [[nodiscard]] QueueStatus status(const std::string& queue) const;

  /// The job's request, terms, state and times.
  [[nodiscard]] JobStatus status(JobId id) const;
  /// The settings of every queue, by name. The first is the root.
  [[nodiscard]] std::vector<QueueSpec> queues() const;
  /// The waiting jobs of a queue and those below it: first those for which room is being made,
  /// then the line as it would go if each job started in its turn, and last those that are held,
  /// not yet due or waiting for a dependency. It counts as a change for locking.
  [[nodiscard]] std::vector<JobId> waiting(const std::string& queue = {});
  /// How long the jobs in line in a queue and below it have waited. It looks at every job.
  [[nodiscard]] WaitSummary waits(const std::string& queue = {}) const;
  /// The names in the options, quotas, frameworks and present jobs that no node has. It looks at
  /// every node and job, so ask when nodes or settings have changed, or now and then.
  [[nodiscard]] std::vector<UnknownName> unknown_names() const;

  /// All that are waiting or running, for comparing with the host's own list after a restart.
  [[nodiscard]] std::vector<JobId> jobs() const;

  /// The job's current run; nothing unless it is running.
  [[nodiscard]] std::optional<RunId> run_of(JobId id) const;

  /// A job that has ended in any way is `gone`.
  [[nodiscard]] JobState state(JobId id) const;

  /// The job's members, in the order for `assign_ranks`; none unless it is running. Valid until the
  /// next change.
  [[nodiscard]] std::span<const Member> members(JobId id) const;

  /// What each of `members(id)` holds, in the same order.
  [[nodiscard]] std::vector<AllocationId> allocations(JobId id) const;

  /// An open reclaim; null once it is over. Valid until the next change.
  [[nodiscard]] const Reclaim* reclaim(ReclaimId id) const;

  /// What the node's firm members leave unused. Throws `InvalidInput` if the node has gone.
  [[nodiscard]] Slack slack_on(NodeId node) const;
  /// Everything that revocable members have on the node.
  [[nodiscard]] std::vector<Loan> loans_on(NodeId node) const;

  /// The defragmentation drains that are under way.
  [[nodiscard]] std::vector<Drain> drains() const;
  /// What the policy would do as of the last `decide`, without doing it. The policy is copied.
  [[nodiscard]] DefragPlan plan_defrag(Defrag policy);

  /// Why the job is waiting; nothing if it is not. It changes no decision, but counts as a change
  /// for locking, and may look at every node.
  [[nodiscard]] std::optional<Wait> why(JobId id);

 private:
  friend detail::SchedulerCore& detail::core_of(const Scheduler& scheduler);
  friend bool detail::is_moved_from(const Scheduler& scheduler);
  friend std::set<JobId>& detail::stalled_jobs_of(Scheduler& scheduler);

  std::unique_ptr<detail::SchedulerCore> core_;
  std::set<JobId> stalled_jobs_;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/scheduling/scheduler.ipp>
#endif
