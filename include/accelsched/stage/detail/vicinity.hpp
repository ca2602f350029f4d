#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <accelsched/stage/decisions.hpp>
#include <accelsched/stage/detail/works.hpp>

namespace accelsched::detail::stages {

struct Task {
  enum class Phase : std::uint8_t { queued, retrying, running, done };

  AllocationId allocation{};
  std::uint32_t executor_slot = 0;
  std::uint32_t attempts = 0;
  Phase phase = Phase::queued;
  /// Whether it runs on an executor that its fleet's demand counts.
  bool is_counted = false;
};

/// Delay scheduling for one stage: which queued tasks want to be where, and how far from there they
/// may go by now. It looks only at executors that have gained room or have newly been wished for.
class Vicinity {
 public:
  struct Match {
    std::uint32_t task = 0;
    Pick pick{};
  };

  Vicinity(std::vector<std::vector<DataLocation>> wishes, const std::vector<Task>& tasks,
           Work& work, const Executors& executors)
      : wishes_(std::move(wishes)), tasks_(tasks), work_(work), executors_(executors) {}

  [[nodiscard]] bool has_wishes(std::uint32_t task) const { return !wishes_[task].empty(); }

  /// The stage has become ready.
  void open(Time now) {
    reset(Locality::executor, now);
    if (std::exchange(is_open_, true)) return;
    gains_seen_ = executors_.gains.now();
    for (auto task = static_cast<std::uint32_t>(wishes_.size()); task-- > 0;) {
      for (DataLocation& wish : wishes_[task]) complete(wish);
      if (has_wishes(task)) file(task);
    }
  }

  /// The task is queued again.
  void file(std::uint32_t task) {
    if (!is_open_) return;
    anywhere_.push_back(task);
    for (const DataLocation& wish : wishes_[task]) {
      file(task, 0, wish.executor);
      file(task, 1, wish.host);
      file(task, 2, wish.rack);
    }
  }

  /// The waits add up, and a level at which no task could run is left at once.
  Locality allowed(Time now, const LocalityWaits& waits) {
    note_gains();
    for (; level_ < named_levels; ++level_) {
      if (!has_hope(level_)) {
        since_ = now;
      } else if (now >= widens_at(waits)) {
        since_ = widens_at(waits);
      } else {
        break;
      }
    }
    return static_cast<Locality>(level_);
  }

  /// Only while `allowed` is not yet `any`.
  [[nodiscard]] Time widens_at(const LocalityWaits& waits) const {
    return since_ + std::array{waits.executor, waits.host, waits.rack}[level_];
  }

  void reset(Locality level, Time now) {
    level_ = static_cast<std::size_t>(level);
    since_ = now;
  }

  /// A task, and room for it at just that distance.
  std::optional<Match> match(Locality locality) {
    const auto level = static_cast<std::size_t>(locality);
    std::set<std::uint32_t>& leads = levels_[level].leads;
    for (; !leads.empty(); leads.erase(leads.begin())) {
      const std::uint32_t slot = *leads.begin();
      Bucket* bucket = bucket_for(level, slot);
      const auto task = bucket != nullptr ? first_queued(bucket->second.tasks) : std::nullopt;
      if (!task) continue;
      const Lookout& lookout = work_.widest();
      if (const auto pick = lookout.on(slot, lookout.reach().open())) return Match{*task, *pick};
    }
    return std::nullopt;
  }

  std::optional<std::uint32_t> any_task() { return first_queued(anywhere_); }

 private:
  struct Wishers {
    /// The next is last. Those that have left the queue are dropped when they come up.
    std::vector<std::uint32_t> tasks{};
    bool is_hopeful = false;
  };
  using Bucket = std::pair<const std::string, Wishers>;

  struct Level {
    std::unordered_map<std::string, Wishers> buckets{};
    /// Every bucket with a queued task and a usable executor is among these.
    std::vector<Bucket*> hopeful{};
    /// Every executor with room for a task that wants it is among these.
    std::set<std::uint32_t> leads{};
  };

  void complete(DataLocation& wish) const {
    const Executors::Slots& executor = executors_.named(0, wish.executor);
    if (wish.host.empty() && !executor.empty()) wish.host = executors_[*executor.begin()].host();
    const Executors::Slots& on_host = executors_.named(1, wish.host);
    if (wish.rack.empty() && !on_host.empty()) wish.rack = executors_[*on_host.begin()].rack();
  }

  void file(std::uint32_t task, std::size_t level, const std::string& name) {
    if (name.empty()) return;
    Bucket& bucket = *levels_[level].buckets.try_emplace(name).first;
    if (bucket.second.tasks.empty()) {
      const Executors::Slots& there = executors_.named(level, name);
      levels_[level].leads.insert(there.begin(), there.end());
    }
    bucket.second.tasks.push_back(task);
    raise_hope(level, bucket);
  }

  void raise_hope(std::size_t level, Bucket& bucket) {
    if (!std::exchange(bucket.second.is_hopeful, true)) levels_[level].hopeful.push_back(&bucket);
  }

  void note_gains() {
    gains_seen_ = executors_.gains.visit_since(gains_seen_, [this](std::uint32_t slot) {
      for (std::size_t level = 0; level < named_levels; ++level) {
        Bucket* bucket = bucket_for(level, slot);
        if (bucket == nullptr || bucket->second.tasks.empty()) continue;
        levels_[level].leads.insert(slot);
        raise_hope(level, *bucket);
      }
    });
  }

  bool has_hope(std::size_t level) {
    const auto is_usable = [&](std::uint32_t slot) {
      return work_.widest().room_on(slot, executors_[slot].size) > 0;
    };
    for (auto& hopeful = levels_[level].hopeful; !hopeful.empty(); hopeful.pop_back()) {
      auto& [name, wishers] = *hopeful.back();
      const Executors::Slots& there = executors_.named(level, name);
      if (first_queued(wishers.tasks) && std::any_of(there.begin(), there.end(), is_usable)) {
        return true;
      }
      wishers.is_hopeful = false;
    }
    return false;
  }

  Bucket* bucket_for(std::size_t level, std::uint32_t slot) {
    const auto found = levels_[level].buckets.find(executors_[slot].names[level]);
    return found != levels_[level].buckets.end() ? &*found : nullptr;
  }

  std::optional<std::uint32_t> first_queued(std::vector<std::uint32_t>& list) const {
    while (!list.empty() && tasks_[list.back()].phase != Task::Phase::queued) list.pop_back();
    return list.empty() ? std::nullopt : std::optional{list.back()};
  }

  std::vector<std::vector<DataLocation>> wishes_;
  const std::vector<Task>& tasks_;
  Work& work_;
  const Executors& executors_;

  bool is_open_ = false;
  std::array<Level, named_levels> levels_;
  std::vector<std::uint32_t> anywhere_;
  ChangeLog::Cursor gains_seen_ = 0;
  std::size_t level_ = 0;
  Time since_{};
};

}  // namespace accelsched::detail::stages
