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

/// Amounts are for the whole job.
struct LoggedJob {
  std::string name{};
  Time submit{};
  Duration duration{};
  /// Whole, or a fraction of one.
  Quantity gpus{};
  std::optional<Duration> limit{};
  std::string queue{};
  std::int32_t priority = 0;
  Quantity cpus{};
  Bytes memory{};
  std::optional<Duration> checkpoint_interval{};
  /// The part of its request that it really uses.
  Quantity used = 1;
  bool best_effort = false;

  friend bool operator==(const LoggedJob&, const LoggedJob&) = default;
};

struct JobLog {
  /// In the file's order.
  std::vector<LoggedJob> jobs{};
  /// SWF lines without a run time or size, or for a piece of a job.
  std::size_t skipped = 0;
};

struct JobLogOptions {
  /// Where a field is in a log with other names or units: `{"submit", "submit_time:us"}`.
  std::map<std::string, std::string> columns{};
};

/// SWF, or a table with `submit`, `duration` and `gpus`; the content tells which. Throws
/// `FileError`.
JobLog parse_job_log(const TextFile& file, const JobLogOptions& options = {});

/// One run's part on one node.
struct ScheduleRow {
  std::string job{};
  std::string node{};
  Quantity gpus{};
  Time start{};
  Time end{};

  friend bool operator==(const ScheduleRow&, const ScheduleRow&) = default;
};

/// CSV with the columns `job,node,gpus,start,end`, in seconds.
std::string format_schedule(std::span<const ScheduleRow> rows);

}  // namespace accelsched::io
