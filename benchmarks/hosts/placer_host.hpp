#pragma once

#include <accelsched/accelsched.hpp>
#include <accelsched/placement/gang_placer.hpp>

#include "host.hpp"

namespace accelsched::benchmarks {

/// Tasks, batches and gangs on a ledger whose nodes, owners and resource names keep changing.
class PlacerHost : public Host {
 public:
  explicit PlacerHost(std::uint64_t seed) : Host(seed) {
    while (nodes_.size() < 16) nodes_.push_back(cluster_.add_node(node_named(new_name())));
  }

  void step() {
    if (one_in(30)) change_a_node();
    if (one_in(20)) {
      place_together();
    } else if (const auto placed = counted(placer_).place(some_request())) {
      record(placed->node.slot, placed->devices());
      running_.push_back(*counted(cluster_).commit(*placed, {OwnerId{events()}}));
    } else {
      tally("refusals");
    }
    while (running_.size() > 40 + below(60)) counted(cluster_).release(take_any(running_));
  }

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

 private:
  NodeSpec node_named(std::string name) {
    NodeSpec node = some_node(std::move(name));
    if (one_in(2)) node.resources.set(resource(new_name(), 1));
    return node;
  }

  void place_together() {
    Plan plan;
    if (one_in(2)) {
      plan = counted(placer_).place_many(some_request(), 4).plan;
    } else if (const auto members = counted(gangs_).place(gang_of(2 + below(4), some_request()))) {
      for (const Member& member : *members) plan.placements.push_back(member.placement);
      tally("gangs");
    }
    for (const AllocationId id : *counted(cluster_).commit(plan)) running_.push_back(id);
  }

  void change_a_node() {
    NodeId& node = nodes_[below(nodes_.size())];
    switch (below(6)) {
      case 0: counted(cluster_).fail_device(node, below(4)); break;
      case 1: one_in(3) ? counted(cluster_).cordon(node) : counted(cluster_).uncordon(node); break;
      case 2:
        if (!counted(cluster_).resize_node(node, node_named(cluster_.node(node).name())))
          tally("resizes");
        break;
      default:
        counted(cluster_).lose_node(node);
        node = counted(cluster_).add_node(node_named(new_name()));
        tally("nodes");
        // Work that names the node's own resource, if it has one.
        Placement own{node};
        for (const Resource& named : cluster_.state(node).free.named()) own.resources.set(named);
        running_.push_back(*counted(cluster_).adopt(own));
    }
  }

  Cluster cluster_;
  Placer<Cluster> placer_{cluster_};
  GangPlacer<Cluster> gangs_{cluster_, {.levels = {"rack"}}};
  std::vector<NodeId> nodes_;
  std::vector<AllocationId> running_;
};

}  // namespace accelsched::benchmarks
