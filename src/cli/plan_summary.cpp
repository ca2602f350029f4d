#include "plan_summary.hpp"

#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace accelsched::cli {
namespace {

using Json = nlohmann::ordered_json;
using io::SparkPlan;

constexpr std::size_t max_node_rows = 20;

const char* name_of(io::SparkMaster master) {
  constexpr std::array names{"unknown", "standalone", "yarn", "kubernetes", "mesos"};
  return names.at(static_cast<std::size_t>(master));
}

const char* mode_of(const SparkPlan& plan) { return plan.cluster_mode ? "cluster" : "client"; }

std::size_t executors_that_fit(const SparkPlan& plan) {
  std::size_t total = 0;
  for (const SparkPlan::FilledNode& node : plan.nodes) total += node.executors;
  return total;
}

/// An amount as a JSON number, with no decimal point if it is whole.
Json number_of(std::int64_t billionths) {
  if (billionths % Quantity::units_per_whole == 0) return billionths / Quantity::units_per_whole;
  return Quantity::from_units(billionths).to_double();
}

Json amounts_json(const ResourceVector& amounts) {
  Json json{{"cpus", number_of(amounts.cpus().units())},
            {"memory_mib", amounts.memory().units() >> 20U},
            {"gpus", number_of(amounts.units_of(gpu_kind))}};
  for (const Resource& named : amounts.named()) {
    if (named.name != gpu_kind) json["other"][named.name] = number_of(named.amount.units());
  }
  return json;
}

Json container_json(const SparkPlan::Container& container) {
  Json json = amounts_json(container.granted);
  json["requested"] = amounts_json(container.requested);
  if (container.requested.cpus().is_zero()) json["cpus"] = json["requested"]["cpus"] = nullptr;
  return json;
}

std::string container_text(const SparkPlan::Container& container) {
  std::string text = container.requested.cpus().is_zero() ? "all of a node's cpus, " : "";
  text += to_string(container.granted);
  if (container.granted.units_of(gpu_kind) == 0) text += ", no gpu";
  if (container.granted == container.requested) return text;
  return text + " (asks for " + to_string(container.requested) + ')';
}

/// The table of nodes, in which nodes with the same outcome share a row.
std::string nodes_text(const SparkPlan& plan) {
  struct Row {
    std::string first;
    std::string outcome;
    std::size_t nodes = 0;
  };
  std::vector<Row> rows;
  std::size_t left_out = 0;
  for (const SparkPlan::FilledNode& node : plan.nodes) {
    const std::string outcome =
        fmt::format("{:>9}  {:>5}  {:<10}  {}{}", node.executors, node.slots, node.limited_by,
                    to_string(node.idle), node.has_driver ? " (beside the driver)" : "");
    if (const auto row = std::ranges::find(rows, outcome, &Row::outcome); row != rows.end()) {
      ++row->nodes;
    } else if (rows.size() < max_node_rows) {
      rows.push_back({node.name, outcome, 1});
    } else {
      ++left_out;
    }
  }
  std::size_t width = 4;
  for (Row& row : rows) {
    if (row.nodes > 1) row.first += fmt::format(" and {} more", row.nodes - 1);
    width = std::max(width, row.first.size());
  }
  std::string text = fmt::format("\n{:<{}}  executors  slots  limited by  idle\n", "node", width);
  for (const Row& row : rows) text += fmt::format("{:<{}}  {}\n", row.first, width, row.outcome);
  if (left_out > 0) text += fmt::format("--json lists the other {} nodes\n", left_out);
  return text;
}

}  // namespace

std::string plan_text(const SparkPlan& plan) {
  const bool is_am = plan.master == io::SparkMaster::yarn && !plan.cluster_mode;
  std::string text;
  const auto row = [&](const char* label, const std::string& value) {
    text += fmt::format("{:<12}{}\n", label, value);
  };
  row("master", fmt::format("{}, {} mode", name_of(plan.master), mode_of(plan)));
  row(is_am ? "app master" : "driver", container_text(plan.driver));
  row("executor", container_text(plan.executor));
  row("slots",
      fmt::format("{} on each executor, limited by {}", plan.slots.count, plan.slots.limited_by));
  std::string executors = plan.initial_executors
                              ? fmt::format("{} at the start", *plan.initial_executors)
                              : "as many as fit";
  if (!plan.nodes.empty()) {
    executors += fmt::format("; the nodes hold {}", executors_that_fit(plan));
  }
  row("executors", executors);
  if (!plan.nodes.empty()) text += nodes_text(plan);
  if (!plan.warnings.empty()) text += '\n';
  for (const std::string& warning : plan.warnings) text += "warning: " + warning + '\n';
  return text;
}

std::string plan_json(const SparkPlan& plan) {
  Json executor = container_json(plan.executor);
  executor["slots"] = plan.slots.count;
  executor["limited_by"] = plan.slots.limited_by;
  executor["waste"] = Json::array();
  for (const Waste& waste : plan.slots.waste) {
    executor["waste"].push_back({{"resource", waste.resource},
                                 {"idle", number_of(waste.idle.units())},
                                 {"of", number_of(waste.of.units())}});
  }
  Json nodes = Json::array();
  for (const SparkPlan::FilledNode& node : plan.nodes) {
    nodes.push_back({{"name", node.name},
                     {"has_driver", node.has_driver},
                     {"executors", node.executors},
                     {"slots", node.slots},
                     {"limited_by", node.limited_by},
                     {"idle", amounts_json(node.idle)}});
  }
  const std::size_t fit = executors_that_fit(plan);
  const Json json{
      {"master", name_of(plan.master)},
      {"deploy_mode", mode_of(plan)},
      {"driver", container_json(plan.driver)},
      {"executor", std::move(executor)},
      {"initial_executors", plan.initial_executors ? Json(*plan.initial_executors) : Json()},
      {"executors_that_fit", plan.nodes.empty() ? Json() : Json(fit)},
      {"nodes", std::move(nodes)},
      {"warnings", plan.warnings}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace accelsched::cli
