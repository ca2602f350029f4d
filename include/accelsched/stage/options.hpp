#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <accelsched/scheduling/time.hpp>
#include <accelsched/stage/profile.hpp>

namespace accelsched {

/// The executors are those that the host has added. None is asked for or given back.
struct GivenExecutors {
  friend bool operator==(GivenExecutors, GivenExecutors) = default;
};

/// So many executors of the default profile, asked for at the start and held to the end.
struct UpfrontAllocation {
  std::size_t executors = 1;

  friend bool operator==(UpfrontAllocation, UpfrontAllocation) = default;
};

enum class Ramp : std::uint8_t {
  straight,  ///< all that is needed, at once
  doubling,  ///< as Spark: 1, 3, 7, 15, ... while tasks are waiting
};

enum class Grain : std::uint8_t {
  coarse,  ///< an executor is held whole until it has been idle for its timeout
  fine,    ///< what a task leaves, and no waiting task wants, is given back at once
};

/// Executors come and go with the tasks of each profile. An unset timeout never runs out.
struct DynamicAllocation {
  Grain grain = Grain::coarse;
  /// Of the default profile only.
  std::size_t min_executors = 0;
  std::size_t initial_executors = 0;
  /// Over all profiles together, and for each.
  std::size_t max_executors = SIZE_MAX;
  std::size_t max_executors_per_profile = SIZE_MAX;
  /// The part of the tasks to find slots for, above 0 and at most 1. Barrier stages count whole.
  Quantity ratio = 1;

  Ramp ramp = Ramp::straight;
  /// For `Ramp::doubling`: the wait before the first rise, and between later ones.
  Duration backlog_timeout = std::chrono::seconds{1};
  Duration sustained_backlog_timeout = std::chrono::seconds{1};

  /// An idle executor goes after the longest of those that apply to it.
  std::optional<Duration> idle_timeout = std::chrono::seconds{60};
  std::optional<Duration> cached_timeout{};
  /// For output that has been read, until its graph is over. Output that is still needed stays.
  std::optional<Duration> shuffle_timeout = Duration::zero();

  friend bool operator==(const DynamicAllocation&, const DynamicAllocation&) = default;
};

/// Where executors come from.
using Supply = std::variant<GivenExecutors, UpfrontAllocation, DynamicAllocation>;

/// Which executors a stage may use.
enum class Reuse : std::uint8_t {
  exact,       ///< those of any profile that asks for the same container
  compatible,  ///< when those are full, also any that are at least as large
};

/// How long a stage waits for a slot at each distance from its data, before it goes further.
struct LocalityWaits {
  Duration executor = std::chrono::seconds{3};
  Duration host = std::chrono::seconds{3};
  Duration rack = std::chrono::seconds{3};

  friend bool operator==(const LocalityWaits&, const LocalityWaits&) = default;
};

/// When failures put a device, an executor or a host out of use. Zero turns a rule off.
struct ExclusionRules {
  /// Failures in a row on a device; or on an executor, by tasks that have no device.
  std::uint32_t failures = 2;
  std::uint32_t devices_per_executor = 2;
  std::uint32_t executors_per_host = 2;
  Duration timeout = std::chrono::hours{1};

  friend bool operator==(const ExclusionRules&, const ExclusionRules&) = default;
};

enum class PoolOrder : std::uint8_t {
  fifo,  ///< by submission
  fair,  ///< the stage with the fewest running tasks first
};

/// Pools share the slots by running tasks: first up to `min_share`, and then by `weight`.
struct PoolSpec {
  std::string name{};
  PoolOrder order = PoolOrder::fifo;
  std::uint32_t weight = 1;
  std::uint32_t min_share = 0;

  friend bool operator==(const PoolSpec&, const PoolSpec&) = default;
};

/// One application's settings.
struct StageSchedulerOptions {
  /// For stages that name none. Its executors also run the task-only profiles.
  ResourceProfile profile{};
  /// The driver's own container. Nothing of `profile` carries over to it.
  Request driver{.resources = {cpus(1)}};
  Supply supply = GivenExecutors{};
  Reuse reuse = Reuse::exact;
  LocalityWaits locality{};
  ExclusionRules exclusion{};
  /// A pool that is not listed is made when it is first named.
  std::vector<PoolSpec> pools{};
  /// Whether output outlives its executor, whatever `Stage::keeps_output` says.
  bool has_shuffle_service = false;

  /// A stage fails when one of its tasks has failed this often; a barrier stage, when it has.
  std::uint32_t max_failures = 4;
  /// How long a barrier stage waits for executors, or another that may be waiting in vain.
  Duration executor_timeout = std::chrono::minutes{10};

  friend bool operator==(const StageSchedulerOptions&, const StageSchedulerOptions&) = default;
};

}  // namespace accelsched
