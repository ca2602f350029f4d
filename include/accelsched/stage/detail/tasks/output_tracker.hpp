#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/executors/executor_table.hpp>
#include <accelsched/stage/detail/tasks/per_stage.hpp>

namespace accelsched::detail::stages {

/// Knows which executors hold the output of which finished tasks, as after a shuffle write.
class OutputTracker {
 public:
  explicit OutputTracker(ExecutorTable& executors) : executors_(executors) {}

  /// Must be called once for each stage, before any other call about it.
  void add_stage(StageId stage) { stages_.ensure(stage); }

  /// Whether the stage's output is recorded, because later stages read it from its executors.
  [[nodiscard]] bool is_tracked(StageId stage) const { return stages_[stage].is_tracked; }
  void track(StageId stage) { stages_[stage].is_tracked = true; }
  void untrack(StageId stage) {
    stages_[stage].is_tracked = false;
    drop_all(stage);
  }

  /// Whether a stage that reads this one's output has yet to finish.
  [[nodiscard]] bool is_needed(StageId stage) const { return stages_[stage].is_needed; }
  void set_needed(StageId stage, bool is_needed) {
    if (std::exchange(stages_[stage].is_needed, is_needed) == is_needed) return;
    for (const auto& entry : stages_[stage].tasks) executors_.note_output_change(entry.first);
  }

  [[nodiscard]] bool has_output(StageId stage) const { return !stages_[stage].tasks.empty(); }

  /// The stages that have output on an executor.
  [[nodiscard]] std::span<const StageId> stages_on(std::size_t slot) const {
    if (slot >= on_executor_.size()) return {};
    return on_executor_[slot];
  }

  void note_finished(StageId stage, std::uint32_t task, NodeId executor) {
    if (!is_tracked(stage)) return;
    std::vector<std::uint32_t>& there = stages_[stage].tasks[executor];
    if (there.empty()) {
      if (executor.slot >= on_executor_.size()) on_executor_.resize(executor.slot + 1);
      on_executor_[executor.slot].push_back(stage);
    }
    there.push_back(task);
  }

  /// Forgets the stage's output on an executor that is going. Returns the tasks that made it.
  std::vector<std::uint32_t> drop_on(StageId stage, NodeId executor) {
    std::erase(on_executor_[executor.slot], stage);
    return std::move(stages_[stage].tasks.extract(executor).mapped());
  }

  void drop_all(StageId stage) {
    for (const auto& entry : std::exchange(stages_[stage].tasks, {})) {
      std::erase(on_executor_[entry.first.slot], stage);
      executors_.note_output_change(entry.first);
    }
  }

 private:
  struct Output {
    bool is_tracked = false;
    bool is_needed = false;
    /// The finished tasks, by the executor that holds their output.
    std::map<NodeId, std::vector<std::uint32_t>> tasks{};
  };

  ExecutorTable& executors_;
  PerStage<Output> stages_;
  /// By the executor's slot.
  std::vector<std::vector<StageId>> on_executor_;
};

}  // namespace accelsched::detail::stages
