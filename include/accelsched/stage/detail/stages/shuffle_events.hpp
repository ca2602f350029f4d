#pragma once

#include <optional>
#include <string>

#include <accelsched/stage/detail/stages/task_events.hpp>

namespace accelsched::detail::stages {

/// Applies what the driver learns about output: that a task could not fetch it, or that it is lost
/// or has moved. Each call returns false, and changes nothing, if it comes too late to matter.
class ShuffleEvents {
 public:
  ShuffleEvents(const StageSchedulerOptions& options, const ExecutorTable& executors,
                const ExclusionTracker& exclusions, OutputTracker& outputs, RunningTasks& running,
                StageDag& dag, TaskEvents& events)
      : max_fetch_failures_(options.max_fetch_failures),
        executors_(executors),
        exclusions_(exclusions),
        outputs_(outputs),
        running_(running),
        dag_(dag),
        events_(events) {}

  bool fetch_failed(TaskId reader, TaskId writer) {
    TaskSet* stage = dag_.find_running(reader);
    if (stage == nullptr) return false;
    if (!dag_.reads(reader.stage, writer.stage))
      throw InvalidInput("stage '" + stage->name() +
                         "' does not come after the stage whose output it could not fetch");
    TaskSet& input = *dag_.find(writer.stage);
    if (writer.index >= input.size())
      throw InvalidInput("stage '" + input.name() + "' has no task " +
                         std::to_string(writer.index));
    events_.interrupted(reader);
    const Task& made = input[writer.index];
    // Another reader has found it missing already, and it may even have been made again.
    if (made.phase != Task::Phase::finished ||
        (writer.attempt != 0 && writer.attempt != made.attempt))
      return true;

    const std::optional<NodeId> store = outputs_.store_of(writer.stage, writer.index);
    const bool was_expected = store && exclusions_.is_draining(*store);
    store ? events_.lose_store(*store) : running_.rerun(input, {&writer.index, 1});
    dag_.note_output_change(writer.stage);
    if (was_expected || stage->count_fetch_failure(reader.index) < max_fetch_failures_) {
      dag_.propagate();
      return true;
    }
    dag_.abort({reader.stage, StageEnd::Result::failed,
                "task " + std::to_string(reader.index) + " has found its input lost " +
                    std::to_string(max_fetch_failures_) + " times, last that of task " +
                    std::to_string(writer.index) + " of stage '" + input.name() + "'"});
    return true;
  }

  bool lose_output(const std::string& host) {
    if (host.empty()) throw InvalidInput("the host whose output is lost has no name");
    const std::vector<NodeId> stores = outputs_.stores_on(host);
    for (const NodeId store : stores) events_.lose_store(store);
    dag_.propagate();
    return !stores.empty();
  }

  bool move_output(NodeId from, std::optional<NodeId> to) {
    const std::vector<StageId> stages = outputs_.stages_in(from);
    if (stages.empty() || (to && !executors_.cluster().contains(*to))) return false;
    for (const StageId stage : stages) {
      for (const std::uint32_t task : outputs_.take(stage, from)) {
        if (to) outputs_.put(stage, task, *to);
      }
    }
    return true;
  }

 private:
  std::uint32_t max_fetch_failures_;
  const ExecutorTable& executors_;
  const ExclusionTracker& exclusions_;
  OutputTracker& outputs_;
  RunningTasks& running_;
  StageDag& dag_;
  TaskEvents& events_;
};

}  // namespace accelsched::detail::stages
