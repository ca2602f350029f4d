#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/device_links.hpp>
#include <accelsched/resource/device.hpp>

namespace accelsched::probe {

enum class ComputeMode : std::uint8_t { shared, exclusive_process, prohibited };

/// One compute instance of a GPU in MIG mode.
struct MigInstance {
  std::optional<std::string> uuid{};
  /// Its number on its GPU, as in `nvidia-smi -L`.
  std::optional<unsigned> index{};
  /// Such as "3g.40gb".
  std::optional<std::string> profile{};
  std::optional<unsigned> gpu_instance{};
  std::optional<unsigned> compute_instance{};
  /// Of the whole GPU instance, which several compute instances may share.
  std::optional<Bytes> memory{};
  std::optional<Bytes> free_memory{};

  friend bool operator==(const MigInstance&, const MigInstance&) = default;
};

/// One physical GPU. What its source does not say is left empty.
struct Gpu {
  std::optional<std::string> uuid{};
  /// `nvidia-smi`'s number for it, which need not be CUDA's.
  std::optional<unsigned> index{};
  /// Such as "0000:3b:00.0".
  std::optional<std::string> pci_address{};
  std::optional<std::string> model{};
  std::optional<Bytes> memory{};
  std::optional<ComputeCapability> capability{};
  /// This and the next are snapshots. They reserve nothing.
  std::optional<Bytes> free_memory{};
  std::optional<unsigned> utilisation_percent{};
  std::optional<std::uint16_t> numa_node{};
  /// The CPUs near it, such as "0-19,40-59".
  std::optional<std::string> cpu_affinity{};
  /// The closest network cards, if any are on its side of the machine.
  std::vector<std::string> nearest_nics{};
  /// "<cluster UUID>.<clique>", where NVLink reaches beyond the node.
  std::optional<std::string> nvlink_domain{};
  std::optional<Health> health{};
  /// Why it has failed.
  std::optional<std::string> fault{};
  std::optional<ComputeMode> compute_mode{};
  std::optional<bool> mig_mode{};
  std::vector<MigInstance> mig_instances{};

  friend bool operator==(const Gpu&, const Gpu&) = default;
};

/// What is known of the way between two GPUs.
struct GpuLink {
  /// Positions in `Inventory::gpus`, the lower first.
  std::size_t a = 0;
  std::size_t b = 0;
  /// Direct links, or the width of the narrower end if they meet at a switch.
  std::optional<std::uint8_t> nvlinks{};
  std::optional<PciePath> pcie{};
  /// Whether each can reach the other's memory.
  std::optional<bool> peer_access{};
  /// CUDA's order of peer links by speed, from 0 for the best.
  std::optional<unsigned> peer_rank{};

  friend bool operator==(const GpuLink&, const GpuLink&) = default;
};

/// The GPUs of one machine at one moment.
struct Inventory {
  std::vector<Gpu> gpus{};
  std::vector<GpuLink> links{};
  /// Why there are no GPUs. Empty if there are some.
  std::string reason{};
  std::vector<std::string> warnings{};

  friend bool operator==(const Inventory&, const Inventory&) = default;
};

/// Joins two accounts of one machine. GPUs are matched by UUID, else PCI address, else index, else
/// their order. Throws `InvalidInput` if the accounts disagree on what a GPU is or how it is wired.
/// For readings that change, such as free memory, `first` counts; a failure in either counts.
Inventory merge(Inventory first, const Inventory& second);

}  // namespace accelsched::probe
