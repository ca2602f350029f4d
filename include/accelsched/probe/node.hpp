#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/probe/inventory.hpp>
#include <accelsched/scheduling/time.hpp>

namespace accelsched {
class Scheduler;
}

namespace accelsched::probe {

/// The label of nodes whose GPUs reach one another by NVLink.
inline constexpr std::string_view nvlink_domain_label = "nvlink_domain";

/// `node` with the inventory's devices and links in place of its GPUs, and with its NVLink domain
/// if that is known. Addresses are UUIDs where known, else indices. A GPU in MIG mode gives its
/// instances instead of itself. A GPU that prohibits computing counts as failed.
NodeSpec fill_in(NodeSpec node, const Inventory& inventory);

/// The settings of `refresh`.
struct RefreshOptions {
  /// Whether a failed device that the inventory finds healthy takes work again. Turn this off if
  /// the host fails devices on evidence of its own, and restores them itself.
  bool restore_devices = true;
};

/// What a refresh did. Devices are named by address.
struct Changes {
  /// Devices that the node did not have.
  std::vector<std::string> added{};
  /// Devices that are no longer listed. One with work on it stays, failed, until a refresh finds it
  /// idle.
  std::vector<std::string> lost{};
  /// Devices that have newly failed.
  std::vector<std::string> failed{};
  /// Failed devices that take work again.
  std::vector<std::string> recovered{};
  /// The work on the devices in `lost` and `failed`. It is held until the host releases it.
  std::vector<AllocationId> affected{};

  /// Compares every field.
  friend bool operator==(const Changes&, const Changes&) = default;
};

/// Brings the node's GPUs up to date. Running work keeps its devices, though their positions may
/// change. If nothing is new, or the node is gone, the cluster is untouched and plans stay valid.
Changes refresh(Cluster& cluster, NodeId node, const Inventory& inventory,
                RefreshOptions options = {});

namespace detail {

struct Update {
  Changes changes{};
  /// Empty if nothing is new.
  std::optional<NodeSpec> spec{};
};

Update plan_refresh(const Cluster& cluster, NodeId node, const Inventory& inventory,
                    RefreshOptions options);

/// Applies an update through the owner of the cluster, which is the cluster itself or a scheduler.
template <class Owner, class Resize>
Changes apply_update(Update update, NodeId node, const Cluster& cluster, Owner& owner,
                     Resize resize) {
  if (!update.spec) return std::move(update.changes);
  if (const auto refusal = resize(std::move(*update.spec))) {
    throw Error("cannot refresh node '" + cluster.node(node).name() + "': " + to_string(*refusal));
  }
  for (const std::string& address : update.changes.recovered) {
    owner.restore_device(node, cluster.node(node).find_device(gpu_kind, address).value());
  }
  return std::move(update.changes);
}

}  // namespace detail

/// Brings the GPUs of a scheduler's node up to date. The scheduler stops the affected work itself.
template <std::same_as<Scheduler> Owner>
Changes refresh(Owner& scheduler, Time now, NodeId node, const Inventory& inventory,
                RefreshOptions options = {}) {
  const Cluster& cluster = scheduler.cluster();
  const auto resize = [&](NodeSpec spec) {
    return scheduler.resize_node(now, node, std::move(spec));
  };
  return detail::apply_update(detail::plan_refresh(cluster, node, inventory, options), node,
                              cluster, scheduler, resize);
}

}  // namespace accelsched::probe
