#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <accelsched/detail/on_exception.hpp>
#include <accelsched/stage/detail/allocation/executor_releaser.hpp>
#include <accelsched/stage/detail/allocation/unschedulable_stages.hpp>
#include <accelsched/stage/detail/checks.hpp>
#include <accelsched/stage/detail/cycle/scheduling_cycle.hpp>
#include <accelsched/stage/detail/cycle/speculator.hpp>
#include <accelsched/stage/detail/stages/shuffle_events.hpp>

namespace accelsched::detail::stages {

/// The parts of a stage scheduler: which of them each event goes to, and the order in which
/// `decide` runs them. `StageScheduler` documents the calls.
class Engine {
 public:
  Engine(StageSchedulerOptions options, AnyPolicy policy)
      : options_(checked(std::move(options))), policy_(std::move(policy)) {}

  // The parts refer to each other.
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  /// Why the steps come in this order:
  ///
  /// 1. Exclusions expire first, so that the cycle can use what they kept idle.
  /// 2. The cycle launches before anything is given back. An executor that a waiting task can use
  ///    is then busy, and is not released only to be asked for again. Stragglers get only the room
  ///    that it leaves.
  /// 3. The releaser follows, and leaves the targets matching what runs and what still waits.
  /// 4. Stages are judged unschedulable last, and only if step 3 gave the cycle nothing new. That
  ///    judgement is final, so it must see everything that could be launched or asked for.
  /// 5. Steps 3 and 4 can free room or make tasks pending: an executor is put back to work, output
  ///    is lost, a stage ends, an exclusion is lifted. Steps 2 to 4 repeat until they have not.
  /// 6. Demands and the next call are sent once, from the final state, so that the host never sees
  ///    a passing one.
  StageDecisions decide(Time now) {
    clock_.advance_to(now);
    eligibility_.index_arrivals();
    exclusions_.expire();
    // A call that threw has left its launches behind, and their tasks may have been stopped since.
    const bool has_leftovers = !outbox_.pending().launches.empty();
    const std::size_t earlier_kills = outbox_.pending().kills.size();
    do {
      outbox_.cancel_wake();  // each cycle asks afresh for the locality waits that remain
      cycle_.run();
      if (options_.speculation) speculator_.run();
    } while ((allocates_ && releaser_.run() == Rerun::yes) ||
             unschedulable_.review() == Rerun::yes);
    if (has_leftovers || outbox_.pending().kills.size() != earlier_kills) drop_stopped_launches();

    if (allocates_) {
      targets_.send_demands();
      releaser_.request_wake();
    }
    if (const auto expiry = exclusions_.next_expiry()) outbox_.wake_at(*expiry);
    unschedulable_.request_wake();
    return outbox_.collect();
  }

  // Stages and tasks

  std::vector<StageId> submit(Time now, const StageGraph& graph) {
    expect_runnable(graph, fleets_, options_.pools);
    dag_.expect_known_inputs(graph);
    clock_.advance_to(now);
    return dag_.submit(graph);
  }

  bool cancel(Time now, StageId id) {
    return report(now, [&] {
      if (dag_.find(id) == nullptr || dag_.result_of(id)) return false;
      dag_.abort({id, StageEnd::Result::cancelled, "it was cancelled"});
      return true;
    });
  }

  bool release(Time now, StageId id) {
    return report(now, [&] { return dag_.release(id); });
  }

  bool finished(Time now, TaskId task) {
    return report(now, [&] { return events_.finished(task); });
  }

  bool failed(Time now, TaskId task) {
    return report(now, [&] { return events_.failed(task); });
  }

  bool interrupted(Time now, TaskId task) {
    return report(now, [&] { return events_.interrupted(task); });
  }

  // Output

  bool fetch_failed(Time now, TaskId reader, TaskId writer) {
    return report(now, [&] { return shuffle_.fetch_failed(reader, writer); });
  }

  bool lose_output(Time now, const std::string& host) {
    return report(now, [&] { return shuffle_.lose_output(host); });
  }

  bool move_output(Time now, ExecutorId from, std::optional<ExecutorId> to) {
    return report(now, [&] {
      return shuffle_.move_output(as_node(from), to ? std::optional{as_node(*to)} : std::nullopt);
    });
  }

  // Executors

  FleetId fleet_of(const ResourceProfile& profile) {
    fleets_.expect_runnable(profile);
    return eligibility_.fleet_for(profile).id;
  }

  ExecutorId add_executor(Time now, ExecutorSpec spec) {
    // The clock moves only once the executor is accepted, so that bad input changes nothing.
    Clock after = clock_;
    after.advance_to(now);
    const Fleet& fleet = fleets_.at(spec.fleet);
    const NodeId id = executors_.add(std::move(spec), fleet, after.now());
    clock_ = after;
    eligibility_.note_arrival(fleet);
    exclusions_.note_arrival(id);
    targets_.note_arrival(fleet);
    unschedulable_.note_arrival();
    return as_executor(id);
  }

  bool lose_executor(Time now, ExecutorId id) {
    return report(now, [&] {
      if (!cluster().contains(as_node(id))) return false;
      events_.executor_lost(as_node(id));
      return true;
    });
  }

  bool decommission(Time now, ExecutorId id) {
    return report(now, [&] {
      if (!cluster().contains(as_node(id))) return false;
      exclusions_.decommission(as_node(id));
      return true;
    });
  }

  bool set_cached(Time now, ExecutorId id, bool has_cached_data) {
    return report(now, [&] {
      if (!cluster().contains(as_node(id))) return false;
      executors_.set_cached(as_node(id), has_cached_data);
      return true;
    });
  }

  bool exclude(Time now, const Exclusion& what) {
    return report(now, [&] { return exclusions_.exclude(what); });
  }

  bool readmit(Time now, const Exclusion& what) {
    return report(now, [&] { return exclusions_.readmit(what); });
  }

  void set_draining(Time now, ExecutorId id, bool is_draining) {
    clock_.advance_to(now);
    if (cluster().contains(as_node(id))) exclusions_.set_draining(as_node(id), is_draining);
  }

  bool break_deadlock(Time now, bool has_rivals) {
    return report(now, [&] {
      targets_.update();
      const TaskSet* stage = breaker_.stalled_stage();
      return stage != nullptr && breaker_.make_room_for(*stage, has_rivals ? Obstacle::applications
                                                                           : Obstacle::cluster);
    });
  }

  // Questions

  [[nodiscard]] const StageSchedulerOptions& options() const { return options_; }
  [[nodiscard]] const Cluster& cluster() const { return executors_.cluster(); }
  [[nodiscard]] std::vector<Exclusion> exclusions() const { return exclusions_.all(); }

  std::optional<StageStatus> status(StageId id) {
    const TaskSet* stage = dag_.find(id);
    if (stage == nullptr) return dag_.history().find(id);
    const std::size_t waiting = dag_.is_wanted(id) ? stage->waiting() : 0;
    return StageStatus{
        waiting,           stage->running(),
        stage->finished(), waiting == 0 ? StageStatus::Awaits::nothing : awaited_by(*stage),
        stage->twins(),    dag_.result_of(id)};
  }

  [[nodiscard]] std::optional<FleetId> stalled_on() const {
    const TaskSet* stage = breaker_.stalled_stage();
    return stage != nullptr ? std::optional{stage->task_class().fleet().id} : std::nullopt;
  }

  [[nodiscard]] bool has_ordinary_backlog(FleetId fleet) const {
    return std::ranges::any_of(queue_.backlogs(), [&](const Backlog& backlog) {
      return backlog.task_class->fleet().id == fleet && !backlog.task_class->is_barrier() &&
             !backlog.waiters.empty();
    });
  }

 private:
  /// Handles an event at `now`. One that is ignored or invalid leaves the clock where it was.
  template <class Handler>
  bool report(Time now, Handler handle) {
    const Clock before = clock_;
    clock_.advance_to(now);
    const bool is_heeded = on_exception(handle, [&] { clock_ = before; });
    if (!is_heeded) clock_ = before;
    return is_heeded;
  }

  [[nodiscard]] StageStatus::Awaits awaited_by(const TaskSet& stage) const {
    using Awaits = StageStatus::Awaits;
    if (!queue_.is_ready(stage)) return Awaits::inputs;
    if (!stage.has_capacity()) return Awaits::executors;
    const bool has_declined = stage.delay() != nullptr && stage.delay()->has_declined();
    return has_declined ? Awaits::locality : Awaits::slots;
  }

  /// Drops the launches whose tasks were stopped before the host heard of them, and their kills.
  /// The host carries out kills first, and would be left running such a task.
  void drop_stopped_launches() {
    std::vector<TaskId> dropped;
    std::erase_if(outbox_.pending().launches, [&](const Launch& launch) {
      if (dag_.find_running(launch.task) != nullptr) return false;
      dropped.push_back(launch.task);
      return true;
    });
    std::sort(dropped.begin(), dropped.end());
    std::erase_if(outbox_.pending().kills, [&](const TaskKill& kill) {
      return std::binary_search(dropped.begin(), dropped.end(), kill.task);
    });
  }

  // Each part is given only parts above it.

  StageSchedulerOptions options_;
  /// Whether executors are asked for and given back.
  bool allocates_ = !std::holds_alternative<GivenExecutors>(options_.supply);
  const DynamicAllocation* dynamic_ = std::get_if<DynamicAllocation>(&options_.supply);
  AnyPolicy policy_;
  Clock clock_;
  Outbox outbox_;

  // executors/
  Fleets fleets_{options_.profile, options_.supply, options_.reuse};
  ExecutorTable executors_{options_.use_caches};
  ExclusionTracker exclusions_{options_.exclusion, clock_, executors_};

  // placement/
  EligibilityTable eligibility_{options_.reuse, fleets_, executors_, policy_};
  TaskClasses classes_{fleets_, eligibility_, executors_, policy_};

  // tasks/
  OutputTracker outputs_{executors_, options_.has_shuffle_service};
  RunningTasks running_{clock_, executors_, outputs_, outbox_};

  // stages/
  ExecutorReservations reservations_{executors_};
  StageQueue queue_{options_.pools, reservations_};
  StageDag dag_{
      options_.speculation, clock_, executors_, classes_, outputs_, running_, queue_, outbox_};
  TaskEvents events_{options_, executors_, exclusions_, outputs_, running_, queue_, dag_};
  ShuffleEvents shuffle_{options_, executors_, exclusions_, outputs_, running_, dag_, events_};

  // cycle/
  TaskDispatcher dispatcher_{options_.locality, clock_, policy_, executors_.cluster(),
                             running_,          queue_, outbox_};
  BarrierLauncher barriers_{policy_, executors_, running_, queue_};
  ExecutorReserver reserver_{fleets_, executors_, reservations_, dispatcher_, barriers_};
  SchedulingCycle cycle_{queue_, dispatcher_, barriers_, reserver_};
  Speculator speculator_{clock_, executors_, queue_, dag_, dispatcher_, outbox_};

  // allocation/
  FleetCeilings ceilings_{dynamic_, fleets_, executors_, outputs_, dag_};
  ExecutorTargets targets_{options_.supply, clock_,    fleets_, executors_,
                           queue_,          ceilings_, outbox_};
  ExecutorMonitor monitor_{executors_, outputs_, dag_};
  ExecutorReleaser releaser_{dynamic_, clock_, fleets_, executors_, monitor_,
                             running_, queue_, events_, targets_,   outbox_};
  DeadlockBreaker breaker_{dynamic_, fleets_,   executors_, outputs_, queue_,
                           dag_,     ceilings_, targets_,   releaser_};
  UnschedulableStages unschedulable_{options_.supply,
                                     options_.executor_timeout,
                                     clock_,
                                     executors_,
                                     exclusions_,
                                     queue_,
                                     dag_,
                                     targets_,
                                     breaker_,
                                     outbox_};
};

}  // namespace accelsched::detail::stages
