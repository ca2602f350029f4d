#pragma once

#include <accelsched/io/job_log.hpp>

namespace accelsched::io {

/// Whether the first line that is no `;` comment is 18 numbers.
bool is_swf(const TextFile& file);
JobLog parse_swf(const TextFile& file, const JobLogOptions& options);

bool is_event_log(const TextFile& file);
JobLog parse_event_log(const TextFile& file, const JobLogOptions& options);

JobLog parse_job_table(const TextFile& file, const JobLogOptions& options);

}  // namespace accelsched::io
