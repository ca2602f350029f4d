#pragma once

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include <accelsched/stage/detail/pools.hpp>

namespace accelsched::detail::stages {

inline void expect_valid_timeout(std::optional<Duration> timeout, const char* what) {
  if (timeout) expect_valid(*timeout, what);
}

inline void expect_consistent(const DynamicAllocation& rules) {
  const std::size_t most = std::min(rules.max_executors, rules.max_executors_per_profile);
  if (most == 0) throw InvalidInput("the maximum number of executors is zero");
  if (std::max(rules.min_executors, rules.initial_executors) > most) {
    throw InvalidInput("the minimum or initial number of executors is above the maximum");
  }
  if (rules.ratio.is_zero() || rules.ratio > 1) {
    throw InvalidInput("the allocation ratio must be above 0 and at most 1");
  }
  expect_valid(rules.backlog_timeout, "the backlog timeout");
  expect_valid(rules.sustained_backlog_timeout, "the sustained backlog timeout");
  expect_valid_timeout(rules.idle_timeout, "the idle timeout");
  expect_valid_timeout(rules.cached_timeout, "the cached timeout");
  expect_valid_timeout(rules.shuffle_timeout, "the shuffle timeout");
}

inline StageSchedulerOptions checked(StageSchedulerOptions options) {
  if (options.max_failures == 0) throw InvalidInput("max_failures must be at least 1");
  expect_valid(options.executor_timeout, "the executor timeout");
  expect_valid(options.exclusion.timeout, "the exclusion timeout");
  for (const Duration wait :
       {options.locality.executor, options.locality.host, options.locality.rack}) {
    expect_valid(wait, "a locality wait");
  }
  if (const auto* rules = std::get_if<DynamicAllocation>(&options.supply))
    expect_consistent(*rules);
  if (options.profile.executor) {
    static_cast<void>(slots_of(options.profile));
  } else if (!std::holds_alternative<GivenExecutors>(options.supply)) {
    throw InvalidInput("executors cannot be asked for, since the default profile describes none");
  }
  return options;
}

/// Everything that the parts of a stage scheduler share.
struct Books {
  Books(StageSchedulerOptions given_options, AnyPolicy given_policy)
      : options(checked(std::move(given_options))), policy(std::move(given_policy)) {}

  /// The task that holds an allocation.
  struct Holder {
    StageRun* stage = nullptr;
    std::uint32_t task = 0;
  };

  StageSchedulerOptions options;
  /// Null under any other supply.
  const DynamicAllocation* dynamic = std::get_if<DynamicAllocation>(&options.supply);
  bool is_given = std::holds_alternative<GivenExecutors>(options.supply);
  AnyPolicy policy;

  Fleets fleets{options.profile};
  Executors executors;
  Works works{options, fleets, executors, policy};
  Pools pools{options.pools};
  SlotTable<StageId, StageRun> stages;
  /// By the allocation's slot.
  std::vector<Holder> holders;
  std::uint64_t submissions = 0;
  std::size_t running = 0;

  Time now = min_time;
  StageDecisions decisions;
  /// Set by a change that a pass which has just ended would have acted on.
  bool is_disturbed = false;

  void advance_to(Time time) {
    expect_valid(time, "the time");
    now = std::max(now, time);
  }

  /// Asks for another call no later than that.
  void call_by(Time time) {
    decisions.next_call = std::min(decisions.next_call.value_or(never), time);
  }

  /// Null unless that attempt is running.
  [[nodiscard]] StageRun* stage_running(TaskId id) {
    StageRun* stage = stages.find(id.stage);
    const bool runs = stage != nullptr && id.index < stage->tasks.size() &&
                      stage->tasks[id.index].phase == Task::Phase::running &&
                      stage->tasks[id.index].attempts == id.attempt;
    return runs ? stage : nullptr;
  }

  [[nodiscard]] const Placement& placement_of(const StageRun& stage, std::uint32_t task) const {
    return executors.cluster().allocation(stage.tasks[task].allocation).placement;
  }

  [[nodiscard]] std::vector<Holder> tasks_on(NodeId id) const {
    std::vector<Holder> found;
    for (const Allocation& held : executors.cluster().allocations_on(id)) {
      if (held.id != executors[id.slot].withheld) found.push_back(holders[held.id.slot]);
    }
    return found;
  }

  /// Brings the stage's place in line, and its part in the demand, up to date.
  void refile(StageRun& stage) {
    pools.refile(stage);
    const std::size_t load = stage.counted + (stage.is_ready ? stage.waiting() : 0);
    stage.work->load += load - std::exchange(stage.load, load);
    if (stage.place_in_line) return;
    stage.short_since.reset();
    if (!stage.claims.empty()) drop_claims(stage);
  }

  void drop_claims(StageRun& stage) {
    for (const NodeId id : std::exchange(stage.claims, {})) {
      if (executors.cluster().contains(id)) executors.set_claimed(id.slot, false);
    }
    for (Fleet* fleet : stage.work->fleets()) {
      if (fleet->gatherer == &stage) fleet->gatherer = nullptr;
    }
  }
};

}  // namespace accelsched::detail::stages
