#include <iostream>

#include <accelsched/stage/stage_scheduler.hpp>

int main() {
  using namespace accelsched;
  StageScheduler driver;
  driver.add_executor({}, {.name = "a", .resources = {cpus(8)}});
  driver.submit({}, {.tasks = 4});
  for (const Launch& launch : driver.decide({}).launches) {
    std::cout << launch.task.index << " launched\n";
    driver.finished({}, launch.task);
  }
}
