#pragma once

// The readers behind `parse_cluster`. Each throws `FileError`.

#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include <accelsched/io/cluster_listing.hpp>

#include "../slurm/gres.hpp"

namespace accelsched::io::nodes {

/// A node as any listing describes it. Its devices are only counted, since they take most of the
/// memory, and are made once the cluster is known to be within the limits.
struct Entry {
  std::string name{};
  ResourceVector resources{};
  slurm::Gres gres{};
  std::vector<std::string> partitions{};
  std::vector<std::string> features{};
  Labels labels{};
  bool is_out_of_service = false;
  bool is_tainted = false;
  /// Of each GPU, if the listing says.
  Bytes gpu_memory{};
  ComputeCapability capability{};
};

/// The nodes of all the files so far. The adders throw `InvalidInput`.
class NodeList {
 public:
  /// A node may be listed again, for another partition or another model of GPU.
  void add(Entry entry);
  /// Null if no file has listed it.
  Entry* find(const std::string& name);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::vector<NodeSpec> specs() const;

 private:
  void count_gpus(const Entry& entry, std::size_t more);

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::size_t gpus_ = 0;
};

/// Returns the names of the columns that have become labels.
std::vector<std::string> read_table(const TextFile& file, const ClusterOptions& options,
                                    NodeList& nodes);

/// Whether some line begins with this key of `scontrol`'s, such as `NodeName=`.
bool has_scontrol_records(const TextFile& file, std::string_view key);
void read_scontrol_nodes(const TextFile& file, NodeList& nodes);
/// Puts the nodes in their partitions, and adds the partitions' time limits.
void read_scontrol_partitions(const TextFile& file, NodeList& nodes,
                              std::map<std::string, Duration>& limits);

bool is_sinfo_table(const TextFile& file);
void read_sinfo_table(const TextFile& file, NodeList& nodes);
void read_sinfo_json(const TextFile& file, NodeList& nodes);

bool is_kubernetes_json(const TextFile& file);
void read_kubernetes_json(const TextFile& file, NodeList& nodes);

}  // namespace accelsched::io::nodes
