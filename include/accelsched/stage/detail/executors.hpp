#pragma once

#include <array>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/detail/prefetch.hpp>
#include <accelsched/scheduling/time.hpp>
#include <accelsched/stage/detail/fleets.hpp>

namespace accelsched::detail::stages {

/// The distances at which executors have names, as in `Locality`.
inline constexpr std::size_t named_levels = 3;
using Names = std::array<std::string, named_levels>;

/// What an executor counts toward.
enum class Standing : std::uint8_t {
  none,    ///< it has shrunk, and runs nothing
  burden,  ///< the cap alone: it has shrunk, or takes no new tasks
  supply,  ///< its fleet's target, and the cap
};

struct Executor {
  /// Null while the slot is empty.
  Fleet* fleet = nullptr;
  std::uint32_t running = 0;
  Standing standing = Standing::none;
  bool is_claimed = false;
  bool is_excluded = false;
  /// It counts as supply all the same, or its replacements could come and go for ever.
  bool came_excluded = false;
  bool is_retiring = false;
  bool has_run = false;
  bool is_shrunk = false;
  bool has_cached_data = false;
  Time idle_since{};
  /// Only for prefetching.
  const Hardware* hardware = nullptr;
  const DeviceGroup* devices = nullptr;

  /// What would be free if it ran nothing.
  NodeState size{};
  /// Stands in the ledger for what it has given back, or never had of its devices.
  AllocationId withheld{};
  /// Those that had failed before it came.
  DeviceSet broken{};
  Names names{};
  std::string address{};
  /// The stages that have output on it.
  std::vector<StageRun*> outputs{};

  [[nodiscard]] const std::string& host() const { return names[1]; }
  [[nodiscard]] const std::string& rack() const { return names[2]; }
};

/// The ledger of executors, with logs that tell each reader which of them to look at again.
class Executors {
 public:
  using Slots = std::set<std::uint32_t>;

  /// Those that may have more room than before.
  ChangeLog gains;
  /// Those that came, went, shrank, or were excluded or readmitted.
  ChangeLog resizes;
  /// Those that were claimed or let go.
  ChangeLog claims;
  /// Those for which it may be time to give something back.
  ChangeLog stirs;

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Executor& operator[](std::size_t slot) { return rows_[slot]; }
  [[nodiscard]] const Executor& operator[](std::size_t slot) const { return rows_[slot]; }
  /// Rises with every change to what is free.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// The executors that go by that name at that level.
  [[nodiscard]] const Slots& named(std::size_t level, const std::string& name) const {
    const auto found = by_name_[level].find(name);
    return found != by_name_[level].end() ? found->second : nobody_;
  }

  NodeId add(ExecutorSpec spec, Fleet& fleet, Time now) {
    if (spec.name.empty()) throw InvalidInput("an executor needs a name");
    if (spec.host.empty()) spec.host = spec.name;
    const NodeId id = cluster_.add_node(node_for(spec, fleet));
    const Hardware& hardware = cluster_.node(id).hardware();
    rows_.resize(cluster_.slot_count());
    Executor& executor =
        rows_[id.slot] = {.fleet = &fleet,
                          .idle_since = now,
                          .size = NodeState::idle(hardware),
                          .names = {spec.name, spec.host, spec.rack},
                          .address = spec.address.empty() ? spec.host : spec.address};
    for (const DeviceGroup& group : hardware.groups()) {
      executor.broken |= group.members - group.healthy;
    }
    for (std::size_t level = 0; level < named_levels; ++level) {
      if (!executor.names[level].empty()) by_name_[level][executor.names[level]].insert(id.slot);
    }
    withhold(id, parts_not_granted(hardware, fleet));
    note_resize(id.slot);
    fleet.has_newcomers = true;
    return id;
  }

  /// Its tasks must have been released.
  void remove(NodeId id) {
    Executor& executor = rows_[id.slot];
    for (std::size_t level = 0; level < named_levels; ++level) {
      const auto found = by_name_[level].find(executor.names[level]);
      if (found == by_name_[level].end()) continue;
      found->second.erase(id.slot);
      if (found->second.empty()) by_name_[level].erase(found);
    }
    set_standing(executor, Standing::none);
    executor = {};
    cluster_.lose_node(id);
    note_resize(id.slot);
  }

  /// On many executors, the one whose task has just ended is in no cache, and waiting for each of
  /// its parts in turn would cost more than the decision.
  void warm(std::size_t slot, AllocationId held) const {
    __builtin_prefetch(&rows_[slot].hardware);
    prefetch(&cluster_.state_at(slot));
    prefetch(&cluster_.allocation(held));
    prefetch(rows_[slot].hardware);
    if (rows_[slot].devices != nullptr) prefetch(rows_[slot].devices);
  }

  AllocationId hold(const Placement& placement) {
    const AllocationId id = *cluster_.adopt(placement);
    Executor& executor = rows_[placement.node.slot];
    executor.has_run = true;
    ++version_;
    stirs.touch(placement.node.slot);
    if (executor.running++ == 0 && executor.is_shrunk) set_standing(executor, Standing::burden);
    return id;
  }

  void release(AllocationId id, std::size_t slot, Time now) {
    cluster_.release(id);
    Executor& executor = rows_[slot];
    ++version_;
    gains.touch(slot);
    stirs.touch(slot);
    if (--executor.running != 0) return;
    executor.idle_since = now;
    if (executor.is_shrunk) set_standing(executor, Standing::none);
  }

  /// Takes resources that are free away from the executor for good.
  void shrink(NodeId id, const NodeState& less) {
    rows_[id.slot].is_shrunk = true;
    withhold(id, less);
    note_resize(id.slot);
  }

  void set_claimed(std::size_t slot, bool is_claimed) {
    rows_[slot].is_claimed = is_claimed;
    ++version_;
    claims.touch(slot);
    gains.touch(slot);
    stirs.touch(slot);
  }

  void set_excluded(NodeId id, bool is_excluded) {
    rows_[id.slot].is_excluded = is_excluded;
    if (!is_excluded) rows_[id.slot].came_excluded = false;
    update_cordon(id);
  }

  void set_retiring(NodeId id, bool is_retiring) {
    rows_[id.slot].is_retiring = is_retiring;
    update_cordon(id);
  }

  void set_excluded(NodeId id, std::size_t device, bool is_excluded) {
    if (rows_[id.slot].broken.contains(device)) return;
    if (is_excluded) cluster_.fail_device(id, device);
    if (!is_excluded) cluster_.restore_device(id, device);
    note_resize(id.slot);
  }

 private:
  static NodeSpec node_for(const ExecutorSpec& spec, const Fleet& fleet) {
    NodeSpec node{spec.name, spec.resources, spec.devices, spec.labels, spec.links};
    node.labels["host"] = spec.host;
    if (!spec.rack.empty()) node.labels["rack"] = spec.rack;
    if (fleet.profile.executor) {
      if (node.resources.empty()) node.resources = fleet.profile.executor->resources;
      if (node.devices.empty()) node.devices = ModelExecutor{fleet.profile}.devices;
    }
    if (node.resources.empty() && node.devices.empty()) {
      throw InvalidInput("executor '" + spec.name + "' has no resources, and no profile gives any");
    }
    return node;
  }

  static NodeState parts_not_granted(const Hardware& hardware, const Fleet& fleet) {
    NodeState parts;
    for (std::size_t device = 0; device < hardware.device_count(); ++device) {
      const DeviceGroup& group = hardware.group_of(device);
      const DeviceRequest* request = fleet.container.devices.find(group.kind);
      Quantity granted = 1;
      if (request != nullptr && !request->share.is_zero()) granted = request->share;
      if (request != nullptr && has_memory(group, *request)) granted = share_on(group, *request);
      parts.free_shares.push_back(Quantity{1} - granted);
    }
    return parts;
  }

  void withhold(NodeId id, const NodeState& more) {
    Executor& executor = rows_[id.slot];
    executor.size.free -= more.free;
    Placement all{id, cluster_.node(id).hardware().capacity() - executor.size.free};
    for (std::size_t device = 0; device < more.free_shares.size(); ++device) {
      const Quantity kept = executor.size.free_shares[device] -= more.free_shares[device];
      if (kept < 1) all.grants.push_back({{device}, Quantity{1} - kept});
    }
    if (all.resources.empty() && all.grants.empty()) return;
    cluster_.release(executor.withheld);
    executor.withheld = *cluster_.adopt(all);
  }

  void update_cordon(NodeId id) {
    Executor& executor = rows_[id.slot];
    executor.size.cordoned = executor.is_excluded || executor.is_retiring;
    executor.size.cordoned ? cluster_.cordon(id) : cluster_.uncordon(id);
    note_resize(id.slot);
  }

  static Standing standing_of(const Executor& executor, const Hardware& hardware) {
    if (executor.is_shrunk) return executor.running != 0 ? Standing::burden : Standing::none;
    const bool has_lost_devices =
        hardware.healthy().empty() && executor.broken.size() < hardware.device_count();
    const bool is_out = executor.is_retiring || has_lost_devices ||
                        (executor.is_excluded && !executor.came_excluded);
    return is_out ? Standing::burden : Standing::supply;
  }

  static void set_standing(Executor& executor, Standing standing) {
    if (executor.standing == Standing::supply) --executor.fleet->supply;
    if (executor.standing == Standing::burden) --executor.fleet->burden;
    executor.standing = standing;
    if (standing == Standing::supply) ++executor.fleet->supply;
    if (standing == Standing::burden) ++executor.fleet->burden;
  }

  void note_resize(std::size_t slot) {
    if (const Node* node = cluster_.node_at(slot)) {
      set_standing(rows_[slot], standing_of(rows_[slot], node->hardware()));
      rows_[slot].hardware = &node->hardware();
      rows_[slot].devices = node->hardware().groups().data();
    }
    ++version_;
    gains.touch(slot);
    resizes.touch(slot);
    stirs.touch(slot);
  }

  Cluster cluster_;
  std::vector<Executor> rows_;
  std::array<std::unordered_map<std::string, Slots>, named_levels> by_name_;
  Slots nobody_;
  std::uint64_t version_ = 0;
};

}  // namespace accelsched::detail::stages
