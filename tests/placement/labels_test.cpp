// Requests that name their nodes by label.

#include <set>
#include <string>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

std::string host_name(std::size_t number) { return 'h' + std::to_string(number); }

NodeSpec racked_host(std::size_t number, const std::string& rack) {
  return {.name = host_name(number),
          .devices = gpus(2),
          .labels = {{"host", host_name(number)}, {"rack", rack}}};
}

/// A cluster that notes which of its nodes are looked at.
struct WatchedCluster {
  using Cursor = Cluster::Cursor;

  explicit WatchedCluster(std::size_t hosts) {
    for (std::size_t at = 0; at < hosts; ++at)
      cluster.add_node(racked_host(at, 'r' + std::to_string(at / 10)));
  }

  [[nodiscard]] std::size_t slot_count() const { return cluster.slot_count(); }
  [[nodiscard]] NodeId id_at(std::size_t slot) const { return cluster.id_at(slot); }
  [[nodiscard]] const NodeState& state_at(std::size_t slot) const { return cluster.state_at(slot); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const {
    looked_at.insert(slot);
    return cluster.node_at(slot);
  }
  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    return cluster.visit_changes(since, visit);
  }

  Cluster cluster;
  mutable std::set<std::size_t> looked_at;
};

Request gpu_where(LabelSelector labels) { return {.devices = gpu(1), .labels = std::move(labels)}; }

}  // namespace

TEST_CASE("A gang that is pinned to a host looks at no other, however many hosts are asked for") {
  const WatchedCluster view{200};
  GangPlacer placer{view};
  REQUIRE(placer.place(gang_of(2, gpu_where({label("host", host_name(0))}))));
  for (std::size_t host = 1; host < 200; ++host) {
    view.looked_at.clear();
    REQUIRE(placer.place(gang_of(2, gpu_where({label("host", host_name(host))}))));
    CHECK(view.looked_at == std::set{host});
  }
}

TEST_CASE("New selectors see nodes that have been relabelled, lost or added") {
  WatchedCluster view{20};
  Cluster& cluster = view.cluster;
  Placer tasks{cluster};
  GangPlacer gangs{cluster};
  const auto host_for = [&](const LabelSelector& labels) -> std::string {
    const auto task = tasks.try_place(gpu_where(labels));
    const auto gang = gangs.try_place(gang_of(2, gpu_where(labels)));
    REQUIRE(task.has_value() == gang.has_value());
    if (!task) return "none";
    CHECK(gang->front().placement.node == task->node);
    return cluster.node(task->node).name();
  };
  CHECK(host_for({label("rack", "r1"), label("host", {"h3", "h13"})}) == "h13");

  REQUIRE_FALSE(cluster.resize_node(*cluster.find_node("h3"), racked_host(3, "r9")));
  cluster.lose_node(*cluster.find_node("h13"));
  CHECK(host_for({label("rack", "r9")}) == "h3");
  CHECK(host_for({label("rack", "r0"), label("host", "h3")}) == "none");
  CHECK(host_for({label("host", "h13")}) == "none");
  CHECK(host_for({!label("rack", {"r0", "r1"})}) == "h3");
  CHECK(host_for({!label("rack")}) == "none");

  cluster.add_node({.name = "spare", .devices = gpus(2), .labels = {{"ssd", "yes"}}});
  CHECK(host_for({!label("rack")}) == "spare");
  CHECK(host_for({label("ssd")}) == "spare");
  CHECK(host_for({label("host", "h13")}) == "none");
}

}  // namespace accelsched::testing
