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

namespace accelsched::sim {

/// fifo, priority, sjf, fair and balanced.
std::vector<std::string> order_names();
AnyOrder make_order(std::string_view name);

/// easy, none, greedy and conservative.
std::vector<std::string> backfill_names();
Backfill make_backfill(std::string_view name, std::size_t depth = Backfill{}.depth);

/// off, periodic and demand, with their default settings.
std::vector<std::string> defrag_names();
Defrag make_defrag(std::string_view name);

struct ReplayOptions {
  /// A job that is asked to stop runs on until the deadline, so the grace period is zero here.
  SchedulerOptions scheduler{.grace = {}};
  AnyOrder order = Fifo{};
  /// By default, `DefaultPolicy`.
  std::optional<AnyPolicy> policy{};
  /// Others that the log names are made with the default settings.
  std::vector<QueueSpec> queues{};
  /// Called now and then with the jobs submitted so far, and their number in all.
  std::function<void(std::size_t, std::size_t)> progress{};
};

/// One go at a job.
struct Stint {
  /// A position in the log.
  std::size_t job = 0;
  Time start{};
  Time end{};
  /// The running time that was thrown away because it was stopped.
  Duration lost{};
  bool finished = false;
  bool revocable = false;
};

struct Replay {
  /// In the order in which they ended.
  std::vector<Stint> stints{};
  std::vector<io::ScheduleRow> schedule{};
  /// The positions of the jobs that could never start, each with the scheduler's reason.
  std::vector<std::pair<std::size_t, std::string>> stuck{};
  Quantity gpus{};
  SchedulerCounters counters{};
};

/// The scheduler sees each job's limit, and never its duration. A job larger than a node is a gang
/// on as few nodes as can hold it. CPUs and memory count only if some node has any. If any job is
/// best-effort, what the others do not use is lent.
Replay replay(std::span<const NodeSpec> nodes, std::span<const io::LoggedJob> jobs,
              const ReplayOptions& options = {});

}  // namespace accelsched::sim
