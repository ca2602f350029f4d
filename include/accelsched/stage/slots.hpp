#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <accelsched/placement/detail/room.hpp>
#include <accelsched/stage/profile.hpp>

namespace accelsched {

/// Part of an executor that stays idle even when every slot is taken.
struct Waste {
  /// A resource or a kind of device.
  std::string resource{};
  Amount idle{};
  Amount of{};

  friend bool operator==(const Waste&, const Waste&) = default;
};

/// How many tasks run at once on one executor.
struct Slots {
  std::size_t count = 0;
  /// The resource or kind of device that runs out first. CPUs win a tie, as in Spark.
  std::string limited_by{};
  /// CPUs and devices only: memory that no task names is still the executor's heap.
  std::vector<Waste> waste{};

  friend bool operator==(const Slots&, const Slots&) = default;
};

/// "1.4 of 2 gpu stay idle on every executor".
inline std::string to_string(const Waste& waste) {
  return to_string(waste.idle) + " of " + to_string(waste.of) + ' ' + waste.resource +
         " stay idle on every executor";
}

namespace detail {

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

inline void expect_task_fits(const Request& task, const Hardware& hardware, const NodeState& idle) {
  const auto reject = [](std::string_view name, Amount needed, Amount there) {
    throw InvalidInput("a task needs " + to_string(needed) + ' ' + std::string(name) +
                       ", but its executor has " + to_string(there));
  };
  if (task.resources.empty() && task.devices.empty()) throw InvalidInput("a task needs nothing");
  if (const auto lack = task.resources.shortage_in(idle.free)) {
    reject(lack->resource, lack->needed, lack->available);
  }
  for (const DeviceRequest& request : task.devices) {
    if (headroom_in(request, hardware, idle) > 0) continue;
    const DeviceSet there = hardware.healthy(request.kind);
    if (request.memory.is_zero() || there.size() < request.count) {
      const Quantity each = request.memory.is_zero() ? request.share : Quantity{1};
      reject(request.kind, each * request.count, idle.free_share_of(there));
    }
    throw InvalidInput("a task needs " + to_string(request.memory) + " of a " + request.kind +
                       ", which is more than its executor is sure to have");
  }
}

}  // namespace detail

/// Throws if the profile is task-only, or if not even one task fits. Tasks that ask for device
/// memory are counted against the least that the executor asks of its devices.
inline Slots slots_of(const ResourceProfile& profile) {
  const detail::ModelExecutor executor{profile};
  const Hardware hardware{executor.idle.free, executor.devices};
  const Request& task = profile.task;
  detail::expect_task_fits(task, hardware, executor.idle);
  const detail::Shape shape{task.resources, task.devices};
  const detail::Headroom room = detail::headroom(shape, hardware, executor.idle);
  Slots slots{room.tasks, std::string(room.limited_by)};

  const auto note_waste = [&](std::string_view name, Quantity each, Quantity all) {
    const Quantity idle = all - each * slots.count;
    // Thirds leave a billionth over, which is no waste.
    if (idle >= Quantity{0.001}) slots.waste.push_back({std::string(name), idle, all});
    return idle;
  };
  const Quantity task_cpus = task.resources.cpus();
  if (!task_cpus.is_zero() &&
      note_waste(cpus_name, task_cpus, executor.idle.free.cpus()) < task_cpus) {
    slots.limited_by = cpus_name;
  }
  for (const DeviceGroup& group : hardware.groups()) {
    const DeviceRequest* request = task.devices.find(group.kind);
    note_waste(group.kind,
               request != nullptr ? detail::share_on(group, *request) * request->count : Quantity{},
               executor.idle.free_share_of(group.members));
  }
  return slots;
}

}  // namespace accelsched
