#pragma once

// A cluster's nodes, as a table or as Slurm or Kubernetes lists them; see docs/formats.md.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/io/files.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched::io {

/// A node in partition P has a label whose key is this and then P.
inline constexpr std::string_view partition_prefix = "partition:";
/// A node with feature F has a label whose key is this and then F.
inline constexpr std::string_view feature_prefix = "feature:";
/// The label that says into how many of Slurm's shards each of a node's GPUs is divided.
inline constexpr std::string_view shards_per_gpu_key = "shards_per_gpu";

/// What `parse_cluster` found.
struct ClusterListing {
  /// The nodes, in the files' order. All are in service, whatever their state was when listed.
  std::vector<NodeSpec> nodes{};
  /// The labels that name network domains, widest first.
  std::vector<std::string> levels{};
  /// The longest that a job may run, for each partition that has a limit.
  std::map<std::string, Duration> partition_limits{};
  /// The columns of a table that have become labels of the same names.
  std::vector<std::string> label_columns{};
  /// What a reader of the results should know, as sentences.
  std::vector<std::string> notes{};
};

/// How to read a cluster.
struct ClusterOptions {
  /// Where a field or a label is in a table with other names or units: `{"memory", "ram:GiB"}`.
  std::map<std::string, std::string> columns{};
};

/// Each file is a table of nodes, or the output of `kubectl get nodes -o json`, `scontrol show
/// nodes`, `sinfo`, `sinfo --json` or `scontrol show partition`, or Slurm's topology; the content
/// tells which. Throws `FileError`.
ClusterListing parse_cluster(std::span<const TextFile> files, const ClusterOptions& options = {});

/// The nodes of one file: JSON as for `parse_cluster`, or else openb's table. Throws `FileError`.
std::vector<NodeSpec> parse_nodes(const TextFile& file);

}  // namespace accelsched::io
