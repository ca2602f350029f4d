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
enum class Locality : std::uint8_t {
  executor,  ///< on an executor that it prefers
  host,      ///< on a host that it prefers
  rack,      ///< in a rack that it prefers
  any,       ///< anywhere else
};

/// What the tasks of a barrier stage know of each other. Both lists go by task index, and tasks on
/// one host have neighbouring indices.
struct BarrierPeers {
  /// The address of each task's executor.
  std::vector<std::string> peers{};
  /// Each task's rank in the collective. `ranks[i].rank` is `i`.
  std::vector<Rank> ranks{};
};

/// Run this task. Its resources are held already.
struct Launch {
  /// The attempt, which the host names when it reports how the task ended.
  TaskId task{};
  /// Where to run it.
  ExecutorId executor{};
  /// The executor's name, labels and devices.
  Node node;
  /// The task's devices, as positions in `node`'s list.
  DeviceSet devices{};
  /// How near to its data it runs.
  Locality locality = Locality::any;
  /// The task's peers. Null unless the stage is a barrier.
  std::shared_ptr<const BarrierPeers> barrier{};
  /// The `Stage::name` of its stage.
  std::string stage_name{};
  /// Whether an earlier attempt is still running. The first to succeed wins, and the other is
  /// killed.
  bool is_speculative = false;

  /// The addresses of the task's devices of one kind, such as "0" and "1".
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
  /// The attempt to stop. The host need not report its end.
  TaskId task{};
  /// Where it runs.
  ExecutorId executor{};

  /// Equal if every field is.
  friend bool operator==(const TaskKill&, const TaskKill&) = default;
};

/// A stage is over. Each stage ends exactly once.
struct StageEnd {
  /// Why it is over.
  enum class Result : std::uint8_t {
    finished,      ///< all its tasks have succeeded
    failed,        ///< it has used up `max_failures`, `max_executor_losses` or `max_fetch_failures`
    impossible,    ///< a barrier stage that can never fit
    timed_out,     ///< its executors did not come
    input_failed,  ///< a stage that it comes after did not finish
    cancelled,     ///< the host has called `cancel`
  };

  /// The stage that has ended.
  StageId stage{};
  /// Whether it finished, or why not.
  Result result = Result::finished;
  /// The cause, with its numbers. Empty if it finished.
  std::string message{};

  /// Equal if every field is.
  friend bool operator==(const StageEnd&, const StageEnd&) = default;
};

/// Stop this executor. The scheduler has forgotten it already.
struct ExecutorRelease {
  /// The id that it had.
  ExecutorId executor{};
  /// Its `ExecutorSpec::name`, which can no longer be looked up.
  std::string name{};

  /// Equal if every field is.
  friend bool operator==(const ExecutorRelease&, const ExecutorRelease&) = default;
};

/// Give part of an executor back. It never grows again.
struct ExecutorShrink {
  /// The executor that shrinks.
  ExecutorId executor{};
  /// What it keeps, the overhead included.
  ResourceVector resources{};
  /// The share that it keeps of each of its devices, by position: from 0 to 1.
  std::vector<Quantity> shares{};

  /// Equal if every field is.
  friend bool operator==(const ExecutorShrink&, const ExecutorShrink&) = default;
};

/// The executors to ask a cluster manager for. It replaces the fleet's earlier demand.
struct ExecutorDemand {
  /// The fleet, for the `ExecutorSpec` of each executor that comes.
  FleetId fleet{};
  /// What to ask for, for one executor.
  Request container{};
  /// The part of `container` that is not for tasks.
  ResourceVector overhead{};
  /// How many executors the fleet should have in all.
  std::size_t target = 0;
  /// How many more to get now. Requests that are still open count among them.
  std::size_t missing = 0;
  /// How many of the missing ones are needed before a barrier stage can start.
  std::size_t together = 0;

  /// Equal if every field is.
  friend bool operator==(const ExecutorDemand&, const ExecutorDemand&) = default;
};

/// The answer of `StageScheduler::decide`. Carry the lists out in the order of the fields.
struct StageDecisions {
  /// Tasks to stop, whose resources the launches may use.
  std::vector<TaskKill> kills{};
  /// Tasks to run.
  std::vector<Launch> launches{};
  /// Stages that are over.
  std::vector<StageEnd> ends{};
  /// Executors of which to give a part back.
  std::vector<ExecutorShrink> shrinks{};
  /// Executors to stop and give back.
  std::vector<ExecutorRelease> releases{};
  /// The fleets whose demand has changed. The last demand of any other still holds.
  std::vector<ExecutorDemand> demands{};
  /// When to call `decide` again if nothing happens before. Unset if only an event can matter.
  std::optional<Time> next_call{};
};

/// How a stage stands.
struct StageStatus {
  /// What its waiting tasks wait for.
  enum class Awaits : std::uint8_t {
    nothing,    ///< no task waits
    inputs,     ///< an earlier stage has yet to finish
    executors,  ///< the executors that it may use could not run it even if they were idle
    slots,      ///< its executors are busy, or stages ahead of it come first
    locality,   ///< there is room, but not near its data
  };

  /// How many tasks have yet to start. None if nothing needs them any more.
  std::size_t waiting = 0;
  /// How many tasks are running.
  std::size_t running = 0;
  /// How many tasks have succeeded. It falls if their output is lost.
  std::size_t finished = 0;
  /// Why the waiting tasks have not started.
  Awaits awaits = Awaits::nothing;
  /// How many of the running tasks have a second attempt.
  std::size_t speculative = 0;
  /// How it has ended, if it has. It may still run again for a later stage.
  std::optional<StageEnd::Result> result{};

  /// Equal if every field is.
  friend bool operator==(const StageStatus&, const StageStatus&) = default;
};

}  // namespace accelsched
