#pragma once

// Logs of jobs, and schedules of them; see docs/formats.md.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <accelsched/io/cluster_listing.hpp>
#include <accelsched/io/files.hpp>
#include <accelsched/placement/gang.hpp>
#include <accelsched/resource/quantity.hpp>
#include <accelsched/scheduling/queue.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched::io {

/// One job of a log. Its amounts are for the whole job.
struct LoggedJob {
  /// The job's name or number in the log.
  std::string name{};
  /// When it was submitted.
  Time submit{};
  /// How long it really runs.
  Duration duration{};
  /// A whole number of GPUs, or a fraction of one.
  Quantity gpus{};
  /// The time limit that its user gave, if any.
  std::optional<Duration> limit{};
  /// A path such as "eng/vision". The empty one is the root.
  std::string queue{};
  /// Higher is more urgent.
  std::int32_t priority = 0;
  /// Its CPUs; zero if the log does not say.
  Quantity cpus{};
  /// Its main memory; zero if the log does not say.
  Bytes memory{};
  /// How often it saves its work, if it does.
  std::optional<Duration> checkpoint_interval{};
  /// The part of its request that it really uses, from 0 to 1.
  Quantity used = 1;
  /// Whether it will borrow what other jobs do not use.
  bool best_effort = false;
  /// Whether it may be stopped for other jobs.
  bool preemptible = true;

  /// The number of nodes that it is spread over; zero for as few as can hold it.
  std::size_t nodes = 0;
  /// If not zero, each of its nodes gives it just so many GPUs.
  Quantity gpus_per_node{};
  /// For a job that shares GPUs through Slurm's shards, how many it has.
  std::size_t shards = 0;
  /// The models of GPU that will do. If empty, any model will.
  std::vector<std::string> models{};
  /// The partitions that will do. If empty, any node will.
  std::vector<std::string> partitions{};
  /// What else its nodes must be.
  LabelSelector labels{};
  /// A network level, inside one domain of which it must stay.
  std::string required_level{};
  /// For a heterogeneous job: its parts, which start together. They say what it needs.
  std::vector<LoggedJob> components{};
  /// For a job of an event log: exactly what it needs.
  std::shared_ptr<const Gang> gang{};
  /// When it really started, if the log says.
  std::optional<Time> started{};

  /// Compares every field, and `gang` by its address.
  friend bool operator==(const LoggedJob&, const LoggedJob&) = default;
};

/// What `parse_job_log` found in a file.
struct JobLog {
  /// The jobs, in the file's order.
  std::vector<LoggedJob> jobs{};
  /// The number of entries that never ran, have no run time or size, or are for a piece of a job.
  std::size_t skipped = 0;
  /// The columns, or the kinds of event, that were not read.
  std::vector<std::string> unused{};
  /// What a reader of the results should know, as sentences.
  std::vector<std::string> notes{};
  /// Whether the times are dates, and so count from 1970.
  bool has_dates = false;
  /// From an event log: every node that it adds, and its network levels.
  ClusterListing cluster{};
  /// From an event log: the last settings of each queue.
  std::vector<QueueSpec> queues{};
  /// From an event log: the names of its built-in "order", "backfill", "policy" and "defrag", and
  /// "preempt" if that is on.
  std::map<std::string, std::string> settings{};
};

/// How to read a log of jobs.
struct JobLogOptions {
  /// Where a field is in a log with other names or units: `{"submit", "submit_time:us"}`.
  /// The column "-" leaves a field unread.
  std::map<std::string, std::string> columns{};
  /// The keys of node labels. A table's column of such a name keeps each job to the nodes that have
  /// its value.
  std::vector<std::string> labels{};
};

/// Reads a table with `submit`, `duration` and `gpus`, the output of Slurm's `sacct`, the Standard
/// Workload Format (SWF), or an event log; the content tells which. Throws `FileError`.
JobLog parse_job_log(const TextFile& file, const JobLogOptions& options = {});

/// Gives each job without a time limit that of its partition, as Slurm does.
void apply_partition_limits(JobLog& log, const ClusterListing& cluster);

/// The part of one run that was on one node.
struct ScheduleRow {
  /// The job's name.
  std::string job{};
  /// The node's name.
  std::string node{};
  /// The GPUs that it held there.
  Quantity gpus{};
  /// When the run began.
  Time start{};
  /// When the run finished or was stopped.
  Time end{};

  /// Compares every field.
  friend bool operator==(const ScheduleRow&, const ScheduleRow&) = default;
};

/// CSV with the columns `job,node,gpus,start,end`, in seconds.
std::string format_schedule(std::span<const ScheduleRow> rows);

}  // namespace accelsched::io
