#pragma once

// What NVML says of GPUs at one moment. Any answer may be missing.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <accelsched/probe/inventory.hpp>

#include "nvml_calls.hpp"

namespace accelsched::probe::nvml {

/// Describes a status. It does not call `nvmlErrorString`, which in the toolkit's stub returns a
/// banner.
std::string explain(Status status);

/// Marks the GPU as failed. The first cause is the one kept.
void fail(Gpu& gpu, std::string cause);

std::optional<std::string> pci_address(const PciInfo& info);

/// Reads an NVML field that holds a count or a code. Empty if the driver does not give it.
std::optional<unsigned long long> field(const Calls& calls, Handle device, unsigned id);

Gpu read_gpu(const Calls& calls, Handle device, unsigned index, std::vector<std::string>& warnings);

/// `devices` has a handle for each GPU, or null for one that gave none.
std::vector<GpuLink> read_links(const Calls& calls, std::span<const Handle> devices,
                                std::span<const Gpu> gpus);

}  // namespace accelsched::probe::nvml
