// A policy author's whole harness: check the policy, then measure it beside the default.
// Try --benchmark_filter=/1000/ for a quick look.

#include <iostream>

#include <accelsched/bench/register_policy.hpp>
#include <accelsched/sim/conformance.hpp>

using namespace accelsched;

struct FewestGpusLeft {
  static Score score(const Candidate& candidate) { return -candidate.devices_left().units(); }
  static DeviceSet pick_devices(const DeviceChoice& choice) { return choice.fullest(); }
};

int main(int argc, char** argv) {
  const sim::Conformance conformance = sim::check_policy(FewestGpusLeft{});
  for (const std::string& problem : conformance.problems) std::cerr << problem << '\n';
  if (!conformance.passed()) return 1;

  bench::register_policy("mine", FewestGpusLeft{});
  bench::register_policy("default", DefaultPolicy{});
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
