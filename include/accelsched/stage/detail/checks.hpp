#pragma once

// The checks that reject bad options and stages before anything has changed.

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <accelsched/detail/spelling.hpp>
#include <accelsched/placement/gang.hpp>
#include <accelsched/stage/detail/executors/fleets.hpp>
#include <accelsched/stage/options.hpp>
#include <accelsched/stage/stage.hpp>

namespace accelsched::detail::stages {

inline void expect_valid_timeout(std::optional<Duration> timeout, const char* what) {
  if (timeout) expect_valid(*timeout, what);
}

inline void expect_valid_rules(const DynamicAllocation& rules) {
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
  if (options.max_executor_losses == 0)
    throw InvalidInput("max_executor_losses must be at least 1");
  if (options.max_fetch_failures == 0) throw InvalidInput("max_fetch_failures must be at least 1");
  if (options.speculation) {
    if (options.speculation->quantile > 1)
      throw InvalidInput("the quantile for speculation must be at most 1");
    expect_valid(options.speculation->min_run_time, "the least run time for speculation");
  }
  expect_valid(options.executor_timeout, "the executor timeout");
  expect_valid(options.exclusion.timeout, "the exclusion timeout");
  for (const Duration wait :
       {options.locality.executor, options.locality.host, options.locality.rack}) {
    expect_valid(wait, "a locality wait");
  }
  if (const auto* rules = std::get_if<DynamicAllocation>(&options.supply)) {
    expect_valid_rules(*rules);
  }
  if (options.profile.executor) {
    static_cast<void>(slots_of(options.profile));
  } else if (!std::holds_alternative<GivenExecutors>(options.supply)) {
    throw InvalidInput("executors cannot be asked for, since the default profile describes none");
  }
  return options;
}

inline void expect_runnable(const Stage& stage, const Fleets& fleets) {
  const std::size_t most = stage.barrier ? max_gang_size : max_tasks_per_stage;
  if (stage.tasks > most) {
    throw InvalidInput("it must have at most " + std::to_string(most) + " tasks, not " +
                       std::to_string(stage.tasks));
  }
  if (!stage.preferences.empty() && stage.preferences.size() != stage.tasks) {
    throw InvalidInput("it has " + std::to_string(stage.tasks) + " tasks, but preferences for " +
                       std::to_string(stage.preferences.size()));
  }
  fleets.expect_runnable(fleets.profile_of(stage));
}

/// A pool that is not listed gets the defaults, and so a misspelt one would lose its settings.
inline void expect_well_spelt(const std::string& pool, const std::vector<PoolSpec>& listed) {
  if (pool.empty() || std::ranges::count(listed, pool, &PoolSpec::name) != 0) return;
  for (const PoolSpec& other : listed) {
    if (!other.name.empty() && is_spelt_alike(pool, other.name))
      throw InvalidInput("there is no pool '" + pool + "'" + did_you_mean(other.name));
  }
}

/// The error names the first stage that cannot run.
inline void expect_runnable(const StageGraph& graph, const Fleets& fleets,
                            const std::vector<PoolSpec>& pools) {
  for (const Stage& stage : graph.stages()) {
    try {
      expect_runnable(stage, fleets);
      expect_well_spelt(stage.pool, pools);
    } catch (const InvalidInput& error) {
      throw InvalidInput("stage '" + stage.name + "': " + error.what());
    }
  }
}

}  // namespace accelsched::detail::stages
