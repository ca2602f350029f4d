// Whole public logs through the scheduler.

#include <accelsched/sim/replay_figures.hpp>

#include "traces.hpp"

namespace accelsched::benchmarks {
namespace {

void philly_replay(benchmark::State& state, Backfill backfill) {
  const auto jobs = load_philly(state, Limits::true_run_times);
  if (!jobs) return;
  sim::Replay replay;
  for ([[maybe_unused]] auto _ : state) {
    replay = sim::replay(philly_nodes(), *jobs, {.scheduler = {.backfill = backfill}});
  }
  state.counters["mean_completion_s"] = sim::figures_of(*jobs, replay).all.mean_completion;
}

BENCHMARK_CAPTURE(philly_replay, none, Backfill::none())->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(philly_replay, easy, Backfill::easy())->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
