#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/cluster/detail/slot_table.hpp>
#include <accelsched/stage/detail/stages/stage_history.hpp>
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
  StageDag(const std::optional<Speculation>& speculation, const Clock& clock,
           const ExecutorTable& executors, TaskClasses& classes, OutputTracker& outputs,
           RunningTasks& running, StageQueue& queue, Outbox& outbox)
      : speculation_(speculation),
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

  [[nodiscard]] const TaskSet* find(StageId id) const {
    const Vertex* vertex = vertices_.find(id);
    return vertex != nullptr ? &vertex->tasks : nullptr;
  }

  [[nodiscard]] const StageHistory& history() const { return history_; }

  /// Rises whenever a stage may have become wanted, or its output needed, or the opposite.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// Visits the stages that are retained, read another or are read.
  template <class Visit>
  void for_each_linked(Visit visit) const {
    for (const StageId id : linked_) visit(vertices_[id.slot].tasks);
  }

  /// Null unless that attempt is running.
  [[nodiscard]] TaskSet* find_running(TaskId attempt) {
    TaskSet* stage = find(attempt.stage);
    return stage != nullptr && stage->is_running(attempt) ? stage : nullptr;
  }

  // These take the id of a stage that `find` finds.

  /// Set once the stage's `StageEnd` has been decided. It may still run again for a later stage.
  [[nodiscard]] std::optional<StageEnd::Result> result_of(StageId id) const {
    return vertices_[id.slot].result;
  }

  template <class Visit>
  void for_each_input(StageId id, Visit visit) const {
    for (const Vertex* input : vertices_[id.slot].inputs) visit(input->tasks);
  }

  /// `input` may be any id.
  [[nodiscard]] bool reads(StageId id, StageId input) const {
    return std::ranges::any_of(vertices_[id.slot].inputs,
                               [&](const Vertex* it) { return it->tasks.id() == input; });
  }
  /// Whether the stage has unfinished tasks that the host or a later stage needs.
  [[nodiscard]] bool is_wanted(StageId id) const { return vertices_[id.slot].is_wanted; }

  /// Whether any executor holds output that the stage reads.
  [[nodiscard]] bool has_input_on_executors(StageId id) const {
    return std::ranges::any_of(vertices_[id.slot].inputs, [&](const Vertex* input) {
      return outputs_.has_output_on_executors(input->tasks.id());
    });
  }

  /// Whether a stage that runs on the fleet has yet to read, or may yet read, this one's output
  /// from its executors.
  [[nodiscard]] bool has_reader_on(StageId id, const Fleet& fleet) const {
    const auto reads_there = [&](const Vertex* reader) {
      return reader->is_wanted && &reader->tasks.task_class().fleet() == &fleet;
    };
    const Vertex& vertex = vertices_[id.slot];
    return outputs_.is_on_executors(id) &&
           (vertex.is_retained || std::ranges::any_of(vertex.readers, reads_there));
  }

  void expect_known_inputs(const StageGraph& graph) const {
    for (const Stage& stage : graph.stages()) {
      if (std::ranges::all_of(stage.inputs, [&](StageId id) { return find(id) != nullptr; }))
        continue;
      throw InvalidInput(
          "stage '" + stage.name +
          "': one of its inputs is unknown, or its graph is over; submit that one as retained");
    }
  }

  /// The graph must have been checked with `expect_runnable` and `expect_known_inputs`.
  std::vector<StageId> submit(const StageGraph& graph) {
    const auto job = std::make_shared<Job>();
    for (const Stage& stage : graph.stages()) job->stages.push_back(add(stage, job));
    for (std::size_t at = job->stages.size(); at-- > 0;) {
      Vertex& vertex = vertices_[job->stages[at].slot];
      for (const std::size_t position : graph.inputs_of(at))
        link(vertices_[job->stages[position].slot], vertex);
      for (const StageId input : graph.stages()[at].inputs) {
        if (!reads(job->stages[at], input)) link(vertices_[input.slot], vertex);
      }
      to_review_.push_back(&vertex);
    }
    std::vector<StageId> ids = job->stages;  // a graph without tasks is over at once
    propagate();
    return ids;
  }

  /// False if the stage is not retained.
  bool release(StageId id) {
    Vertex* vertex = vertices_.find(id);
    if (vertex == nullptr || !std::exchange(vertex->is_retained, false)) return false;
    --vertex->job->holds;
    to_review_.push_back(vertex);
    propagate();
    return true;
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
    for (std::size_t judged = 0; !to_review_.empty() || judged < maybe_over.size();) {
      if (to_review_.empty()) {
        if (Job& job = *maybe_over[judged++]; job.holds == 0) forget(job);
        continue;
      }
      Vertex& vertex = *to_review_.back();
      to_review_.pop_back();
      ++version_;
      review_output(vertex);
      review_need(vertex);
      rerun |= review_readiness(vertex);
      if (vertex.job->holds == 0) maybe_over.push_back(vertex.job);
    }
    return rerun;
  }

 private:
  /// The stages of one graph. All are kept while anything holds one, since any of them may have to
  /// run again for a later one.
  struct Job {
    std::vector<StageId> stages{};
    /// One for each stage that is wanted, each that is retained, and each read by a later graph.
    std::size_t holds = 0;
  };

  struct Vertex {
    TaskSet tasks;
    std::shared_ptr<Job> job{};
    bool keeps_output = true;
    bool is_retained = false;
    std::vector<Vertex*> inputs{};
    std::vector<Vertex*> readers{};
    std::optional<StageEnd::Result> result{};
    /// It has failed, been cancelled or lost an input, and never runs again.
    bool is_aborted = false;
    bool is_wanted = false;

    /// A stage without tasks is complete only once it has had its turn.
    [[nodiscard]] bool is_complete() const {
      return tasks.is_complete() && (tasks.size() != 0 || result == StageEnd::Result::finished);
    }
    [[nodiscard]] bool is_read() const { return std::ranges::any_of(readers, &Vertex::is_wanted); }
  };

  StageId add(const Stage& stage, const std::shared_ptr<Job>& job) {
    const StageId id = vertices_.insert(
        {TaskSet{vertices_.next_id(), stage, classes_.acquire(stage), executors_, speculation_},
         job, stage.keeps_output, stage.retained});
    queue_.add(vertices_[id.slot].tasks, stage.pool);
    outputs_.add_stage(id);
    if (!stage.retained) return id;
    ++job->holds;
    linked_.insert(id);
    track(vertices_[id.slot]);
    return id;
  }

  void link(Vertex& input, Vertex& reader) {
    reader.inputs.push_back(&input);
    input.readers.push_back(&reader);
    linked_.insert({input.tasks.id(), reader.tasks.id()});
    track(input);
    if (input.job == reader.job) return;
    ++input.job->holds;
    to_review_.push_back(&input);
  }

  /// Tasks that have finished while nothing was to read them may have lost their output since.
  void track(Vertex& vertex) {
    TaskSet& stage = vertex.tasks;
    if (!vertex.keeps_output || outputs_.is_tracked(stage.id())) return;
    outputs_.track(stage.id());
    std::vector<std::uint32_t> lost;
    for (std::uint32_t task = 0; stage.finished() != 0 && task < stage.size(); ++task) {
      if (stage[task].phase != Task::Phase::finished) continue;
      const bool is_there =
          outputs_.has_shuffle_service() || executors_.cluster().contains(stage[task].executor);
      is_there ? outputs_.put(stage.id(), task, stage[task].executor) : lost.push_back(task);
    }
    if (!lost.empty()) running_.rerun(stage, lost);
  }

  /// The host hears of each stage's first end only.
  void report_end(Vertex& vertex, StageEnd::Result result, std::string message) {
    if (vertex.result) return;
    vertex.result = result;
    outbox_.pending().ends.push_back({vertex.tasks.id(), result, std::move(message)});
  }

  void review_output(const Vertex& vertex) {
    const StageId id = vertex.tasks.id();
    const bool awaits_readers = vertex.is_retained && !vertex.is_aborted;
    outputs_.set_needed(id, awaits_readers || vertex.is_read());
    if (outputs_.is_tracked(id) && !awaits_readers &&
        std::ranges::all_of(vertex.readers, &Vertex::is_aborted)) {
      outputs_.untrack(id);
    }
  }

  void review_need(Vertex& vertex) {
    TaskSet& stage = vertex.tasks;
    const bool is_needed = !vertex.is_complete() && (!vertex.result || vertex.is_read());
    if (is_needed && vertex.is_aborted) abort_readers_of(vertex);
    const bool is_wanted = is_needed && !vertex.is_aborted;
    if (std::exchange(vertex.is_wanted, is_wanted) == is_wanted) return;
    is_wanted ? ++vertex.job->holds : --vertex.job->holds;
    to_review_.insert(to_review_.end(), vertex.inputs.begin(), vertex.inputs.end());
    if (is_wanted) return;
    stage.is_barrier() && !stage.is_complete() ? running_.restart(stage) : running_.kill_all(stage);
  }

  /// A stage is ready while it is wanted and its inputs are complete.
  Rerun review_readiness(Vertex& vertex) {
    TaskSet& stage = vertex.tasks;
    const bool is_ready =
        vertex.is_wanted && std::ranges::all_of(vertex.inputs, &Vertex::is_complete);
    if (is_ready && stage.size() == 0) {
      report_end(vertex, StageEnd::Result::finished, {});
      note_output_change(stage.id());
    }
    const bool was_ready = queue_.is_ready(stage);
    if (is_ready && !was_ready && stage.delay() != nullptr) stage.delay()->start(clock_.now());
    queue_.set_ready(stage, is_ready);
    return is_ready || was_ready ? Rerun::yes : Rerun::no;
  }

  void abort_readers_of(const Vertex& aborted) {
    for (Vertex* reader : aborted.readers) {
      if (!reader->is_wanted || std::exchange(reader->is_aborted, true)) continue;
      report_end(*reader, StageEnd::Result::input_failed,
                 "it needs stage '" + aborted.tasks.name() + "'");
      to_review_.push_back(reader);
    }
  }

  void unlink_from_earlier_graphs(Vertex& reader) {
    for (Vertex* input : reader.inputs) {
      if (input->job == reader.job) continue;
      std::erase(input->readers, &reader);
      --input->job->holds;
      to_review_.push_back(input);
    }
  }

  void forget(Job& job) {
    for (const StageId id : job.stages) unlink_from_earlier_graphs(vertices_[id.slot]);
    for (const StageId id : std::exchange(job.stages, {})) {
      const TaskSet& stage = vertices_[id.slot].tasks;
      history_.add(id, {.finished = stage.finished(), .result = result_of(id)});
      linked_.erase(id);
      outputs_.drop_all(id);
      queue_.remove(stage);
      classes_.release(stage.task_class());
      vertices_.erase(id);
    }
  }

  const std::optional<Speculation>& speculation_;
  const Clock& clock_;
  const ExecutorTable& executors_;
  TaskClasses& classes_;
  OutputTracker& outputs_;
  RunningTasks& running_;
  StageQueue& queue_;
  Outbox& outbox_;

  SlotTable<StageId, Vertex> vertices_;
  std::vector<Vertex*> to_review_;
  std::set<StageId> linked_;
  std::uint64_t version_ = 0;
  StageHistory history_;
};

}  // namespace accelsched::detail::stages
