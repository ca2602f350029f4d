#pragma once

#include <accelsched/stage/detail/cycle/executor_reserver.hpp>

namespace accelsched::detail::stages {

/// Gives out the free slots, one at a time, in the queue's order.
class SchedulingCycle {
 public:
  SchedulingCycle(StageQueue& queue, TaskDispatcher& dispatcher, BarrierLauncher& barriers,
                  ExecutorReserver& reserver)
      : queue_(queue), dispatcher_(dispatcher), barriers_(barriers), reserver_(reserver) {}

  /// The policy is asked only between launches, so if it throws, the cycle has merely ended early.
  void run() {
    const TaskDispatcher::CycleScope scope{dispatcher_};
    reserver_.serve_holders();
    queue_.start_cycle();
    while (TaskSet* stage = queue_.next()) {
      const Turn turn = stage->is_barrier() ? serve_barrier(*stage) : serve(*stage);
      if (turn != Turn::launched) queue_.skip(*stage);
      if (turn == Turn::full) queue_.skip_class_of(*stage);
    }
  }

 private:
  Turn serve(TaskSet& stage) {
    const Turn turn = dispatcher_.launch_next(stage);
    if (turn != Turn::full) return turn;
    if (stage.delay() != nullptr) stage.delay()->set_declined(false);
    // Only tasks of another class can keep taking the room before it is enough for one of these.
    reserver_.note_blocked(stage, stage.running() == 0 && queue_.waiting_classes() > 1);
    return turn;
  }

  Turn serve_barrier(TaskSet& stage) {
    if (reserver_.meets_reservation(stage)) return Turn::full;
    if (barriers_.try_launch(stage)) return Turn::launched;
    if (!stage.has_capacity()) return Turn::declined;
    stage.mark_feasible();
    reserver_.note_blocked(stage, true);
    // While one task fits, a smaller barrier stage of the same class might.
    return stage.task_class().widest_placer().best() ? Turn::declined : Turn::full;
  }

  StageQueue& queue_;
  TaskDispatcher& dispatcher_;
  BarrierLauncher& barriers_;
  ExecutorReserver& reserver_;
};

}  // namespace accelsched::detail::stages
