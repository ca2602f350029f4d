#pragma once

// What a fragment of the manual may use without declaring it.

#include <fstream>
#include <iostream>

#include <accelsched/stage/executor_link.hpp>

using namespace accelsched;
using namespace std::chrono_literals;

extern Time now;
extern Cluster cluster;
extern Request request;
extern AllocationId allocation;
extern AllocationId victim;
extern SchedulerOptions options;
extern Scheduler scheduler;
extern StageScheduler driver;
