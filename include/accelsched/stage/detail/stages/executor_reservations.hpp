#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include <accelsched/stage/detail/tasks/task_set.hpp>

namespace accelsched::detail::stages {

/// Records which executors are kept for which waiting stage. `ExecutorReserver` chooses them.
class ExecutorReservations {
 public:
  explicit ExecutorReservations(ExecutorTable& executors) : executors_(executors) {}

  /// The stage that holds a reservation and may use the fleet, or null. While there is one, no
  /// other stage that may use the fleet reserves anything.
  [[nodiscard]] TaskSet* holder_on(const Fleet& fleet) const {
    return fleet.index() < holders_.size() ? holders_[fleet.index()] : nullptr;
  }

  [[nodiscard]] bool empty() const { return reserved_.empty(); }

  /// Some of them may have gone since.
  [[nodiscard]] std::span<const NodeId> reserved_for(const TaskSet& stage) const {
    const auto found = reserved_.find(stage.id());
    if (found == reserved_.end()) return {};
    return found->second;
  }

  void reserve(TaskSet& stage, std::span<const NodeId> executors) {
    for (const NodeId id : executors) {
      executors_.set_reserved(id.slot, true);
      reserved_[stage.id()].push_back(id);
    }
    if (!reserved_.contains(stage.id())) return;
    for (const Fleet* fleet : stage.task_class().eligible_fleets()) {
      if (fleet->index() >= holders_.size()) holders_.resize(fleet->index() + 1);
      holders_[fleet->index()] = &stage;
    }
  }

  /// Frees whatever is kept for the stage.
  void cancel(TaskSet& stage) {
    const auto reservation = reserved_.extract(stage.id());
    if (reservation.empty()) return;
    for (const NodeId id : reservation.mapped()) {
      if (executors_.cluster().contains(id)) executors_.set_reserved(id.slot, false);
    }
    std::ranges::replace(holders_, &stage, nullptr);
  }

 private:
  ExecutorTable& executors_;
  std::map<StageId, std::vector<NodeId>> reserved_;
  /// By the fleet's index.
  std::vector<TaskSet*> holders_;
};

}  // namespace accelsched::detail::stages
