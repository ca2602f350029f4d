// Describe a cluster, place a task, hold its resources, and give them back.

#include <iostream>

#include <accelsched/accelsched.hpp>

int main() {
  using namespace accelsched;

  Cluster cluster;
  cluster.add_node(
      {.name = "a", .resources = {cpus(64), memory(512_GiB)}, .devices = gpus(8, "H100")});
  Placer placer{cluster};

  auto placed = placer.place({.resources = {cpus(4)}, .devices = gpu(0.25)});
  if (!placed) return 1;
  auto lease = cluster.commit(*placed);
  std::cout << cluster.node(placed->node).name() << ", GPU " << to_string(placed->devices())
            << '\n';

  std::cout << placer.place({.devices = gpu(8)}).refusal() << '\n';  // "1 node short of gpu (...)"
  cluster.release(lease);
}
