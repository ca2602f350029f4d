#pragma once

#include <optional>
#include <string>

#include <benchmark/benchmark.h>

#include <accelsched/io/job_log.hpp>
#include <accelsched/sim/workload.hpp>

namespace accelsched::benchmarks {

/// One mix of the openb trace on its GPU nodes. If the data is absent, the benchmark is marked as
/// skipped and nothing is returned.
std::optional<sim::Workload> load_openb(benchmark::State& state,
                                        const std::string& mix = "default");

enum class Limits : bool { none, true_run_times };

/// Microsoft's Philly log, skipped in the same way, and the 80 nodes of 8 GPUs that it is run on.
std::optional<std::vector<io::LoggedJob>> load_philly(benchmark::State& state, Limits limits);
std::vector<NodeSpec> philly_nodes();

}  // namespace accelsched::benchmarks
