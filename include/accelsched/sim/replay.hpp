#pragma once

// Replays a log of jobs through the real `Scheduler`.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/io/job_log.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/orders.hpp>
#include <accelsched/scheduling/queue.hpp>
#include <accelsched/sim/wait_causes.hpp>

namespace accelsched::sim {

/// The names that `make_order` knows: fifo, priority, sjf, fair, balanced and multifactor.
std::vector<std::string> order_names();
/// A built-in order with its default settings. Throws `InvalidInput` for an unknown name.
AnyOrder make_order(std::string_view name);

/// The names that `make_backfill` knows: easy, none, greedy, conservative and trial.
std::vector<std::string> backfill_names();
/// Backfill that looks at `depth` blocked jobs. Throws `InvalidInput` for an unknown name.
Backfill make_backfill(std::string_view name, std::size_t depth = Backfill{}.depth);

/// The names that `make_defrag` knows: off, periodic and demand.
std::vector<std::string> defrag_names();
/// A built-in defragmentation policy with its default settings. Throws `InvalidInput` for an
/// unknown name.
Defrag make_defrag(std::string_view name);

/// The settings of `replay`.
struct ReplayOptions {
  /// The scheduler's options. A simulated job that is asked to stop runs on until the deadline, so
  /// the grace period is zero by default.
  SchedulerOptions scheduler{.grace = {}};
  /// Which waiting jobs go first.
  AnyOrder order = Fifo{};
  /// The placement policy. If unset, `DefaultPolicy`.
  std::optional<AnyPolicy> policy{};
  /// Queues with settings of their own. Any other that the log names gets the defaults.
  std::vector<QueueSpec> queues{};
  /// Called at each event with the jobs submitted so far, and their number in all. It may throw.
  std::function<void(std::size_t, std::size_t)> progress{};
  /// Whether `Replay::schedule` is filled in. With wide gangs it takes most of the memory.
  bool keeps_schedule = true;
  /// Whether `Replay::wait_samples` and `Replay::idle_samples` are filled in.
  bool finds_causes = false;
  /// The position of a job whose every wait is to be put in `Replay::spells`.
  std::optional<std::size_t> followed_job{};
};

/// One run of a job, from its start until it finished or was stopped.
struct Stint {
  /// The job's position in the log.
  std::size_t job = 0;
  /// When the run began.
  Time start{};
  /// When the run finished or was stopped.
  Time end{};
  /// The running time that was thrown away because it was stopped.
  Duration lost{};
  /// Whether the job finished with this run.
  bool finished = false;
  /// Whether the run was on borrowed resources.
  bool revocable = false;
  /// The GPUs that it held. A MIG instance counts as its part of the card.
  Quantity gpus{};
};

/// What happened in a replay.
struct Replay {
  /// Every run, in the order in which they ended.
  std::vector<Stint> stints{};
  /// The same runs node by node, for `io::format_schedule`; empty without `keeps_schedule`.
  std::vector<io::ScheduleRow> schedule{};
  /// The positions of the jobs that the nodes or quotas rule out, each with the reason.
  std::vector<std::pair<std::size_t, std::string>> stuck{};
  /// The number of healthy GPUs in the cluster.
  Quantity gpus{};
  /// The scheduler's counters at the end.
  SchedulerCounters counters{};
  /// Why jobs waited.
  std::vector<WaitSample> wait_samples{};
  /// Why GPUs were idle.
  std::vector<IdleSample> idle_samples{};
  /// Why `ReplayOptions::followed_job` waited, in order of time.
  std::vector<WaitSpell> spells{};
};

/// Runs the jobs through a `Scheduler`, which sees each job's limit and never its duration. A job
/// that gives no number of nodes is a gang on as few as can hold it. Some needs may be
/// `ignored_needs`. If any job is best-effort, what the others do not use is lent.
///
/// Throws `Error`, naming a job and why it waits, if the scheduler comes to rest or goes round in
/// circles while a job that the nodes and quotas allow is unfinished.
Replay replay(std::span<const NodeSpec> nodes, std::span<const io::LoggedJob> jobs,
              const ReplayOptions& options = {});

/// What jobs ask for and no node says anything about, such as "memory", "models" or "partitions". A
/// replay takes every node to meet those needs.
std::vector<std::string> ignored_needs(std::span<const NodeSpec> nodes,
                                       std::span<const io::LoggedJob> jobs);

}  // namespace accelsched::sim
