#pragma once

#include <optional>
#include <string>

#include <benchmark/benchmark.h>

#include <accelsched/sim/workload.hpp>

namespace accelsched::benchmarks {

/// One mix of the openb trace on its GPU nodes. If the data is absent, the benchmark is marked as
/// skipped and nothing is returned.
std::optional<sim::Workload> load_openb(benchmark::State& state,
                                        const std::string& mix = "default");

}  // namespace accelsched::benchmarks
