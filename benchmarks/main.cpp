#include <accelsched/bench/register_policy.hpp>
#include <accelsched/placement/policies/best_fit.hpp>

#include "policies.hpp"

int main(int argc, char** argv) {
  using namespace accelsched;
  bench::register_policy("standard/lookahead", Lookahead{});
  bench::register_policy("standard/fgd", benchmarks::fgd_for(sim::synthetic_workload()));
  bench::register_policy("standard/best_fit", BestFit{});

  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
