#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/probe/inventory.hpp>

namespace accelsched::probe {

/// The label of nodes whose GPUs reach one another by NVLink.
inline constexpr std::string_view nvlink_domain_label = "nvlink_domain";

/// `node` with the inventory's devices and links in place of its GPUs, and with its NVLink domain
/// if that is known. Addresses are UUIDs where known, else indices. A GPU in MIG mode gives its
/// instances instead of itself. A GPU that prohibits computing counts as failed.
NodeSpec fill_in(NodeSpec node, const Inventory& inventory);

struct RefreshOptions {
  /// Turn this off if the host fails devices on evidence of its own, and restores them itself.
  bool restore_devices = true;
};

/// What a refresh did. Devices are named by address.
struct Changes {
  std::vector<std::string> added{};
  /// No longer listed. One with work on it stays, failed, until a refresh finds it idle.
  std::vector<std::string> lost{};
  std::vector<std::string> failed{};
  std::vector<std::string> recovered{};
  /// The work on the devices in `lost` and `failed`. It is held until the host releases it.
  std::vector<AllocationId> affected{};

  friend bool operator==(const Changes&, const Changes&) = default;
};

/// Brings the node's GPUs up to date. Running work keeps its devices, though their positions may
/// change. If nothing is new, or the node is gone, the cluster is untouched and plans stay valid.
Changes refresh(Cluster& cluster, NodeId node, const Inventory& inventory,
                RefreshOptions options = {});

}  // namespace accelsched::probe
