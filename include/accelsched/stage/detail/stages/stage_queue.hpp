#pragma once

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/detail/wide.hpp>
#include <accelsched/stage/detail/stages/backlog.hpp>
#include <accelsched/stage/detail/stages/executor_reservations.hpp>
#include <accelsched/stage/detail/tasks/per_stage.hpp>

namespace accelsched::detail::stages {

/// Owns the order in which stages get slots, by pool, and the totals that allocation goes by. A
/// stage is *queued* while it is ready and has waiting tasks.
class StageQueue {
 public:
  StageQueue(const std::vector<PoolSpec>& specs, ExecutorReservations& reservations)
      : reservations_(reservations) {
    for (const PoolSpec& spec : specs) {
      if (spec.weight == 0) throw InvalidInput("pool '" + spec.name + "' has a weight of zero");
      if (pools_.try_emplace(spec.name, Pool{spec, true}).second) continue;
      throw InvalidInput("pool '" + spec.name + "' is listed twice");
    }
  }

  // Stages

  /// Registers a stage, which is not ready yet.
  void add(const TaskSet& stage, const std::string& pool_name) {
    Pool& pool = pools_.try_emplace(pool_name, Pool{{.name = pool_name}}).first->second;
    auto backlog = std::ranges::find(backlogs_, &stage.task_class(), &Backlog::task_class);
    if (backlog == backlogs_.end()) backlog = backlogs_.insert(backlog, {&stage.task_class()});
    ++pool.stages;
    ++backlog->stages;
    entries_.ensure(stage.id()) = {&pool, &*backlog, ++submissions_};
  }

  /// The stage must not be ready, and must run nothing.
  void remove(const TaskSet& stage) {
    const Entry& entry = entries_[stage.id()];
    if (--entry.pool->stages == 0 && !entry.pool->is_listed) {
      pools_.erase(pools_.find(entry.pool->spec.name));
    }
    if (--entry.backlog->stages != 0) return;
    backlogs_.remove_if([&](const Backlog& each) { return &each == entry.backlog; });
  }

  [[nodiscard]] bool is_ready(const TaskSet& stage) const { return entries_[stage.id()].is_ready; }
  void set_ready(TaskSet& stage, bool is_ready) {
    entries_[stage.id()].is_ready = is_ready;
    update(stage);
  }

  /// Reads the stage's task counts again, and moves it to where it belongs. A stage that leaves the
  /// queue loses its reservation.
  void update(TaskSet& stage) {
    Entry& entry = entries_[stage.id()];
    const std::size_t waiting = entry.is_ready ? stage.waiting() : 0;
    const std::size_t stragglers = entry.is_ready ? stage.stragglers() : 0;
    const std::size_t load = stage.running_load() + waiting + stragglers;
    // A fall wraps around here, and back again in the sums.
    const std::size_t started = stage.running() - std::exchange(entry.running, stage.running());
    entry.pool->running += started;
    entry.backlog->running += started;
    running_ += started;
    entry.backlog->load += load - std::exchange(entry.load, load);

    entry.backlog->stragglers += stragglers - std::exchange(entry.stragglers, stragglers);
    std::optional<std::size_t> rank;
    if (waiting != 0) rank = entry.pool->spec.order == PoolOrder::fair ? stage.running() : 0;
    if (entry.rank != rank) move(stage, entry, rank);
  }

  /// How often the stage has left the queue. While that stays the same, one wait goes on.
  [[nodiscard]] std::uint64_t times_left(const TaskSet& stage) const {
    return entries_[stage.id()].times_left;
  }

  // Totals

  /// One for each task class, the oldest class first.
  [[nodiscard]] const std::list<Backlog>& backlogs() const { return backlogs_; }
  /// How many task classes have a queued stage.
  [[nodiscard]] std::size_t waiting_classes() const { return waiting_classes_; }
  [[nodiscard]] std::size_t running_tasks() const { return running_; }
  [[nodiscard]] bool has_had_stages() const { return submissions_ != 0; }

  // The walk of a scheduling cycle

  void start_cycle() {
    ++cycle_;
    for (Pool* pool : waiting_pools_) pool->skipped_to.reset();
  }

  /// The stage whose turn it is, or null. Each launch may change the answer.
  [[nodiscard]] TaskSet* next() const {
    const Pool* best_pool = nullptr;
    TaskSet* best = nullptr;
    for (const Pool* pool : waiting_pools_) {
      if (best_pool != nullptr && !pool->comes_before(*best_pool)) continue;
      if (TaskSet* stage = pool->next(cycle_)) {
        best_pool = pool;
        best = stage;
      }
    }
    return best;
  }

  /// The stage that `next` gave can start no more in this cycle.
  void skip(const TaskSet& stage) {
    const Entry& entry = entries_[stage.id()];
    entry.pool->skipped_to = {*entry.rank, entry.sequence};
  }

  /// Nor can any other stage of its task class.
  void skip_class_of(const TaskSet& stage) { entries_[stage.id()].backlog->full_in_cycle = cycle_; }

 private:
  /// A stage's rank, and then its sequence number. The lowest goes first.
  using Position = std::pair<std::size_t, std::uint64_t>;

  struct Pool {
    PoolSpec spec{};
    /// It is among the options, and so stays even without stages.
    bool is_listed = false;
    std::size_t stages = 0;
    std::size_t running = 0;
    /// The queued stages, by task class, so that a cycle can skip a whole class that has no room.
    std::map<const Backlog*, std::map<Position, TaskSet*>> queued{};
    /// In this cycle, the stages up to here have started all that they can.
    std::optional<Position> skipped_to{};

    [[nodiscard]] TaskSet* next(std::uint64_t cycle) const {
      const std::pair<const Position, TaskSet*>* first = nullptr;
      for (const auto& [backlog, of_class] : queued) {
        if (backlog->full_in_cycle == cycle) continue;
        const auto at = skipped_to ? of_class.upper_bound(*skipped_to) : of_class.begin();
        if (at != of_class.end() && (first == nullptr || at->first < first->first)) first = &*at;
      }
      return first != nullptr ? first->second : nullptr;
    }

    [[nodiscard]] bool is_needy() const { return running < spec.min_share; }

    /// Spark's fair order: pools below their `min_share` first, and then by tasks over weight.
    [[nodiscard]] bool comes_before(const Pool& other) const {
      if (is_needy() != other.is_needy()) return is_needy();
      const Wide mine = Wide{running} * (is_needy() ? other.spec.min_share : other.spec.weight);
      const Wide theirs = Wide{other.running} * (is_needy() ? spec.min_share : spec.weight);
      return mine != theirs ? mine < theirs : spec.name < other.spec.name;
    }
  };

  struct Entry {
    Pool* pool = nullptr;
    Backlog* backlog = nullptr;
    /// From 1, in the order of submission.
    std::uint64_t sequence = 0;
    bool is_ready = false;
    /// Set while the stage is queued: its running tasks in a fair pool, and otherwise zero.
    std::optional<std::size_t> rank{};
    /// What the stage has added to the totals.
    std::size_t running = 0;
    std::size_t load = 0;
    std::size_t stragglers = 0;
    std::uint64_t times_left = 0;
  };

  void move(TaskSet& stage, Entry& entry, std::optional<std::size_t> rank) {
    Pool& pool = *entry.pool;
    Backlog& backlog = *entry.backlog;
    const std::optional<std::size_t> before = std::exchange(entry.rank, rank);
    if (pool.queued.empty()) waiting_pools_.push_back(&pool);
    auto& of_class = pool.queued[&backlog];
    if (before) of_class.erase({*before, entry.sequence});
    if (rank) of_class.emplace(Position{*rank, entry.sequence}, &stage);
    if (before && rank) return;

    const Backlog::Waiter waiter{stage.min_slots(), entry.sequence, &stage};
    if (rank) {
      if (backlog.waiters.empty()) ++waiting_classes_;
      backlog.waiters.insert(waiter);
      backlog.sequences.insert(entry.sequence);
      return;
    }
    backlog.waiters.erase(waiter);
    backlog.sequences.erase(entry.sequence);
    if (backlog.waiters.empty()) --waiting_classes_;
    if (of_class.empty()) pool.queued.erase(&backlog);
    if (pool.queued.empty()) std::erase(waiting_pools_, &pool);
    ++entry.times_left;
    reservations_.cancel(stage);
  }

  ExecutorReservations& reservations_;

  std::map<std::string, Pool> pools_;
  /// The pools that have a queued stage.
  std::vector<Pool*> waiting_pools_;
  std::list<Backlog> backlogs_;
  PerStage<Entry> entries_;
  std::size_t waiting_classes_ = 0;
  std::size_t running_ = 0;
  std::uint64_t submissions_ = 0;
  std::uint64_t cycle_ = 0;
};

}  // namespace accelsched::detail::stages
