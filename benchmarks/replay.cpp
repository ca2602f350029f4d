// Whole public logs through the scheduler.

#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>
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

/// Runs with no time limits and greedy backfill, so that only defragmentation helps a large job.
void philly_defrag(benchmark::State& state, const Defrag& defrag) {
  const auto jobs = load_philly(state, Limits::none);
  if (!jobs) return;
  sim::Replay replay;
  for ([[maybe_unused]] auto _ : state) {
    replay =
        sim::replay(philly_nodes(), *jobs,
                    {.scheduler = {.backfill = Backfill::greedy(), .grace = {}, .defrag = defrag}});
  }
  const sim::ReplayFigures figures = sim::figures_of(*jobs, replay);
  const sim::WaitFigures large =
      sim::waits_of(*jobs, replay, [](const io::LoggedJob& job) { return job.gpus >= 8; });
  state.counters["large_p95_s"] = large.p95_wait;
  state.counters["large_longest_s"] = large.longest_wait;
  state.counters["mean_completion_s"] = figures.all.mean_completion;
  state.counters["lost_gpu_h"] = figures.lost_gpu_time / 3600;
}

bool register_defrag_sweep() {
  using namespace std::chrono_literals;
  const std::vector<std::pair<std::string, Defrag>> sweep{
      {"off", {}},
      {"demand", DemandDefrag{}},
      {"demand/patience:6h", DemandDefrag{{.patience = 6h}}},
      {"demand/patience:17h", DemandDefrag{{.patience = 17h}}},
      {"demand/cost:0.25", DemandDefrag{{.lost_work_cost = 0.25}}},
      {"demand/cost:4", DemandDefrag{{.lost_work_cost = 4}}},
      {"demand/power:2", DemandDefrag{{.patience_power = 2}}},
      {"periodic", PeriodicDefrag{}},
      {"periodic/rate:0.05", PeriodicDefrag{{.nodes_per_hour = 0.05}}},
      {"periodic/rate:0.25", PeriodicDefrag{{.nodes_per_hour = 0.25}}},
      {"periodic/rate:4", PeriodicDefrag{{.nodes_per_hour = 4, .max_whole = 8}}},
      {"periodic/retirement:1d", PeriodicDefrag{{.retirement = 24h}}}};
  for (const auto& [name, defrag] : sweep) {
    benchmark::RegisterBenchmark(("philly_defrag/" + name).c_str(), philly_defrag, defrag)
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  }
  return true;
}

[[maybe_unused]] const bool is_registered = register_defrag_sweep();
BENCHMARK_CAPTURE(philly_replay, none, Backfill::none())->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(philly_replay, easy, Backfill::easy())->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
