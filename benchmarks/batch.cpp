// Many identical tasks: one call for all, against one call for each.

#include <benchmark/benchmark.h>

#include <accelsched/accelsched.hpp>

#include "stopwatch.hpp"

namespace accelsched::benchmarks {
namespace {

constexpr std::size_t idle_nodes = 10'000;
constexpr std::size_t batch_size = 8 * idle_nodes;

Cluster idle_cluster() {
  Cluster cluster;
  for (std::size_t node = 0; node < idle_nodes; ++node) {
    cluster.add_node({.name = std::to_string(node), .resources = {cpus(32)}, .devices = gpus(8)});
  }
  return cluster;
}

/// Both sides end with a plan for the whole cluster; neither commits it.
template <Policy Chooser>
void identical_tasks(benchmark::State& state) {
  const Cluster cluster = idle_cluster();
  const Request task{.resources = {cpus(4)}, .devices = gpu(1)};
  double one_by_one = 0;
  double batched = 0;
  for ([[maybe_unused]] auto _ : state) {
    Overlay draft{cluster};
    Placer single{draft, Chooser{}};
    Plan plan;
    one_by_one += seconds_for([&] {
      for (std::size_t placed = 0; placed < batch_size; ++placed) draft.add(*single.place(task));
      plan = draft.plan();
      draft.rollback();
    });
    Placer many{cluster, Chooser{}};
    Batch batch;
    batched += seconds_for([&] { batch = many.place_many(task, batch_size); });
    if (batch.plan != plan) state.SkipWithError("the plans differ");
  }
  state.counters["batch_per_s"] = batch_size * static_cast<double>(state.iterations()) / batched;
  state.counters["speedup"] = one_by_one / batched;
}

BENCHMARK_TEMPLATE(identical_tasks, DefaultPolicy)->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK_TEMPLATE(identical_tasks, BestFit)->Iterations(5)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace accelsched::benchmarks
