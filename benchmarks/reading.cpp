#include <string>

#include <benchmark/benchmark.h>

#include <accelsched/io/job_log.hpp>

namespace accelsched::bench {
namespace {

io::TextFile sacct_export(std::int64_t jobs) {
  io::TextFile file{"sacct",
                    "JobID|Account|Partition|Submit|Eligible|Start|End|ElapsedRaw|TimelimitRaw|"
                    "ReqTRES|AllocTRES|Constraints\n"};
  for (std::int64_t job = 1; job <= jobs; ++job) {
    const std::string time = std::to_string(1'700'000'000 + 20 * job) + '|';
    const std::string tres =
        "billing=8,cpu=8,gres/gpu=" + std::to_string(1 + job % 8) + ",mem=64G,node=1|";
    file.text += std::to_string(job) + "|team" + std::to_string(job % 9) + "|gpu|";
    for (int column = 0; column < 4; ++column) file.text += time;
    file.text.append("600|60|").append(tres).append(tres).append("\n");
  }
  return file;
}

void read_sacct(benchmark::State& state) {
  const io::TextFile file = sacct_export(state.range(0));
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(io::parse_job_log(file));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(read_sacct)->Arg(10'000)->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace accelsched::bench
