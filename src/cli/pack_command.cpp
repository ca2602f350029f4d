#include "pack_command.hpp"

#include <filesystem>

#include <fmt/format.h>

#include <accelsched/sim/pack.hpp>
#include <accelsched/sim/policies.hpp>

#include "pack_summary.hpp"

namespace accelsched::cli {
namespace {

sim::Workload load_workload(const PackOptions& options) {
  if (options.nodes.empty()) return sim::synthetic_workload({.seed = options.seed});
  return {.nodes = io::parse_nodes(io::read_text(options.nodes)),
          .tasks = io::parse_tasks(io::read_text(options.tasks))};
}

void expect_not_an_input(const std::string& output, const PackOptions& options) {
  std::error_code missing;
  for (const std::string& input : {options.nodes, options.tasks}) {
    if (std::filesystem::equivalent(output, input, missing)) {
      throw io::FileError(output, "is an input, and would be overwritten");
    }
  }
}

}  // namespace

std::string policy_help() {
  const auto names = sim::policy_names();
  return fmt::format("One of {} (default: {})", fmt::join(names, ", "), names.front());
}

std::string run_pack(const PackOptions& options) {
  expect_not_an_input(options.placements, options);
  const sim::Workload workload = load_workload(options);
  const std::string policy = options.policy.value_or(sim::policy_names().front());
  const sim::PackResult result =
      sim::pack(workload, sim::make_policy(policy, workload, options.seed));
  if (!options.placements.empty()) {
    io::write_text(options.placements, io::format_placements(result.placements));
  }
  return options.json ? summary_json(policy, result) : summary_text(policy, result);
}

}  // namespace accelsched::cli
