#include "pack_command.hpp"

#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <accelsched/io/cluster_listing.hpp>
#include <accelsched/scheduling/detail/names/vocabulary.hpp>
#include <accelsched/sim/policies.hpp>

#include "outputs.hpp"
#include "pack_report.hpp"
#include "pack_summary.hpp"
#include "progress_bar.hpp"

namespace accelsched::cli {
namespace {

namespace fs = std::filesystem;

sim::Workload load_workload(const PackOptions& options, const Caller& caller) {
  if (options.nodes.empty()) return sim::synthetic_workload({.seed = options.seed});
  return {.nodes = io::parse_nodes(caller.read(options.nodes)),
          .tasks = io::parse_openb_tasks(caller.read(options.tasks))};
}

std::set<std::string> models_in(const sim::Workload& workload) {
  std::set<std::string> models;
  for (const NodeSpec& node : workload.nodes) {
    if (!node.devices.empty()) models.insert(node.devices.front().model);
  }
  for (const io::Task& task : workload.tasks) {
    for (const DeviceRequest& asked : task.request.devices)
      models.insert(asked.models.begin(), asked.models.end());
  }
  return models;
}

void warn_of_unknown_models(const sim::Workload& workload, const Warn& say) {
  constexpr std::size_t most_shown = 5;
  const auto names_model = [](const io::Task& task) {
    return !task.request.devices.empty() && !task.request.devices[0].models.empty();
  };
  if (std::ranges::none_of(workload.tasks, names_model)) return;
  const Cluster cluster = sim::make_cluster(workload.nodes);
  detail::Vocabulary vocabulary{cluster};
  for (const io::Task& task : workload.tasks) {
    if (names_model(task)) vocabulary.note_request(task.request, "a task");
  }
  std::size_t count = 0;
  for (const UnknownName& unknown : vocabulary.unknown_names()) {
    if (unknown.kind == UnknownName::Kind::model && ++count <= most_shown) say(to_string(unknown));
  }
  if (count > most_shown) say(fmt::format("tasks name {} more such models", count - most_shown));
}

void check(const PackOptions& options) {
  if (options.policies.size() > 1 && !options.compare)
    throw InvalidInput("several policies need --compare");
  expect_separate({options.nodes, options.tasks}, {options.placements, options.report});
}

std::string subject_of(const PackOptions& options, const sim::Workload& workload) {
  const auto name = [](const std::string& path) { return fs::path{path}.filename().string(); };
  std::string subject = options.nodes.empty() ? "The built-in workload"
                                              : name(options.tasks) + " on " + name(options.nodes);
  subject += fmt::format(": {} nodes, {} GPUs", workload.nodes.size(), sim::gpu_count(workload));
  if (options.inflate)
    subject += fmt::format(", arrivals up to {:g}% of capacity", 100 * *options.inflate);
  if (options.seeds > 1) subject += fmt::format(", means of {} seeds", options.seeds);
  return subject + '.';
}

}  // namespace

std::string policy_help() {
  const auto names = sim::policy_names();
  return fmt::format("One of {} (default: {})", fmt::join(names, ", "), names.front());
}

Packing pack(const PackOptions& options, const Caller& caller) {
  const sim::Workload workload = load_workload(options, caller);
  warn_of_similar_names("models", models_in(workload), caller.warn);
  warn_of_unknown_models(workload, caller.warn);
  std::vector<std::string> policies = options.policies;
  if (policies.empty() && !options.compare) policies = {sim::policy_names().front()};
  return {sim::compare(workload, {.policies = policies,
                                  .load = options.inflate,
                                  .first_seed = options.seed,
                                  .seeds = options.seeds,
                                  .progress = caller.progress,
                                  .own_policies = caller.policies}),
          subject_of(options, workload)};
}

std::string output_of(const Packing& packing, const PackOptions& options, bool as_json) {
  if (options.compare) {
    return as_json ? comparison_json(packing.figures, options.seeds)
                   : io::printable(comparison_text(packing.figures, packing.subject));
  }
  const sim::PolicyFigures& only = packing.figures.front();
  return as_json ? summary_json(only.policy, only.sample) : summary_text(only.policy, only.sample);
}

std::string run_pack(const PackOptions& options) {
  check(options);
  ProgressBar bar;
  const Packing packing =
      pack(options, {.progress = [&](auto done, auto total) { bar.show(done, total); }});

  std::vector<io::TextFile> outputs;
  if (!options.placements.empty()) {
    outputs.push_back(
        {options.placements, io::format_placements(packing.figures.front().sample.placements)});
  }
  if (!options.report.empty())
    outputs.push_back({options.report, pack_report(packing.figures, packing.subject)});
  io::write_texts(outputs);
  return output_of(packing, options, options.json);
}

}  // namespace accelsched::cli
