// What `StageScheduler` takes for each task, on 1,000 and on 10,000 executors.

#include <algorithm>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <accelsched/sim/random.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

#include "stopwatch.hpp"

namespace accelsched::benchmarks {
namespace {

constexpr std::size_t slots = 8;
/// The number of waiting tasks for each running one.
constexpr std::size_t backlog = 3;

enum class Kind : std::uint8_t { plain, dynamic, local };

struct Costs {
  double launch = 0;
  double cycle = 0;
};

std::string host_of(std::size_t executor) { return "host" + std::to_string(executor); }

/// Executors have 32 cores and 8 GPUs, and tasks take 4 cores and a GPU. The fill includes the
/// submission. In a cycle a random running task finishes, and one `decide` launches the next.
Costs measure(std::size_t executors, Kind kind) {
  StageSchedulerOptions options{
      .profile = {Request{{cpus(32)}, gpu(8)}, Request{{cpus(4)}, gpu(1)}}};
  if (kind == Kind::dynamic) options.supply = DynamicAllocation{.max_executors = executors};
  StageScheduler scheduler{options};
  for (std::size_t at = 0; at < executors; ++at) {
    scheduler.add_executor({}, {.name = std::to_string(at), .host = host_of(at)});
  }
  sim::Random random{1};
  Stage stage{.tasks = executors * slots * (1 + backlog)};
  for (std::size_t task = 0; kind == Kind::local && task < stage.tasks; ++task) {
    stage.preferences.push_back({{.host = host_of(task % executors)}});
  }

  StageDecisions filled;
  const double filling = seconds_for([&] {
    scheduler.submit({}, std::move(stage));
    filled = scheduler.decide({});
  });
  if (filled.launches.size() != executors * slots) throw Error("the executors were not filled");
  std::vector<TaskId> running;
  running.reserve(filled.launches.size());
  for (const Launch& launch : filled.launches) running.push_back(launch.task);

  // Few enough that every host keeps tasks that want it.
  const std::size_t rounds = running.size();
  const double cycling = seconds_for([&] {
    for (std::size_t round = 0; round < rounds; ++round) {
      TaskId& task = running[random.below(running.size())];
      scheduler.finished({}, task);
      task = scheduler.decide({}).launches.at(0).task;
    }
  });
  return {filling / static_cast<double>(running.size()), cycling / static_cast<double>(rounds)};
}

Costs median_of(const std::vector<Costs>& runs) {
  const auto median = [&](double Costs::*part) {
    std::vector<double> values;
    values.reserve(runs.size());
    for (const Costs& costs : runs) values.push_back(costs.*part);
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  };
  return {median(&Costs::launch), median(&Costs::cycle)};
}

/// The two sizes take turns, so that a busy spell on the machine falls on both alike.
void stages(benchmark::State& state, Kind kind) {
  for ([[maybe_unused]] auto _ : state) {
    std::vector<Costs> on_small;
    std::vector<Costs> on_large;
    for (int run = 0; run < 15; ++run) {
      on_small.push_back(measure(1'000, kind));
      on_large.push_back(measure(10'000, kind));
    }
    const Costs small = median_of(on_small);
    const Costs large = median_of(on_large);
    state.counters["launches_per_s_1k"] = 1 / small.launch;
    state.counters["launches_per_s_10k"] = 1 / large.launch;
    state.counters["launch_ratio"] = large.launch / small.launch;
    state.counters["cycle_us_1k"] = 1e6 * small.cycle;
    state.counters["cycle_us_10k"] = 1e6 * large.cycle;
    state.counters["cycle_ratio"] = large.cycle / small.cycle;
  }
}

BENCHMARK_CAPTURE(stages, given, Kind::plain)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(stages, dynamic, Kind::dynamic)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(stages, local, Kind::local)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
