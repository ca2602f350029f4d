#include "cluster.hpp"

#include <fmt/format.h>

#include <accelsched/detail/spelling.hpp>

#include "module.hpp"

namespace accelsched::python {
namespace {

struct ClusterObject : ViewObject {
  explicit ClusterObject(Cluster given = {}) : own(std::move(given)) {
    cluster = [this]() -> const Cluster& { return own; };
  }
  Cluster& get() { return own; }

  Cluster own;
};

std::vector<NodeId> nodes_in(const Cluster& cluster) {
  std::vector<NodeId> nodes;
  for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
    if (cluster.node_at(slot) != nullptr) nodes.push_back(cluster.id_at(slot));
  }
  return nodes;
}

Total total_of(const Totals& totals, const std::string& resource) {
  if (io::contains(resource, ":") && totals.of(resource).is_zero())
    throw InvalidInput(
        "only quotas count the devices of one model; ask for the kind, such as 'gpu'");
  if (!detail::misspells_built_in(resource)) return totals.of(resource);
  throw InvalidInput("there is no resource " + io::shown(resource) +
                     detail::did_you_mean(detail::built_in_resource_like(resource)));
}

void bind_view(nb::module_& module) {
  Class<ViewObject>{
      module, "ClusterView",
      "Nodes, and who holds what on them, for reading. It follows its owner's changes."}
      .method("nodes", nodes_in, "The ids of all the nodes.")
      .method(
          "find_node",
          [](const Cluster& cluster, const std::string& name) { return cluster.find_node(name); },
          "The node of that name, if there is one.", "name"_a)
      .method("node", &Cluster::node,
              "The node's description, with every device's address filled in.", "node"_a)
      .method("state", &Cluster::state, "What is free on the node.", "node"_a)
      .method("allocation", &Cluster::allocation, "What an allocation holds.", "allocation"_a)
      .method("allocations_on", &Cluster::allocations_on,
              "The allocations on a node, oldest first.", "node"_a)
      .method(
          "capacity",
          [](const Cluster& cluster, const std::string& resource) {
            return total_of(cluster.capacity(), resource);
          },
          "How much is installed of a resource or a kind of device.", "resource"_a = "gpu")
      .method(
          "allocated",
          [](const Cluster& cluster, const std::string& resource, std::optional<OwnerId> owner) {
            return total_of(owner ? cluster.allocated_to(*owner) : cluster.allocated(), resource);
          },
          "How much of it is held, by all or by one owner.", "resource"_a = "gpu", nb::kw_only(),
          "owner"_a = nb::none())
      .method(
          "snapshot", [](const Cluster& cluster) { return io::snapshot_of(cluster); },
          "The nodes and allocations, for `Cluster.restore`.")
      .method(
          "save",
          [](const Cluster& cluster, const std::filesystem::path& path) {
            io::write_snapshot(path, io::snapshot_of(cluster));
          },
          "Replaces the file with a snapshot, in one step.", "path"_a)
      .method(
          "__contains__",
          [](const Cluster& cluster, const std::variant<NodeId, AllocationId>& id) {
            return std::visit([&](auto handle) { return cluster.contains(handle); }, id);
          },
          "Whether the node is still there, or the allocation still held.", "id"_a)
      .method(
          "__repr__",
          [](const Cluster& cluster) {
            return fmt::format("<cluster of {} nodes: {} of {} GPUs allocated>",
                               cluster.node_count(), to_string(cluster.allocated().gpus()),
                               to_string(cluster.capacity().gpus()));
          },
          "");
}

}  // namespace

io::Snapshot Convert<io::Snapshot>::read(nb::handle given, Label label) {
  if (!nb::isinstance<nb::bytes>(given))
    return io::read_snapshot(from_python<std::filesystem::path>(given, label));
  const auto bytes = nb::borrow<nb::bytes>(given);
  return {{bytes.c_str(), bytes.size()}};
}

nb::object Convert<io::Snapshot>::write(const io::Snapshot& value) {
  return nb::bytes(value.bytes.data(), value.bytes.size());
}

void bind_cluster(nb::module_& module) {
  bind_view(module);
  Class<ClusterObject, ViewObject> cluster{
      module, "Cluster",
      "The ledger: which nodes exist, and who holds what on them. It never over-commits.\n\n"
      "A report about something that is gone changes nothing. A question about it raises "
      "`InvalidInput`."};
  cluster.type.def(nb::init<>(), "A cluster with no nodes.")
      .def_static(
          "restore",
          [](Argument<io::Snapshot> snapshot) {
            return new ClusterObject{io::restore_cluster(snapshot.read("snapshot"))};
          },
          "snapshot"_a, "The cluster as it was stored, from bytes or a file.");
  cluster.method("add_node", &Cluster::add_node, "Adds an idle node.", AsFields{})
      .method(
          "resize_node",
          [](Cluster& self, NodeId node, NodeSpec spec) {
            expect_granted(self.resize_node(node, std::move(spec)));
          },
          "Replaces the node's description. Raises `Refused` if its work would no longer fit.",
          "node"_a, "spec"_a)
      .method(
          "refresh",
          [](Cluster& self, NodeId node, const probe::Inventory& inventory) {
            return probe::refresh(self, node, inventory);
          },
          "Brings the node's GPUs up to date with what a probe has read.", "node"_a, "inventory"_a)
      .method("cordon", &Cluster::cordon, "Keeps new work off the node.", "node"_a)
      .method("uncordon", &Cluster::uncordon, "Lets the node take new work again.", "node"_a)
      .method("lose_node", &Cluster::lose_node,
              "Removes the node, and releases and returns its allocations.", "node"_a)
      .method("cordon_device", &Cluster::cordon_device,
              "Keeps new work off the device at this position.", "node"_a, "device"_a)
      .method("fail_device", &Cluster::fail_device,
              "Fails the device, and returns its allocations, which stay until released.", "node"_a,
              "device"_a)
      .method("restore_device", &Cluster::restore_device, "Lets the device take new work again.",
              "node"_a, "device"_a)
      .method(
          "commit",
          [](Cluster& self, const Placement& placement, AllocationTerms terms) {
            return granted(self.commit(placement, terms));
          },
          "Holds the placement. Raises `Refused` if its node has changed since it was made.",
          AsFields{}, "placement"_a)
      .method(
          "commit_all",
          [](Cluster& self, const std::vector<std::variant<Placement, Member>>& placements,
             AllocationTerms terms) {
            Plan plan;
            for (const auto& each : placements) {
              const auto* member = std::get_if<Member>(&each);
              plan.placements.push_back(member != nullptr ? member->placement
                                                          : std::get<Placement>(each));
            }
            return granted(self.commit(std::move(plan), terms));
          },
          "Holds all of these placements or a gang's members, or else none and raises `Refused`.",
          AsFields{}, "placements"_a)
      .method(
          "adopt",
          [](Cluster& self, const Placement& placement, AllocationTerms terms) {
            return granted(self.adopt(placement, terms));
          },
          "Records work that runs already. Raises `Refused` only if it would over-commit the node.",
          AsFields{}, "placement"_a)
      .method(
          "release",
          [](Cluster& self, AllocationId allocation) { return self.release(allocation); },
          "Frees the allocation. False if it is not held.", "allocation"_a);
}

}  // namespace accelsched::python
