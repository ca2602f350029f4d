#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/adoption/device_guess.hpp>
#include <accelsched/scheduling/detail/jobs/running_jobs.hpp>

namespace accelsched::detail {

/// Owns the nodes on which adopted work does not fit. The cluster never over-commits, so there a
/// member's allocation is only part of its placement. The node is closed, and what comes free goes
/// to those members, until each has all that it uses.
class Overcommits {
 public:
  struct Parts {
    Timeline& timeline;
    RunningJobs& running;
  };

  explicit Overcommits(Parts parts) : parts_(parts) {}

  /// The node has a clipped member.
  void close(std::size_t slot) {
    const auto [entry, is_new] = closed_.try_emplace(slot);
    if (!is_new) return;
    entry->second = {.name = "over-committed",
                     .start = min_time,
                     .end = never,
                     .is_permanent = true,
                     .slots = {slot}};
    parts_.timeline.reserve(entry->second);
  }

  /// Opens the nodes on which everything fits by now. Returns whether there were any.
  bool settle() {
    return std::erase_if(closed_, [this](const auto& entry) {
             if (!settle(entry.first)) return false;
             parts_.timeline.cancel(entry.second);
             return true;
           }) != 0;
  }

 private:
  /// A member that may get more of its node, or other devices.
  struct Unsettled {
    Job* job;
    std::size_t at;
    Placement allocated{};

    [[nodiscard]] MemberAllocation& held() const { return job->run->allocations[at]; }
    [[nodiscard]] Member& member() const { return job->run->members[at]; }
  };

  /// Those with known devices come first, so that the guesses make way for them.
  [[nodiscard]] std::vector<Unsettled> unsettled_on(std::size_t slot) const {
    std::vector<Unsettled> all;
    for (const RunningAllocation& each : parts_.timeline.running_on(slot)) {
      const std::vector<MemberAllocation>& members = each.job->run->allocations;
      const auto held = std::ranges::find(members, each.id, &MemberAllocation::id);
      if (held->is_clipped || held->is_guessed)
        all.push_back({each.job, static_cast<std::size_t>(held - members.begin())});
    }
    std::stable_partition(all.begin(), all.end(),
                          [](const Unsettled& it) { return !it.held().is_guessed; });
    return all;
  }

  bool settle(std::size_t slot) {
    const Cluster& cluster = parts_.timeline.cluster();
    std::vector<Unsettled> all = unsettled_on(slot);
    NodeState state = cluster.state_at(slot);
    for (const Unsettled& it : all) give_back(state, cluster.allocation(it.held().id).placement);
    bool has_moved = false;
    for (Unsettled& it : all) {
      if (it.held().is_guessed) guess_again(it, cluster.node_at(slot)->hardware(), state);
      it.allocated = clipped_to(state, it.member().placement);
      take(state, it.allocated);
      it.held().is_clipped = it.allocated != it.member().placement;
      const Placement& old = cluster.allocation(it.held().id).placement;
      has_moved =
          has_moved || old.resources != it.allocated.resources || old.grants != it.allocated.grants;
    }
    if (has_moved) {
      for (const Unsettled& it : all) parts_.timeline.trim(it.held().id, {it.allocated.node});
      for (const Unsettled& it : all) parts_.timeline.enlarge(it.held().id, it.allocated);
    }
    return std::ranges::none_of(all, [](const Unsettled& it) { return it.held().is_clipped; });
  }

  void guess_again(const Unsettled& it, const Hardware& hardware, const NodeState& state) {
    Placement& placement = it.member().placement;
    const Request& wishes = it.job->gang().roles[it.member().role].request;
    const Request request = wish_of(wishes, placement.wish).as_request();
    const DeviceSet devices = guess_devices(request, hardware, state, placement.devices());
    if (devices == placement.devices()) return;
    placement = holding_of(wishes, placement.wish, placement.node, hardware, devices);
    parts_.running.update_derived(*it.job, it.at);
  }

  Parts parts_;
  /// By slot.
  std::map<std::size_t, NodeReservation> closed_;
};

}  // namespace accelsched::detail
