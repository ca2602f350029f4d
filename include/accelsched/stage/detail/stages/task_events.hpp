#pragma once

#include <map>
#include <string>
#include <vector>

#include <accelsched/stage/detail/executors/exclusion_tracker.hpp>
#include <accelsched/stage/detail/stages/stage_dag.hpp>
#include <accelsched/stage/options.hpp>

namespace accelsched::detail::stages {

/// Applies the ways in which running tasks end: they finish, fail, are interrupted, or lose their
/// executor. It keeps no state of its own.
class TaskEvents {
 public:
  TaskEvents(const StageSchedulerOptions& options, ExecutorTable& executors,
             ExclusionTracker& exclusions, OutputTracker& outputs, RunningTasks& running,
             StageQueue& queue, StageDag& dag)
      : max_failures_(options.max_failures),
        max_executor_losses_(options.max_executor_losses),
        executors_(executors),
        exclusions_(exclusions),
        outputs_(outputs),
        running_(running),
        queue_(queue),
        dag_(dag) {}

  // These three return false, and change nothing, unless the attempt is running.

  bool finished(TaskId attempt) {
    TaskSet* stage = select(attempt);
    if (stage == nullptr) return false;
    const Task& task = (*stage)[attempt.index];
    executors_.prefetch_for_release(task.executor.slot, task.allocation);
    exclusions_.note_success(running_.placement_of(*stage, attempt.index));
    running_.finish(*stage, attempt.index);
    queue_.update(*stage);
    if (stage->is_complete()) dag_.complete(attempt.stage);
    return true;
  }

  bool interrupted(TaskId attempt) {
    TaskSet* stage = select(attempt);
    if (stage == nullptr) return false;
    running_.requeue(*stage, attempt.index);
    after_stop(*stage);
    return true;
  }

  bool failed(TaskId attempt) {
    TaskSet* stage = select(attempt);
    if (stage == nullptr) return false;
    const Executor& executor = executors_[(*stage)[attempt.index].executor.slot];
    exclusions_.note_failure(running_.placement_of(*stage, attempt.index), attempt.stage);
    const std::size_t failures = running_.fail(*stage, attempt.index);
    after_stop(*stage);
    if (failures < max_failures_) return true;
    exclusions_.lift_caused_by(attempt.stage);
    dag_.abort({attempt.stage, StageEnd::Result::failed,
                (stage->is_barrier() ? "it" : "task " + std::to_string(attempt.index)) +
                    " has failed " + std::to_string(failures) +
                    (failures == 1 ? " time" : " times") + ", last on executor '" +
                    executor.name() + "'"});
    return true;
  }

  /// Removes an executor that the host has lost. A task that crashes every executor that it runs on
  /// is never reported as failed, so its stage ends here.
  void executor_lost(NodeId id) {
    std::map<StageId, std::uint32_t> culprits;
    for (const auto& [stage, task, attempt] : running_.on(id)) {
      if (!exclusions_.is_draining(id) && stage->count_executor_loss(task) >= max_executor_losses_)
        culprits.emplace(stage->id(), task);
    }
    const std::string name = executors_[id.slot].name();
    executor_gone(id);
    for (const auto& [stage, task] : culprits) {
      if (dag_.find(stage) == nullptr || !dag_.is_wanted(stage)) continue;
      exclusions_.lift_caused_by(stage);
      dag_.abort({stage, StageEnd::Result::failed,
                  "task " + std::to_string(task) + " has lost its executor " +
                      std::to_string(max_executor_losses_) + " times, last '" + name + "'"});
    }
  }

  /// Removes an executor. Its tasks run again, and so do those whose output it held, if needed.
  Rerun executor_gone(NodeId id) {
    // All its tasks are stopped before any barrier stage restarts, or the host would be told to
    // kill tasks that are gone already.
    const std::vector<RunningTasks::Entry> lost = running_.on(id);
    for (const RunningTasks::Entry& entry : lost) running_.requeue(*entry.stage, entry.select());
    for (const auto& [stage, task, attempt] : lost) {
      if (stage->is_barrier() && stage->waiting() != stage->size()) running_.restart(*stage);
      queue_.update(*stage);
    }
    if (!outputs_.has_shuffle_service()) lose_store(id);
    exclusions_.note_departure(id);
    executors_.remove(id);
    return dag_.propagate();
  }

  /// Makes the tasks whose output was in the store pending. Call `StageDag::propagate` afterwards.
  void lose_store(NodeId store) {
    for (const StageId writer : outputs_.stages_in(store)) {
      running_.rerun(*dag_.find(writer), outputs_.take(writer, store));
      dag_.note_output_change(writer);
    }
  }

 private:
  /// Null unless the attempt is running. It is then the one in its task's row.
  TaskSet* select(TaskId attempt) {
    TaskSet* stage = dag_.find_running(attempt);
    if (stage != nullptr) stage->select(attempt);
    return stage;
  }

  /// A barrier stage cannot go on without one of its tasks.
  void after_stop(TaskSet& stage) {
    if (stage.is_barrier()) running_.restart(stage);
    queue_.update(stage);
  }

  std::uint32_t max_failures_;
  std::uint32_t max_executor_losses_;
  ExecutorTable& executors_;
  ExclusionTracker& exclusions_;
  OutputTracker& outputs_;
  RunningTasks& running_;
  StageQueue& queue_;
  StageDag& dag_;
};

}  // namespace accelsched::detail::stages
