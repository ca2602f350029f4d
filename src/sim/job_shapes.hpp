#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/io/job_log.hpp>
#include <accelsched/placement/gang.hpp>

namespace accelsched::sim {

/// Turns a logged job's totals into members that the nodes can hold.
class JobShapes {
 public:
  explicit JobShapes(std::span<const NodeSpec> nodes);

  /// One task if a node can hold the job. Otherwise a gang of as few members as will do, each of
  /// which but one fills a node.
  const Gang& gang_for(const io::LoggedJob& job);

 private:
  struct NodeClass {
    Hardware hardware;
    std::size_t nodes = 0;
  };

  [[nodiscard]] Gang work_out(Quantity gpu_count, const ResourceVector& total) const;

  std::vector<NodeClass> classes_;
  bool has_cpus_ = false;
  bool has_memory_ = false;
  std::map<std::tuple<Quantity, Quantity, Bytes>, Gang> known_;
};

}  // namespace accelsched::sim
