#include <accelsched/io/cluster_listing.hpp>

#include <algorithm>

#include <accelsched/io/openb.hpp>
#include <accelsched/io/slurm_topology.hpp>

#include "../json_file.hpp"
#include "../text.hpp"
#include "formats.hpp"

namespace accelsched::io {
namespace {

/// "a, b, c and 4 more"
std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t most = 5;
  const std::size_t more = names.size() - std::min(names.size(), most);
  names.resize(names.size() - more);
  return joined(names) + (more != 0 ? " and " + std::to_string(more) + " more" : "");
}

void add_label_columns(const std::vector<std::string>& names, ClusterListing& cluster) {
  for (const std::string& name : names) {
    if (std::ranges::count(cluster.label_columns, name) == 0) cluster.label_columns.push_back(name);
  }
}

void add_network(const TextFile& file, nodes::NodeList& nodes, ClusterListing& cluster) {
  Network network = parse_slurm_topology(file);
  std::vector<std::string> outside;
  for (const nodes::Entry& entry : nodes.entries()) {
    const auto host = network.hosts.find(entry.name);
    host != network.hosts.end() ? nodes.find(entry.name)->labels.merge(host->second)
                                : outside.push_back(entry.name);
  }
  if (outside.size() == nodes.entries().size()) throw FileError(file.name, "has none of the nodes");
  if (!outside.empty()) cluster.notes.push_back("Not in the topology: " + some_of(outside) + '.');
  for (const std::string& warning : network.warnings) cluster.notes.push_back(warning + '.');
  cluster.levels = std::move(network.levels);
}

void note_nodes_that(bool nodes::Entry::*are, const std::string& remark,
                     const nodes::NodeList& nodes, ClusterListing& cluster) {
  std::vector<std::string> names;
  for (const nodes::Entry& entry : nodes.entries()) {
    if (entry.*are) names.push_back(entry.name);
  }
  if (!names.empty()) cluster.notes.push_back(remark + ": " + some_of(names) + '.');
}

}  // namespace

ClusterListing parse_cluster(std::span<const TextFile> files, const ClusterOptions& options) {
  ClusterListing cluster;
  nodes::NodeList nodes;
  std::vector<const TextFile*> partitions;
  std::vector<const TextFile*> topologies;
  bool has_table = false;
  for (const TextFile& file : files) {
    if (nodes::has_scontrol_records(file, "NodeName=")) {
      nodes::read_scontrol_nodes(file, nodes);
    } else if (nodes::has_scontrol_records(file, "PartitionName=")) {
      partitions.push_back(&file);
    } else if (nodes::is_kubernetes_json(file)) {
      nodes::read_kubernetes_json(file, nodes);
    } else if (is_json_object(file)) {
      nodes::read_sinfo_json(file, nodes);
    } else if (nodes::is_sinfo_table(file)) {
      nodes::read_sinfo_table(file, nodes);
    } else if (is_slurm_topology(file)) {
      topologies.push_back(&file);
    } else {
      has_table = true;
      add_label_columns(nodes::read_table(file, options, nodes), cluster);
    }
  }
  if (nodes.entries().empty()) {
    throw FileError(files.empty() ? "the cluster" : files.front().name,
                    has_table
                        ? "lists no nodes"
                        : "lists no nodes' resources; add the output of: scontrol show nodes");
  }
  if (!has_table && !options.columns.empty())
    throw FileError(files.front().name, "is no table of nodes, so it has no columns to choose");
  if (topologies.size() > 1) throw FileError(topologies[1]->name, "is a second topology");
  for (const char* level : {"zone", "block", "rack"}) {
    if (std::ranges::count(cluster.label_columns, level) != 0) cluster.levels.emplace_back(level);
  }
  for (const TextFile* file : partitions)
    nodes::read_scontrol_partitions(*file, nodes, cluster.partition_limits);
  for (const TextFile* file : topologies) add_network(*file, nodes, cluster);
  note_nodes_that(&nodes::Entry::is_out_of_service,
                  "Down or draining when listed, and taken as in service", nodes, cluster);
  note_nodes_that(&nodes::Entry::is_tainted, "Tainted, and taken as open to every job", nodes,
                  cluster);
  cluster.nodes = nodes.specs();
  return cluster;
}

std::vector<NodeSpec> parse_nodes(const TextFile& file) {
  return is_json_object(file) ? parse_cluster({&file, 1}).nodes : parse_openb_nodes(file);
}

}  // namespace accelsched::io
