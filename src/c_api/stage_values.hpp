#pragma once

// Converts the values that `StageScheduler` takes and gives, from and to their C structs.

#include <accelsched/stage/decisions.hpp>
#include <accelsched/stage/options.hpp>

#include "from_c.hpp"
#include "to_c.hpp"

namespace accelsched::c_api {

struct StageParts {
  StageSchedulerOptions options;
  AnyPolicy policy;
};

StageParts stage_parts_of(const accelsched_stages_options* options);
ResourceProfile profile_of(const accelsched_profile* profile);
std::vector<Stage> stages_of(const accelsched_stage* graph, std::size_t count);
ExecutorSpec executor_spec_of(const accelsched_executor_spec* spec);
Exclusion exclusion_of(const accelsched_exclusion* what);
TaskId task_of(const accelsched_task* task);

const accelsched_stage_decisions* result_of(const StageDecisions& decisions);
const accelsched_exclusions* result_of(const std::vector<Exclusion>& exclusions);

}  // namespace accelsched::c_api
