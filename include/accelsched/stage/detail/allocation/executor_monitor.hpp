#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <accelsched/stage/detail/stages/stage_dag.hpp>

namespace accelsched::detail::stages {

/// Says what an executor is still needed for, and so when it, or part of it, could be given back.
/// It keeps no state of its own.
class ExecutorMonitor {
 public:
  ExecutorMonitor(const ExecutorTable& executors, const OutputTracker& outputs, const StageDag& dag)
      : executors_(executors), outputs_(outputs), dag_(dag) {}

  /// Whether it holds cached data, or output that a stage still needs.
  [[nodiscard]] bool holds_data(std::size_t slot) const {
    return executors_[slot].has_cached_data ||
           std::ranges::any_of(outputs_.stages_on(slot),
                               [&](StageId stage) { return outputs_.is_needed(stage); });
  }

  /// When an idle executor may go. Nothing if a timeout that applies to it never runs out.
  [[nodiscard]] std::optional<Time> timeout_of(std::size_t slot,
                                               const DynamicAllocation& rules) const {
    const Executor& executor = executors_[slot];
    std::optional<Duration> longest = rules.idle_timeout;
    if (rules.grain == Grain::fine && executor.has_run) longest = Duration{};
    const auto extend = [&](std::optional<Duration> timeout) {
      longest = longest && timeout ? std::optional{std::max(*longest, *timeout)} : std::nullopt;
    };
    if (executor.has_cached_data) extend(rules.cached_timeout);
    for (const StageId stage : outputs_.stages_on(slot)) {
      extend(outputs_.is_needed(stage) ? std::nullopt : rules.shuffle_timeout);
    }
    return longest ? std::optional{executor.idle_since + *longest} : std::nullopt;
  }

  /// What an executor that runs `tasks` can give back, if anything: its free CPUs and devices. Any
  /// other resource goes only if every task names it and no data is held, since a task may use
  /// what it does not name, as it does the heap.
  [[nodiscard]] std::optional<NodeState> surplus_of(
      NodeId id, std::span<const RunningTasks::Entry> tasks) const {
    if (awaits_readers(id.slot, tasks)) return std::nullopt;
    const NodeState& state = executors_.cluster().state(id);
    NodeState surplus{.free_shares = state.free_shares};
    state.free.for_each([&](std::string_view name, Amount amount) {
      const auto names_it = [&](const RunningTasks::Entry& each) {
        return each.stage->task_class().task().resources.units_of(name) != 0;
      };
      const bool is_unused = !tasks.empty() && !holds_data(id.slot) &&
                             std::all_of(tasks.begin(), tasks.end(), names_it);
      if (name == cpus_name || is_unused) surplus.free.set({std::string(name), amount});
    });
    const bool has_share = std::any_of(state.free_shares.begin(), state.free_shares.end(),
                                       [](Quantity share) { return !share.is_zero(); });
    return has_share || !surplus.free.empty() ? std::optional{surplus} : std::nullopt;
  }

 private:
  /// Whether a later stage will run on the same fleet and read from this executor. It must then
  /// stay whole: shrunk, it could not run that stage, and might leave no room for one that can.
  [[nodiscard]] bool awaits_readers(std::size_t slot,
                                    std::span<const RunningTasks::Entry> tasks) const {
    const auto is_read_here = [&](StageId stage) {
      return dag_.has_reader_on(stage, *executors_[slot].fleet);
    };
    return std::ranges::any_of(outputs_.stages_on(slot), is_read_here) ||
           std::ranges::any_of(tasks, is_read_here, [](auto each) { return each.stage->id(); });
  }

  const ExecutorTable& executors_;
  const OutputTracker& outputs_;
  const StageDag& dag_;
};

}  // namespace accelsched::detail::stages
