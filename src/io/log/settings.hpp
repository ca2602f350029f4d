#pragma once

#include <accelsched/io/recorder.hpp>
#include <accelsched/placement/any_policy.hpp>

#include "header.hpp"

namespace accelsched::io::log {

/// The header for a scheduler with these settings. Code that is not known to be a built-in is named
/// `custom`, so that a replay asks for it and does not run something else in its place.
Header header_for(const SchedulerOptions& options, const AnyOrder& order, const AnyPolicy& policy,
                  const RecorderOptions& names);

}  // namespace accelsched::io::log
