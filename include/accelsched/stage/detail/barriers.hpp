#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include <accelsched/stage/detail/tasks.hpp>

namespace accelsched::detail::stages {

/// Starts barrier stages, as gangs.
class Barriers {
 public:
  Barriers(Books& books, Tasks& tasks) : books_(books), tasks_(tasks) {}

  static Gang gang_for(const StageRun& stage) {
    return gang_of(stage.tasks.size(), stage.work->task);
  }

  /// It may use executors that are claimed, so these must be its own.
  bool try_launch(StageRun& stage) {
    const ChangeLog::Cursor gains = books_.executors.gains.now();
    if (stage.missed_at == gains && !books_.policy.has_check()) return false;
    const Gang gang = gang_for(stage);
    for (Lookout& lookout : stage.work->lookouts) {
      if (const auto members = lookout.reach().gang_placer().try_place(gang)) {
        launch(stage, *members);
        return true;
      }
    }
    stage.missed_at = gains;
    return false;
  }

 private:
  void launch(StageRun& stage, const Members& members) {
    std::vector<HostSlots> hosts;
    const std::vector<const Placement*> placements = by_host(members, hosts);
    const auto barrier = std::make_shared<BarrierPeers>();
    barrier->ranks = assign_ranks(hosts);
    barrier->peers.reserve(placements.size());
    std::vector<Launch>& launches = books_.decisions.launches;
    if (launches.empty()) launches.reserve(placements.size());
    for (std::uint32_t task = 0; task < placements.size(); ++task) {
      tasks_.launch(stage, task, *placements[task], Locality::any, barrier);
      barrier->peers.push_back(books_.executors[placements[task]->node.slot].address);
      Rank& rank = barrier->ranks[task];
      rank.member = rank.role_rank = task;
      rank.role_size = placements.size();
      rank.gpus = launches.back().addresses();
    }
    stage.is_judged = true;
    books_.refile(stage);
  }

  /// Hosts come as they first appear, and each one's members together.
  std::vector<const Placement*> by_host(const Members& members,
                                        std::vector<HostSlots>& hosts) const {
    std::map<std::string_view, std::size_t> positions;
    std::vector<std::vector<const Placement*>> guests;
    for (const Member& member : members) {
      const std::string& host = books_.executors[member.placement.node.slot].host();
      const auto [known, is_new] = positions.try_emplace(host, hosts.size());
      if (is_new) hosts.push_back({host, 0});
      guests.resize(hosts.size());
      guests[known->second].push_back(&member.placement);
      ++hosts[known->second].slots;
    }
    std::vector<const Placement*> ordered;
    ordered.reserve(members.size());
    for (const auto& on_host : guests)
      ordered.insert(ordered.end(), on_host.begin(), on_host.end());
    return ordered;
  }

  Books& books_;
  Tasks& tasks_;
};

}  // namespace accelsched::detail::stages
