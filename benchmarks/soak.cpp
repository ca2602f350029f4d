// Ten million events through each part, to show that memory does not grow with age.

#include <benchmark/benchmark.h>

#include <algorithm>

#include "heap.hpp"
#include "hosts/placer_host.hpp"
#include "hosts/scheduler_host.hpp"
#include "hosts/stage_host.hpp"

namespace accelsched::benchmarks {
namespace {

/// The heap swings with the work in hand, so each figure is the mean over a twentieth of the run.
template <class Driver>
void soak(benchmark::State& state) {
  if (!heap_bytes()) return state.SkipWithError("skipped: needs glibc's allocator statistics");
  const auto events = static_cast<std::size_t>(state.range(0));
  for ([[maybe_unused]] auto _ : state) {
    const double at_start = *heap_bytes();
    Driver host{1};
    const auto heap_at = [&](std::size_t percent) {
      constexpr std::size_t samples = 100;
      double sum = 0;
      for (std::size_t left = samples; left-- > 0;) {
        while (host.events() < events * percent / 100 - left * events / 20 / samples) host.step();
        sum += *heap_bytes() - at_start;
      }
      return sum / samples;
    };
    const double early = heap_at(10);
    const double half_way = heap_at(50);
    const double at_end = heap_at(100);
    state.counters["heap_at_10%"] = early;
    state.counters["heap_at_50%"] = half_way;
    state.counters["heap_at_100%"] = at_end;
    for (const auto& [what, count] : host.seen()) state.counters[what] = static_cast<double>(count);

    // Tables keep the room of their busiest moment, so a little is allowed for new records.
    if (at_end > 1.1 * std::min(early, half_way)) {
      const auto text = [](double bytes) { return std::to_string(static_cast<long>(bytes)); };
      state.SkipWithError(("the heap grows: " + text(early) + ", " + text(half_way) + " and " +
                           text(at_end) + " bytes")
                              .c_str());
    }
  }
}

void once(benchmark::internal::Benchmark* run) {
  run->Arg(10'000'000)->Iterations(1)->Unit(benchmark::kSecond);
}

BENCHMARK(soak<PlacerHost>)->Name("soak/placer")->Apply(once);
BENCHMARK(soak<SchedulerHost>)->Name("soak/scheduler")->Apply(once);
BENCHMARK(soak<StageHost>)->Name("soak/stages")->Apply(once);

}  // namespace
}  // namespace accelsched::benchmarks
