#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/stage/detail/vicinity.hpp>

namespace accelsched::detail::stages {

struct Pool;

/// The stages that were submitted together. They are kept until all are over, since any of them may
/// have to run again for a later one.
struct Family {
  std::vector<StageId> stages{};
  std::size_t wanted = 0;
};

struct StageRun {
  StageId id{};
  std::string name{};
  std::uint64_t sequence = 0;
  Work* work = nullptr;
  Pool* pool = nullptr;

  std::vector<Task> tasks{};
  std::size_t running = 0;
  std::size_t done = 0;
  /// The running tasks with `is_counted`.
  std::size_t counted = 0;
  /// Queued tasks without preferences. The next is last.
  std::vector<std::uint32_t> queue{};
  std::unique_ptr<Vicinity> vicinity{};
  /// Tasks that have failed, which go first; and where each has failed so far.
  std::vector<std::uint32_t> retries{};
  std::map<std::uint32_t, std::vector<NodeId>> failures{};
  std::uint32_t barrier_failures = 0;

  std::shared_ptr<Family> family{};
  std::vector<StageRun*> inputs{};
  std::vector<StageRun*> readers{};
  bool keeps_output = false;
  /// The finished tasks, by where their output is.
  std::map<NodeId, std::vector<std::uint32_t>> outputs{};

  /// The host has had its `StageEnd`; and if that was not `finished`, it is dead.
  bool has_ended = false;
  bool is_dead = false;
  /// It has tasks left that the host or a reader needs.
  bool is_wanted = false;
  /// It is wanted, and its inputs are complete.
  bool is_ready = false;
  /// A reader is wanted.
  bool is_retained = false;

  /// As last entered in its pool and its work.
  std::optional<std::size_t> place_in_line{};
  std::size_t load = 0;

  /// The executors that are kept for it.
  std::vector<NodeId> claims{};
  ChangeLog::Cursor claims_checked_at = 0;
  /// For a barrier: the state of the log of gains when it last did not fit.
  std::optional<ChangeLog::Cursor> missed_at{};
  /// Since when it has waited for executors, if that can time out.
  std::optional<Time> short_since{};
  /// For a barrier: it has run, or was once found able to, so a given pool that is too small now
  /// may recover.
  bool is_judged = false;
  /// The nearest that it has launched at in this pass.
  std::optional<Locality> nearest{};
  bool has_declined = false;

  [[nodiscard]] std::size_t waiting() const { return tasks.size() - running - done; }
  [[nodiscard]] bool is_complete() const { return done == tasks.size(); }
  /// How many slots it needs to start anything.
  [[nodiscard]] std::size_t least() const { return work->is_barrier ? tasks.size() : 1; }
  [[nodiscard]] TaskId task_id(std::uint32_t index) const {
    return {id, index, tasks[index].attempts};
  }

  /// For a task that is not running, and is no longer counted as done.
  void enqueue(std::uint32_t task) {
    tasks[task].phase = Task::Phase::queued;
    if (work->is_barrier) return;
    vicinity && vicinity->has_wishes(task) ? vicinity->file(task) : queue.push_back(task);
  }
};

}  // namespace accelsched::detail::stages
