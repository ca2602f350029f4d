#include <accelsched/accelsched.hpp>
#include <accelsched/placement/environment.hpp>
#include <accelsched/placement/policies/fgd.hpp>
#include <accelsched/scheduling/scheduler.hpp>
#include <accelsched/stage/executor_link.hpp>

bool a_job_starts();

int main() {
  using namespace accelsched;
  StageScheduler driver;
  driver.add_executor({}, {.name = "a", .resources = {cpus(2)}});
  driver.submit({}, {.tasks = 2});
  return a_job_starts() && driver.decide({}).launches.size() == 2 ? 0 : 1;
}
