#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <accelsched/stage/graph.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

#include "support/catch.hpp"

namespace accelsched::test {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;
using Result = StageEnd::Result;
using Awaits = StageStatus::Awaits;

inline Request cores_and(Quantity cores, DeviceRequests devices = {}) {
  return {.resources = {cpus(cores)}, .devices = std::move(devices)};
}

inline ResourceProfile task_only(Quantity cores, DeviceRequests devices = {}) {
  return {.task = cores_and(cores, std::move(devices))};
}

/// Plays the host: it keeps the clock, and remembers what it has been told.
class Driver {
 public:
  explicit Driver(StageSchedulerOptions options = {}, AnyPolicy policy = BestFit{})
      : scheduler(std::move(options), std::move(policy)) {}

  StageScheduler scheduler;
  Time now{};
  std::map<TaskId, Launch> running;
  std::map<StageId, StageEnd> ends;
  std::map<FleetId, ExecutorDemand> demands;
  Strings released;

  ExecutorId add(ExecutorSpec spec = {}) {
    if (spec.name.empty()) spec.name = 'e' + std::to_string(++named_);
    return scheduler.add_executor(now, std::move(spec));
  }
  ExecutorId add(Quantity cores, int gpu_count, std::string host = {}, std::string rack = {}) {
    return add({.host = std::move(host),
                .rack = std::move(rack),
                .resources = {cpus(cores)},
                .devices = gpus(gpu_count)});
  }

  StageId submit(Stage stage) { return scheduler.submit(now, std::move(stage)); }
  std::vector<StageId> submit_all(std::vector<Stage> stages) {
    return scheduler.submit_graph(now, graph_of(std::move(stages)));
  }

  StageDecisions decide() {
    StageDecisions decisions = scheduler.decide(now);
    for (const TaskKill& kill : decisions.kills) REQUIRE(running.erase(kill.task) == 1);
    for (const Launch& launch : decisions.launches)
      REQUIRE(running.emplace(launch.task, launch).second);
    for (const StageEnd& end : decisions.ends) REQUIRE(ends.emplace(end.stage, end).second);
    for (const ExecutorRelease& release : decisions.releases) released.push_back(release.name);
    for (const ExecutorDemand& demand : decisions.demands) demands[demand.fleet] = demand;
    return decisions;
  }
  StageDecisions decide_at(Duration since_start) {
    now = Time{since_start};
    return decide();
  }

  /// Decides, adds every executor that is missing, and decides again.
  StageDecisions supply() {
    decide();
    for (const auto& [fleet, demand] : demands) {
      for (std::size_t added = 0; added < demand.missing; ++added) add({.fleet = fleet});
    }
    return decide();
  }

  [[nodiscard]] std::vector<Launch> tasks_of(StageId stage) const {
    std::vector<Launch> found;
    for (const auto& [task, launch] : running) {
      if (task.stage == stage) found.push_back(launch);
    }
    return found;
  }
  [[nodiscard]] std::size_t count(StageId stage) const { return tasks_of(stage).size(); }

  /// The executor of each running task.
  [[nodiscard]] Strings places_of(StageId stage) const {
    Strings names;
    for (const Launch& launch : tasks_of(stage)) names.push_back(launch.node.name());
    return names;
  }
  [[nodiscard]] Strings addresses_of(StageId stage) const {
    Strings all;
    for (const Launch& launch : tasks_of(stage)) {
      for (const std::string& address : launch.addresses()) all.push_back(address);
    }
    return all;
  }

  void finish(TaskId task) {
    REQUIRE(scheduler.finished(now, task));
    running.erase(task);
  }
  void fail(TaskId task) {
    REQUIRE(scheduler.failed(now, task));
    running.erase(task);
  }
  /// The first `most` of the stage's running tasks.
  void finish(StageId stage, std::size_t most = SIZE_MAX) {
    for (const Launch& launch : tasks_of(stage)) {
      if (most-- == 0) return;
      finish(launch.task);
    }
  }
  void lose(ExecutorId executor) {
    REQUIRE(scheduler.lose_executor(now, executor));
    std::erase_if(running, [&](const auto& each) { return each.second.executor == executor; });
  }

  [[nodiscard]] Awaits awaits(StageId stage) { return scheduler.status(stage).value().awaits; }
  [[nodiscard]] std::size_t executor_count() const { return scheduler.executors().node_count(); }
  [[nodiscard]] std::size_t target() { return demands[FleetId{}].target; }

 private:
  int named_ = 0;
};

}  // namespace accelsched::test
