#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/io/job_log.hpp>
#include <accelsched/placement/gang.hpp>

namespace accelsched::sim {

/// What a cluster's nodes say about themselves. What a job asks of anything else is ignored, so
/// that a log can be tried on a plainer cluster than its own.
class NodeFacts {
 public:
  explicit NodeFacts(std::span<const NodeSpec> nodes);

  bool has_cpus = false;
  bool has_memory = false;
  bool has_models = false;
  /// Each number of shards that some node divides a GPU into.
  std::set<std::size_t> shards_per_gpu;

  /// Whether any node has a label of this key; or, for a partition or a feature, any of its kind.
  [[nodiscard]] bool knows(std::string_view key) const;

 private:
  std::set<std::string, std::less<>> kinds_of_label_;
};

/// Turns a logged job's totals into members that the nodes can hold.
class JobShapes {
 public:
  explicit JobShapes(std::span<const NodeSpec> nodes);

  /// Equal needs give the same object, which lasts as long as this and the job do.
  const Gang& gang_for(const io::LoggedJob& job);

 private:
  struct NodeClass {
    Node node;
    std::size_t count = 0;
  };

  /// The totals of a job, or of a component, without what the nodes say nothing about.
  struct Needs {
    Quantity gpus{};
    ResourceVector resources{};
    std::size_t nodes = 0;
    bool is_even = false;
    std::size_t shards = 0;
    std::vector<std::string> models{};
    LabelSelector labels{};
    std::string required_level{};
    std::vector<Needs> components{};

    [[nodiscard]] Request request(ResourceVector part, Quantity gpu_count) const;
    bool operator==(const Needs&) const = default;
  };
  struct HashOfNeeds {
    std::size_t operator()(const Needs& needs) const;
  };

  [[nodiscard]] Needs needs_of(const io::LoggedJob& job) const;
  [[nodiscard]] Gang work_out(const Needs& needs) const;
  /// One task if a node can hold the job. Otherwise a gang of as few members as will do, each of
  /// which but one fills a node.
  [[nodiscard]] Gang on_fewest_nodes(const Needs& needs) const;
  /// A member for each node, as nearly equal as the largest suitable nodes allow.
  [[nodiscard]] Gang on_given_nodes(const Needs& needs) const;
  [[nodiscard]] Gang on_shards(const Needs& needs) const;
  [[nodiscard]] static std::size_t room_on(const NodeClass& nodes, const Request& request);

  NodeFacts facts_;
  std::vector<NodeClass> classes_;
  std::unordered_map<Needs, Gang, HashOfNeeds> known_;
};

}  // namespace accelsched::sim
