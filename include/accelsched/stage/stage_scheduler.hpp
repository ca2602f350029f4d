#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/stage/detail/engine.hpp>

namespace accelsched {

/// One application's stages on its executors: launches and executor demand out. See docs/stages.md.
///
/// The host reports events and then calls `decide`. An event about something that is over changes
/// nothing and returns false. A time before the latest one given counts as that one.
/// docs/restart.md says what an exception leaves behind.
class StageScheduler {
 public:
  /// The default policy fills one executor before the next, so that the others can be given back.
  explicit StageScheduler(StageSchedulerOptions options = {}, AnyPolicy policy = BestFit{})
      : engine_(std::make_unique<detail::stages::Engine>(std::move(options), std::move(policy))) {}

  /// What to do about everything that has been reported.
  [[nodiscard]] StageDecisions decide(Time now) {
    return change([&] {
      books().advance_to(now);
      return engine().decide();
    });
  }

  // Stages

  StageId submit(Time now, Stage stage) { return submit_graph(now, std::move(stage)).front(); }

  /// The ids are in the graph's order.
  std::vector<StageId> submit_graph(Time now, const StageGraph& graph) {
    return change([&] {
      engine().progress.check(graph);
      books().advance_to(now);
      return engine().progress.admit(graph);
    });
  }

  /// Its tasks are killed, and the stages after it end too.
  bool cancel(Time now, StageId id) {
    return change([&] {
      books().advance_to(now);
      detail::stages::StageRun* stage = books().stages.find(id);
      if (stage == nullptr || stage->has_ended) return false;
      engine().progress.end(*stage, StageEnd::Result::cancelled, "it was cancelled");
      return true;
    });
  }

  // Tasks

  bool finished(Time now, TaskId task) {
    return change([&] {
      detail::stages::StageRun* stage = heed(now, task);
      if (stage != nullptr) engine().progress.finish(*stage, task.index);
      return stage != nullptr;
    });
  }

  /// It counts against the task, and against its devices or executor.
  bool failed(Time now, TaskId task) { return stopped(now, task, Blame::task); }

  /// It has stopped through no fault of its own or of its executor's, and runs again.
  bool interrupted(Time now, TaskId task) { return stopped(now, task, Blame::none); }

  // Executors

  /// The fleet that runs the profile's tasks, for adding executors that were not asked for.
  FleetId fleet_of(const ResourceProfile& profile) {
    return change([&] {
      static_cast<void>(books().works.check(profile));
      return books().works.fleet_of(profile).id;
    });
  }

  ExecutorId add_executor(Time now, ExecutorSpec spec) {
    return change([&] {
      detail::expect_valid(now, "the time");
      detail::stages::Fleet& fleet = books().fleets.at(spec.fleet);
      const NodeId id = books().executors.add(std::move(spec), fleet, std::max(now, books().now));
      books().advance_to(now);
      engine().exclusions.note_arrival(id);
      engine().targets.note_arrival(fleet);
      return as_executor(id);
    });
  }

  /// Its tasks count as interrupted, and output that it held is made again if it is needed.
  bool lose_executor(Time now, ExecutorId id) {
    return change([&] {
      books().advance_to(now);
      if (!executors().contains(as_node(id))) return false;
      engine().progress.remove(as_node(id));
      return true;
    });
  }

  /// Whether it holds cached data, to which `DynamicAllocation::cached_timeout` applies.
  bool set_cached(Time now, ExecutorId id, bool has_cached_data) {
    return change([&] {
      books().advance_to(now);
      if (!executors().contains(as_node(id))) return false;
      books().executors[id.slot].has_cached_data = has_cached_data;
      books().executors.stirs.touch(id.slot);
      return true;
    });
  }

  /// It gets no new task until it is readmitted. Running ones go on.
  bool exclude(Time now, const Exclusion& what) {
    return change([&] {
      books().advance_to(now);
      return engine().exclusions.exclude(what);
    });
  }
  /// Ends an exclusion, whether the host or failures brought it about.
  bool readmit(Time now, const Exclusion& what) {
    return change([&] {
      books().advance_to(now);
      return engine().exclusions.readmit(what);
    });
  }

  // Questions

  [[nodiscard]] const StageSchedulerOptions& options() const { return books().options; }

  /// The executors as nodes: see `as_node`. What one has given back, or lacks of a device, shows as
  /// allocated.
  [[nodiscard]] const Cluster& executors() const { return books().executors.cluster(); }

  [[nodiscard]] std::vector<Exclusion> exclusions() const { return engine().exclusions.all(); }

  /// As of the last `decide`. Nothing once its whole graph is over. It counts as a change for
  /// locking.
  [[nodiscard]] std::optional<StageStatus> status(StageId id) {
    detail::stages::StageRun* stage = books().stages.find(id);
    if (stage == nullptr) return std::nullopt;
    const std::size_t waiting = stage->is_wanted ? stage->waiting() : 0;
    return change([&] {
      return StageStatus{waiting, stage->running, stage->done,
                         waiting == 0 ? StageStatus::Awaits::nothing : awaited_by(*stage)};
    });
  }

 private:
  friend class ExecutorLink;

  using Blame = detail::stages::Progress::Blame;

  [[nodiscard]] detail::stages::Engine& engine() const {
    if (is_shut_) throw Error("the stage scheduler ran out of memory in an earlier call");
    return *engine_;
  }
  [[nodiscard]] detail::stages::Books& books() const { return engine().books; }

  /// Shuts for good if memory runs out, so that nothing half changed is ever used.
  template <class Action>
  std::invoke_result_t<Action> change(Action action) {
    try {
      return action();
    } catch (const std::bad_alloc&) {
      is_shut_ = true;
      throw;
    }
  }

  /// While its cluster manager wants it back, the executor gets no new task.
  void set_draining(Time now, ExecutorId id, bool is_draining) {
    change([&] {
      books().advance_to(now);
      if (executors().contains(as_node(id)))
        engine().exclusions.set_draining(as_node(id), is_draining);
    });
  }

  /// Whether tasks that are in no barrier stage wait for the fleet's executors.
  [[nodiscard]] bool has_ordinary_backlog(FleetId fleet) const {
    const auto& works = books().works.all();
    return std::any_of(works.begin(), works.end(), [&](const detail::stages::Work& work) {
      return work.fleet->id == fleet && !work.is_barrier && !work.waiters.empty();
    });
  }

  static StageStatus::Awaits awaited_by(detail::stages::StageRun& stage) {
    using Awaits = StageStatus::Awaits;
    if (!stage.is_ready) return Awaits::inputs;
    if (stage.work->capacity() < stage.least()) return Awaits::executors;
    return stage.has_declined ? Awaits::locality : Awaits::slots;
  }

  detail::stages::StageRun* heed(Time now, TaskId task) {
    books().advance_to(now);
    return books().stage_running(task);
  }

  bool stopped(Time now, TaskId task, Blame blame) {
    return change([&] {
      detail::stages::StageRun* stage = heed(now, task);
      if (stage != nullptr) engine().progress.fail(*stage, task.index, blame);
      return stage != nullptr;
    });
  }

  std::unique_ptr<detail::stages::Engine> engine_;
  bool is_shut_ = false;
};

}  // namespace accelsched
