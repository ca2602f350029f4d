#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/placement/detail/shared_policy.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/stage/detail/executors/executor_table.hpp>

namespace accelsched::detail::stages {

/// A `ClusterView` of the executors of some fleets. The other executors' slots look empty.
struct FleetView {
  struct Cursor {
    Cluster::Cursor cluster = 0;
    ChangeLog::Cursor reservations = 0;
  };

  const ExecutorTable& executors;
  /// By the fleet's index.
  const std::vector<bool>& shows_fleet;
  bool shows_reserved = false;

  [[nodiscard]] std::size_t slot_count() const { return executors.cluster().slot_count(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const {
    const Executor& executor = executors[slot];
    if (executor.fleet == nullptr || !shows_fleet[executor.fleet->index()]) return nullptr;
    return shows_reserved || !executor.is_reserved ? executors.cluster().node_at(slot) : nullptr;
  }
  [[nodiscard]] const NodeState& state_at(std::size_t slot) const {
    return executors.cluster().state_at(slot);
  }
  [[nodiscard]] NodeId id_at(std::size_t slot) const { return executors.cluster().id_at(slot); }
  template <class Visit>
  Cursor visit_changes(Cursor since, Visit&& visit) const {
    return {executors.cluster().visit_changes(since.cluster, visit),
            executors.reservation_changes().visit_since(since.reservations, visit)};
  }
};

/// The executors that one fleet's stages may use under one rule of reuse, and placers over them.
class EligibleExecutors {
 public:
  EligibleExecutors(const ExecutorTable& executors, const Fleet& home, Reuse reuse,
                    AnyPolicy& policy)
      : home_(home),
        reuse_(reuse),
        policy_{&policy},
        unreserved_{executors, shows_fleet_},
        all_{executors, shows_fleet_, true} {}

  /// Must be called for each fleet in order, before that fleet has executors.
  void consider(const Fleet& fleet) {
    const bool is_eligible = &fleet == &home_ || (reuse_ == Reuse::compatible &&
                                                  covers(fleet.container, home_.container));
    shows_fleet_.push_back(is_eligible);
    if (is_eligible) fleets_.push_back(&fleet);
  }

  [[nodiscard]] const std::vector<const Fleet*>& fleets() const { return fleets_; }
  [[nodiscard]] const FleetView& unreserved() const { return unreserved_; }
  [[nodiscard]] const FleetView& all() const { return all_; }
  [[nodiscard]] SharedPolicy& policy() { return policy_; }

  /// Places single tasks, on unreserved executors.
  Placer<FleetView, SharedPolicy>& placer() {
    if (placer_) return *placer_;
    return placer_.emplace(unreserved_, policy_, PlacerOptions{.search = search()});
  }

  /// Places barrier stages, on reserved executors too.
  GangPlacer<FleetView, SharedPolicy>& gang_placer() {
    if (gang_placer_) return *gang_placer_;
    return gang_placer_.emplace(
        all_, GangPlacerOptions{.levels = {"rack", "host"}, .search = search()}, policy_);
  }

 private:
  [[nodiscard]] Search search() const {
    return all_.executors.use_caches() ? Search::index : Search::scan;
  }

  const Fleet& home_;
  Reuse reuse_;
  SharedPolicy policy_;
  std::vector<bool> shows_fleet_;
  std::vector<const Fleet*> fleets_;
  FleetView unreserved_;
  FleetView all_;
  // Made when first needed: that calls the policy, which may throw only in `decide`.
  std::optional<Placer<FleetView, SharedPolicy>> placer_;
  std::optional<GangPlacer<FleetView, SharedPolicy>> gang_placer_;
};

/// Keeps the `EligibleExecutors` of every fleet. New fleets are made through it, so none is missed.
class EligibilityTable {
 public:
  EligibilityTable(Reuse reuse, Fleets& fleets, const ExecutorTable& executors, AnyPolicy& policy)
      : sets_per_fleet_(reuse == Reuse::compatible ? 2 : 1),
        fleets_(fleets),
        executors_(executors),
        policy_(policy) {
    add_sets_for_new_fleets();
  }

  /// The fleet that runs the profile, made if there is none.
  const Fleet& fleet_for(const ResourceProfile& profile) {
    const Fleet& fleet = fleets_.find_or_add(profile);
    add_sets_for_new_fleets();
    return fleet;
  }

  /// In the order to try them: the fleet's own executors, and under `Reuse::compatible` all that
  /// are at least as large.
  std::vector<EligibleExecutors*> sets_of(const Fleet& fleet) {
    std::vector<EligibleExecutors*> sets(sets_per_fleet_);
    for (std::size_t at = 0; at < sets.size(); ++at) {
      sets[at] = &sets_[fleet.index() * sets_per_fleet_ + at];
    }
    return sets;
  }

  void note_arrival(const Fleet& fleet) {
    EligibleExecutors* own = &sets_[fleet.index() * sets_per_fleet_];
    if (std::ranges::count(grown_, own) == 0) grown_.push_back(own);
  }

  /// Indexes new executors by rack and host, which would otherwise delay the first barrier stage.
  void index_arrivals() {
    while (!grown_.empty()) {
      EligibleExecutors* grown = grown_.back();
      grown_.pop_back();
      grown->gang_placer().catch_up();
    }
  }

 private:
  void add_sets_for_new_fleets() {
    const std::deque<Fleet>& fleets = fleets_.all();
    for (std::size_t next = sets_.size() / sets_per_fleet_; next < fleets.size(); ++next) {
      for (EligibleExecutors& set : sets_) set.consider(fleets[next]);
      for (std::size_t at = 0; at < sets_per_fleet_; ++at) {
        EligibleExecutors& set = sets_.emplace_back(
            executors_, fleets[next], at == 0 ? Reuse::exact : Reuse::compatible, policy_);
        for (std::size_t known = 0; known <= next; ++known) set.consider(fleets[known]);
      }
    }
  }

  std::size_t sets_per_fleet_;
  Fleets& fleets_;
  const ExecutorTable& executors_;
  AnyPolicy& policy_;

  std::deque<EligibleExecutors> sets_;
  /// The sets of the fleets that have gained executors since `index_arrivals`.
  std::vector<EligibleExecutors*> grown_;
};

}  // namespace accelsched::detail::stages
