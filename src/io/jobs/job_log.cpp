#include <accelsched/io/job_log.hpp>

#include "../csv.hpp"
#include "../sacct/accounting.hpp"
#include "../text.hpp"
#include "formats.hpp"

namespace accelsched::io {
namespace {

JobLog parse_any_format(const TextFile& file, const JobLogOptions& options) {
  if (is_event_log(file)) return parse_event_log(file, options);
  if (trimmed(file.text).starts_with('{')) return sacct::parse_json(file, options);
  if (sacct::is_text(file, options)) return sacct::parse_text(file, options);
  return is_swf(file) ? parse_swf(file, options) : parse_job_table(file, options);
}

}  // namespace

JobLog parse_job_log(const TextFile& file, const JobLogOptions& options) {
  JobLog log = parse_any_format(file, options);
  if (log.jobs.empty())
    throw FileError(file.name, log.skipped == 0 ? "lists no jobs" : "lists no jobs that have run");
  return log;
}

void apply_partition_limits(JobLog& log, const ClusterListing& cluster) {
  for (LoggedJob& job : log.jobs) {
    if (job.limit || job.partitions.size() != 1) continue;
    const auto found = cluster.partition_limits.find(job.partitions.front());
    if (found != cluster.partition_limits.end()) job.limit = found->second;
  }
}

std::string format_schedule(std::span<const ScheduleRow> rows) {
  std::string text = "job,node,gpus,start,end\n";
  for (const ScheduleRow& row : rows) {
    text += csv_field(row.job) + ',' + csv_field(row.node) + ',' + to_string(row.gpus) + ',';
    text += detail::in_seconds(row.start.time_since_epoch()) + ',' +
            detail::in_seconds(row.end.time_since_epoch()) + '\n';
  }
  return text;
}

}  // namespace accelsched::io
