#pragma once

#include <vector>

#include <accelsched/stage/detail/allocation/executor_targets.hpp>
#include <accelsched/stage/detail/allocation/release_index.hpp>
#include <accelsched/stage/detail/stages/task_events.hpp>

namespace accelsched::detail::stages {

/// Gives back executors, and parts of them, that are no longer needed or are in another fleet's
/// way.
class ExecutorReleaser {
 public:
  /// `rules` is null under upfront allocation.
  ExecutorReleaser(const DynamicAllocation* rules, const Clock& clock, const Fleets& fleets,
                   ExecutorTable& executors, const ExecutorMonitor& monitor,
                   const RunningTasks& running, StageQueue& queue, TaskEvents& events,
                   ExecutorTargets& targets, Outbox& outbox)
      : rules_(rules),
        clock_(clock),
        fleets_(fleets),
        executors_(executors),
        monitor_(monitor),
        running_(running),
        queue_(queue),
        events_(events),
        targets_(targets),
        outbox_(outbox),
        index_(rules, executors, monitor) {}

  /// Leaves the targets up to date. Each kind of change can move them, so after one kind has been
  /// made they are worked out again before the next.
  Rerun run() {
    rerun_ = Rerun::no;
    do {
      targets_.update();
    } while (release_spent() || (rules_ != nullptr && follow_targets()));
    return rerun_;
  }

  /// Asks for a call when the next idle executor may go.
  void request_wake() const {
    if (const auto timeout = index_.next_timeout_after(clock_.now())) outbox_.wake_at(*timeout);
  }

  /// Gives back an executor that runs nothing, whatever it holds.
  void release(std::uint32_t slot) {
    const NodeId id = executors_.cluster().id_at(slot);
    index_.remove(slot);
    outbox_.pending().releases.push_back({as_executor(id), executors_[slot].name()});
    rerun_ |= events_.executor_gone(id);
  }

 private:
  // Each of these steps returns whether it has changed anything.

  bool release_spent() {
    const std::vector<std::uint32_t> spent = index_.catch_up(fleets_.all().size());
    for (const std::uint32_t slot : spent) release(slot);
    return !spent.empty();
  }

  bool follow_targets() {
    for (const Fleet& fleet : fleets_.all()) {
      if (release_idle(fleet) || (!targets_.is_awaited(fleet) && shrink_all(fleet))) return true;
    }
    return recommission() || decommission();
  }

  /// An active executor goes only while its fleet is above its target.
  bool release_idle(const Fleet& fleet) {
    bool has_released = false;
    for (const bool is_active : {false, true}) {
      const auto& idle = index_.group_of(fleet, is_active).idle;
      while (!idle.empty() && idle.begin()->first <= clock_.now()) {
        targets_.end_initial_phase();
        if (is_active && active_in(fleet) <= targets_.target_of(fleet)) break;
        release(idle.begin()->second);
        has_released = true;
      }
    }
    return has_released;
  }

  /// A shrunk executor is no longer active, so `min_executors` of the default fleet stay whole.
  bool shrink_all(const Fleet& fleet) {
    const std::size_t floor = fleet.is_default() ? rules_->min_executors : 0;
    bool has_shrunk = false;
    for (const bool is_active : {false, true}) {
      const auto& shrinkable = index_.group_of(fleet, is_active).shrinkable;
      while (!shrinkable.empty() && (!is_active || active_in(fleet) > floor)) {
        if (shrink(index_.take_shrinkable(fleet, is_active))) has_shrunk = true;
      }
    }
    return has_shrunk;
  }

  bool shrink(std::uint32_t slot) {
    const NodeId id = executors_.cluster().id_at(slot);
    const std::vector<RunningTasks::Entry> tasks = running_.on(id);
    const auto surplus = monitor_.surplus_of(id, tasks);
    if (!surplus) return false;
    executors_.shrink(id, *surplus);
    for (const RunningTasks::Entry& entry : tasks) {
      entry.stage->stop_counting_as_load(entry.select());
      queue_.update(*entry.stage);
    }
    const Executor& executor = executors_[slot];
    const auto& shares = executor.capacity.free_shares;
    outbox_.pending().shrinks.push_back({as_executor(id),
                                         executor.capacity.free + executor.fleet->profile.overhead,
                                         {shares.begin(), shares.end()}});
    return true;
  }

  /// Executors above their fleet's target take no more tasks, if another fleet needs their place
  /// under the cap. They are spent once they are empty.
  bool decommission() {
    const std::size_t before = decommissioning_.size();
    for (const Fleet& fleet : fleets_.all()) {
      const auto& dispensable = index_.group_of(fleet, true).dispensable;
      while (decommissioning_.size() < targets_.excess() &&
             active_in(fleet) > targets_.target_of(fleet) && !dispensable.empty()) {
        const std::uint32_t slot = dispensable.begin()->second;
        index_.remove(slot);
        decommissioning_.push_back(executors_.cluster().id_at(slot));
        set_decommissioning(decommissioning_.back(), true);
      }
    }
    return decommissioning_.size() != before;
  }

  /// Undoes `decommission` for executors whose place is no longer needed, whose own fleet needs
  /// them again, or that have come to hold data.
  bool recommission() {
    std::erase_if(decommissioning_, [&](NodeId id) { return !executors_.cluster().contains(id); });
    const std::size_t before = decommissioning_.size();
    std::size_t left = before;
    std::erase_if(decommissioning_, [&](NodeId id) {
      const Fleet& fleet = *executors_[id.slot].fleet;
      if (left <= targets_.excess() && active_in(fleet) >= targets_.target_of(fleet) &&
          !monitor_.holds_data(id.slot)) {
        return false;
      }
      --left;
      set_decommissioning(id, false);
      return true;
    });
    return left != before;
  }

  [[nodiscard]] std::size_t active_in(const Fleet& fleet) const {
    return executors_.size_of(fleet).active;
  }

  void set_decommissioning(NodeId id, bool is_decommissioning) {
    executors_.set_decommissioning(id, is_decommissioning);
    rerun_ = Rerun::yes;
  }

  const DynamicAllocation* rules_;
  const Clock& clock_;
  const Fleets& fleets_;
  ExecutorTable& executors_;
  const ExecutorMonitor& monitor_;
  const RunningTasks& running_;
  StageQueue& queue_;
  TaskEvents& events_;
  ExecutorTargets& targets_;
  Outbox& outbox_;

  ReleaseIndex index_;
  std::vector<NodeId> decommissioning_;
  /// The result of the `run` in progress.
  Rerun rerun_ = Rerun::no;
};

}  // namespace accelsched::detail::stages
