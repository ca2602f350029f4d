#pragma once

#include <set>
#include <string>
#include <vector>

#include <accelsched/stage/detail/cycle/task_dispatcher.hpp>
#include <accelsched/stage/detail/stages/stage_dag.hpp>

namespace accelsched::detail::stages {

/// Gives stragglers a second attempt on another host, in the room that a cycle has left.
class Speculator {
 public:
  Speculator(const Clock& clock, const ExecutorTable& executors, StageQueue& queue, StageDag& dag,
             TaskDispatcher& dispatcher, Outbox& outbox)
      : clock_(clock),
        executors_(executors),
        queue_(queue),
        dag_(dag),
        dispatcher_(dispatcher),
        outbox_(outbox) {}

  void run() {
    for (const Launch& launch : outbox_.pending().launches) running_.insert(launch.task.stage);
    for (auto id = running_.begin(); id != running_.end();) {
      TaskSet* stage = dag_.find(*id);
      const bool is_watched =
          stage != nullptr && stage->watch() != nullptr && stage->running() != 0;
      if (is_watched) serve(*stage);
      id = is_watched ? std::next(id) : running_.erase(id);
    }
  }

 private:
  void serve(TaskSet& stage) {
    if (!queue_.is_ready(stage)) return;  // a second attempt would not find its input
    StragglerWatch& watch = *stage.watch();
    if (const auto next = watch.review(clock_.now(), stage.finished())) outbox_.wake_at(*next);
    queue_.update(stage);
    std::set<std::set<std::string>> in_vain;
    for (auto next = watch.stragglers().begin(); next != watch.stragglers().end();) {
      const std::uint32_t task = *next++;
      const std::set<std::string> hosts = hosts_tried_by(stage, task);
      if (in_vain.contains(hosts)) continue;
      const Turn turn = dispatcher_.launch_twin(stage, task, all_but(hosts));
      if (turn == Turn::full) return;
      if (turn == Turn::declined) in_vain.insert(hosts);
    }
  }

  [[nodiscard]] std::set<std::string> hosts_tried_by(const TaskSet& stage,
                                                     std::uint32_t task) const {
    std::set<std::string> hosts{executors_[stage[task].executor.slot].host()};
    for (const NodeId id : stage.failures_of(task)) {
      if (executors_.cluster().contains(id)) hosts.insert(executors_[id.slot].host());
    }
    return hosts;
  }

  [[nodiscard]] NodeMask all_but(const std::set<std::string>& hosts) const {
    NodeMask mask = NodeMask::all_but();
    for (const std::string& host : hosts) {
      for (const std::uint32_t slot : executors_.named(Locality::host, host)) mask.forbid({slot});
    }
    return mask;
  }

  const Clock& clock_;
  const ExecutorTable& executors_;
  StageQueue& queue_;
  StageDag& dag_;
  TaskDispatcher& dispatcher_;
  Outbox& outbox_;
  /// Includes every stage that has a watch and a running task.
  std::set<StageId> running_;
};

}  // namespace accelsched::detail::stages
