#pragma once

#include <map>
#include <span>
#include <tuple>
#include <utility>

#include <accelsched/scheduling/scheduler.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {

/// What a host knows to be held, from the decisions alone.
class HostLedger {
 public:
  static constexpr int cpus_per_node = 12;

  struct Held {
    RunId run;
    Member member;
    bool is_revocable = false;
  };

  [[nodiscard]] const std::map<AllocationId, Held>& held() const { return held_; }

  void enter(const Start& start) {
    for (std::size_t at = 0; at < start.members.size(); ++at)
      held_[start.allocations[at]] = {start.run, start.members[at], start.revocable};
  }

  void release(std::span<const AllocationId> allocations) {
    for (const AllocationId id : allocations) held_.erase(id);
  }

  void release(RunId run) {
    std::erase_if(held_, [&](const auto& entry) { return entry.second.run == run; });
  }

  void check_against(const Scheduler& scheduler) const {
    // Firm work fits the nodes, and so does revocable work, on top of it.
    std::map<std::pair<bool, NodeId>, Quantity> cpus_used;
    std::map<std::tuple<bool, NodeId, std::size_t>, Quantity> shares_used;
    std::map<AllocationId, Quantity> unexplained;
    bool fits = true;
    for (const auto& [id, held] : held_) {
      const Placement& placement = held.member.placement;
      fits = fits && (cpus_used[{held.is_revocable, placement.node}] +=
                      placement.resources.cpus()) <= cpus_per_node;
      for (const std::size_t device : placement.devices()) {
        fits = fits && (shares_used[{held.is_revocable, placement.node, device}] +=
                        placement.share_of(device)) <= 1;
      }
      if (held.is_revocable) unexplained[id] = size_of(placement);
    }
    for (std::size_t slot = 0; slot < scheduler.cluster().slot_count(); ++slot) {
      if (scheduler.cluster().node_at(slot) == nullptr) continue;
      for (const Loan& loan : scheduler.loans_on(scheduler.cluster().id_at(slot))) {
        unexplained[loan.borrower] -= size_of(loan.part);
        fits = fits && (!loan.lender || held_.contains(*loan.lender));
      }
    }
    for (const auto& entry : unexplained) fits = fits && entry.second.is_zero();
    REQUIRE(fits);
    REQUIRE(held_.size() == scheduler.cluster().allocation_count());
  }

 private:
  static Quantity size_of(const Placement& placement) {
    Quantity size = placement.resources.cpus();
    for (const DeviceGrant& grant : placement.grants) size += grant.share * grant.devices.size();
    return size;
  }

  std::map<AllocationId, Held> held_;
};

}  // namespace accelsched::testing
