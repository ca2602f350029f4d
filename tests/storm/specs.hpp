#pragma once

// A scenario's values, as the scheduler takes them.

#include <accelsched/io/recorder.hpp>
#include <accelsched/scheduling/scheduler.hpp>

#include "scenario.hpp"

namespace accelsched::storm {

SchedulerOptions options_of(const Settings& settings);
AnyOrder order_of(const Settings& settings);
AnyPolicy policy_of(const Settings& settings);
/// What a recorder must be told of the policies.
io::RecorderOptions policy_names_of(const Settings& settings);

NodeSpec spec_of(const AddNode& node);
QueueSpec spec_of(const SetQueue& queue);
Gang gang_of(const Shape& shape);
JobTerms terms_of(const Submit& job, Time now, Duration beat);

}  // namespace accelsched::storm
