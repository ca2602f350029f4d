#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/refusal.hpp>
#include <accelsched/placement/ranks.hpp>
#include <accelsched/scheduling/time.hpp>
#include <accelsched/stage/executor.hpp>
#include <accelsched/stage/stage.hpp>

namespace accelsched {

/// How near a task runs to its data. One without preferences runs at `any`.
enum class Locality : std::uint8_t { executor, host, rack, any };

/// What the tasks of a barrier stage know of each other. Both lists go by task index, and tasks on
/// one host have neighbouring indices.
struct BarrierPeers {
  /// The address of each task's executor.
  std::vector<std::string> peers{};
  std::vector<Rank> ranks{};
};

/// Run this task. Its resources are held already.
struct Launch {
  TaskId task{};
  ExecutorId executor{};
  /// The executor's name, labels and devices.
  Node node;
  DeviceSet devices{};
  Locality locality = Locality::any;
  /// Null unless the stage is a barrier.
  std::shared_ptr<const BarrierPeers> barrier{};

  [[nodiscard]] std::vector<std::string> addresses(std::string_view kind = gpu_kind) const {
    std::vector<std::string> found;
    for (const std::size_t position : devices) {
      Device device = node.device(position);
      if (device.kind == kind) found.push_back(std::move(device.address));
    }
    return found;
  }
};

/// Stop this task now. Its resources count as free already.
struct TaskKill {
  TaskId task{};
  ExecutorId executor{};

  friend bool operator==(const TaskKill&, const TaskKill&) = default;
};

/// Each stage gets one of these.
struct StageEnd {
  enum class Result : std::uint8_t {
    finished,
    failed,        ///< it has used up `max_failures`
    impossible,    ///< a barrier stage that can never fit
    timed_out,     ///< its executors did not come
    input_failed,  ///< a stage that it comes after did not finish
    cancelled,
  };

  StageId stage{};
  Result result = Result::finished;
  /// The cause, with its numbers. Empty if it finished.
  std::string message{};

  friend bool operator==(const StageEnd&, const StageEnd&) = default;
};

/// Stop this executor. The scheduler has forgotten it already.
struct ExecutorRelease {
  ExecutorId executor{};
  std::string name{};

  friend bool operator==(const ExecutorRelease&, const ExecutorRelease&) = default;
};

/// From now on this executor holds no more than this.
struct ExecutorShrink {
  ExecutorId executor{};
  /// With the overhead.
  ResourceVector resources{};
  /// For each of its devices.
  std::vector<Quantity> shares{};

  friend bool operator==(const ExecutorShrink&, const ExecutorShrink&) = default;
};

/// The executors to ask a cluster manager for. It replaces the fleet's earlier demand.
struct ExecutorDemand {
  FleetId fleet{};
  /// For one executor, and the part of it that is not for tasks.
  Request container{};
  ResourceVector overhead{};
  /// How many it should have in all, and how many of those it lacks.
  std::size_t target = 0;
  std::size_t missing = 0;
  /// So many of the missing ones are needed before a barrier stage can start.
  std::size_t together = 0;

  friend bool operator==(const ExecutorDemand&, const ExecutorDemand&) = default;
};

/// To be carried out in this order.
struct StageDecisions {
  std::vector<TaskKill> kills{};
  std::vector<Launch> launches{};
  std::vector<StageEnd> ends{};
  std::vector<ExecutorShrink> shrinks{};
  std::vector<ExecutorRelease> releases{};
  /// Those that have changed.
  std::vector<ExecutorDemand> demands{};
  /// When to call `decide` again if nothing happens before.
  std::optional<Time> next_call{};
};

/// How a stage stands.
struct StageStatus {
  /// What its waiting tasks wait for.
  enum class Awaits : std::uint8_t {
    nothing,
    inputs,     ///< an earlier stage has yet to finish
    executors,  ///< those that it may use could not run it even if they were idle
    slots,      ///< they are busy, or stages ahead of it come first
    locality,   ///< there is room, but not near its data
  };

  std::size_t waiting = 0;
  std::size_t running = 0;
  std::size_t finished = 0;
  Awaits awaits = Awaits::nothing;

  friend bool operator==(const StageStatus&, const StageStatus&) = default;
};

}  // namespace accelsched
