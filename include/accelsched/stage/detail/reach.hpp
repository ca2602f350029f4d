#pragma once

#include <optional>
#include <vector>

#include <accelsched/placement/detail/shared_policy.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/stage/detail/executors.hpp>
#include <accelsched/stage/options.hpp>

namespace accelsched::detail::stages {

/// A `ClusterView` of the executors of some fleets. The others' slots look empty.
struct FleetView {
  struct Cursor {
    Cluster::Cursor ledger = 0;
    ChangeLog::Cursor claims = 0;
  };

  const Executors& executors;
  /// By fleet.
  const std::vector<bool>& shown;
  bool shows_claimed = false;

  [[nodiscard]] std::size_t slot_count() const { return executors.cluster().slot_count(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const {
    const Executor& executor = executors[slot];
    if (executor.fleet == nullptr || !shown[executor.fleet->index()]) return nullptr;
    return shows_claimed || !executor.is_claimed ? executors.cluster().node_at(slot) : nullptr;
  }
  [[nodiscard]] const NodeState& state_at(std::size_t slot) const {
    return executors.cluster().state_at(slot);
  }
  [[nodiscard]] NodeId id_at(std::size_t slot) const { return executors.cluster().id_at(slot); }
  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    return {executors.cluster().visit_changes(since.ledger, visit),
            executors.claims.visit_since(since.claims, visit)};
  }
};

/// The executors that a fleet's stages may use under one rule of reuse, and placers over them.
class Reach {
 public:
  Reach(const Executors& executors, const Fleet& home, Reuse reuse, AnyPolicy& policy)
      : home_(home),
        reuse_(reuse),
        policy_{&policy},
        open_{executors, shown_},
        all_{executors, shown_, true} {}

  /// Must be called for each fleet in turn, before it has executors.
  void consider(Fleet& fleet) {
    const bool is_shown = &fleet == &home_ ||
                          (reuse_ == Reuse::compatible && covers(fleet.container, home_.container));
    shown_.push_back(is_shown);
    if (is_shown) fleets_.push_back(&fleet);
  }

  [[nodiscard]] const std::vector<Fleet*>& fleets() const { return fleets_; }
  /// Without those that are kept for a stage, and with them.
  [[nodiscard]] const FleetView& open() const { return open_; }
  [[nodiscard]] const FleetView& all() const { return all_; }
  [[nodiscard]] SharedPolicy& policy() { return policy_; }

  Placer<FleetView, SharedPolicy>& placer() {
    return placer_ ? *placer_ : placer_.emplace(open_, policy_);
  }
  GangPlacer<FleetView, SharedPolicy>& gang_placer() {
    if (gangs_) return *gangs_;
    return gangs_.emplace(all_, GangPlacerOptions{.levels = {"rack", "host"}}, policy_);
  }

 private:
  const Fleet& home_;
  Reuse reuse_;
  SharedPolicy policy_;
  std::vector<bool> shown_;
  std::vector<Fleet*> fleets_;
  FleetView open_;
  FleetView all_;
  std::optional<Placer<FleetView, SharedPolicy>> placer_;
  std::optional<GangPlacer<FleetView, SharedPolicy>> gangs_;
};

}  // namespace accelsched::detail::stages
