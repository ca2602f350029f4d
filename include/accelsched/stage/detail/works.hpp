#pragma once

#include <algorithm>
#include <deque>
#include <list>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/lookout.hpp>

namespace accelsched::detail::stages {

/// What stages have in common whose tasks need the same, on the same executors.
struct Work {
  /// A stage with waiting tasks, by how many of them must start at once.
  struct Waiter {
    std::size_t least = 0;
    std::uint64_t sequence = 0;
    StageRun* stage = nullptr;

    friend bool operator<(const Waiter& a, const Waiter& b) {
      return std::pair{a.least, a.sequence} < std::pair{b.least, b.sequence};
    }
  };

  Fleet* fleet = nullptr;
  Request task{};
  bool is_barrier = false;
  /// On one of the fleet's executors. Zero if the default profile does not describe them.
  Slots slots{};
  /// Over its own fleet, and then over the larger ones if they may be used.
  std::vector<Lookout> lookouts{};

  std::size_t stages = 0;
  std::set<Waiter> waiters{};
  /// Those of the waiters.
  std::set<std::uint64_t> sequences{};
  /// The tasks that its fleet has to provide for.
  std::size_t load = 0;
  std::size_t running = 0;
  /// The last pass in which it turned out that none of its stages can start.
  std::uint64_t closed_in = 0;

  [[nodiscard]] Lookout& widest() { return lookouts.back(); }
  [[nodiscard]] const std::vector<Fleet*>& fleets() const {
    return lookouts.back().reach().fleets();
  }

  [[nodiscard]] std::size_t executors_for(std::size_t tasks) const {
    return (tasks + slots.count - 1) / slots.count;
  }

  /// How many tasks would run at once if the executors within reach were idle.
  std::size_t capacity() {
    const Executors& executors = widest().reach().all().executors;
    capacities_.resize(executors.cluster().slot_count());
    resizes_seen_ = executors.resizes.visit_since(resizes_seen_, [&](std::size_t slot) {
      capacity_ -= capacities_[slot];
      capacity_ += capacities_[slot] = widest().room_on(slot, executors[slot].size);
    });
    return capacity_;
  }
  std::size_t capacity_of(std::size_t slot) {
    capacity();
    return capacities_[slot];
  }

 private:
  std::vector<std::size_t> capacities_;
  std::size_t capacity_ = 0;
  ChangeLog::Cursor resizes_seen_ = 0;
};

/// Finds the fleet and the `Work` for a profile.
class Works {
 public:
  Works(const StageSchedulerOptions& options, Fleets& fleets, const Executors& executors,
        AnyPolicy& policy)
      : options_(options), fleets_(fleets), executors_(executors), policy_(policy) {
    extend_reaches();
  }

  [[nodiscard]] std::list<Work>& all() { return all_; }
  [[nodiscard]] const std::list<Work>& all() const { return all_; }

  /// Throws if no executor could ever run the profile's tasks. Returns their slots, if known.
  [[nodiscard]] Slots check(const ResourceProfile& profile) const {
    const ResourceProfile whole = runs_on_usual(profile) ? on_usual(profile.task) : profile;
    if (whole.executor) return slots_of(whole);
    if (profile.task.resources.empty() && profile.task.devices.empty()) {
      throw InvalidInput("a task needs nothing");
    }
    if (!profile.task.fallbacks.empty()) throw InvalidInput("a profile cannot have fallbacks");
    return {};
  }

  Fleet& fleet_of(const ResourceProfile& profile) {
    Fleet& fleet = runs_on_usual(profile) ? fleets_.usual() : fleets_.of(profile);
    extend_reaches();
    return fleet;
  }

  /// The profile must have been checked. Call `let_go` when the stage has gone.
  Work& take(const ResourceProfile& profile, bool is_barrier) {
    Fleet& fleet = fleet_of(profile);
    Request task = profile.task;
    // Labels that the container asks for are those of its node, and hold already.
    std::erase_if(task.labels, [&](const LabelRule& rule) {
      return std::count(fleet.container.labels.begin(), fleet.container.labels.end(), rule) != 0;
    });
    const auto found = std::find_if(all_.begin(), all_.end(), [&](const Work& work) {
      return work.fleet == &fleet && work.is_barrier == is_barrier && work.task == task;
    });
    Work& work = found != all_.end() ? *found : all_.emplace_back();
    if (work.stages++ != 0) return work;
    work.fleet = &fleet;
    work.task = std::move(task);
    work.is_barrier = is_barrier;
    work.slots = check(profile);
    for (std::size_t at = 0; at < reaches_per_fleet(); ++at) {
      work.lookouts.emplace_back(reaches_[fleet.index() * reaches_per_fleet() + at], work.task,
                                 is_indexable_);
    }
    return work;
  }

  /// Files new executors by rack and host, which would otherwise hold up the first barrier stage.
  void meet_newcomers() {
    for (Fleet& fleet : fleets_.all()) {
      if (!std::exchange(fleet.has_newcomers, false)) continue;
      reaches_[fleet.index() * reaches_per_fleet()].gang_placer().catch_up();
    }
  }

  void let_go(Work& work) {
    if (--work.stages == 0) all_.remove_if([&](const Work& each) { return &each == &work; });
  }

 private:
  [[nodiscard]] std::size_t reaches_per_fleet() const {
    return options_.reuse == Reuse::compatible ? 2 : 1;
  }

  [[nodiscard]] ResourceProfile on_usual(const Request& task) const {
    return {options_.profile.executor, task, options_.profile.overhead};
  }

  /// Upfront allocation has only one kind of executor, so that must do.
  [[nodiscard]] bool runs_on_usual(const ResourceProfile& profile) const {
    if (!profile.executor) return true;
    if (!std::holds_alternative<UpfrontAllocation>(options_.supply)) return false;
    const Request container = container_of(profile);
    const Request& usual = fleets_.usual().container;
    if (container == usual || (options_.reuse == Reuse::compatible && covers(usual, container))) {
      return true;
    }
    throw InvalidInput(
        "upfront allocation has only the default profile's executors; use a task-only profile, "
        "compatible reuse or dynamic allocation");
  }

  void extend_reaches() {
    std::deque<Fleet>& fleets = fleets_.all();
    for (std::size_t next = reaches_.size() / reaches_per_fleet(); next < fleets.size(); ++next) {
      for (Reach& reach : reaches_) reach.consider(fleets[next]);
      for (std::size_t at = 0; at < reaches_per_fleet(); ++at) {
        Reach& reach = reaches_.emplace_back(executors_, fleets[next],
                                             at == 0 ? Reuse::exact : Reuse::compatible, policy_);
        for (std::size_t known = 0; known <= next; ++known) reach.consider(fleets[known]);
      }
    }
  }

  const StageSchedulerOptions& options_;
  Fleets& fleets_;
  const Executors& executors_;
  AnyPolicy& policy_;
  /// Asked once, so that the policy cannot throw in the middle of a submission.
  bool is_indexable_ = policy_.indexable();
  std::deque<Reach> reaches_;
  std::list<Work> all_;
};

}  // namespace accelsched::detail::stages
