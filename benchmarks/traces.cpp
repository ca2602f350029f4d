#include "traces.hpp"

#include <filesystem>

namespace accelsched::benchmarks {

std::optional<sim::Workload> load_openb(benchmark::State& state, const std::string& mix) {
  const std::filesystem::path folder = std::filesystem::path{ACCELSCHED_DATA_DIR} / "openb";
  if (!std::filesystem::exists(folder)) {
    state.SkipWithError("skipped: no openb folder in ACCELSCHED_DATA_DIR");
    return std::nullopt;
  }
  return sim::Workload{io::parse_nodes(io::read_text(folder / "openb_node_list_gpu_node.csv")),
                       io::parse_tasks(io::read_text(folder / ("openb_pod_list_" + mix + ".csv")))};
}

}  // namespace accelsched::benchmarks
