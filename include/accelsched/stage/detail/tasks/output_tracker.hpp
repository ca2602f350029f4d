#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/executors/executor_table.hpp>
#include <accelsched/stage/detail/tasks/per_stage.hpp>

namespace accelsched::detail::stages {

/// Knows where the output of finished tasks is, as after a shuffle write.
///
/// Output is in the *store* of the executor that wrote it, which goes by that executor's id. With a
/// shuffle service, a store is on the executor's host and outlives the executor.
class OutputTracker {
 public:
  OutputTracker(ExecutorTable& executors, bool has_shuffle_service)
      : executors_(executors), has_shuffle_service_(has_shuffle_service) {}

  [[nodiscard]] bool has_shuffle_service() const { return has_shuffle_service_; }

  // Stages

  /// Must be called once for each stage, before any other call about it.
  void add_stage(StageId stage) { stages_.ensure(stage); }

  /// Whether the stage's output is recorded, because later stages may read it from its stores.
  [[nodiscard]] bool is_tracked(StageId stage) const { return stages_[stage].is_tracked; }
  /// Whether that output goes when its executor does.
  [[nodiscard]] bool is_on_executors(StageId stage) const {
    return is_tracked(stage) && !has_shuffle_service_;
  }
  void track(StageId stage) { stages_[stage].is_tracked = true; }
  void untrack(StageId stage) {
    stages_[stage].is_tracked = false;
    drop_all(stage);
  }

  /// Whether the stage is retained, or a stage that reads its output has yet to finish.
  [[nodiscard]] bool is_needed(StageId stage) const { return stages_[stage].is_needed; }
  void set_needed(StageId stage, bool is_needed) {
    if (std::exchange(stages_[stage].is_needed, is_needed) == is_needed) return;
    for (const auto& entry : stages_[stage].tasks) executors_.note_output_change(entry.first);
  }

  [[nodiscard]] bool has_output_on_executors(StageId stage) const {
    return !has_shuffle_service_ && !stages_[stage].tasks.empty();
  }

  /// How many of the stage's stores pass the test.
  template <class Predicate>
  [[nodiscard]] std::size_t count_stores(StageId stage, Predicate test) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        stages_[stage].tasks, [&](const auto& it) { return test(it.first); }));
  }

  /// Nothing if the task's output is not recorded.
  [[nodiscard]] std::optional<NodeId> store_of(StageId stage, std::uint32_t task) const {
    for (const auto& [store, tasks] : stages_[stage].tasks) {
      if (std::ranges::find(tasks, task) != tasks.end()) return store;
    }
    return std::nullopt;
  }

  // Stores

  /// The stages whose output would go with the executor.
  [[nodiscard]] std::span<const StageId> stages_on(std::size_t slot) const {
    if (slot >= on_executor_.size()) return {};
    return on_executor_[slot];
  }

  [[nodiscard]] std::vector<StageId> stages_in(NodeId store) const {
    if (const auto served = served_.find(store); served != served_.end())
      return served->second.stages;
    if (!executors_.cluster().contains(store)) return {};
    return {stages_on(store.slot).begin(), stages_on(store.slot).end()};
  }

  [[nodiscard]] std::vector<NodeId> stores_on(const std::string& host) const {
    std::vector<NodeId> stores;
    for (const auto& [store, served] : served_) {
      if (served.host == host) stores.push_back(store);
    }
    for (const std::uint32_t slot : executors_.named(Locality::host, host)) {
      if (!stages_on(slot).empty()) stores.push_back(executors_.cluster().id_at(slot));
    }
    return stores;
  }

  /// How many tasks would have to run again for a later stage if the executor went.
  [[nodiscard]] std::size_t needed_outputs_on(NodeId executor) const {
    std::size_t count = 0;
    for (const StageId stage : stages_on(executor.slot))
      count += is_needed(stage) ? stages_[stage].tasks.at(executor).size() : 0;
    return count;
  }

  // Changes

  /// Without a shuffle service, the store's executor must be there.
  void put(StageId stage, std::uint32_t task, NodeId store) {
    if (!is_tracked(stage)) return;
    std::vector<std::uint32_t>& there = stages_[stage].tasks[store];
    if (there.empty()) list_of(store).push_back(stage);
    there.push_back(task);
  }

  /// Forgets the stage's output in a store that has some. Returns the tasks that made it.
  std::vector<std::uint32_t> take(StageId stage, NodeId store) {
    unlist(stage, store);
    return std::move(stages_[stage].tasks.extract(store).mapped());
  }

  void drop_all(StageId stage) {
    for (const auto& entry : std::exchange(stages_[stage].tasks, {})) unlist(stage, entry.first);
  }

 private:
  struct Output {
    bool is_tracked = false;
    bool is_needed = false;
    /// The finished tasks, by the store that holds their output.
    std::map<NodeId, std::vector<std::uint32_t>> tasks{};
  };

  struct Served {
    /// Empty if the executor had gone before its output was recorded.
    std::string host{};
    std::vector<StageId> stages{};
  };

  std::vector<StageId>& list_of(NodeId store) {
    if (has_shuffle_service_) {
      Served& served = served_[store];
      if (executors_.cluster().contains(store)) served.host = executors_[store.slot].host();
      return served.stages;
    }
    if (store.slot >= on_executor_.size()) on_executor_.resize(store.slot + 1);
    executors_.note_output_change(store);
    return on_executor_[store.slot];
  }

  void unlist(StageId stage, NodeId store) {
    std::vector<StageId>& stages = list_of(store);
    std::erase(stages, stage);
    if (stages.empty()) served_.erase(store);
  }

  ExecutorTable& executors_;
  bool has_shuffle_service_;
  PerStage<Output> stages_;
  /// The stages in each store: without a shuffle service by the executor's slot, and with one by
  /// id.
  std::vector<std::vector<StageId>> on_executor_;
  std::map<NodeId, Served> served_;
};

}  // namespace accelsched::detail::stages
