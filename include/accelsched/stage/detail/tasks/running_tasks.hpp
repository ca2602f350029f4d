#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/outbox.hpp>
#include <accelsched/stage/detail/tasks/output_tracker.hpp>
#include <accelsched/stage/detail/tasks/task_set.hpp>

namespace accelsched::detail::stages {

/// Starts and stops tasks, keeping their `TaskSet`, their executors and the host in step. When the
/// caller is done with a stage, it tells the `StageQueue`.
class RunningTasks {
 public:
  struct Entry {
    TaskSet* stage = nullptr;
    std::uint32_t task = 0;
    std::uint32_t attempt = 0;

    /// Puts the attempt in its task's row, and returns the task.
    [[nodiscard]] std::uint32_t select() const {
      stage->select({stage->id(), task, attempt});
      return task;
    }
  };

  RunningTasks(const Clock& clock, ExecutorTable& executors, OutputTracker& outputs, Outbox& outbox)
      : clock_(clock), executors_(executors), outputs_(outputs), outbox_(outbox) {}

  [[nodiscard]] const Placement& placement_of(const TaskSet& stage, std::uint32_t task) const {
    return executors_.cluster().allocation(stage[task].allocation).placement;
  }

  [[nodiscard]] std::vector<Entry> on(NodeId executor) const {
    std::vector<Entry> found;
    for (const Allocation& held : executors_.cluster().allocations_on(executor)) {
      if (held.id != executors_[executor.slot].withheld) found.push_back(entries_[held.id.slot]);
    }
    return found;
  }

  /// Returns the decision, which is good until the next launch.
  const Launch& launch(TaskSet& stage, std::uint32_t task, const Placement& placement,
                       Locality locality, std::shared_ptr<const BarrierPeers> barrier = {}) {
    const Executor& executor = executors_[placement.node.slot];
    const AllocationId allocation = executors_.allocate(placement);
    stage.start(task, allocation, placement.node,
                executor.fleet == &stage.task_class().fleet() && !executor.is_shrunk, clock_.now());
    if (allocation.slot >= entries_.size()) entries_.resize(allocation.slot + 1);
    entries_[allocation.slot] = {&stage, task, stage[task].attempt};
    std::vector<Launch>& launches = outbox_.pending().launches;
    launches.push_back({stage.attempt_of(task), as_executor(placement.node),
                        *executors_.cluster().node_at(placement.node.slot), placement.devices(),
                        locality, std::move(barrier), stage.name(), stage.has_twin(task)});
    return launches.back();
  }

  /// Saves growing the list of launches step by step, when their number is known.
  void expect_launches(std::size_t count) {
    std::vector<Launch>& launches = outbox_.pending().launches;
    if (launches.empty()) launches.reserve(count);
  }

  void finish(TaskSet& stage, std::uint32_t task) {
    if (stage.has_twin(task)) {
      stage.swap_with_twin(task);
      kill(stage, task);
    }
    const NodeId executor = release(stage, task);
    stage.finish(task, clock_.now());
    outputs_.put(stage.id(), task, executor);
  }

  /// Returns the count of `TaskSet::fail`.
  std::size_t fail(TaskSet& stage, std::uint32_t task) {
    return stage.fail(task, release(stage, task));
  }

  /// For a task that has stopped by itself, through no fault of its own. Returns where it ran.
  NodeId requeue(TaskSet& stage, std::uint32_t task) {
    const NodeId executor = release(stage, task);
    stage.requeue(task);
    return executor;
  }

  /// Tells the host to kill the stage's running tasks, which become pending.
  void kill_all(TaskSet& stage) {
    for (std::uint32_t task = 0; stage.running() != 0; ++task) {
      while (stage[task].phase == Task::Phase::running) kill(stage, task);
    }
  }

  /// Makes all the tasks of a barrier stage pending, those that had finished too.
  void restart(TaskSet& stage) {
    kill_all(stage);
    outputs_.drop_all(stage.id());
    stage.rerun_all();
  }

  /// For finished tasks whose output is lost, and no longer recorded.
  void rerun(TaskSet& stage, std::span<const std::uint32_t> tasks) {
    stage.is_barrier() ? restart(stage) : stage.rerun(tasks);
  }

 private:
  void kill(TaskSet& stage, std::uint32_t task) {
    const TaskId attempt = stage.attempt_of(task);
    outbox_.pending().kills.push_back({attempt, as_executor(requeue(stage, task))});
  }

  NodeId release(const TaskSet& stage, std::uint32_t task) {
    const NodeId executor = stage[task].executor;
    executors_.release(stage[task].allocation, executor.slot, clock_.now());
    return executor;
  }

  const Clock& clock_;
  ExecutorTable& executors_;
  OutputTracker& outputs_;
  Outbox& outbox_;
  /// By the slot of the task's allocation.
  std::vector<Entry> entries_;
};

}  // namespace accelsched::detail::stages
