// A policy is an object with a `score`. This one gives each task the smallest GPUs that will do,
// and is then composed with a built-in policy and a filter.

#include <iostream>

#include <accelsched/accelsched.hpp>

using namespace accelsched;

struct SmallestGpuFirst {
  static Score score(const Candidate& candidate) {
    Score mebibytes = 0;
    for (const std::size_t device : candidate.devices()) {
      mebibytes += candidate.hardware().group_of(device).memory.units() / (1_MiB).units();
    }
    return -mebibytes;
  }
};

int main() {
  Cluster cluster;
  cluster.add_node({.name = "large", .resources = {cpus(32)}, .devices = gpus(2, "H100", 80_GiB)});
  cluster.add_node({.name = "mixed",
                    .resources = {cpus(64)},
                    .devices = gpus(1, "A100", 40_GiB) + gpus(1, "T4", 16_GiB)});

  // One MiB outweighs a whole node of best-fit's score, so best-fit only breaks ties.
  const WeightedSum scores{Weighted{1'000'000'000, SmallestGpuFirst{}}, Weighted{1, BestFit{}}};
  Placer placer{cluster, filtered(scores, IdleDeviceReserve{.per_device = {cpus(4)}})};

  for (const Bytes needed : {10_GiB, 10_GiB, 60_GiB}) {
    const auto placed = placer.place({.resources = {cpus(2)}, .devices = gpu(needed)});
    if (!placed || !cluster.commit(*placed)) return 1;
    const Device device = cluster.node(placed->node).device(*placed->devices().begin());
    std::cout << to_string(needed) << " on " << device.model << '\n';
  }
}
