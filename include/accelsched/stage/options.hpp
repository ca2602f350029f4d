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
  /// Always true.
  friend bool operator==(GivenExecutors, GivenExecutors) = default;
};

/// A fixed number of executors of the default profile, asked for at the start and held to the end.
struct UpfrontAllocation {
  /// How many to have. One that is lost or excluded is replaced.
  std::size_t executors = 1;

  /// Equal if the numbers are.
  friend bool operator==(UpfrontAllocation, UpfrontAllocation) = default;
};

/// How fast dynamic allocation raises a fleet's target. It always lowers it at once.
enum class Ramp : std::uint8_t {
  straight,  ///< to all that is needed, at once
  doubling,  ///< as Spark does: to 1, 3, 7, 15, ... while tasks are waiting
};

/// In what pieces dynamic allocation gives executors back.
enum class Grain : std::uint8_t {
  coarse,  ///< an executor is held whole until it has been idle for its timeout
  fine,    ///< what a task leaves, and no waiting task wants, is given back at once
};

/// Executors come and go with the tasks of each profile. An unset timeout never runs out.
struct DynamicAllocation {
  /// Whether executors go only whole, or shrink.
  Grain grain = Grain::coarse;
  /// How many executors of the default profile are kept even without tasks.
  std::size_t min_executors = 0;
  /// How many of the default profile are asked for until the first stage is submitted, or the first
  /// executor has been idle for its timeout.
  std::size_t initial_executors = 0;
  /// The cap on the executors of all profiles together. By default there is none.
  std::size_t max_executors = SIZE_MAX;
  /// The cap on each fleet's executors. By default there is none.
  std::size_t max_executors_per_profile = SIZE_MAX;
  /// The part of the tasks to find slots for, above 0 and at most 1. Barrier stages count whole.
  Quantity ratio = 1;

  /// Whether a target rises at once or by steps.
  Ramp ramp = Ramp::straight;
  /// For `Ramp::doubling`: how long tasks wait before the first rise.
  Duration backlog_timeout = std::chrono::seconds{1};
  /// For `Ramp::doubling`: the time between later rises.
  Duration sustained_backlog_timeout = std::chrono::seconds{1};

  /// How long an executor above its fleet's target stays idle before it goes. If one of the two
  /// timeouts below applies too, the longest counts.
  std::optional<Duration> idle_timeout = std::chrono::seconds{60};
  /// For an idle executor that holds cached data: see `StageScheduler::set_cached`.
  std::optional<Duration> cached_timeout{};
  /// For an idle executor whose output has been read, but could save a rerun until its graph is
  /// over. An executor whose output has yet to be read stays regardless.
  std::optional<Duration> shuffle_timeout = Duration::zero();

  /// Equal if every field is.
  friend bool operator==(const DynamicAllocation&, const DynamicAllocation&) = default;
};

/// Where executors come from.
using Supply = std::variant<GivenExecutors, UpfrontAllocation, DynamicAllocation>;

/// Which executors a stage may use.
enum class Reuse : std::uint8_t {
  exact,       ///< those of any profile that asks for the same container
  compatible,  ///< when those are full, also any that are at least as large
};

/// How long a stage waits for a slot at each distance from its data, before it goes further. The
/// waits add up.
struct LocalityWaits {
  /// The wait for a preferred executor, before others on its host will do.
  Duration executor = std::chrono::seconds{3};
  /// The wait for a preferred host, before others in its rack will do.
  Duration host = std::chrono::seconds{3};
  /// The wait for a preferred rack, before any executor will do.
  Duration rack = std::chrono::seconds{3};

  /// Equal if every field is.
  friend bool operator==(const LocalityWaits&, const LocalityWaits&) = default;
};

/// When failures put a device, an executor or a host out of use. A count of zero turns a rule off.
struct ExclusionRules {
  /// How many failures in a row exclude a device; or an executor, if the tasks have no device.
  std::uint32_t failures = 2;
  /// How many excluded devices exclude their executor. So does the last device that it has.
  std::uint32_t devices_per_executor = 2;
  /// How many executors that were excluded within `timeout` exclude their host.
  std::uint32_t executors_per_host = 2;
  /// How long such an exclusion lasts.
  Duration timeout = std::chrono::hours{1};

  /// Equal if every field is.
  friend bool operator==(const ExclusionRules&, const ExclusionRules&) = default;
};

/// When a running task is a straggler, and gets a second attempt. The defaults are Spark 4's.
struct Speculation {
  /// The part of a stage's tasks that must have succeeded first, from 0 to 1.
  Quantity quantile = Quantity::ratio(9, 10);
  /// A straggler has run for more than this many times the median of those.
  Quantity multiplier = 3;
  /// It has also run for more than this.
  Duration min_run_time = std::chrono::milliseconds{100};

  /// Equal if every field is.
  friend bool operator==(const Speculation&, const Speculation&) = default;
};

/// Which of a pool's stages gets the next slot.
enum class PoolOrder : std::uint8_t {
  fifo,  ///< the one that was submitted first
  fair,  ///< the one with the fewest running tasks
};

/// A group of stages. Pools share the slots by running tasks: first up to `min_share`, and then by
/// `weight`.
struct PoolSpec {
  /// What `Stage::pool` names it by. Stages that name no pool are in the one whose name is empty.
  std::string name{};
  /// The order of the stages within the pool.
  PoolOrder order = PoolOrder::fifo;
  /// A pool of twice the weight gets twice the running tasks. At least 1.
  std::uint32_t weight = 1;
  /// Until the pool runs this many tasks, it goes before the pools that have their own minimum.
  std::uint32_t min_share = 0;

  /// Equal if every field is.
  friend bool operator==(const PoolSpec&, const PoolSpec&) = default;
};

/// One application's settings.
struct StageSchedulerOptions {
  /// The default profile, for stages that name none. Its executors also run the task-only profiles.
  /// It must describe an executor unless `supply` is `GivenExecutors`.
  ResourceProfile profile{};
  /// The driver's own container, for `ExecutorLink::submit_driver`. Nothing of `profile` carries
  /// over to it.
  Request driver{.resources = {cpus(1)}};
  /// Whether the host adds executors as it likes, or the scheduler asks for them.
  Supply supply = GivenExecutors{};
  /// Whether a stage may also run on the larger executors of other profiles.
  Reuse reuse = Reuse::exact;
  /// How long tasks with preferences wait for a slot near their data.
  LocalityWaits locality{};
  /// When failures put hardware out of use.
  ExclusionRules exclusion{};
  /// The pools that need settings. Any other is made with the defaults when a stage names it,
  /// unless its name differs from one of these only in case, punctuation or a final "s".
  std::vector<PoolSpec> pools{};
  /// Whether output outlives its executor, whatever `Stage::keeps_output` says.
  bool has_shuffle_service = false;

  /// A stage fails when one of its tasks has failed this often; a barrier stage, when its tasks
  /// together have. At least 1.
  std::uint32_t max_failures = 4;
  /// How long a stage waits for enough executors before it ends as `timed_out`. It applies to
  /// barrier stages, and to others only while nothing runs and the wait may be a deadlock.
  Duration executor_timeout = std::chrono::minutes{10};
  /// Whether the scheduler indexes its executors and remembers answers. Without, it scans every
  /// executor each time and decides the same, far more slowly. That serves to rule out a stale
  /// cache.
  bool use_caches = true;
  /// A stage fails when one of its tasks has been running on this many executors that were lost,
  /// since it is then the likely cause. An executor that was being reclaimed or decommissioned does
  /// not count. At least 1.
  std::uint32_t max_executor_losses = 16;
  /// A stage fails when one of its tasks has been the first to find an input lost this often. At
  /// least 1.
  std::uint32_t max_fetch_failures = 4;
  /// If set, a straggler gets a second attempt on another host. A task of a barrier stage never
  /// does.
  std::optional<Speculation> speculation{};

  /// Equal if every field is.
  friend bool operator==(const StageSchedulerOptions&, const StageSchedulerOptions&) = default;
};

}  // namespace accelsched
