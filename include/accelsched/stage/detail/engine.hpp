#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/pass.hpp>
#include <accelsched/stage/detail/returns.hpp>
#include <accelsched/stage/detail/shortages.hpp>

namespace accelsched::detail::stages {

enum class StopCause : bool { interruption, failure };

/// The parts of a stage scheduler, and the order in which one `decide` runs them.
class Engine {
 public:
  Engine(StageSchedulerOptions options, AnyPolicy policy)
      : books(std::move(options), std::move(policy)) {}

  StageDecisions decide(Time now) {
    books.advance_to(now);
    books.works.meet_newcomers();
    exclusions_.keep_time();
    // A call that threw has left its launches, and their tasks may have been stopped since.
    const bool has_leftovers = !books.decisions.launches.empty();
    const std::size_t earlier_kills = books.decisions.kills.size();
    do {
      books.decisions.next_call.reset();
      books.is_disturbed = false;
      pass.run();
      if (!books.is_given) returns.run();
      if (!books.is_disturbed) shortages.review();
    } while (books.is_disturbed);
    if (has_leftovers || books.decisions.kills.size() != earlier_kills) unsend_killed_launches();

    if (!books.is_given) {
      targets.announce();
      returns.ask_for_call();
    }
    exclusions_.ask_for_call();
    shortages.ask_for_call();
    return std::exchange(books.decisions, {});
  }

  std::vector<StageId> submit(Time now, const StageGraph& graph) {
    progress.check(graph);
    books.advance_to(now);
    return progress.admit(graph);
  }
  bool cancel(Time now, StageId id) {
    books.advance_to(now);
    StageRun* stage = books.stages.find(id);
    if (stage == nullptr || stage->has_ended) return false;
    progress.end(*stage, StageEnd::Result::cancelled, "it was cancelled");
    return true;
  }
  bool finish_task(Time now, TaskId task) {
    books.advance_to(now);
    StageRun* stage = books.stage_running(task);
    if (stage != nullptr) progress.finish(*stage, task.index);
    return stage != nullptr;
  }
  bool stop_task(Time now, TaskId task, StopCause cause) {
    books.advance_to(now);
    StageRun* stage = books.stage_running(task);
    const auto blame = cause == StopCause::failure ? Progress::Blame::task : Progress::Blame::none;
    if (stage != nullptr) progress.fail(*stage, task.index, blame);
    return stage != nullptr;
  }
  FleetId fleet_of(const ResourceProfile& profile) {
    static_cast<void>(books.works.check(profile));
    return books.works.fleet_of(profile).id;
  }
  ExecutorId add_executor(Time now, ExecutorSpec spec) {
    expect_valid(now, "the time");
    Fleet& fleet = books.fleets.at(spec.fleet);
    const NodeId id = books.executors.add(std::move(spec), fleet, std::max(now, books.now));
    books.advance_to(now);
    exclusions_.note_arrival(id);
    targets.note_arrival(fleet);
    return as_executor(id);
  }
  bool lose_executor(Time now, ExecutorId id) {
    books.advance_to(now);
    if (!cluster().contains(as_node(id))) return false;
    progress.remove(as_node(id));
    return true;
  }
  bool set_cached(Time now, ExecutorId id, bool has_cached_data) {
    books.advance_to(now);
    if (!cluster().contains(as_node(id))) return false;
    books.executors[id.slot].has_cached_data = has_cached_data;
    books.executors.stirs.touch(id.slot);
    return true;
  }
  bool exclude(Time now, const Exclusion& what) {
    books.advance_to(now);
    return exclusions_.exclude(what);
  }
  bool readmit(Time now, const Exclusion& what) {
    books.advance_to(now);
    return exclusions_.readmit(what);
  }
  void set_draining(Time now, ExecutorId id, bool is_draining) {
    books.advance_to(now);
    if (cluster().contains(as_node(id))) exclusions_.set_draining(as_node(id), is_draining);
  }

  [[nodiscard]] const StageSchedulerOptions& options() const { return books.options; }
  [[nodiscard]] const Cluster& cluster() const { return books.executors.cluster(); }
  [[nodiscard]] std::vector<Exclusion> exclusions() const { return exclusions_.all(); }

  std::optional<StageStatus> status(StageId id) {
    StageRun* stage = books.stages.find(id);
    if (stage == nullptr) return std::nullopt;
    const std::size_t waiting = stage->is_wanted ? stage->waiting() : 0;
    return StageStatus{waiting, stage->running, stage->done,
                       waiting == 0 ? StageStatus::Awaits::nothing : awaited_by(*stage)};
  }

  [[nodiscard]] bool has_ordinary_backlog(FleetId fleet) const {
    const auto& works = books.works.all();
    return std::any_of(works.begin(), works.end(), [&](const Work& work) {
      return work.fleet->id == fleet && !work.is_barrier && !work.waiters.empty();
    });
  }

 private:
  static StageStatus::Awaits awaited_by(StageRun& stage) {
    using Awaits = StageStatus::Awaits;
    if (!stage.is_ready) return Awaits::inputs;
    if (stage.work->capacity() < stage.least()) return Awaits::executors;
    return stage.has_declined ? Awaits::locality : Awaits::slots;
  }

  /// The host has yet to hear of them, and would get the kill first.
  void unsend_killed_launches() {
    std::vector<TaskId> unsent;
    std::erase_if(books.decisions.launches, [&](const Launch& launch) {
      if (books.stage_running(launch.task) != nullptr) return false;
      unsent.push_back(launch.task);
      return true;
    });
    std::sort(unsent.begin(), unsent.end());
    std::erase_if(books.decisions.kills, [&](const TaskKill& kill) {
      return std::binary_search(unsent.begin(), unsent.end(), kill.task);
    });
  }

  Books books;
  Tasks tasks{books};
  Exclusions exclusions_{books};
  Progress progress{books, tasks, exclusions_};
  Pass pass{books, tasks};
  Targets targets{books};
  Returns returns{books, targets, progress};
  Shortages shortages{books, exclusions_, progress};
};

}  // namespace accelsched::detail::stages
