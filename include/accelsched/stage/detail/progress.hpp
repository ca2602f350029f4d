#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/exclusions.hpp>
#include <accelsched/stage/detail/tasks.hpp>

namespace accelsched::detail::stages {

/// Takes stages from submission to their end: which are ready, and what must run again.
class Progress {
 public:
  enum class Blame : bool { none, task };

  Progress(Books& books, Tasks& tasks, Exclusions& exclusions)
      : books_(books), tasks_(tasks), exclusions_(exclusions) {}

  /// Throws if the graph cannot be admitted.
  void check(const StageGraph& graph) const {
    for (const Stage& stage : graph.stages()) {
      try {
        check(stage);
      } catch (const InvalidInput& error) {
        throw InvalidInput("stage '" + stage.name + "': " + error.what());
      }
    }
  }

  std::vector<StageId> admit(const StageGraph& graph) {
    const auto family = std::make_shared<Family>();
    for (const Stage& stage : graph.stages()) family->stages.push_back(enter(stage, family));
    for (std::size_t at = family->stages.size(); at-- > 0;) {
      StageRun& stage = books_.stages[family->stages[at].slot];
      for (const std::size_t position : graph.inputs_of(at)) {
        StageRun& input = books_.stages[family->stages[position].slot];
        stage.inputs.push_back(&input);
        input.readers.push_back(&stage);
        input.keeps_output =
            graph.stages()[position].keeps_output && !books_.options.has_shuffle_service;
      }
      unsettled_.push_back(&stage);
    }
    settle();
    return family->stages;
  }

  void finish(StageRun& stage, std::uint32_t task) {
    books_.executors.warm(stage.tasks[task].executor_slot, stage.tasks[task].allocation);
    exclusions_.note_success(books_.placement_of(stage, task));
    tasks_.finish(stage, task);
    books_.refile(stage);
    if (!stage.is_complete()) return;
    report(stage, StageEnd::Result::finished, {});
    note_change_of_output(stage);
    settle();
  }

  /// The task has stopped without a result.
  void fail(StageRun& stage, std::uint32_t task, Blame blame) {
    if (blame == Blame::task) exclusions_.note_failure(books_.placement_of(stage, task), stage.id);
    const NodeId executor = tasks_.stop(stage, task);
    const bool is_barrier = stage.work->is_barrier;
    std::size_t failures = 0;
    if (blame == Blame::task && !is_barrier) {
      stage.tasks[task].phase = Task::Phase::retrying;
      stage.retries.push_back(task);
      stage.failures[task].push_back(executor);
      failures = stage.failures[task].size();
    } else {
      stage.enqueue(task);
      if (blame == Blame::task) failures = ++stage.barrier_failures;
    }
    if (is_barrier) tasks_.restart(stage);
    books_.refile(stage);
    if (failures < books_.options.max_failures) return;
    exclusions_.pardon_for(stage.id);
    end(stage, StageEnd::Result::failed,
        (is_barrier ? "it" : "task " + std::to_string(task)) + " has failed " +
            std::to_string(failures) + (failures == 1 ? " time" : " times") +
            ", last on executor '" + books_.executors[executor.slot].names[0] + "'");
  }

  /// Ends a stage short of finishing, and those that need it. The stage may be gone on return.
  void end(StageRun& stage, StageEnd::Result result, std::string message) {
    report(stage, result, std::move(message));
    stage.is_dead = true;
    unsettled_.push_back(&stage);
    settle();
  }

  void remove(NodeId id) {
    // All are stopped first, or a barrier's restart would tell the host to kill those that are
    // gone.
    const std::vector<Books::Holder> lost = books_.tasks_on(id);
    for (const auto& [stage, task] : lost) {
      tasks_.stop(*stage, task);
      stage->enqueue(task);
    }
    for (const auto& [stage, task] : lost) {
      if (stage->work->is_barrier && stage->running + stage->done != 0) tasks_.restart(*stage);
      books_.refile(*stage);
    }
    for (StageRun* stage : std::vector<StageRun*>{books_.executors[id.slot].outputs}) {
      tasks_.lose_output(*stage, id);
      note_change_of_output(*stage);
    }
    exclusions_.note_departure(id);
    books_.executors.remove(id);
    settle();
  }

 private:
  void check(const Stage& stage) const {
    const std::size_t most = stage.barrier ? max_gang_size : max_tasks_per_stage;
    if (stage.tasks == 0 || stage.tasks > most) {
      throw InvalidInput("it must have 1 to " + std::to_string(most) + " tasks, not " +
                         std::to_string(stage.tasks));
    }
    if (!stage.preferences.empty() && stage.preferences.size() != stage.tasks) {
      throw InvalidInput("it has " + std::to_string(stage.tasks) + " tasks, but preferences for " +
                         std::to_string(stage.preferences.size()));
    }
    static_cast<void>(books_.works.check(profile_of(stage)));
  }

  [[nodiscard]] const ResourceProfile& profile_of(const Stage& stage) const {
    return stage.profile ? *stage.profile : books_.options.profile;
  }

  StageId enter(const Stage& given, const std::shared_ptr<Family>& family) {
    const StageId id =
        books_.stages.insert({.id = books_.stages.next_id(),
                              .name = given.name,
                              .sequence = ++books_.submissions,
                              .work = &books_.works.take(profile_of(given), given.barrier),
                              .pool = &books_.pools.take(given.pool),
                              .tasks = std::vector<Task>(given.tasks),
                              .family = family});
    StageRun& stage = books_.stages[id.slot];
    if (!given.preferences.empty() && !given.barrier) {
      stage.vicinity =
          std::make_unique<Vicinity>(given.preferences, stage.tasks, *stage.work, books_.executors);
    }
    for (auto task = static_cast<std::uint32_t>(given.tasks); task-- > 0;) stage.enqueue(task);
    return id;
  }

  void report(StageRun& stage, StageEnd::Result result, std::string message) {
    if (std::exchange(stage.has_ended, true)) return;
    books_.decisions.ends.push_back({stage.id, result, std::move(message)});
  }

  void note_change_of_output(StageRun& stage) {
    unsettled_.push_back(&stage);
    unsettled_.insert(unsettled_.end(), stage.readers.begin(), stage.readers.end());
  }

  /// Spreads the changes through the graphs, and then forgets the graphs that are over.
  void settle() {
    std::vector<std::shared_ptr<Family>> quiet;
    while (!unsettled_.empty()) {
      StageRun& stage = *unsettled_.back();
      unsettled_.pop_back();
      review(stage);
      if (stage.family->wanted == 0) quiet.push_back(stage.family);
    }
    for (const auto& family : quiet) {
      if (family->wanted == 0) forget(*family);
    }
  }

  void review(StageRun& stage) {
    const bool is_retained = std::any_of(stage.readers.begin(), stage.readers.end(),
                                         [](const StageRun* reader) { return reader->is_wanted; });
    if (std::exchange(stage.is_retained, is_retained) != is_retained) {
      for (const auto& entry : stage.outputs) books_.executors.stirs.touch(entry.first.slot);
    }
    const auto is_dead = [](const StageRun* reader) { return reader->is_dead; };
    if (stage.keeps_output && std::all_of(stage.readers.begin(), stage.readers.end(), is_dead)) {
      stage.keeps_output = false;
      tasks_.forget_outputs(stage);
    }
    const bool is_needed = !stage.is_complete() && (!stage.has_ended || is_retained);
    if (is_needed && stage.is_dead) doom_readers_of(stage);
    const bool is_wanted = is_needed && !stage.is_dead;
    if (std::exchange(stage.is_wanted, is_wanted) != is_wanted) {
      is_wanted ? ++stage.family->wanted : --stage.family->wanted;
      unsettled_.insert(unsettled_.end(), stage.inputs.begin(), stage.inputs.end());
      if (!is_wanted) stop_running(stage);
    }
    const bool is_ready =
        is_wanted && std::all_of(stage.inputs.begin(), stage.inputs.end(),
                                 [](const StageRun* input) { return input->is_complete(); });
    if (is_ready && !stage.is_ready && stage.vicinity) stage.vicinity->open(books_.now);
    books_.is_disturbed = books_.is_disturbed || is_ready || stage.is_ready;
    stage.is_ready = is_ready;
    books_.refile(stage);
  }

  void doom_readers_of(const StageRun& dead) {
    for (StageRun* reader : dead.readers) {
      if (!reader->is_wanted || std::exchange(reader->is_dead, true)) continue;
      report(*reader, StageEnd::Result::input_failed, "it needs stage '" + dead.name + "'");
      unsettled_.push_back(reader);
    }
  }

  void stop_running(StageRun& stage) {
    stage.work->is_barrier && !stage.is_complete() ? tasks_.restart(stage) : tasks_.kill_all(stage);
  }

  void forget(Family& family) {
    for (const StageId id : std::exchange(family.stages, {})) {
      StageRun& stage = books_.stages[id.slot];
      tasks_.forget_outputs(stage);
      books_.pools.let_go(*stage.pool);
      books_.works.let_go(*stage.work);
      books_.stages.erase(id);
    }
  }

  Books& books_;
  Tasks& tasks_;
  Exclusions& exclusions_;
  std::vector<StageRun*> unsettled_;
};

}  // namespace accelsched::detail::stages
