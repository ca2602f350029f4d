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
    if (one_in(30)) disturb();
    if (one_in(20)) {
      place_together();
    } else if (const auto placed = tell(placer_).place(some_request())) {
      record(placed->node.slot, placed->devices());
      running_.push_back(*tell(cluster_).commit(*placed, {OwnerId{events()}}));
    } else {
      see("refusals");
    }
    while (running_.size() > 40 + below(60)) tell(cluster_).release(take_any(running_));
  }

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

 private:
  NodeSpec node_named(std::string name) {
    NodeSpec node{.name = std::move(name),
                  .resources = {cpus(12), memory(64_GiB + Bytes{events()})},
                  .devices = gpus(4, one_in(4) ? new_name() : "H100"),
                  .labels = {{"rack", one_in(4) ? new_name() : "r"}, {"image", new_name()}}};
    if (one_in(2)) node.resources.set(resource(new_name(), 1));
    return node;
  }

  void place_together() {
    Plan plan;
    if (one_in(2)) {
      plan = tell(placer_).place_many(some_request(), 4).plan;
    } else if (const auto members = tell(gangs_).place(gang_of(2 + below(4), some_request()))) {
      for (const Member& member : *members) plan.placements.push_back(member.placement);
      see("gangs");
    }
    for (const AllocationId id : *tell(cluster_).commit(plan)) running_.push_back(id);
  }

  void disturb() {
    NodeId& node = nodes_[below(nodes_.size())];
    switch (below(6)) {
      case 0: tell(cluster_).fail_device(node, below(4)); break;
      case 1: one_in(3) ? tell(cluster_).cordon(node) : tell(cluster_).uncordon(node); break;
      case 2:
        if (!tell(cluster_).resize_node(node, node_named(cluster_.node(node).name())))
          see("resizes");
        break;
      default:
        tell(cluster_).lose_node(node);
        node = tell(cluster_).add_node(node_named(new_name()));
        see("nodes");
        // Work that names the node's own resource, if it has one.
        Placement own{node};
        for (const Resource& named : cluster_.state(node).free.named()) own.resources.set(named);
        running_.push_back(*tell(cluster_).adopt(own));
    }
  }

  Cluster cluster_;
  Placer<Cluster> placer_{cluster_};
  GangPlacer<Cluster> gangs_{cluster_, {.levels = {"rack"}}};
  std::vector<NodeId> nodes_;
  std::vector<AllocationId> running_;
};

}  // namespace accelsched::benchmarks
