#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <accelsched/resource/device_set.hpp>
#include <accelsched/resource/quantity.hpp>

namespace accelsched {

inline constexpr std::string_view gpu_kind = "gpu";

/// CUDA's major and minor version, or another vendor's equivalent. 0.0 means unknown.
struct ComputeCapability {
  std::uint16_t major = 0;
  std::uint16_t minor = 0;

  friend constexpr auto operator<=>(ComputeCapability, ComputeCapability) = default;
};

enum class Health : std::uint8_t { healthy, failed };

/// One schedulable accelerator.
struct Device {
  std::string kind{gpu_kind};
  /// Unique among the node's devices of this kind. If empty, it becomes "0", "1", ... in turn.
  std::string address{};
  std::string model{};
  /// Zero means unknown: such a device meets no request that mentions device memory.
  Bytes memory{};
  ComputeCapability capability{};
  Health health = Health::healthy;

  friend bool operator==(const Device&, const Device&) = default;
};

/// `count` identical devices, for describing a node.
inline std::vector<Device> devices(std::string_view kind, int count, std::string_view model = {},
                                   Bytes memory = {}, ComputeCapability capability = {}) {
  if (count < 0 || std::cmp_greater(count, max_devices_per_node)) {
    throw InvalidInput("a node has 0 to 64 devices, not " + std::to_string(count));
  }
  return {static_cast<std::size_t>(count), Device{.kind = std::string(kind),
                                                  .model = std::string(model),
                                                  .memory = memory,
                                                  .capability = capability}};
}

inline std::vector<Device> gpus(int count, std::string_view model = {}, Bytes memory = {},
                                ComputeCapability capability = {}) {
  return devices(gpu_kind, count, model, memory, capability);
}

/// Joins lists for a mixed node: `gpus(4, "A100") + devices("fpga", 2)`.
inline std::vector<Device> operator+(std::vector<Device> first, const std::vector<Device>& second) {
  first.reserve(first.size() + second.size());
  for (const Device& device : second) first.push_back(device);
  return first;
}

inline std::string to_string(ComputeCapability capability) {
  return std::to_string(capability.major) + "." + std::to_string(capability.minor);
}

}  // namespace accelsched
