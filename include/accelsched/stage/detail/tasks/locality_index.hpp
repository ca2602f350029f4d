#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/placement/task_class.hpp>
#include <accelsched/stage/detail/tasks/task.hpp>

namespace accelsched::detail::stages {

/// One stage's pending tasks, by the executors, hosts and racks that they prefer. To match a task
/// with room, it looks only at executors that have gained room or have newly been preferred.
class LocalityIndex {
 public:
  struct Match {
    std::uint32_t task = 0;
    Pick pick{};
  };

  LocalityIndex(std::vector<std::vector<DataLocation>> preferences, std::span<const Task> tasks,
                TaskClass& task_class, const ExecutorTable& executors)
      : preferences_(std::move(preferences)),
        tasks_(tasks),
        task_class_(task_class),
        executors_(executors) {}

  [[nodiscard]] bool has_preferences(std::uint32_t task) const {
    return !preferences_[task].empty();
  }

  /// Indexes every task, the first time that the stage is ready. Only then are the executors known
  /// from which a preference's missing host and rack are taken.
  void build() {
    if (std::exchange(is_built_, true)) return;
    gains_seen_ = executors_.gains().now();
    for (auto task = static_cast<std::uint32_t>(preferences_.size()); task-- > 0;) {
      for (DataLocation& location : preferences_[task]) complete(location);
      if (has_preferences(task)) add(task);
    }
  }

  /// The task is pending again.
  void add(std::uint32_t task) {
    if (!is_built_) return;
    all_tasks_.push_back(task);
    for (const DataLocation& location : preferences_[task]) {
      add(task, Locality::executor, location.executor);
      add(task, Locality::host, location.host);
      add(task, Locality::rack, location.rack);
    }
  }

  /// Reads which executors have gained room. Call it before `could_run_at` or `match`.
  void catch_up() {
    gains_seen_ = executors_.gains().visit_since(gains_seen_, [this](std::uint32_t slot) {
      for (const Locality level : named_levels) {
        Bucket* bucket = bucket_of(level, slot);
        if (bucket == nullptr || bucket->second.tasks.empty()) continue;
        levels_[index_of(level)].candidates.insert(slot);
        list_as_viable(level, *bucket);
      }
    });
  }

  /// Whether a pending task could run at that level if the executors were idle.
  bool could_run_at(Locality level) {
    const auto has_capacity = [&](std::uint32_t slot) {
      return task_class_.count_capacity_of(slot) > 0;
    };
    for (auto& viable = levels_[index_of(level)].viable; !viable.empty(); viable.pop_back()) {
      auto& [name, pending] = *viable.back();
      if (first_pending(pending.tasks) &&
          std::ranges::any_of(executors_.named(level, name), has_capacity)) {
        return true;
      }
      pending.is_listed = false;
    }
    return false;
  }

  /// The first executor that has room for a task which prefers it at that level, and that task.
  std::optional<Match> match(Locality level) {
    std::set<std::uint32_t>& candidates = levels_[index_of(level)].candidates;
    for (; !candidates.empty(); candidates.erase(candidates.begin())) {
      const std::uint32_t slot = *candidates.begin();
      Bucket* bucket = bucket_of(level, slot);
      const auto task = bucket != nullptr ? first_pending(bucket->second.tasks) : std::nullopt;
      if (!task) continue;
      if (const auto pick = task_class_.widest_placer().pick_on(slot)) return Match{*task, *pick};
    }
    return std::nullopt;
  }

  /// The next pending task that has preferences, whatever they are.
  std::optional<std::uint32_t> any_task() { return first_pending(all_tasks_); }

 private:
  struct PendingTasks {
    /// The next task is last. Those that are no longer pending are dropped when they come up.
    std::vector<std::uint32_t> tasks{};
    /// Whether the bucket is in its level's `viable`.
    bool is_listed = false;
  };
  /// The name of an executor, host or rack, and the tasks that prefer it.
  using Bucket = std::pair<const std::string, PendingTasks>;

  struct Level {
    std::unordered_map<std::string, PendingTasks> buckets{};
    /// Includes every bucket that has a pending task and an executor that could run it.
    std::vector<Bucket*> viable{};
    /// Includes every executor that has room for a task that prefers it.
    std::set<std::uint32_t> candidates{};
  };

  void complete(DataLocation& location) const {
    const auto& executor = executors_.named(Locality::executor, location.executor);
    if (location.host.empty() && !executor.empty()) {
      location.host = executors_[*executor.begin()].host();
    }
    const auto& on_host = executors_.named(Locality::host, location.host);
    if (location.rack.empty() && !on_host.empty()) {
      location.rack = executors_[*on_host.begin()].rack();
    }
  }

  void add(std::uint32_t task, Locality level, const std::string& name) {
    if (name.empty()) return;
    Bucket& bucket = *levels_[index_of(level)].buckets.try_emplace(name).first;
    if (bucket.second.tasks.empty()) {
      const ExecutorTable::SlotSet& there = executors_.named(level, name);
      levels_[index_of(level)].candidates.insert(there.begin(), there.end());
    }
    bucket.second.tasks.push_back(task);
    list_as_viable(level, bucket);
  }

  void list_as_viable(Locality level, Bucket& bucket) {
    if (std::exchange(bucket.second.is_listed, true)) return;
    levels_[index_of(level)].viable.push_back(&bucket);
  }

  Bucket* bucket_of(Locality level, std::uint32_t slot) {
    auto& buckets = levels_[index_of(level)].buckets;
    const auto found = buckets.find(executors_[slot].name_at(level));
    return found != buckets.end() ? &*found : nullptr;
  }

  std::optional<std::uint32_t> first_pending(std::vector<std::uint32_t>& list) const {
    while (!list.empty() && tasks_[list.back()].phase != Task::Phase::pending) list.pop_back();
    return list.empty() ? std::nullopt : std::optional{list.back()};
  }

  /// By task.
  std::vector<std::vector<DataLocation>> preferences_;
  std::span<const Task> tasks_;
  TaskClass& task_class_;
  const ExecutorTable& executors_;

  bool is_built_ = false;
  std::array<Level, named_levels.size()> levels_;
  std::vector<std::uint32_t> all_tasks_;
  ExecutorLog::Cursor gains_seen_ = 0;
};

}  // namespace accelsched::detail::stages
