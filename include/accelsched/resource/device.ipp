#pragma once

#include <utility>

#include <accelsched/resource/device.hpp>

namespace accelsched {

ACCELSCHED_INLINE std::vector<Device> devices(std::string_view kind, int count,
                                              std::string_view model, Bytes memory,
                                              ComputeCapability capability) {
  if (count < 0 || std::cmp_greater(count, max_devices_per_node)) {
    throw InvalidInput("a node has 0 to 64 devices, not " + std::to_string(count));
  }
  return {static_cast<std::size_t>(count), Device{.kind = std::string(kind),
                                                  .model = std::string(model),
                                                  .memory = memory,
                                                  .capability = capability}};
}

ACCELSCHED_INLINE std::vector<Device> gpus(int count, std::string_view model, Bytes memory,
                                           ComputeCapability capability) {
  return devices(gpu_kind, count, model, memory, capability);
}

ACCELSCHED_INLINE std::vector<Device> operator+(std::vector<Device> first,
                                                const std::vector<Device>& second) {
  first.reserve(first.size() + second.size());
  for (const Device& device : second) first.push_back(device);
  return first;
}

ACCELSCHED_INLINE std::string to_string(ComputeCapability capability) {
  return std::to_string(capability.major) + "." + std::to_string(capability.minor);
}

}  // namespace accelsched
