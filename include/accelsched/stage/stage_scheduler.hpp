#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/detail/config.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/stage/decisions.hpp>
#include <accelsched/stage/options.hpp>
#include <accelsched/stage/slots.hpp>

namespace accelsched {

namespace detail::stages {
class LinkPort;
}

/// Runs one application's stages on its executors, as Spark's driver does. See docs/stages.md.
///
/// The host reports events and then calls `decide`, which says what to launch and which executors
/// to ask for or give back. An event about something that is over changes nothing, not even the
/// time, and returns false. A time before the scheduler's counts as the scheduler's. Bad input
/// throws `InvalidInput` and changes nothing. Once a call has thrown `std::bad_alloc`, every later
/// one throws `Error`.
class StageScheduler {
 public:
  /// Places tasks by `BestFit`, which fills one executor before the next, so that the others can be
  /// given back. Throws `InvalidInput` if the options contradict each other.
  explicit StageScheduler(StageSchedulerOptions options = {});
  /// Places each task on the executor that `policy` scores highest.
  explicit StageScheduler(StageSchedulerOptions options, AnyPolicy policy);
  /// Takes over the state of `other`, which may then only be assigned to or destroyed.
  StageScheduler(StageScheduler&& other) noexcept;
  /// Drops this scheduler's state, and takes over that of `other`.
  StageScheduler& operator=(StageScheduler&& other) noexcept;
  /// Tells nobody: running tasks and executors are the host's to stop.
  ~StageScheduler();

  /// What to do about everything that has been reported. If the policy throws, the decisions made
  /// until then are kept, and come with the next call.
  [[nodiscard]] StageDecisions decide(Time now);

  // Stages

  /// Submits a stage as a graph of its own. Throws `InvalidInput` if its task count or its
  /// preferences are malformed, if no executor of its profile could run one of its tasks, or if one
  /// of its `inputs` is over.
  StageId submit(Time now, Stage stage);

  /// Submits stages that depend on each other: all of them, or none if it throws as `submit` does.
  /// The ids are in the graph's order.
  std::vector<StageId> submit_graph(Time now, const StageGraph& graph);

  /// Ends a stage as `cancelled` and kills its tasks. The stages that need its output end as
  /// `input_failed`. False if the stage has ended already.
  bool cancel(Time now, StageId id);

  /// Says that no further stage will come after a `retained` one. Those that do already keep what
  /// they need. False if it is not retained.
  bool release(Time now, StageId id);

  // Tasks

  /// Reports that a task has succeeded. False if that attempt is not running.
  bool finished(Time now, TaskId task);

  /// Reports that a task has failed. That counts toward its `max_failures`, and toward the
  /// exclusion of its devices or executor. False if that attempt is not running.
  bool failed(Time now, TaskId task);

  /// Reports that a task has stopped through no fault of its own or of its executor's. It runs
  /// again, and nothing is counted. False if that attempt is not running.
  bool interrupted(Time now, TaskId task);

  // Output

  /// Reports that `reader` has stopped, because it could not fetch what `writer` made. That output
  /// is made again, with all that was stored beside it, and the reader runs again afterwards. An
  /// attempt of 0 in `writer` means its latest. False if the reader is not running. Throws
  /// `InvalidInput` if the writer is no task of an input of the reader's stage.
  bool fetch_failed(Time now, TaskId reader, TaskId writer);

  /// Reports that all output on the host is lost, even that in its shuffle service. Its executors
  /// go on. False if it had none.
  bool lose_output(Time now, const std::string& host);

  /// Reports that all output that an executor has made so far is now on another; or, without `to`,
  /// in storage that outlives executors. False if it had none, or if `to` has gone.
  bool move_output(Time now, ExecutorId from, std::optional<ExecutorId> to);

  // Executors

  /// The fleet that runs the profile's tasks, for adding executors that were not asked for. Throws
  /// `InvalidInput` if no executor could run such a task.
  FleetId fleet_of(const ResourceProfile& profile);

  /// Reports an executor that is ready for tasks. Throws `InvalidInput` if its name is empty or
  /// taken, if its fleet is unknown, or if neither it nor its fleet's profile gives it resources.
  ExecutorId add_executor(Time now, ExecutorSpec spec);

  /// Reports that an executor has gone. Its tasks run again, up to `max_executor_losses`, and
  /// output that it held is made again if a stage needs it. False if it had gone already.
  bool lose_executor(Time now, ExecutorId id);

  /// Reports that an executor is to go. It takes no new task, and is replaced if it was asked for.
  /// Its loss will count against no task. False if it has gone already.
  bool decommission(Time now, ExecutorId id);

  /// Reports whether an executor holds cached data, to which `DynamicAllocation::cached_timeout`
  /// applies. False if the executor has gone.
  bool set_cached(Time now, ExecutorId id, bool has_cached_data);

  /// Keeps new tasks off a host, an executor or a device until `readmit`. Running tasks go on.
  /// False if the executor has gone.
  bool exclude(Time now, const Exclusion& what);

  /// Ends an exclusion, whether `exclude` or failures brought it about. False if there was none.
  bool readmit(Time now, const Exclusion& what);

  // Questions

  /// The options that the scheduler was made with.
  [[nodiscard]] const StageSchedulerOptions& options() const;

  /// The executors, as the nodes of a cluster: see `as_node`. What an executor has given back, and
  /// any part of a device that it was never granted, shows as allocated.
  [[nodiscard]] const Cluster& executors() const;

  /// The hosts, executors and devices that are excluded, by `exclude` or after failures.
  [[nodiscard]] std::vector<Exclusion> exclusions() const;

  /// How a stage stands, as of the last `decide`. Nothing once `remembered_stages` more have been
  /// forgotten since its graph was over. The call updates a cache, so it needs the same lock as a
  /// call that changes the scheduler.
  [[nodiscard]] std::optional<StageStatus> status(StageId id);

 private:
  friend class detail::stages::LinkPort;

  class Impl;
  std::unique_ptr<Impl> impl_;
};

namespace detail::stages {

/// The calls that `ExecutorLink` needs beyond a stage scheduler's public ones.
class LinkPort {
 public:
  /// While its cluster manager wants it back, an executor gets no new task.
  static void set_draining(StageScheduler& scheduler, Time now, ExecutorId id, bool is_draining);

  /// Whether tasks that are in no barrier stage wait for the fleet's executors.
  [[nodiscard]] static bool has_ordinary_backlog(const StageScheduler& scheduler, FleetId fleet);

  /// The fleet that the application waits for, if it runs nothing meanwhile.
  [[nodiscard]] static std::optional<FleetId> stalled_on(const StageScheduler& scheduler);

  /// Has a stalled application give executors back, though they hold output. False if it cannot.
  static bool break_deadlock(StageScheduler& scheduler, Time now, bool has_rivals);

  [[nodiscard]] static bool is_moved_from(const StageScheduler& scheduler) {
    return !scheduler.impl_;
  }
};

}  // namespace detail::stages
}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/stage/stage_scheduler.ipp>
#endif
