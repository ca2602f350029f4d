#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/resource/device_set.hpp>

namespace accelsched {

/// What lies between two devices on the PCIe tree, farthest first, with `nvidia-smi`'s names.
enum class PciePath : std::uint8_t {
  unknown,
  system,       ///< SYS: the link between NUMA nodes
  numa_node,    ///< NODE: two host bridges of one NUMA node
  host_bridge,  ///< PHB
  bridges,      ///< PXB: several PCIe bridges
  bridge,       ///< PIX: at most one
  board,        ///< nothing: they share a board
};

/// How two devices of one node reach each other.
struct DeviceLink {
  /// Direct links, or the width of the narrower end if they meet at a switch.
  std::uint8_t nvlinks = 0;
  PciePath pcie = PciePath::unknown;

  friend bool operator==(DeviceLink, DeviceLink) = default;
};

/// The links among a node's devices, by their positions in its list. What is not set is unknown.
class DeviceLinks {
 public:
  /// Sets the link in both directions.
  void connect(std::size_t a, std::size_t b, DeviceLink link) {
    if (a == b) throw InvalidInput("device " + std::to_string(a) + " cannot be linked to itself");
    cover(a > b ? a : b);
    pairs_[pair_of(a, b)] = link;
  }

  void set_numa_node(std::size_t device, std::uint16_t numa_node) {
    cover(device);
    numa_nodes_[device] = numa_node;
  }

  [[nodiscard]] DeviceLink between(std::size_t a, std::size_t b) const {
    return a != b && a < extent() && b < extent() ? pairs_[pair_of(a, b)] : DeviceLink{};
  }

  [[nodiscard]] std::optional<std::uint16_t> numa_node(std::size_t device) const {
    return device < extent() ? numa_nodes_[device] : std::nullopt;
  }

  /// One more than the highest position mentioned.
  [[nodiscard]] std::size_t extent() const { return numa_nodes_.size(); }

  /// How well two devices are connected. In a sum over any set, one NVLink outweighs all PCIe
  /// distance, and one step of PCIe distance outweighs all NUMA locality.
  [[nodiscard]] std::int64_t strength(std::size_t a, std::size_t b) const {
    if (a == b || a >= extent() || b >= extent()) return 0;
    const DeviceLink link = pairs_[pair_of(a, b)];
    // A pair with NVLink does not talk over PCIe, and listings do not say how far apart it is.
    const PciePath path = link.nvlinks > 0 ? PciePath::board : link.pcie;
    const bool same_numa_node = numa_nodes_[a] && numa_nodes_[a] == numa_nodes_[b];
    return link.nvlinks * (std::int64_t{1} << 25U) + static_cast<std::int64_t>(path) * 2048 +
           (same_numa_node ? 1 : 0);
  }

  /// The sum over every pair in the set.
  [[nodiscard]] std::int64_t strength(DeviceSet devices) const {
    std::int64_t sum = 0;
    for (const std::size_t a : devices) {
      devices = devices - DeviceSet{a};
      for (const std::size_t b : devices) sum += strength(a, b);
    }
    return sum;
  }

  friend bool operator==(const DeviceLinks&, const DeviceLinks&) = default;

 private:
  static std::size_t pair_of(std::size_t a, std::size_t b) {
    return a > b ? a * (a - 1) / 2 + b : b * (b - 1) / 2 + a;
  }

  void cover(std::size_t device) {
    if (device >= max_devices_per_node) throw InvalidInput("a device position is above 63");
    if (device < extent()) return;
    pairs_.resize(device * (device + 1) / 2);
    numa_nodes_.resize(device + 1);
  }

  std::vector<DeviceLink> pairs_;  // the lower triangle, row by row
  std::vector<std::optional<std::uint16_t>> numa_nodes_;
};

}  // namespace accelsched
