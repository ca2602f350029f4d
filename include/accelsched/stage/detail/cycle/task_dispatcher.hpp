#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <accelsched/stage/detail/stages/stage_queue.hpp>
#include <accelsched/stage/detail/tasks/running_tasks.hpp>

namespace accelsched::detail::stages {

/// What came of a stage's turn.
enum class Turn : std::uint8_t {
  launched,
  full,      ///< there is no room for any stage of its task class
  declined,  ///< there is room, but not for this stage
};

/// Chooses the next task of a stage that is no barrier, and where it runs.
class TaskDispatcher {
 public:
  /// Lives for one scheduling cycle. However the cycle ends, even by the policy throwing, the
  /// stages that launched in it have their locality waits brought up to date.
  class CycleScope {
   public:
    explicit CycleScope(TaskDispatcher& dispatcher) : dispatcher_(dispatcher) {}
    CycleScope(const CycleScope&) = delete;
    CycleScope& operator=(const CycleScope&) = delete;
    ~CycleScope() { dispatcher_.end_cycle(); }

   private:
    TaskDispatcher& dispatcher_;
  };

  TaskDispatcher(const LocalityWaits& waits, const Clock& clock, AnyPolicy& policy,
                 const Cluster& executors, RunningTasks& running, StageQueue& queue, Outbox& outbox)
      : waits_(waits),
        clock_(clock),
        policy_(policy),
        executors_(executors),
        running_(running),
        queue_(queue),
        outbox_(outbox) {}

  /// Launches at most one task. Retries go first; then tasks that can run on the executor or host
  /// that they prefer; those without preferences; those in their rack; and last any other.
  Turn launch_next(TaskSet& stage) {
    const std::optional<Choice> best = best_for(stage.task_class());
    if (!best) return Turn::full;
    if (!stage.retries().empty() && launch_retry(stage, *best)) return Turn::launched;
    DelayScheduler* delay = stage.delay();
    const Locality allowed =
        delay != nullptr ? delay->allowed_level(clock_.now(), waits_) : Locality::any;
    const auto launch_at = [&](Locality level) {
      const auto match = level <= allowed ? delay->index().match(level) : std::nullopt;
      if (match) launch_with_preferences(stage, match->task, {match->pick}, level);
      return match.has_value();
    };
    if (delay != nullptr && (launch_at(Locality::executor) || launch_at(Locality::host))) {
      return Turn::launched;
    }
    if (const auto task = stage.next_without_preferences()) {
      launch(stage, *task, *best, Locality::any);
      return Turn::launched;
    }
    if (delay == nullptr || !delay->index().any_task()) return Turn::declined;
    if (launch_at(Locality::rack)) return Turn::launched;
    if (allowed == Locality::any) {
      launch_with_preferences(stage, *delay->index().any_task(), *best, Locality::any);
      return Turn::launched;
    }
    delay->set_declined(true);
    outbox_.wake_at(delay->widens_at(waits_));
    return Turn::declined;
  }

  /// Starts a second attempt at a running task.
  Turn launch_twin(TaskSet& stage, std::uint32_t task, const NodeMask& allowed) {
    if (!best_for(stage.task_class())) return Turn::full;
    const std::optional<Choice> choice = best_within(stage.task_class(), allowed);
    if (choice) launch(stage, task, *choice, Locality::any);
    return choice ? Turn::launched : Turn::declined;
  }

  /// A retry keeps off the executors that it has failed on, unless no other could ever take it.
  [[nodiscard]] NodeMask allowed_for_retry(const TaskSet& stage, std::uint32_t task) const {
    NodeMask others = NodeMask::all_but();
    std::size_t capacity = stage.task_class().capacity();
    for (const NodeId id : stage.failures_of(task)) {
      if (!executors_.contains(id) || !others.allows(id)) continue;
      others.forbid(id);
      capacity -= stage.task_class().capacity_of(id.slot);
    }
    return capacity != 0 ? others : NodeMask::all_but();
  }

 private:
  /// An executor and devices for one task.
  struct Choice {
    Pick pick{};
    /// Set if the pick is this placer's `best`.
    CachedPlacer* best_of = nullptr;
  };

  static std::optional<Choice> best_for(TaskClass& task_class) {
    for (CachedPlacer& placer : task_class.placers()) {
      if (const auto pick = placer.best()) return Choice{*pick, &placer};
    }
    return std::nullopt;
  }

  static std::optional<Choice> best_within(TaskClass& task_class, const NodeMask& mask) {
    for (CachedPlacer& placer : task_class.placers()) {
      if (const auto pick = placer.best_within(mask)) return Choice{*pick};
    }
    return std::nullopt;
  }

  bool launch_retry(TaskSet& stage, const Choice& best) {
    for (const std::uint32_t task : stage.retries()) {
      const NodeMask allowed = allowed_for_retry(stage, task);
      const std::optional<Choice> choice =
          allowed.allows({best.pick.tie.slot()}) ? best : best_within(stage.task_class(), allowed);
      if (!choice) continue;
      launch(stage, task, *choice, Locality::any);
      return true;
    }
    return false;
  }

  void launch_with_preferences(TaskSet& stage, std::uint32_t task, const Choice& choice,
                               Locality locality) {
    launch(stage, task, choice, locality);
    if (stage.delay()->note_launch(locality)) launched_in_cycle_.push_back(stage.delay());
  }

  void launch(TaskSet& stage, std::uint32_t task, const Choice& choice, Locality locality) {
    const Request& request = stage.task_class().task();
    const std::size_t slot = choice.pick.tie.slot();
    Placement placement =
        placement_on(executors_.node_at(slot)->hardware(), shape_of(request), choice.pick.devices);
    placement.node = executors_.id_at(slot);
    // The policy may throw, so it is told before anything changes.
    const auto walk = [&](auto visit) { scan_census(executors_, visit); };
    policy_.observe(request, detail::census_of(executors_.slot_count(), walk));
    running_.launch(stage, task, placement, locality);
    // Before the queue's update, which may free reserved executors and so must end the streak.
    if (choice.best_of != nullptr) choice.best_of->note_launch(choice.pick);
    if (stage.delay() != nullptr && !stage.has_twin(task)) stage.delay()->set_declined(false);
    queue_.update(stage);
  }

  void end_cycle() noexcept {
    for (DelayScheduler* delay : launched_in_cycle_) delay->end_cycle(clock_.now());
    launched_in_cycle_.clear();
  }

  const LocalityWaits& waits_;
  const Clock& clock_;
  AnyPolicy& policy_;
  const Cluster& executors_;
  RunningTasks& running_;
  StageQueue& queue_;
  Outbox& outbox_;
  /// Of the stages that have launched a task with preferences in this cycle.
  std::vector<DelayScheduler*> launched_in_cycle_;
};

}  // namespace accelsched::detail::stages
