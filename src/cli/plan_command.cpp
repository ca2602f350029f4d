#include "plan_command.hpp"

#include <accelsched/io/cluster_listing.hpp>

#include "../io/text.hpp"
#include "plan_summary.hpp"

namespace accelsched::cli {

std::string run_plan(const PlanOptions& options) {
  io::SparkConf conf = io::parse_spark_conf(io::read_text(options.conf));
  for (const std::string& pair : options.pairs) conf.set(pair);
  if (conf.settings.empty()) throw io::FileError(options.conf, "has no settings to plan for");
  io::SparkPlanOptions cluster;
  std::vector<io::TextFile> yarn_files;
  yarn_files.reserve(options.yarn.size());
  for (const std::string& path : options.yarn) yarn_files.push_back(io::read_text(path));
  if (!yarn_files.empty()) cluster.yarn = io::parse_yarn_conf(yarn_files);
  if (!options.nodes.empty()) cluster.nodes = io::parse_nodes(io::read_text(options.nodes));
  const io::SparkPlan plan = io::plan_spark(std::move(conf), cluster);
  return options.json ? plan_json(plan) : io::printable(plan_text(plan));
}

}  // namespace accelsched::cli
