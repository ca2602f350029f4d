#pragma once

#include <accelsched/io/recorder.hpp>
#include <accelsched/placement/any_policy.hpp>

#include "header.hpp"

namespace accelsched::io::log {

/// Code that cannot be told to be a built-in is named `custom`, which no replay takes for another.
Header header_for(const SchedulerOptions& options, const AnyOrder& order, const AnyPolicy& policy,
                  const RecorderOptions& names);

}  // namespace accelsched::io::log
