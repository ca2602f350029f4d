#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/handles.hpp>
#include <accelsched/cluster/node.hpp>

namespace accelsched {

using ExecutorId = Handle<struct ExecutorTag>;

/// An executor as a node of `StageScheduler::executors()`, and the way back. It is not its host.
constexpr NodeId as_node(ExecutorId id) { return {id.slot, id.generation}; }
constexpr ExecutorId as_executor(NodeId id) { return {id.slot, id.generation}; }

/// The executors of all the profiles that ask for the same container. The default value stands for
/// those of the application's default profile.
enum class FleetId : std::uint32_t {};

struct ExecutorSpec {
  /// Unique among those that are there.
  std::string name{};
  /// By default, the name.
  std::string host{};
  std::string rack{};
  /// How the other tasks of a barrier stage reach it. By default, the host.
  std::string address{};
  FleetId fleet{};

  /// What its tasks share, without the overhead. If empty, what the fleet's profile asks for.
  ResourceVector resources{};
  /// Likewise. Where the profile asks for part of a device, the tasks share only that part.
  std::vector<Device> devices{};
  DeviceLinks links{};
  /// "host" and "rack" are set from the fields above.
  Labels labels{};

  friend bool operator==(const ExecutorSpec&, const ExecutorSpec&) = default;
};

/// What gets no new tasks: `{.host = "a"}`, `{.executor = id}` or `{.executor = id, .device = 3}`.
struct Exclusion {
  std::string host{};
  ExecutorId executor{};
  /// A position in the executor's list.
  std::optional<std::size_t> device{};

  friend auto operator<=>(const Exclusion&, const Exclusion&) = default;
};

}  // namespace accelsched
