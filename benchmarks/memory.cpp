// What a node and an allocation cost in memory, counted by the allocator.

#include <benchmark/benchmark.h>

#include <accelsched/accelsched.hpp>

#include "heap.hpp"

namespace accelsched::benchmarks {
namespace {

/// A node's share covers the ledger and the placer. It is read with all nodes idle, and again with
/// every node in a state of its own and ranked for one shape, which is the index's worst case.
void memory_use(benchmark::State& state) {
  if (!heap_bytes()) return state.SkipWithError("skipped: needs glibc's allocator statistics");
  constexpr int nodes = 100'000;
  for ([[maybe_unused]] auto _ : state) {
    const double at_start = *heap_bytes();
    Cluster cluster;
    for (int node = 0; node < nodes; ++node) {
      cluster.add_node({.name = "gpu-node-" + std::to_string(node),
                        .resources = {cpus(96), memory(1_TiB)},
                        .devices = gpus(8, "NVIDIA H100 80GB HBM3", 80_GiB)});
    }
    Placer placer{cluster};
    const double when_idle = *heap_bytes();

    for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
      const Placement running{.node = cluster.id_at(slot),
                              .resources = {cpus(4), memory(1_MiB * (slot + 1))},
                              .grants = {{{0, 1}, 0.5}}};
      if (!cluster.adopt(running)) state.SkipWithError("an allocation was refused");
    }
    const double allocations = *heap_bytes() - when_idle;
    benchmark::DoNotOptimize(placer.try_place({.devices = gpu(1)}));

    state.counters["idle_node_bytes"] = (when_idle - at_start) / nodes;
    state.counters["busy_node_bytes"] = (*heap_bytes() - at_start - allocations) / nodes;
    state.counters["allocation_bytes"] = allocations / nodes;
  }
}

BENCHMARK(memory_use)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace accelsched::benchmarks
