#include "traces.hpp"

#include <filesystem>

namespace accelsched::benchmarks {

std::optional<sim::Workload> load_openb(benchmark::State& state, const std::string& mix) {
  const std::filesystem::path folder = std::filesystem::path{ACCELSCHED_DATA_DIR} / "openb";
  if (!std::filesystem::exists(folder)) {
    state.SkipWithError("skipped: no openb folder in ACCELSCHED_DATA_DIR");
    return std::nullopt;
  }
  return sim::Workload{
      io::parse_openb_nodes(io::read_text(folder / "openb_node_list_gpu_node.csv")),
      io::parse_openb_tasks(io::read_text(folder / ("openb_pod_list_" + mix + ".csv")))};
}

std::optional<std::vector<io::LoggedJob>> load_philly(benchmark::State& state, Limits limits) {
  const auto path = std::filesystem::path{ACCELSCHED_DATA_DIR} / "traces" / "philly" / "philly.csv";
  if (!std::filesystem::exists(path)) {
    state.SkipWithError("skipped: no traces/philly folder in ACCELSCHED_DATA_DIR");
    return std::nullopt;
  }
  io::JobLogOptions options{{{"submit", "timestamp"}, {"gpus", "num_gpus"}}};
  if (limits == Limits::true_run_times) options.columns["limit"] = "duration";
  return io::parse_job_log(io::read_text(path), options).jobs;
}

std::vector<NodeSpec> philly_nodes() {
  std::vector<NodeSpec> nodes(80);
  for (std::size_t at = 0; at < nodes.size(); ++at)
    nodes[at] = {.name = std::to_string(at), .devices = gpus(8)};
  return nodes;
}

}  // namespace accelsched::benchmarks
