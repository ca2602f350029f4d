// Whole logs of jobs through the scheduler.

#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>
#include <accelsched/sim/random.hpp>
#include <accelsched/sim/replay_figures.hpp>

#include "stopwatch.hpp"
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

/// A supercomputer's log: 14,000 jobs of 1 to 4,096 whole nodes, which ask for 90% of 4,400 nodes.
void wide_gang_replay(benchmark::State& state) {
  constexpr std::size_t node_count = 4'400;
  constexpr int gpus_each = 4;
  std::vector<NodeSpec> nodes(node_count);
  for (std::size_t at = 0; at < node_count; ++at)
    nodes[at] = {.name = std::to_string(at), .devices = gpus(gpus_each)};
  sim::Random random{1};
  std::vector<io::LoggedJob> jobs(14'000);
  std::size_t members = 0;
  Time now{};
  for (io::LoggedJob& job : jobs) {
    const std::size_t width = std::size_t{1} << random.below(13);
    const Duration duration{60'000 + random.below(7'200'000)};
    job = {.submit = now, .duration = duration, .gpus = width * gpus_each};
    job.limit = duration * (1 + random.below(3));
    // The mean job takes 630 nodes for 3,660 s, so one in 582 s is 90% of what the nodes can do.
    now += Duration{random.below(std::size_t{2} * 582'000)};
    members += width;
  }
  for ([[maybe_unused]] auto _ : state) {
    sim::Replay replay;
    const double seconds =
        cpu_seconds_for([&] { replay = sim::replay(nodes, jobs, {.keeps_schedule = false}); });
    state.counters["us_per_member"] = 1e6 * seconds / static_cast<double>(members);
    state.counters["finished"] = static_cast<double>(replay.counters.finished);
  }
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
BENCHMARK(wide_gang_replay)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(philly_replay, none, Backfill::none())->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(philly_replay, easy, Backfill::easy())->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
