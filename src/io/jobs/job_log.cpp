#include <accelsched/io/job_log.hpp>

#include "../csv.hpp"
#include "formats.hpp"

namespace accelsched::io {

JobLog parse_job_log(const TextFile& file, const JobLogOptions& options) {
  JobLog log = is_swf(file) ? parse_swf(file, options) : parse_job_table(file, options);
  if (log.jobs.empty()) throw FileError(file.name, "lists no jobs");
  return log;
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
