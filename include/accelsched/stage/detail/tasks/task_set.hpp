#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/tasks/delay_scheduler.hpp>
#include <accelsched/stage/detail/tasks/straggler_watch.hpp>

namespace accelsched::detail::stages {

/// The tasks of one stage: the only writer of their phases, their counts and their pending lists.
///
/// Under speculation a running task may have two attempts. One is in the task's row, and the other
/// is its *twin*. Calls are about the one in the row, and `select` puts either there.
class TaskSet {
 public:
  TaskSet(StageId id, const Stage& stage, TaskClass& task_class, const ExecutorTable& executors,
          const std::optional<Speculation>& speculation)
      : id_(id), task_class_(&task_class), tasks_(stage.tasks), name_(stage.name) {
    if (speculation && !stage.barrier)
      watch_ = std::make_unique<StragglerWatch>(*speculation, stage.tasks);
    if (!stage.preferences.empty() && !stage.barrier) {
      delay_ = std::make_unique<DelayScheduler>(
          LocalityIndex{stage.preferences, tasks_, task_class, executors});
    }
    for (auto task = static_cast<std::uint32_t>(stage.tasks); task-- > 0;) make_pending(task);
  }

  [[nodiscard]] StageId id() const { return id_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] TaskClass& task_class() const { return *task_class_; }
  [[nodiscard]] bool is_barrier() const { return task_class_->is_barrier(); }
  /// Null unless the stage has preferences.
  [[nodiscard]] DelayScheduler* delay() const { return delay_.get(); }
  /// Null unless its tasks may be speculated.
  [[nodiscard]] StragglerWatch* watch() const { return watch_.get(); }

  [[nodiscard]] std::size_t size() const { return tasks_.size(); }
  [[nodiscard]] std::size_t running() const { return running_; }
  [[nodiscard]] std::size_t finished() const { return finished_; }
  [[nodiscard]] std::size_t waiting() const { return size() - running_ - finished_; }
  [[nodiscard]] bool is_complete() const { return finished_ == size(); }
  [[nodiscard]] std::size_t twins() const { return twins_.size(); }
  [[nodiscard]] std::size_t stragglers() const { return watch_ ? watch_->stragglers().size() : 0; }
  /// The running attempts that have `counts_as_load`.
  [[nodiscard]] std::size_t running_load() const { return running_load_; }
  /// How many slots the stage needs to start anything.
  [[nodiscard]] std::size_t min_slots() const { return is_barrier() ? size() : 1; }
  /// Whether the stage could start if its eligible executors were idle.
  [[nodiscard]] bool has_capacity() const { return task_class_->capacity() >= min_slots(); }

  [[nodiscard]] const Task& operator[](std::uint32_t task) const { return tasks_[task]; }
  [[nodiscard]] TaskId attempt_of(std::uint32_t task) const {
    return {id_, task, tasks_[task].attempt};
  }
  [[nodiscard]] bool is_running(TaskId attempt) const {
    if (attempt.index >= size() || tasks_[attempt.index].phase != Task::Phase::running)
      return false;
    return tasks_[attempt.index].attempt == attempt.attempt ||
           (has_twin(attempt.index) && twins_.at(attempt.index).row.attempt == attempt.attempt);
  }
  [[nodiscard]] bool has_twin(std::uint32_t task) const {
    return !twins_.empty() && twins_.contains(task);
  }

  [[nodiscard]] std::optional<std::uint32_t> next_without_preferences() const {
    return without_preferences_.empty() ? std::nullopt : std::optional{without_preferences_.back()};
  }
  /// The tasks that wait to be retried, in the order in which they failed.
  [[nodiscard]] std::span<const std::uint32_t> retries() const { return retries_; }
  /// Where a task has failed, once for each failure.
  [[nodiscard]] std::span<const NodeId> failures_of(std::uint32_t task) const {
    const auto found = failures_.find(task);
    if (found == failures_.end()) return {};
    return found->second;
  }

  /// For a barrier stage: it has run, or was found able to. If the given executors are too few
  /// later on, that is taken to be passing, and the stage waits rather than ends as impossible.
  [[nodiscard]] bool was_feasible() const { return was_feasible_; }
  void mark_feasible() { was_feasible_ = true; }

  /// From pending to running. The task must be a barrier's, a retry, `next_without_preferences`,
  /// or one that the locality index gave. A straggler gets a second attempt.
  void start(std::uint32_t task, AllocationId allocation, NodeId executor, bool counts_as_load,
             Time now) {
    const Task row{allocation, executor, next_attempt(task), Task::Phase::running, counts_as_load};
    if (counts_as_load) ++running_load_;
    if (tasks_[task].phase == Task::Phase::running) {
      watch_->unwatch(task);
      last_attempts_[task] = row.attempt;
      twins_[task] = {std::exchange(tasks_[task], row), std::exchange(watch_->start_of(task), now)};
      return;
    }
    if (tasks_[task].phase == Task::Phase::retrying) {
      std::erase(retries_, task);
    } else if (next_without_preferences() == task) {
      without_preferences_.pop_back();
    }
    tasks_[task] = row;
    ++running_;
    if (!watch_) return;
    watch_->start_of(task) = now;
    watch_->watch(task);
  }

  // For running tasks

  /// Puts that attempt, which must be running, in the task's row.
  void select(TaskId attempt) {
    if (tasks_[attempt.index].attempt != attempt.attempt) swap_with_twin(attempt.index);
  }

  void swap_with_twin(std::uint32_t task) {
    Twin& twin = twins_.at(task);
    std::swap(tasks_[task], twin.row);
    std::swap(watch_->start_of(task), twin.start);
  }

  /// The task must have no twin.
  void finish(std::uint32_t task, Time now) {
    if (watch_) watch_->note_success(now - watch_->start_of(task));
    stop(task);
    tasks_[task].phase = Task::Phase::finished;
    ++finished_;
  }

  /// If the task has a twin, that runs on in its row.
  void requeue(std::uint32_t task) {
    if (has_twin(task)) return leave_to_twin(task);
    stop(task);
    make_pending(task);
  }

  /// Returns how often the task has failed; in a barrier stage, how often any task has.
  std::size_t fail(std::uint32_t task, NodeId executor) {
    if (is_barrier()) {
      requeue(task);
      return ++barrier_failures_;
    }
    if (has_twin(task)) {
      leave_to_twin(task);
    } else {
      stop(task);
      tasks_[task].phase = Task::Phase::retrying;
      retries_.push_back(task);
    }
    std::vector<NodeId>& failures = failures_[task];
    failures.push_back(executor);
    return failures.size();
  }

  /// Notes that the task's executor is lost, and returns how often that has happened.
  std::uint32_t count_executor_loss(std::uint32_t task) { return ++executor_losses_[task]; }

  /// Likewise for the loss of its input. The tasks of a barrier stage count together.
  std::uint32_t count_fetch_failure(std::uint32_t task) {
    return ++fetch_failures_[is_barrier() ? 0 : task];
  }

  void stop_counting_as_load(std::uint32_t task) {
    if (std::exchange(tasks_[task].counts_as_load, false)) --running_load_;
  }

  // For finished tasks whose output is lost

  void rerun(std::span<const std::uint32_t> tasks) {
    for (const std::uint32_t task : tasks) make_pending(task);
    finished_ -= tasks.size();
  }

  /// For a barrier stage, none of whose tasks may be running.
  void rerun_all() {
    for (Task& task : tasks_) task.phase = Task::Phase::pending;
    finished_ = 0;
  }

 private:
  struct Twin {
    Task row{};
    Time start{};
  };

  [[nodiscard]] std::uint32_t next_attempt(std::uint32_t task) const {
    const auto last = last_attempts_.find(task);
    return std::max(tasks_[task].attempt, last != last_attempts_.end() ? last->second : 0) + 1;
  }

  void leave_to_twin(std::uint32_t task) {
    stop_counting_as_load(task);
    swap_with_twin(task);
    twins_.erase(task);
    watch_->watch(task);
  }

  void stop(std::uint32_t task) {
    if (watch_) watch_->unwatch(task);
    --running_;
    stop_counting_as_load(task);
  }

  /// A barrier stage needs no lists, since its tasks start together.
  void make_pending(std::uint32_t task) {
    tasks_[task].phase = Task::Phase::pending;
    if (is_barrier()) return;
    if (delay_ && delay_->index().has_preferences(task)) return delay_->index().add(task);
    without_preferences_.push_back(task);
  }

  StageId id_;
  TaskClass* task_class_;
  /// Never resized, since the locality index points into it.
  std::vector<Task> tasks_;
  std::size_t running_ = 0;
  std::size_t running_load_ = 0;
  std::size_t finished_ = 0;

  /// The pending tasks that have no preferences. The next is last.
  std::vector<std::uint32_t> without_preferences_;
  std::unique_ptr<DelayScheduler> delay_;
  std::vector<std::uint32_t> retries_;
  std::map<std::uint32_t, std::vector<NodeId>> failures_;
  std::map<std::uint32_t, std::uint32_t> executor_losses_;
  std::map<std::uint32_t, std::uint32_t> fetch_failures_;
  std::size_t barrier_failures_ = 0;
  bool was_feasible_ = false;
  std::string name_;

  std::unique_ptr<StragglerWatch> watch_;
  std::map<std::uint32_t, Twin> twins_;
  /// The last attempt of each task that has had a twin, since its row may hold an earlier one.
  std::map<std::uint32_t, std::uint32_t> last_attempts_;
};

}  // namespace accelsched::detail::stages
