// The percentage of GPUs allocated under churn at full load. Every policy sees the same events.

#include <accelsched/bench/cases.hpp>
#include <accelsched/sim/policies.hpp>

#include "traces.hpp"

namespace accelsched::benchmarks {
namespace {

constexpr std::uint64_t first_seed = 11;
constexpr std::uint64_t seeds = 3;

/// Runs on `first` until it is steady, changes to `then`, lets `settling` turnovers pass, and
/// measures over two more.
double allocated_percent(const char* policy, const sim::Workload& first, const sim::Workload& then,
                         std::size_t settling) {
  double sum = 0;
  for (std::uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    bench::Trial<AnyPolicy> run{
        first, first.nodes.size(), sim::make_policy(policy, first, seed), {.seed = seed}};
    run.fill();
    run.churn(2 * run.turnover());
    run.draw_from(then);
    for (std::size_t turnover = 0; turnover < settling; ++turnover) run.churn(run.turnover());
    sum += run.churn(2 * run.turnover()).allocated_percent;
  }
  return sum / seeds;
}

void steady_churn(benchmark::State& state, const char* mix) {
  const auto workload = load_openb(state, mix);
  if (!workload) return;
  for ([[maybe_unused]] auto _ : state) {
    for (const char* policy : {"lookahead", "fgd", "best-fit"}) {
      state.counters[policy] = allocated_percent(policy, *workload, *workload, 0);
    }
  }
}

/// `unchanged` is the default policy on the second mix throughout, which a full recovery equals.
void changing_mix(benchmark::State& state, const char* first_mix, const char* second_mix) {
  const auto first = load_openb(state, first_mix);
  const auto second = first ? load_openb(state, second_mix) : std::nullopt;
  if (!second) return;
  constexpr std::size_t settling = 3;
  for ([[maybe_unused]] auto _ : state) {
    for (const char* policy : {"lookahead", "fgd", "best-fit"}) {
      state.counters[policy] = allocated_percent(policy, *first, *second, settling);
    }
    state.counters["unchanged"] = allocated_percent("lookahead", *second, *second, settling);
  }
}

[[maybe_unused]] const bool registered = [] {
  const auto add = [](const std::string& name, auto function, auto... mixes) {
    benchmark::RegisterBenchmark(name.c_str(), function, mixes...)
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  };
  for (const char* mix :
       {"default", "cpu050", "cpu100", "cpu200", "cpu250", "gpushare40", "gpushare60", "gpushare80",
        "gpushare100", "gpuspec10", "gpuspec20", "gpuspec25", "gpuspec33", "multigpu20",
        "multigpu30", "multigpu40", "multigpu50"}) {
    add(std::string("steady_churn/") + mix, steady_churn, mix);
  }
  add("changing_mix/gpushare100_to_multigpu50", changing_mix, "gpushare100", "multigpu50");
  add("changing_mix/multigpu50_to_gpuspec33", changing_mix, "multigpu50", "gpuspec33");
  add("changing_mix/gpuspec33_to_cpu250", changing_mix, "gpuspec33", "cpu250");
  return true;
}();

}  // namespace
}  // namespace accelsched::benchmarks
