// How the default policy's cost grows with the cluster, and with the number of shapes.

#include <accelsched/bench/cases.hpp>

#include "heap.hpp"
#include "traces.hpp"

namespace accelsched::benchmarks {
namespace {

using DefaultTrial = bench::Trial<DefaultPolicy>;

/// Enough arrivals to span several of the policy's epochs on the largest cluster.
constexpr std::size_t measured_arrivals = 400'000;

bench::Measurement steady_churn(const sim::Workload& workload, std::size_t nodes) {
  DefaultTrial run{workload, nodes, {}, {.load = 0.9}};
  run.fill();
  run.churn(2 * run.turnover());
  return run.churn(measured_arrivals);
}

void churn_on_100_times_the_nodes(benchmark::State& state) {
  const auto workload = load_openb(state);
  if (!workload) return;
  const auto nodes = static_cast<std::size_t>(state.range(0));
  for ([[maybe_unused]] auto _ : state) {
    const bench::Measurement small = steady_churn(*workload, nodes);
    const bench::Measurement large = steady_churn(*workload, 100 * nodes);
    state.counters["small_us"] = 1e6 * small.mean_seconds();
    state.counters["large_us"] = 1e6 * large.mean_seconds();
    state.counters["large_full_pct"] = large.allocated_percent;
    state.counters["ratio"] = large.mean_seconds() / small.mean_seconds();
  }
}

/// The memory is read after a tenth of the shapes and at the end, to show that it has levelled off.
void all_different_shapes(benchmark::State& state) {
  const auto workload = load_openb(state);
  if (!workload) return;
  constexpr std::size_t shapes_a_round = 5'000;
  constexpr int rounds = 10;
  for ([[maybe_unused]] auto _ : state) {
    DefaultTrial scan{
        *workload, workload->nodes.size(), {}, {.load = 0.9, .placer = {.search = Search::scan}}};
    DefaultTrial index{*workload, workload->nodes.size(), {}, {.load = 0.9}};
    scan.fill();
    index.fill();
    const double heap_before = heap_bytes().value_or(0);
    double scan_seconds = 0;
    double index_seconds = 0;
    for (int round = 0; round < rounds; ++round) {
      const bench::Measurement scanned = scan.all_different(shapes_a_round);
      const bench::Measurement indexed = index.all_different(shapes_a_round);
      if (scanned.fingerprint != indexed.fingerprint) state.SkipWithError("the decisions differ");
      scan_seconds += scanned.total_seconds();
      index_seconds += indexed.total_seconds();
      if (const auto heap = heap_bytes()) {
        state.counters[round == 0 ? "early_mib" : "final_mib"] =
            (*heap - heap_before) / (1U << 20U);
      }
    }
    state.counters["ratio_to_scan"] = index_seconds / scan_seconds;
  }
}

BENCHMARK(churn_on_100_times_the_nodes)
    ->Arg(100)
    ->Arg(1000)
    ->Iterations(1)
    ->Unit(benchmark::kSecond);
BENCHMARK(all_different_shapes)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
