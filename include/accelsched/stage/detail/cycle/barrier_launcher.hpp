#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <range/v3/view/join.hpp>

#include <accelsched/detail/hash.hpp>
#include <accelsched/stage/detail/stages/stage_queue.hpp>
#include <accelsched/stage/detail/tasks/running_tasks.hpp>

namespace accelsched::detail::stages {

inline Gang gang_for(const TaskSet& barrier) {
  return gang_of(barrier.size(), barrier.task_class().task());
}

/// Starts all the tasks of a barrier stage at once, as a gang.
class BarrierLauncher {
 public:
  BarrierLauncher(const AnyPolicy& policy, const ExecutorTable& executors, RunningTasks& running,
                  StageQueue& queue)
      : policy_(policy), executors_(executors), running_(running), queue_(queue) {}

  /// The gang may take reserved executors, so any on its fleets must be the stage's own.
  bool try_launch(TaskSet& stage) {
    // What did not fit needs more room before it can, unless a policy's check changes its mind.
    std::optional<ExecutorLog::Cursor>& missed_at = missed_at_.ensure(stage.id());
    if (missed_at && !executors_.gains().has_changed_since(*missed_at) && !policy_.has_check()) {
      return false;
    }
    Gang gang = gang_for(stage);
    // The fewest executors are then the fewest hosts, and the search need not keep a sum for each.
    if (executors_.is_one_to_a_host()) gang.preferred_level = "rack";
    for (CachedPlacer& placer : stage.task_class().placers()) {
      if (const auto members = placer.eligible().gang_placer().try_place(gang)) {
        launch(stage, *members);
        return true;
      }
    }
    missed_at = executors_.gains().now();
    return false;
  }

 private:
  /// A gang's members by host, with the hosts in the order in which they first appear.
  struct ByHost {
    std::vector<HostSlots> hosts{};
    /// `placements[i]` are on `hosts[i]`.
    std::vector<std::vector<const Placement*>> placements{};
  };

  [[nodiscard]] ByHost group_by_host(const Members& members) const {
    ByHost grouped;
    std::map<std::string_view, std::size_t> positions;
    for (const Member& member : members) {
      const std::string& host = executors_[member.placement.node.slot].host();
      const auto [known, is_new] = positions.try_emplace(host, grouped.hosts.size());
      if (is_new) {
        grouped.hosts.push_back({host, 0});
        grouped.placements.emplace_back();
      }
      ++grouped.hosts[known->second].slots;
      grouped.placements[known->second].push_back(&member.placement);
    }
    return grouped;
  }

  /// Other applications share the host and count their stages alike, so the port is drawn from all
  /// that may tell this attempt from theirs.
  static std::uint16_t port_for(TaskId first, const BarrierPeers& barrier) {
    Hasher hasher;
    hasher.add(std::uint64_t{first.stage.slot}).add(std::uint64_t{first.stage.generation});
    hasher.add(std::uint64_t{first.attempt}).add(barrier.peers[0]).add(barrier.ranks[0].executor);
    for (const std::string& gpu : barrier.ranks[0].gpus) hasher.add(gpu);
    return numbered_port(hasher.value());
  }

  /// Tasks are numbered host by host, so that a task's index is its rank.
  void launch(TaskSet& stage, const Members& members) {
    const ByHost grouped = group_by_host(members);
    const auto barrier = std::make_shared<BarrierPeers>();
    barrier->ranks = assign_ranks(grouped.hosts);
    barrier->peers.reserve(members.size());
    running_.expect_launches(members.size());
    std::uint32_t task = 0;
    for (const Placement* placement : grouped.placements | ranges::views::join) {
      Rank& rank = barrier->ranks[task];
      rank.member = rank.role_rank = task;
      rank.role_size = members.size();
      rank.gpus = running_.launch(stage, task++, *placement, Locality::any, barrier).addresses();
      rank.threads = threads_of(*placement);
      rank.executor = executors_[placement->node.slot].name();
      barrier->peers.push_back(executors_[placement->node.slot].address);
    }
    const std::uint16_t port = port_for(stage.attempt_of(0), *barrier);
    for (Rank& rank : barrier->ranks) rank.port = port;
    stage.mark_feasible();
    queue_.update(stage);
  }

  const AnyPolicy& policy_;
  const ExecutorTable& executors_;
  RunningTasks& running_;
  StageQueue& queue_;
  /// Where the log of gains stood when the stage last did not fit.
  PerStage<std::optional<ExecutorLog::Cursor>> missed_at_;
};

}  // namespace accelsched::detail::stages
