#pragma once

// Logs of jobs, and schedules of them; see docs/formats.md.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/resource/quantity.hpp>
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

  /// Compares every field.
  friend bool operator==(const LoggedJob&, const LoggedJob&) = default;
};

/// What `parse_job_log` found in a file.
struct JobLog {
  /// The jobs, in the file's order.
  std::vector<LoggedJob> jobs{};
  /// The number of SWF lines that have no run time or size, or are for a piece of a job.
  std::size_t skipped = 0;
};

/// How to read a log of jobs.
struct JobLogOptions {
  /// Where a field is in a log with other names or units: `{"submit", "submit_time:us"}`.
  std::map<std::string, std::string> columns{};
};

/// Reads the Standard Workload Format (SWF), or a table with `submit`, `duration` and `gpus`; the
/// content tells which. Throws `FileError`.
JobLog parse_job_log(const TextFile& file, const JobLogOptions& options = {});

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
