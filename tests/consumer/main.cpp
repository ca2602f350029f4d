#include <accelsched/accelsched.hpp>
#ifdef WITH_SIM
#include <accelsched/sim/workload.hpp>
#endif

int main() {
  accelsched::Cluster cluster;
  cluster.add_node({.name = "a", .devices = accelsched::gpus(1)});
#ifdef WITH_SIM
  if (accelsched::sim::synthetic_workload().tasks.empty()) return 1;
#endif
  return accelsched::Placer{cluster}.place({.devices = accelsched::gpu(0.5)}) ? 0 : 1;
}
