#pragma once

#include <algorithm>
#include <list>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/placement/cached_placer.hpp>

namespace accelsched::detail::stages {

/// Tasks that need the same, on the same executors. Their stages share one of these, and with it
/// what is known about where such a task fits.
class TaskClass {
 public:
  struct Key {
    const Fleet* fleet = nullptr;
    bool is_barrier = false;
    Request task{};

    friend bool operator==(const Key&, const Key&) = default;
  };

  TaskClass(Key key, Slots slots, const ExecutorTable& executors,
            const std::vector<EligibleExecutors*>& sets, bool may_cache)
      : key_(std::move(key)), slots_(std::move(slots)), executors_(executors) {
    for (EligibleExecutors* set : sets) placers_.emplace_back(*set, key_.task, may_cache);
  }

  // The placers point at the key.
  TaskClass(const TaskClass&) = delete;
  TaskClass& operator=(const TaskClass&) = delete;
  ~TaskClass() = default;

  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] const Request& task() const { return key_.task; }
  [[nodiscard]] bool is_barrier() const { return key_.is_barrier; }
  /// The fleet that has to provide executors for these tasks.
  [[nodiscard]] const Fleet& fleet() const { return *key_.fleet; }
  /// That fleet, and the larger ones that the tasks may use too.
  [[nodiscard]] const std::vector<const Fleet*>& eligible_fleets() const {
    return placers_.back().eligible().fleets();
  }

  /// On one executor of `fleet`. None if no profile describes that executor.
  [[nodiscard]] const Slots& slots() const { return slots_; }
  [[nodiscard]] std::size_t executors_for(std::size_t tasks) const {
    return (tasks + slots_.count - 1) / slots_.count;
  }

  /// In the order to try them: over its own fleet, and then over all that it may use.
  [[nodiscard]] std::span<CachedPlacer> placers() { return placers_; }
  [[nodiscard]] CachedPlacer& widest_placer() { return placers_.back(); }

  /// How many of these tasks would run at once if the eligible executors were idle.
  std::size_t capacity() {
    capacities_.resize(executors_.cluster().slot_count());
    resizes_seen_ = executors_.resizes().visit_since(resizes_seen_, [this](std::size_t slot) {
      capacity_ -= capacities_[slot];
      capacity_ += capacities_[slot] = count_capacity_of(slot);
    });
    return capacity_;
  }

  /// One executor's part of `capacity`.
  std::size_t capacity_of(std::size_t slot) {
    if (!executors_.use_caches()) return count_capacity_of(slot);
    capacity();
    return capacities_[slot];
  }

  /// How many of these tasks an executor could take on top of what it runs.
  [[nodiscard]] std::size_t room_on(std::size_t slot) const {
    return placers_.back().room_on(slot, executors_.cluster().state_at(slot));
  }

  /// As `capacity_of`, without bringing the sum up to date.
  [[nodiscard]] std::size_t count_capacity_of(std::size_t slot) const {
    return placers_.back().room_on(slot, executors_[slot].capacity);
  }

 private:
  Key key_;
  Slots slots_;
  const ExecutorTable& executors_;
  std::vector<CachedPlacer> placers_;

  /// By the executor's slot, and their sum.
  std::vector<std::size_t> capacities_;
  std::size_t capacity_ = 0;
  ExecutorLog::Cursor resizes_seen_ = 0;
};

/// Keeps each `TaskClass` for as long as a stage uses it.
class TaskClasses {
 public:
  /// The policy is asked once whether it is indexable, so that it cannot throw in a submission.
  TaskClasses(const Fleets& fleets, EligibilityTable& eligibility, const ExecutorTable& executors,
              AnyPolicy& policy)
      : fleets_(fleets),
        eligibility_(eligibility),
        executors_(executors),
        may_cache_(policy.indexable() && executors.use_caches()) {}

  /// The stage must be runnable. Call `release` when it has gone.
  TaskClass& acquire(const Stage& stage) {
    const ResourceProfile& profile = fleets_.profile_of(stage);
    const Fleet& fleet = eligibility_.fleet_for(profile);
    TaskClass::Key key{&fleet, stage.barrier, profile.task};
    // Label rules that the container has were met by the executor's node, and need no second look.
    std::erase_if(key.task.labels, [&](const LabelRule& rule) {
      return std::count(fleet.container.labels.begin(), fleet.container.labels.end(), rule) != 0;
    });
    auto entry = std::ranges::find_if(
        entries_, [&](const Entry& each) { return each.task_class.key() == key; });
    if (entry == entries_.end()) {
      entry = entries_.emplace(entry, std::move(key), fleets_.slots_for(profile), executors_,
                               eligibility_.sets_of(fleet), may_cache_);
    }
    ++entry->stages;
    return entry->task_class;
  }

  void release(const TaskClass& task_class) {
    const auto entry = std::ranges::find_if(
        entries_, [&](const Entry& each) { return &each.task_class == &task_class; });
    if (--entry->stages == 0) entries_.erase(entry);
  }

 private:
  struct Entry {
    template <class... Arguments>
    explicit Entry(TaskClass::Key key, Arguments&&... rest)
        : task_class(std::move(key), std::forward<Arguments>(rest)...) {}

    TaskClass task_class;
    std::size_t stages = 0;
  };

  const Fleets& fleets_;
  EligibilityTable& eligibility_;
  const ExecutorTable& executors_;
  bool may_cache_;
  std::list<Entry> entries_;
};

}  // namespace accelsched::detail::stages
