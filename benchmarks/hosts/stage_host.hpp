#pragma once

#include <array>
#include <chrono>

#include <accelsched/stage/graph.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

#include "host.hpp"

namespace accelsched::benchmarks {

/// An application that never ends, on executors and hosts that come and go. Its profiles are few.
class StageHost : public Host {
 public:
  using Seconds = std::chrono::seconds;

  explicit StageHost(std::uint64_t seed) : Host(seed) {}

  void step() {
    now_ += Seconds{below(3)};
    if (unended_ < 4) submit();
    if (one_in(20) && !executors_.empty()) change_executor(executors_[below(executors_.size())]);
    for (std::size_t ending = below(6); ending != 0 && !running_.empty(); --ending) {
      const TaskId task = take_any(running_);
      if (one_in(12)) {
        one_in(4) ? counted(scheduler_).interrupted(now_, task)
                  : counted(scheduler_).failed(now_, task);
      } else {
        counted(scheduler_).finished(now_, task);
      }
    }
    for (auto& [fleet, missing] : missing_) {
      for (; missing != 0 && one_in(2); --missing) add_executor(fleet);
    }
    decide();
  }

 private:
  static Request sized(int cores, Quantity devices) { return {{cpus(cores)}, gpu(devices)}; }

  static StageSchedulerOptions options() {
    return {.profile = {sized(4, 2)},
            .supply =
                DynamicAllocation{
                    .grain = Grain::fine, .max_executors = 12, .idle_timeout = Seconds{5}},
            .reuse = Reuse::compatible,
            .exclusion = {.timeout = Seconds{120}},
            .pools = {{"fair", PoolOrder::fair, 2, 1}},
            .executor_timeout = Seconds{60}};
  }

  void submit() {
    const std::array<ResourceProfile, 4> profiles{
        {{}, {.task = sized(1, 0.3)}, {.task = sized(2, 1)}, {sized(8, 4), sized(2, 2)}}};
    std::vector<Stage> stages(1 + below(3));
    for (std::size_t at = 0; at < stages.size(); ++at) {
      Stage& stage = stages[at] = {.name = new_name(),
                                   .tasks = 1 + below(12),
                                   .profile = profiles.at(below(profiles.size())),
                                   .barrier = one_in(6),
                                   .pool = one_in(2) ? "fair" : new_name()};
      if (at != 0) stage.after = {stages[below(at)].name};
      if (one_in(3)) stage.preferences.assign(stage.tasks, {{.host = host_}});
    }
    unended_ += stages.size();
    const auto ids = counted(scheduler_).submit_graph(now_, graph_of(std::move(stages)));
    if (one_in(20)) counted(scheduler_).cancel(now_, ids.front());
  }

  void add_executor(FleetId fleet) {
    if (one_in(3)) host_ = new_name();
    executors_.push_back(counted(scheduler_)
                             .add_executor(now_, {.name = new_name(),
                                                  .host = host_,
                                                  .rack = one_in(2) ? "r" : new_name(),
                                                  .fleet = fleet}));
    tally("executors");
  }

  void change_executor(ExecutorId executor) {
    switch (below(5)) {
      case 0: counted(scheduler_).set_cached(now_, executor, false); break;
      case 1: counted(scheduler_).exclude(now_, {.executor = executor, .device = below(2)}); break;
      case 2:
        counted(scheduler_).readmit(now_, {.host = banned_});
        counted(scheduler_).exclude(now_, {.host = banned_ = std::exchange(host_, new_name())});
        break;
      default: counted(scheduler_).lose_executor(now_, executor);
    }
  }

  void decide() {
    const StageDecisions decisions = counted(scheduler_).decide(now_);
    for (const TaskKill& kill : decisions.kills) std::erase(running_, kill.task);
    for (const Launch& launch : decisions.launches) {
      record(launch.executor.slot, launch.devices);
      tally(launch.barrier ? "barrier_tasks" : "tasks");
      running_.push_back(launch.task);
    }
    for (const StageEnd& end : decisions.ends) {
      tally(end.result == StageEnd::Result::finished ? "stages" : "lost_stages");
      --unended_;
    }
    for (const ExecutorDemand& demand : decisions.demands) missing_[demand.fleet] = demand.missing;
    std::erase_if(executors_,
                  [&](ExecutorId id) { return !scheduler_.executors().contains(as_node(id)); });
  }

  StageScheduler scheduler_{options()};
  Time now_{};
  std::string host_ = new_name();
  std::string banned_ = new_name();
  std::size_t unended_ = 0;
  std::vector<ExecutorId> executors_;
  std::vector<TaskId> running_;
  std::map<FleetId, std::size_t> missing_;
};

}  // namespace accelsched::benchmarks
