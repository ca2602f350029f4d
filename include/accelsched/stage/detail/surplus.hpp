#pragma once

// What an executor holds that it could do without.

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include <accelsched/stage/detail/books.hpp>

namespace accelsched::detail::stages {

/// Cached data, or output that a stage still needs.
inline bool holds_data(const Executor& executor) {
  return executor.has_cached_data ||
         std::any_of(executor.outputs.begin(), executor.outputs.end(),
                     [](const StageRun* stage) { return stage->is_retained; });
}

/// When an idle executor may go. Nothing if a timeout that applies never runs out.
inline std::optional<Time> due_of(const Executor& executor, const DynamicAllocation& rules) {
  std::optional<Duration> longest = rules.idle_timeout;
  if (rules.grain == Grain::fine && executor.has_run) longest = Duration{};
  const auto extend = [&](std::optional<Duration> timeout) {
    longest = longest && timeout ? std::optional{std::max(*longest, *timeout)} : std::nullopt;
  };
  if (executor.has_cached_data) extend(rules.cached_timeout);
  for (const StageRun* stage : executor.outputs) {
    extend(stage->is_retained ? std::nullopt : rules.shuffle_timeout);
  }
  return longest ? std::optional{executor.idle_since + *longest} : std::nullopt;
}

/// Whether a later stage will run on the same fleet and read from this executor. It must then stay
/// whole, or what it keeps could leave the cluster no room for a new one.
inline bool awaits_readers(const Executor& executor, std::span<const Books::Holder> tasks) {
  const auto is_read_here = [&](const StageRun* stage) {
    const auto runs_here = [&](const StageRun* reader) {
      return reader->is_wanted && reader->work->fleet == executor.fleet;
    };
    return stage->keeps_output &&
           std::any_of(stage->readers.begin(), stage->readers.end(), runs_here);
  };
  return std::any_of(executor.outputs.begin(), executor.outputs.end(), is_read_here) ||
         std::any_of(tasks.begin(), tasks.end(),
                     [&](auto each) { return is_read_here(each.stage); });
}

/// The part of what is free that can be given back, if any. What some task does not name, it may be
/// using all the same, as it does the heap.
inline std::optional<NodeState> surplus_of(const Executor& executor, const NodeState& state,
                                           std::span<const Books::Holder> tasks) {
  if (awaits_readers(executor, tasks)) return std::nullopt;
  NodeState surplus{.free_shares = state.free_shares};
  state.free.for_each([&](std::string_view name, Amount amount) {
    const auto names_it = [&](const Books::Holder& each) {
      return each.stage->work->task.resources.units_of(name) != 0;
    };
    const bool is_unused = !tasks.empty() && !holds_data(executor) &&
                           std::all_of(tasks.begin(), tasks.end(), names_it);
    if (name == cpus_name || is_unused) surplus.free.set({std::string(name), amount});
  });
  const bool has_share = std::any_of(state.free_shares.begin(), state.free_shares.end(),
                                     [](Quantity share) { return !share.is_zero(); });
  return has_share || !surplus.free.empty() ? std::optional{surplus} : std::nullopt;
}

}  // namespace accelsched::detail::stages
