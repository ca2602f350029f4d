#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/cycle/barrier_launcher.hpp>
#include <accelsched/stage/detail/cycle/task_dispatcher.hpp>

namespace accelsched::detail::stages {

/// Keeps stages with large tasks, and barrier stages, from starving behind small tasks. The first
/// stage in the queue that can start nothing reserves executors, which then take no other task. So
/// it waits no longer than the tasks that were running on them.
class ExecutorReserver {
 public:
  ExecutorReserver(const Fleets& fleets, const ExecutorTable& executors,
                   ExecutorReservations& reservations, TaskDispatcher& dispatcher,
                   BarrierLauncher& barriers)
      : fleets_(fleets),
        executors_(executors),
        reservations_(reservations),
        dispatcher_(dispatcher),
        barriers_(barriers) {}

  /// Starts a cycle, by giving the stages that hold reservations the first turn.
  void serve_holders() {
    ++cycle_;
    if (reservations_.empty()) return;
    for (const Fleet& fleet : fleets_.all()) {
      if (TaskSet* holder = reservations_.holder_on(fleet)) serve(*holder);
    }
  }

  /// Whether some stage holds a reservation on a fleet that this one may use.
  [[nodiscard]] bool meets_reservation(const TaskSet& stage) const {
    return std::ranges::any_of(stage.task_class().eligible_fleets(), [&](const Fleet* fleet) {
      return reservations_.holder_on(*fleet) != nullptr;
    });
  }

  /// The stage has found its executors full. If it could starve, it reserves some, unless an
  /// earlier stage of this cycle is blocked on the same fleets, and so has the better right.
  void note_blocked(TaskSet& stage, bool could_starve) {
    bool is_first = true;
    for (const Fleet* fleet : stage.task_class().eligible_fleets()) {
      if (fleet->index() >= blocked_in_cycle_.size()) blocked_in_cycle_.resize(fleet->index() + 1);
      if (std::exchange(blocked_in_cycle_[fleet->index()], cycle_) == cycle_) is_first = false;
    }
    if (is_first && could_starve && !meets_reservation(stage)) reserve_for(stage);
  }

 private:
  /// Launches the stage if its executors have emptied enough, and reserves afresh if they have
  /// gone or shrunk so far that they never will.
  void serve(TaskSet& stage) {
    if (stage.is_barrier()) {
      if (barriers_.try_launch(stage)) return;
      const ExecutorLog& resizes = executors_.resizes();
      const auto checked_at = std::exchange(checked_at_.ensure(stage.id()), resizes.now());
      if (!resizes.has_changed_since(checked_at)) return;
    }
    TaskClass& task_class = stage.task_class();
    std::size_t capacity = 0;
    bool can_start = false;
    for (const NodeId id : reservations_.reserved_for(stage)) {
      if (!executors_.cluster().contains(id)) continue;
      capacity += task_class.capacity_of(id.slot);
      can_start = can_start || (!stage.is_barrier() && task_class.room_on(id.slot) != 0);
    }
    if (capacity >= stage.min_slots() && !can_start) return;
    reservations_.cancel(stage);
    can_start ? static_cast<void>(dispatcher_.launch_next(stage)) : reserve_for(stage);
  }

  /// Reserves as few executors as the stage needs: those with the most room for its tasks, and
  /// then those that run the fewest others.
  void reserve_for(TaskSet& stage) {
    if (!stage.has_capacity()) return;
    TaskClass& task_class = stage.task_class();
    const Cluster& cluster = executors_.cluster();
    const bool has_only_retries = stage.waiting() == stage.retries().size();
    const NodeMask allowed = has_only_retries
                                 ? dispatcher_.allowed_for_retry(stage, stage.retries().front())
                                 : NodeMask::all_but();
    std::vector<std::tuple<std::ptrdiff_t, std::uint32_t, std::size_t>> ranked;
    for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
      if (task_class.capacity_of(slot) == 0 || executors_[slot].is_reserved ||
          !allowed.allows(cluster.id_at(slot))) {
        continue;
      }
      ranked.emplace_back(-static_cast<std::ptrdiff_t>(task_class.room_on(slot)),
                          executors_[slot].running, slot);
    }
    // Each executor adds at least one slot, so the rest need no sorting.
    const auto last =
        ranked.begin() + static_cast<std::ptrdiff_t>(std::min(stage.min_slots(), ranked.size()));
    std::partial_sort(ranked.begin(), last, ranked.end());
    std::vector<NodeId> chosen;
    std::size_t capacity = 0;
    for (auto best = ranked.begin(); best != last && capacity < stage.min_slots(); ++best) {
      const std::size_t slot = std::get<2>(*best);
      capacity += task_class.capacity_of(slot);
      chosen.push_back(cluster.id_at(slot));
    }
    reservations_.reserve(stage, chosen);
  }

  const Fleets& fleets_;
  const ExecutorTable& executors_;
  ExecutorReservations& reservations_;
  TaskDispatcher& dispatcher_;
  BarrierLauncher& barriers_;

  std::uint64_t cycle_ = 0;
  /// By the fleet's index: the last cycle in which a stage found the fleet full.
  std::vector<std::uint64_t> blocked_in_cycle_;
  /// Where the log of resizes stood when a barrier stage's reservation was last checked.
  PerStage<ExecutorLog::Cursor> checked_at_;
};

}  // namespace accelsched::detail::stages
