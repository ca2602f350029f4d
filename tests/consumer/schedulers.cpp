// With schedulers_main.cpp: both schedulers from the headers alone. A definition that lacks
// `ACCELSCHED_INLINE` is then linked twice, and one that its header does not bring is missing.

#include <accelsched/scheduling/scheduler.hpp>
#include <accelsched/stage/executor_link.hpp>

bool a_job_starts() {
  using namespace accelsched;
  Scheduler scheduler{{.lending = Lending{}, .defrag = DemandDefrag{}}, Fair{}};
  scheduler.add_node({.name = "a", .devices = gpus(1)});
  scheduler.submit({}, {.devices = gpu(1)});
  return scheduler.decide({}).starts.size() == 1;
}
