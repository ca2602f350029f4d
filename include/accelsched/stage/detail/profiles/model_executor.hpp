#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/cluster/node_state.hpp>
#include <accelsched/stage/profile.hpp>

namespace accelsched::detail {

/// The least that an executor granted for a profile is sure to have.
struct ModelExecutor {
  std::vector<Device> devices{};
  NodeState idle{};

  explicit ModelExecutor(const ResourceProfile& profile) {
    const Request container = container_of(profile);
    idle.free = profile.executor->resources;
    for (const DeviceRequest& request : container.devices) {
      const DeviceRequest* task = profile.task.devices.find(request.kind);
      if (task != nullptr && request.share.is_zero() && !task->share.is_zero()) {
        throw InvalidInput("the executor has " + request.kind +
                           " devices by memory, so its tasks must ask for them by memory too");
      }
      Bytes size = request.share.is_zero() ? request.memory : request.min_memory;
      if (size.is_zero() && task != nullptr) size = task->memory;
      devices.insert(devices.end(), request.count,
                     {.kind = request.kind,
                      .model = request.models.empty() ? "" : request.models.front(),
                      .memory = std::max(size, request.min_memory),
                      .capability = request.min_capability});
      const Quantity part = size >= request.min_memory
                                ? Quantity{1}
                                : Quantity::ratio(size.units(), request.min_memory.units());
      idle.free_shares.resize(devices.size(), request.share.is_zero() ? part : request.share);
    }
  }
};

}  // namespace accelsched::detail
