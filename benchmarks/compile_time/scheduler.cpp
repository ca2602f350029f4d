#include <iostream>

#include <accelsched/scheduling/scheduler.hpp>

int main() {
  using namespace accelsched;
  Scheduler scheduler;
  scheduler.add_node({.name = "a", .resources = {cpus(64)}, .devices = gpus(8, "H100")});
  scheduler.submit({}, {.resources = {cpus(4)}, .devices = gpu(2)});
  for (const Start& start : scheduler.decide({}).starts) {
    std::cout << start.members.size() << " started\n";
    scheduler.finished({}, start.run);
  }
}
