#pragma once

#include <deque>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/allocation/executor_monitor.hpp>

namespace accelsched::detail::stages {

/// Lists the executors that could be given back, so that no `decide` has to look at them all.
class ReleaseIndex {
 public:
  /// The candidates among one fleet's active executors, or among its others. All go by slot.
  struct Group {
    /// Those that are idle, by when their timeout runs out.
    std::set<std::pair<Time, std::uint32_t>> idle{};
    /// In fine grain, those that may have something to spare, and have not been tried.
    std::set<std::uint32_t> shrinkable{};
    /// Under a cap that fleets share, those that hold no data, by their running tasks.
    std::set<std::pair<std::uint32_t, std::uint32_t>> dispensable{};
  };

  /// `rules` is null under upfront allocation, where only spent executors go.
  ReleaseIndex(const DynamicAllocation* rules, const ExecutorTable& executors,
               const ExecutorMonitor& monitor)
      : rules_(rules), executors_(executors), monitor_(monitor) {}

  [[nodiscard]] const Group& group_of(const Fleet& fleet, bool is_active) const {
    return groups_[position_of(fleet, is_active)];
  }

  /// The first timeout after `now`. An executor that is past its own and still needed has none.
  [[nodiscard]] std::optional<Time> next_timeout_after(Time now) const {
    std::optional<Time> first;
    for (const Group& group : groups_) {
      const auto next = group.idle.upper_bound({now, UINT32_MAX});
      if (next != group.idle.end()) first = std::min(first.value_or(never), next->first);
    }
    return first;
  }

  /// Reads the executors that have changed. Returns those among them that are spent: idle, without
  /// data, and never to take a task again.
  std::vector<std::uint32_t> catch_up(std::size_t fleet_count) {
    if (groups_.size() != 2 * fleet_count) {
      groups_.resize(2 * fleet_count);
      changes_seen_ = 0;  // with a second fleet, every executor may become dispensable
    }
    const ExecutorLog& changes = executors_.usage_changes();
    if (!was_shrink_tried_.empty()) {
      was_shrink_tried_.resize(executors_.cluster().slot_count());
      changes.visit_touched_since(changes_seen_,
                                  [&](std::uint32_t slot) { was_shrink_tried_[slot] = false; });
    }
    std::vector<std::uint32_t> spent;
    changes_seen_ = changes.visit_since(changes_seen_, [&](std::uint32_t slot) {
      remove(slot);
      if (executors_[slot].fleet == nullptr) return;
      is_spent(slot) ? spent.push_back(slot) : add(slot);
    });
    return spent;
  }

  /// Takes an executor off all lists until it next changes.
  void remove(std::uint32_t slot) {
    if (slot >= entries_.size()) entries_.resize(slot + 1);
    if (entries_[slot].group == nullptr) return;
    const Entry entry = std::exchange(entries_[slot], {});
    if (entry.timeout) entry.group->idle.erase({*entry.timeout, slot});
    entry.group->shrinkable.erase(slot);
    entry.group->dispensable.erase({entry.running, slot});
  }

  /// Takes the first off a group's `shrinkable`, which must not be empty. An executor is tried
  /// once for each change to it. So one that is kept whole for a reader stays whole after that
  /// reader is cancelled, until its own tasks or data next change.
  std::uint32_t take_shrinkable(const Fleet& fleet, bool is_active) {
    std::set<std::uint32_t>& shrinkable = groups_[position_of(fleet, is_active)].shrinkable;
    const std::uint32_t slot = shrinkable.extract(shrinkable.begin()).value();
    was_shrink_tried_.resize(executors_.cluster().slot_count());
    was_shrink_tried_[slot] = true;
    return slot;
  }

 private:
  /// The group that an executor is listed in, and its keys there.
  struct Entry {
    Group* group = nullptr;
    std::optional<Time> timeout{};
    std::uint32_t running = 0;
  };

  static std::size_t position_of(const Fleet& fleet, bool is_active) {
    return 2 * fleet.index() + (is_active ? 0 : 1);
  }

  [[nodiscard]] bool is_spent(std::uint32_t slot) const {
    const Executor& executor = executors_[slot];
    return executor.running == 0 && executor.standing != Standing::active &&
           !monitor_.holds_data(slot);
  }

  void add(std::uint32_t slot) {
    if (rules_ == nullptr) return;
    const Executor& executor = executors_[slot];
    const bool is_idle = executor.running == 0;
    const bool may_shrink =
        rules_->grain == Grain::fine && executor.has_run && !executor.is_reserved;
    const bool shares_cap = rules_->max_executors != SIZE_MAX && groups_.size() > 2;
    if (!is_idle && !may_shrink && !shares_cap) return;

    Group& group = groups_[position_of(*executor.fleet, executor.standing == Standing::active)];
    const std::optional<Time> timeout =
        is_idle && !executor.is_reserved ? monitor_.timeout_of(slot, *rules_) : std::nullopt;
    entries_[slot] = {&group, timeout, executor.running};
    if (timeout) group.idle.emplace(*timeout, slot);
    const bool was_tried = !was_shrink_tried_.empty() && was_shrink_tried_[slot];
    if (may_shrink && !was_tried && (!is_idle || monitor_.holds_data(slot))) {
      group.shrinkable.insert(slot);
    }
    if (shares_cap && !monitor_.holds_data(slot)) group.dispensable.emplace(executor.running, slot);
  }

  const DynamicAllocation* rules_;
  const ExecutorTable& executors_;
  const ExecutorMonitor& monitor_;

  std::deque<Group> groups_;
  /// By the executor's slot.
  std::vector<Entry> entries_;
  /// Likewise, or empty before the first shrink: whether it was tried since it last changed.
  std::vector<bool> was_shrink_tried_;
  ExecutorLog::Cursor changes_seen_ = 0;
};

}  // namespace accelsched::detail::stages
