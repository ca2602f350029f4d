#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/cluster/detail/slot_table.hpp>
#include <accelsched/stage/detail/stages/stage_queue.hpp>
#include <accelsched/stage/detail/tasks/running_tasks.hpp>

namespace accelsched::detail::stages {

/// Whether a change has touched a stage that is or was ready, so that a scheduling cycle which has
/// just ended might decide differently if it ran again.
enum class Rerun : bool { no, yes };

inline Rerun& operator|=(Rerun& a, Rerun b) { return a = b == Rerun::yes ? b : a; }

/// Owns the stages from submission until their graph is over, as Spark's `DAGScheduler` does. It
/// decides which are ready, which must run again because output was lost, and which end.
///
/// Any call that changes it may forget a whole graph, and so destroy the `TaskSet` it was given.
class StageDag {
 public:
  StageDag(bool has_shuffle_service, const Clock& clock, const ExecutorTable& executors,
           TaskClasses& classes, OutputTracker& outputs, RunningTasks& running, StageQueue& queue,
           Outbox& outbox)
      : has_shuffle_service_(has_shuffle_service),
        clock_(clock),
        executors_(executors),
        classes_(classes),
        outputs_(outputs),
        running_(running),
        queue_(queue),
        outbox_(outbox) {}

  /// Null once the stage's graph is over.
  [[nodiscard]] TaskSet* find(StageId id) {
    Vertex* vertex = vertices_.find(id);
    return vertex != nullptr ? &vertex->tasks : nullptr;
  }

  /// Null unless that attempt is running.
  [[nodiscard]] TaskSet* find_running(TaskId attempt) {
    TaskSet* stage = find(attempt.stage);
    return stage != nullptr && stage->is_running(attempt) ? stage : nullptr;
  }

  // These take the id of a stage that `find` finds.

  /// Whether the stage's `StageEnd` has been decided. It may still run again for a later stage.
  [[nodiscard]] bool has_ended(StageId id) const { return vertices_[id.slot].has_ended; }
  /// Whether the stage has unfinished tasks that the host or a later stage needs.
  [[nodiscard]] bool is_wanted(StageId id) const { return vertices_[id.slot].is_wanted; }

  /// Whether any executor holds output that the stage reads.
  [[nodiscard]] bool has_input_on_executors(StageId id) const {
    return std::ranges::any_of(vertices_[id.slot].inputs, [&](const Vertex* input) {
      return outputs_.has_output(input->tasks.id());
    });
  }

  /// Whether a stage that runs on the fleet has yet to read this one's output from its executors.
  [[nodiscard]] bool has_reader_on(StageId id, const Fleet& fleet) const {
    return outputs_.is_tracked(id) &&
           std::ranges::any_of(vertices_[id.slot].readers, [&](const Vertex* reader) {
             return reader->is_wanted && &reader->tasks.task_class().fleet() == &fleet;
           });
  }

  /// The graph must have been checked with `expect_runnable`.
  std::vector<StageId> submit(const StageGraph& graph) {
    const auto job = std::make_shared<Job>();
    for (const Stage& stage : graph.stages()) job->stages.push_back(add(stage, job));
    for (std::size_t at = job->stages.size(); at-- > 0;) {
      Vertex& vertex = vertices_[job->stages[at].slot];
      for (const std::size_t position : graph.inputs_of(at)) {
        Vertex& input = vertices_[job->stages[position].slot];
        vertex.inputs.push_back(&input);
        input.readers.push_back(&vertex);
        if (graph.stages()[position].keeps_output && !has_shuffle_service_) {
          outputs_.track(input.tasks.id());
        }
      }
      to_review_.push_back(&vertex);
    }
    propagate();
    return job->stages;
  }

  /// The stage's last task has finished.
  void complete(StageId id) {
    report_end(vertices_[id.slot], StageEnd::Result::finished, {});
    note_output_change(id);
    propagate();
  }

  /// Ends a stage short of finishing, and with it the stages that need it.
  Rerun abort(StageEnd end) {
    Vertex& vertex = vertices_[end.stage.slot];
    report_end(vertex, end.result, std::move(end.message));
    vertex.is_aborted = true;
    to_review_.push_back(&vertex);
    return propagate();
  }

  /// The stage has lost or gained output. Call `propagate` after the last such change.
  void note_output_change(StageId id) {
    Vertex& vertex = vertices_[id.slot];
    to_review_.push_back(&vertex);
    to_review_.insert(to_review_.end(), vertex.readers.begin(), vertex.readers.end());
  }

  /// Spreads the changes through the graphs, and then forgets the graphs that are over.
  Rerun propagate() {
    Rerun rerun = Rerun::no;
    std::vector<std::shared_ptr<Job>> maybe_over;
    while (!to_review_.empty()) {
      Vertex& vertex = *to_review_.back();
      to_review_.pop_back();
      review_output(vertex);
      review_need(vertex);
      rerun |= review_readiness(vertex);
      if (vertex.job->wanted_stages == 0) maybe_over.push_back(vertex.job);
    }
    for (const auto& job : maybe_over) {
      if (job->wanted_stages == 0) forget(*job);
    }
    return rerun;
  }

 private:
  /// The stages of one graph. All are kept until none is wanted, since any of them may have to run
  /// again for a later one.
  struct Job {
    std::vector<StageId> stages{};
    std::size_t wanted_stages = 0;
  };

  struct Vertex {
    TaskSet tasks;
    std::string name{};
    std::shared_ptr<Job> job{};
    std::vector<Vertex*> inputs{};
    std::vector<Vertex*> readers{};
    bool has_ended = false;
    /// It has failed, been cancelled or lost an input, and never runs again.
    bool is_aborted = false;
    bool is_wanted = false;
  };

  StageId add(const Stage& stage, const std::shared_ptr<Job>& job) {
    const StageId id =
        vertices_.insert({TaskSet{vertices_.next_id(), stage, classes_.acquire(stage), executors_},
                          stage.name, job});
    queue_.add(vertices_[id.slot].tasks, stage.pool);
    outputs_.add_stage(id);
    return id;
  }

  /// The host hears of each stage's first end only.
  void report_end(Vertex& vertex, StageEnd::Result result, std::string message) {
    if (std::exchange(vertex.has_ended, true)) return;
    outbox_.pending().ends.push_back({vertex.tasks.id(), result, std::move(message)});
  }

  void review_output(const Vertex& vertex) {
    const StageId id = vertex.tasks.id();
    outputs_.set_needed(id, std::ranges::any_of(vertex.readers, &Vertex::is_wanted));
    if (outputs_.is_tracked(id) && std::ranges::all_of(vertex.readers, &Vertex::is_aborted)) {
      outputs_.untrack(id);
    }
  }

  void review_need(Vertex& vertex) {
    TaskSet& stage = vertex.tasks;
    const bool is_needed =
        !stage.is_complete() && (!vertex.has_ended || outputs_.is_needed(stage.id()));
    if (is_needed && vertex.is_aborted) abort_readers_of(vertex);
    const bool is_wanted = is_needed && !vertex.is_aborted;
    if (std::exchange(vertex.is_wanted, is_wanted) == is_wanted) return;
    is_wanted ? ++vertex.job->wanted_stages : --vertex.job->wanted_stages;
    to_review_.insert(to_review_.end(), vertex.inputs.begin(), vertex.inputs.end());
    if (is_wanted) return;
    stage.is_barrier() && !stage.is_complete() ? running_.restart(stage) : running_.kill_all(stage);
  }

  /// A stage is ready while it is wanted and its inputs are complete.
  Rerun review_readiness(Vertex& vertex) {
    TaskSet& stage = vertex.tasks;
    const auto is_complete = [](const Vertex* input) { return input->tasks.is_complete(); };
    const bool is_ready = vertex.is_wanted && std::ranges::all_of(vertex.inputs, is_complete);
    const bool was_ready = queue_.is_ready(stage);
    if (is_ready && !was_ready && stage.delay() != nullptr) stage.delay()->start(clock_.now());
    queue_.set_ready(stage, is_ready);
    return is_ready || was_ready ? Rerun::yes : Rerun::no;
  }

  void abort_readers_of(const Vertex& aborted) {
    for (Vertex* reader : aborted.readers) {
      if (!reader->is_wanted || std::exchange(reader->is_aborted, true)) continue;
      report_end(*reader, StageEnd::Result::input_failed, "it needs stage '" + aborted.name + "'");
      to_review_.push_back(reader);
    }
  }

  void forget(Job& job) {
    for (const StageId id : std::exchange(job.stages, {})) {
      const TaskSet& stage = vertices_[id.slot].tasks;
      outputs_.drop_all(id);
      queue_.remove(stage);
      classes_.release(stage.task_class());
      vertices_.erase(id);
    }
  }

  bool has_shuffle_service_;
  const Clock& clock_;
  const ExecutorTable& executors_;
  TaskClasses& classes_;
  OutputTracker& outputs_;
  RunningTasks& running_;
  StageQueue& queue_;
  Outbox& outbox_;

  SlotTable<StageId, Vertex> vertices_;
  std::vector<Vertex*> to_review_;
};

}  // namespace accelsched::detail::stages
