#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/allocation/deadlock_breaker.hpp>
#include <accelsched/stage/detail/cycle/barrier_launcher.hpp>
#include <accelsched/stage/detail/executors/exclusion_tracker.hpp>
#include <accelsched/stage/detail/stages/stage_dag.hpp>

namespace accelsched::detail::stages {

/// Watches the queued stages that could not start even if their executors were idle, so that none
/// of them hangs. It ends those that never can, lifts exclusions and breaks deadlocks that are in
/// the way, and times out those whose executors do not come.
class UnschedulableStages {
 public:
  UnschedulableStages(const Supply& supply, Duration timeout, const Clock& clock,
                      const ExecutorTable& executors, ExclusionTracker& exclusions,
                      const StageQueue& queue, StageDag& dag, const ExecutorTargets& targets,
                      DeadlockBreaker& breaker, Outbox& outbox)
      : is_given_(std::holds_alternative<GivenExecutors>(supply)),
        timeout_(timeout),
        clock_(clock),
        executors_(executors),
        exclusions_(exclusions),
        queue_(queue),
        dag_(dag),
        targets_(targets),
        breaker_(breaker),
        outbox_(outbox) {}

  void note_arrival() { last_arrival_ = clock_.now(); }

  Rerun review() {
    Findings findings;
    // The last review's stages stay listed until all are examined, since the policy may throw.
    const auto earlier = std::ssize(timed_);
    for (const Backlog& backlog : queue_.backlogs()) {
      TaskClass& task_class = *backlog.task_class;
      if (backlog.waiters.empty() || (!task_class.is_barrier() && backlog.running != 0)) continue;
      for (auto waiter = backlog.waiters.rbegin();
           waiter != backlog.waiters.rend() && waiter->min_slots > task_class.capacity();
           ++waiter) {
        examine(*waiter->stage, waiter->sequence, findings);
      }
    }
    for (const StageId id : std::span{timed_.begin(), timed_.begin() + earlier}) {
      const TaskSet* stage = dag_.find(id);
      if (stage != nullptr && stage->has_capacity()) timers_[id].reset();
    }
    timed_.erase(timed_.begin(), timed_.begin() + earlier);
    // Only here, since these steps change the queue, and may end other stages that were found.
    if (findings.rerun == Rerun::no && break_deadlock(findings.stuck)) return Rerun::yes;
    for (StageEnd& end : findings.ends) {
      if (dag_.find(end.stage) == nullptr || !dag_.is_wanted(end.stage)) continue;
      findings.rerun |= dag_.abort(std::move(end));
    }
    return findings.rerun;
  }

  /// Asks for a call when the next stage times out.
  void request_wake() {
    for (const StageId id : timed_) {
      const TaskSet* stage = dag_.find(id);
      if (stage != nullptr && is_timing(*stage)) outbox_.wake_at(timers_[id]->since + timeout_);
    }
  }

 private:
  struct Stuck {
    std::uint64_t sequence = 0;
    const TaskSet* stage = nullptr;
    Obstacle obstacle = Obstacle::cap;
  };

  struct Findings {
    std::vector<StageEnd> ends{};
    /// The stages that executors with output may be keeping from their own.
    std::vector<Stuck> stuck{};
    Rerun rerun = Rerun::no;
  };

  struct Timer {
    Time since{};
    /// `StageQueue::times_left` at that time. The timer is void once the stage has left the queue.
    std::uint64_t times_left = 0;
  };

  bool is_timing(const TaskSet& stage) {
    const std::optional<Timer>& timer = timers_.ensure(stage.id());
    return timer && timer->times_left == queue_.times_left(stage);
  }

  bool break_deadlock(std::vector<Stuck>& stuck) {
    std::ranges::sort(stuck, {}, &Stuck::sequence);
    const auto is_helped = [&](const Stuck& it) {
      return breaker_.make_room_for(*it.stage, it.obstacle);
    };
    if (std::ranges::none_of(stuck, is_helped)) return false;
    for (const StageId id : timed_) timers_[id].reset();
    return true;
  }

  void examine(TaskSet& stage, std::uint64_t sequence, Findings& findings) {
    const StageId id = stage.id();
    if (auto cause = stage.is_barrier() ? why_impossible(stage) : std::nullopt) {
      return findings.ends.push_back({id, StageEnd::Result::impossible, std::move(*cause)});
    }
    TaskClass& task_class = stage.task_class();
    const std::size_t missing = targets_.missing_of(task_class.fleet());
    const FleetView& eligible = task_class.widest_placer().eligible().all();
    const auto is_eligible = [&](std::size_t slot) { return eligible.node_at(slot) != nullptr; };
    if (missing == 0 && exclusions_.lift_on(is_eligible)) {
      findings.rerun = Rerun::yes;
      return;
    }
    if (!can_time_out(stage)) return timers_.ensure(id).reset();
    if (!is_timing(stage)) timers_[id] = Timer{clock_.now(), queue_.times_left(stage)};
    timed_.push_back(id);
    const Duration waited = clock_.now() - timers_[id]->since;
    // Executors that are asked for may only be slow to come, and then no output need be lost.
    if (!is_given_ && (!targets_.expects_executors() || waited >= timeout_))
      findings.stuck.push_back(
          {sequence, &stage, missing == 0 ? Obstacle::cap : Obstacle::cluster});
    if (waited < timeout_) return;
    findings.ends.push_back({id, StageEnd::Result::timed_out,
                             "after " + in_seconds(waited) + " s its executors have room for " +
                                 std::to_string(task_class.capacity()) + " of " +
                                 std::to_string(stage.min_slots()) + " tasks, and " +
                                 std::to_string(missing) + " more are asked for"});
  }

  /// An ordinary stage may wait for ever for a busy cluster, and any stage for its turn under the
  /// cap. But when nothing runs, the wait may be a deadlock: the executors that hold the stage's
  /// input can be what fills the cap or the cluster.
  [[nodiscard]] bool can_time_out(const TaskSet& stage) const {
    if (is_given_) return stage.is_barrier();
    const Fleet& fleet = stage.task_class().fleet();
    const bool nothing_runs = queue_.running_tasks() == 0;
    if (targets_.missing_of(fleet) == 0) return nothing_runs && !targets_.is_ramping(fleet);
    return stage.is_barrier() || (nothing_runs && dag_.has_input_on_executors(stage.id()));
  }

  /// Judges a barrier stage by the most executors that it could be given.
  std::optional<std::string> why_impossible(TaskSet& stage) const {
    if (is_given_) return why_impossible_on_given(stage);
    const TaskClass& task_class = stage.task_class();
    const std::size_t most = targets_.max_target_of(task_class.fleet());
    if (task_class.executors_for(stage.size()) <= most) return std::nullopt;
    return "at most " + std::to_string(most) + " executors have room for " +
           std::to_string(most * task_class.slots().count) + " of " + std::to_string(stage.size()) +
           " tasks, limited by " + task_class.slots().limited_by;
  }

  /// Given executors are judged once, when none has come for so long that no more are registering.
  std::optional<std::string> why_impossible_on_given(TaskSet& stage) const {
    TaskClass& task_class = stage.task_class();
    const auto has_any = [&](const Fleet* fleet) {
      return executors_.size_of(*fleet).total() != 0;
    };
    if (stage.was_feasible() || std::ranges::none_of(task_class.eligible_fleets(), has_any)) {
      return std::nullopt;
    }
    if (clock_.now() < last_arrival_ + timeout_) {
      outbox_.wake_at(last_arrival_ + timeout_);
      return std::nullopt;
    }
    const auto placed = task_class.widest_placer().eligible().gang_placer().place(gang_for(stage));
    if (!placed && placed.refusal().is_permanent()) return to_string(placed.refusal());
    stage.mark_feasible();
    return std::nullopt;
  }

  bool is_given_;
  Duration timeout_;
  const Clock& clock_;
  const ExecutorTable& executors_;
  ExclusionTracker& exclusions_;
  const StageQueue& queue_;
  StageDag& dag_;
  const ExecutorTargets& targets_;
  DeadlockBreaker& breaker_;
  Outbox& outbox_;

  Time last_arrival_{};
  PerStage<std::optional<Timer>> timers_;
  /// The stages whose timers were running at the last review.
  std::vector<StageId> timed_;
};

}  // namespace accelsched::detail::stages
