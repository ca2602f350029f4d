#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include <accelsched/stage/detail/tasks/task_set.hpp>

namespace accelsched::detail::stages {

/// The `StageQueue`'s totals for the stages of one task class.
struct Backlog {
  /// A queued stage. They sort by `TaskSet::min_slots`, and then by age.
  struct Waiter {
    std::size_t min_slots = 0;
    std::uint64_t sequence = 0;
    TaskSet* stage = nullptr;

    friend bool operator<(const Waiter& a, const Waiter& b) {
      return std::pair{a.min_slots, a.sequence} < std::pair{b.min_slots, b.sequence};
    }
  };

  TaskClass* task_class = nullptr;
  /// Queued or not.
  std::size_t stages = 0;
  std::set<Waiter> waiters{};
  /// The waiters' sequence numbers, so that the first is the oldest's.
  std::set<std::uint64_t> sequences{};
  /// The tasks that the class's fleet has to provide for: those of the queued stages that wait, and
  /// those that run on the fleet's unshrunk executors.
  std::size_t load = 0;
  std::size_t running = 0;
  /// The tasks of ready stages that wait for a second attempt. They are part of the load.
  std::size_t stragglers = 0;
  /// The last cycle in which there turned out to be no room for any of these stages.
  std::uint64_t full_in_cycle = 0;
};

}  // namespace accelsched::detail::stages
