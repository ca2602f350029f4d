#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include <accelsched/stage/detail/books.hpp>

namespace accelsched::detail::stages {

/// Starts and stops tasks, keeping the ledger and the counts in step. The caller refiles the stage.
class Tasks {
 public:
  explicit Tasks(Books& books) : books_(books) {}

  void launch(StageRun& stage, std::uint32_t index, const Placement& placement,
              Locality locality = Locality::any, std::shared_ptr<const BarrierPeers> barrier = {}) {
    const Executor& executor = books_.executors[placement.node.slot];
    Task& task = stage.tasks[index];
    task = {books_.executors.hold(placement), placement.node.slot, task.attempts + 1,
            Task::Phase::running, executor.fleet == stage.work->fleet && !executor.is_shrunk};
    if (task.allocation.slot >= books_.holders.size())
      books_.holders.resize(task.allocation.slot + 1);
    books_.holders[task.allocation.slot] = {&stage, index};
    count(stage, task, [](std::size_t& running) { ++running; });
    books_.decisions.launches.push_back({stage.task_id(index), as_executor(placement.node),
                                         *books_.executors.cluster().node_at(placement.node.slot),
                                         placement.devices(), locality, std::move(barrier)});
  }

  /// Frees what a running task holds. The caller gives it its next phase.
  NodeId stop(StageRun& stage, std::uint32_t index) {
    const NodeId executor = books_.placement_of(stage, index).node;
    books_.executors.release(stage.tasks[index].allocation, executor.slot, books_.now);
    count(stage, stage.tasks[index], [](std::size_t& running) { --running; });
    return executor;
  }

  void finish(StageRun& stage, std::uint32_t index) {
    const NodeId executor = stop(stage, index);
    stage.tasks[index].phase = Task::Phase::done;
    ++stage.done;
    if (!stage.keeps_output) return;
    std::vector<std::uint32_t>& there = stage.outputs[executor];
    if (there.empty()) books_.executors[executor.slot].outputs.push_back(&stage);
    there.push_back(index);
  }

  void kill_all(StageRun& stage) {
    for (std::uint32_t index = 0; stage.running != 0; ++index) {
      if (stage.tasks[index].phase != Task::Phase::running) continue;
      books_.decisions.kills.push_back({stage.task_id(index), as_executor(stop(stage, index))});
      stage.enqueue(index);
    }
  }

  /// For a barrier stage: all its tasks wait again, those that had finished too.
  void restart(StageRun& stage) {
    kill_all(stage);
    forget_outputs(stage);
    for (Task& task : stage.tasks) task.phase = Task::Phase::queued;
    stage.done = 0;
    stage.missed_at.reset();
  }

  void lose_output(StageRun& stage, NodeId executor) {
    if (stage.work->is_barrier) return restart(stage);
    const auto lost = stage.outputs.extract(executor);
    std::erase(books_.executors[executor.slot].outputs, &stage);
    for (const std::uint32_t index : lost.mapped()) stage.enqueue(index);
    stage.done -= lost.mapped().size();
  }

  void forget_outputs(StageRun& stage) {
    for (const auto& entry : std::exchange(stage.outputs, {})) {
      std::erase(books_.executors[entry.first.slot].outputs, &stage);
      books_.executors.stirs.touch(entry.first.slot);
    }
  }

 private:
  template <class Step>
  void count(StageRun& stage, const Task& task, Step step) {
    step(stage.running);
    step(stage.work->running);
    step(stage.pool->running);
    step(books_.running);
    if (task.is_counted) step(stage.counted);
  }

  Books& books_;
};

}  // namespace accelsched::detail::stages
