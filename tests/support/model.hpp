#pragma once

#include <map>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/resource/request.hpp>

namespace accelsched::testing {

/// The ledger and the fit test as plainly as they can be written: nothing is kept but the nodes and
/// the allocations, and every answer is worked out afresh from those.
struct Model {
  struct Machine {
    NodeSpec spec;
    bool cordoned = false;
  };

  std::map<NodeId, Machine> nodes;
  std::vector<Allocation> allocations;

  [[nodiscard]] bool fits_somewhere(const Request& request, std::size_t wish) const;

  /// Fails the test unless the placement gives what its wish asks for, where it fits.
  void expect_honours(const Request& request, const Placement& placement) const;

  /// Fails the test if the cluster differs from the model, or anything is over-committed.
  void expect_matches(const Cluster& cluster) const;
};

}  // namespace accelsched::testing
