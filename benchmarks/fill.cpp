// The index beside the full scan, with the same scoring code, over the whole openb fill.

#include <vector>

#include <accelsched/accelsched.hpp>
#include <accelsched/sim/pack.hpp>

#include "policies.hpp"
#include "stopwatch.hpp"
#include "traces.hpp"

namespace accelsched::benchmarks {
namespace {

struct Fill {
  double seconds = 0;
  std::vector<std::pair<NodeId, DeviceSet>> decisions;
};

/// Times building the placer, every decision and every commit; with `explain`, every refusal too.
template <Policy Chooser>
Fill fill(const sim::Workload& workload, const Chooser& policy, Search search, bool explain) {
  Cluster cluster = sim::make_cluster(workload.nodes);
  Fill run;
  run.decisions.resize(workload.tasks.size());
  auto decision = run.decisions.begin();
  const auto keep = [&](const auto& placed) {
    if (placed && cluster.commit(*placed)) *decision = {placed->node, placed->devices()};
    ++decision;
  };
  run.seconds = seconds_for([&] {
    Placer placer{cluster, policy, {.search = search}};
    for (const io::Task& task : workload.tasks) {
      explain ? keep(placer.place(task.request)) : keep(placer.try_place(task.request));
    }
  });
  return run;
}

template <class MakePolicy>
void openb_fill(benchmark::State& state, MakePolicy make_policy) {
  const auto trace = load_openb(state);
  if (!trace) return;
  const sim::Workload workload = sim::inflate(*trace, 1.3, 1);
  const auto policy = make_policy(workload);

  // The index runs more often than the scan, to be timed over a similar span.
  constexpr int repeats = 10;
  double scan = 0;
  double index = 0;
  double explained = 0;
  for ([[maybe_unused]] auto _ : state) {
    const Fill reference = fill(workload, policy, Search::scan, false);
    scan += reference.seconds;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const Fill indexed = fill(workload, policy, Search::index, false);
      if (indexed.decisions != reference.decisions) state.SkipWithError("the decisions differ");
      index += indexed.seconds / repeats;
      explained += fill(workload, policy, Search::index, true).seconds / repeats;
    }
  }
  const auto decisions =
      static_cast<double>(workload.tasks.size()) * static_cast<double>(state.iterations());
  state.counters["scan_per_s"] = decisions / scan;
  state.counters["index_per_s"] = decisions / index;
  state.counters["explained_per_s"] = decisions / explained;
  state.counters["speedup"] = scan / index;
}

template <Policy Chooser>
Chooser plain(const sim::Workload& /*workload*/) {
  return {};
}

BENCHMARK_CAPTURE(openb_fill, lookahead, plain<Lookahead>)->Iterations(5)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(openb_fill, fgd, fgd_for)->Iterations(5)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(openb_fill, best_fit, plain<BestFit>)->Iterations(5)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace accelsched::benchmarks
