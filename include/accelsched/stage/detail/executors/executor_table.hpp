#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/detail/prefetch.hpp>
#include <accelsched/placement/detail/room.hpp>
#include <accelsched/resource/detail/mig.hpp>
#include <accelsched/stage/decisions.hpp>
#include <accelsched/stage/detail/executors/executor_log.hpp>
#include <accelsched/stage/detail/executors/fleets.hpp>
#include <accelsched/stage/detail/profiles/model_executor.hpp>

namespace accelsched::detail::stages {

/// The locality levels at which an executor has a name: its own, its host's and its rack's.
inline constexpr std::array named_levels{Locality::executor, Locality::host, Locality::rack};

constexpr std::size_t index_of(Locality level) { return static_cast<std::size_t>(level); }

/// How dynamic allocation counts an executor.
enum class Standing : std::uint8_t {
  uncounted,  ///< it has shrunk and runs nothing
  inactive,   ///< it has shrunk or takes no new tasks, and counts only toward `max_executors`
  active,     ///< it also counts toward its fleet's target
};

/// How many of a fleet's executors have each `Standing` that counts.
struct FleetSize {
  std::size_t active = 0;
  std::size_t inactive = 0;

  [[nodiscard]] std::size_t total() const { return active + inactive; }
};

/// A row of the `ExecutorTable`. The fields that every task touches come first.
struct Executor {
  /// Null while the slot is empty.
  const Fleet* fleet = nullptr;
  std::uint32_t running = 0;
  Standing standing = Standing::uncounted;
  /// It is kept for one stage, and takes no task of another.
  bool is_reserved = false;
  bool is_excluded = false;
  /// It came on an excluded host. It stays active, or it would be replaced by another on that host
  /// again and again.
  bool came_excluded = false;
  /// It takes no new task, so that it empties and another fleet can have its place under the cap.
  bool is_decommissioning = false;
  bool has_run = false;
  bool is_shrunk = false;
  bool has_cached_data = false;
  Time idle_since{};
  /// Only for prefetching.
  const Hardware* hardware = nullptr;
  const DeviceGroup* devices = nullptr;

  /// What would be free if it ran nothing.
  NodeState capacity{};
  /// The allocation that stands for what it has given back, or was never granted of its devices.
  AllocationId withheld{};
  /// The devices that had failed before it came, which readmission must not restore.
  DeviceSet broken{};
  /// By locality level.
  std::array<std::string, named_levels.size()> names{};
  std::string address{};

  [[nodiscard]] const std::string& name_at(Locality level) const { return names[index_of(level)]; }
  [[nodiscard]] const std::string& name() const { return name_at(Locality::executor); }
  [[nodiscard]] const std::string& host() const { return name_at(Locality::host); }
  [[nodiscard]] const std::string& rack() const { return name_at(Locality::rack); }
};

/// Owns the executors, as the nodes of a `Cluster`. Every cache of the engine is about executors,
/// and is invalidated by this table's mutators alone, through its logs and its version.
class ExecutorTable {
 public:
  using SlotSet = std::set<std::uint32_t>;

  explicit ExecutorTable(bool use_caches)
      : use_caches_(use_caches), gains_(use_caches), resizes_(use_caches), usage_(use_caches) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Executor& operator[](std::size_t slot) const { return rows_[slot]; }

  /// The executors that have that name at that level.
  [[nodiscard]] const SlotSet& named(Locality level, const std::string& name) const {
    const auto found = by_name_[index_of(level)].find(name);
    return found != by_name_[index_of(level)].end() ? found->second : nobody_;
  }

  [[nodiscard]] bool is_one_to_a_host() const {
    return by_name_[index_of(Locality::host)].size() == cluster_.node_count();
  }

  [[nodiscard]] FleetSize size_of(const Fleet& fleet) const {
    return fleet.index() < sizes_.size() ? sizes_[fleet.index()] : FleetSize{};
  }

  // For caches

  /// `StageSchedulerOptions::use_caches`. The three logs below obey it by themselves.
  [[nodiscard]] bool use_caches() const { return use_caches_; }
  /// Executors that may have more room than before.
  [[nodiscard]] const ExecutorLog& gains() const { return gains_; }
  /// Executors that came, went, shrank, or were excluded or readmitted.
  [[nodiscard]] const ExecutorLog& resizes() const { return resizes_; }
  /// Executors whose tasks, data or standing changed, which decides when they are given back.
  [[nodiscard]] const ExecutorLog& usage_changes() const { return usage_; }
  /// Executors that were reserved or let go, for a placer's index.
  [[nodiscard]] const ChangeLog& reservation_changes() const { return reservations_; }
  /// Rises with every change to what a task could be given.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  // Executors

  NodeId add(ExecutorSpec spec, const Fleet& fleet, Time now) {
    if (spec.name.empty()) throw InvalidInput("an executor needs a name");
    if (spec.host.empty()) spec.host = spec.name;
    const NodeId id = cluster_.add_node(node_for(spec, fleet));
    const Hardware& hardware = cluster_.node(id).hardware();
    rows_.resize(cluster_.slot_count());
    if (fleet.index() >= sizes_.size()) sizes_.resize(fleet.index() + 1);
    Executor& executor =
        rows_[id.slot] = {.fleet = &fleet,
                          .idle_since = now,
                          .capacity = NodeState::idle(hardware),
                          .names = {spec.name, spec.host, spec.rack},
                          .address = spec.address.empty() ? spec.host : spec.address};
    for (const DeviceGroup& group : hardware.groups()) {
      executor.broken |= group.members - group.healthy;
    }
    for (const Locality level : named_levels) {
      const std::string& name = executor.name_at(level);
      if (!name.empty()) by_name_[index_of(level)][name].insert(id.slot);
    }
    withhold(id, parts_not_granted(hardware, fleet));
    note_resize(id.slot);
    return id;
  }

  /// Its tasks must have been released.
  void remove(NodeId id) {
    Executor& executor = rows_[id.slot];
    for (const Locality level : named_levels) {
      auto& by_name = by_name_[index_of(level)];
      const auto found = by_name.find(executor.name_at(level));
      if (found == by_name.end()) continue;
      found->second.erase(id.slot);
      if (found->second.empty()) by_name.erase(found);
    }
    set_standing(executor, Standing::uncounted);
    executor = {};
    cluster_.lose_node(id);
    note_resize(id.slot);
  }

  /// Takes resources that are free away from the executor for good.
  void shrink(NodeId id, const NodeState& surplus) {
    rows_[id.slot].is_shrunk = true;
    withhold(id, surplus);
    note_resize(id.slot);
  }

  void set_reserved(std::size_t slot, bool is_reserved) {
    rows_[slot].is_reserved = is_reserved;
    ++version_;
    reservations_.touch(slot);
    gains_.touch(slot);
    usage_.touch(slot);
  }

  void set_excluded(NodeId id, bool is_excluded) {
    rows_[id.slot].is_excluded = is_excluded;
    if (!is_excluded) rows_[id.slot].came_excluded = false;
    update_cordon(id);
  }

  void exclude_on_arrival(NodeId id) {
    rows_[id.slot].came_excluded = true;
    set_excluded(id, true);
  }

  void set_device_excluded(NodeId id, std::size_t device, bool is_excluded) {
    if (rows_[id.slot].broken.contains(device)) return;
    if (is_excluded) cluster_.fail_device(id, device);
    if (!is_excluded) cluster_.restore_device(id, device);
    note_resize(id.slot);
  }

  void set_decommissioning(NodeId id, bool is_decommissioning) {
    rows_[id.slot].is_decommissioning = is_decommissioning;
    update_cordon(id);
  }

  void set_cached(NodeId id, bool has_cached_data) {
    rows_[id.slot].has_cached_data = has_cached_data;
    usage_.touch(id.slot);
  }

  /// For the `OutputTracker`: output on the executor has been dropped, or is needed or not.
  void note_output_change(NodeId id) { usage_.touch(id.slot); }

  // Tasks

  /// The placement must fit.
  AllocationId allocate(const Placement& placement) {
    const AllocationId id = *cluster_.adopt(placement);
    Executor& executor = rows_[placement.node.slot];
    executor.has_run = true;
    ++version_;
    usage_.touch(placement.node.slot);
    if (executor.running++ == 0 && executor.is_shrunk) set_standing(executor, Standing::inactive);
    return id;
  }

  void release(AllocationId id, std::size_t slot, Time now) {
    cluster_.release(id);
    Executor& executor = rows_[slot];
    ++version_;
    gains_.touch(slot);
    usage_.touch(slot);
    if (--executor.running != 0) return;
    executor.idle_since = now;
    if (executor.is_shrunk) set_standing(executor, Standing::uncounted);
  }

  /// Starts loading what a release and the next launch will read. Among many executors, the one
  /// whose task has just ended is in no CPU cache, and waiting for each of its parts in turn would
  /// cost more than the decision.
  void prefetch_for_release(std::size_t slot, AllocationId id) const {
    __builtin_prefetch(&rows_[slot].hardware);
    prefetch(&cluster_.state_at(slot));
    prefetch(&cluster_.allocation(id));
    prefetch(rows_[slot].hardware);
    if (rows_[slot].devices != nullptr) prefetch(rows_[slot].devices);
  }

 private:
  [[nodiscard]] NodeSpec node_for(const ExecutorSpec& spec, const Fleet& fleet) const {
    NodeSpec node{spec.name, spec.resources, spec.devices, spec.labels, spec.links};
    node.labels["host"] = spec.host;
    if (!spec.rack.empty()) node.labels["rack"] = spec.rack;
    if (fleet.profile.executor) {
      if (node.resources.empty()) node.resources = fleet.profile.executor->resources;
      if (node.devices.empty()) {
        ModelExecutor model{fleet.profile};
        node.devices = std::move(model.devices);
        if (node.links.extent() == 0) node.links = std::move(model.links);
      }
    }
    if (node.resources.empty() && node.devices.empty()) {
      throw InvalidInput("executor '" + spec.name + "' has no resources, and no profile gives any");
    }
    if (const DeviceRequest* asked = fleet.container.devices.find(gpu_kind))
      count_as_whole(node.devices, *asked);
    number_devices(node.devices, named(Locality::host, spec.host));
    return node;
  }

  /// Gives each device without an address the lowest number that none of its kind has on the host.
  void number_devices(std::vector<Device>& devices, const SlotSet& neighbours) const {
    const auto is_unnamed = [](const Device& device) { return device.address.empty(); };
    if (neighbours.empty() || std::ranges::none_of(devices, is_unnamed)) return;
    std::set<std::pair<std::string, std::string>> taken;
    for (const Device& device : devices) taken.emplace(device.kind, device.address);
    for (const std::uint32_t slot : neighbours) {
      const Node& neighbour = *cluster_.node_at(slot);
      for (std::size_t at = 0; at < neighbour.hardware().device_count(); ++at) {
        Device device = neighbour.device(at);
        taken.emplace(std::move(device.kind), std::move(device.address));
      }
    }
    for (Device& device : devices) {
      for (std::size_t number = 0; is_unnamed(device); ++number) {
        if (taken.emplace(device.kind, std::to_string(number)).second)
          device.address = std::to_string(number);
      }
    }
  }

  /// A task's share is in the terms of its container's. So a MIG instance is a whole GPU to the
  /// tasks if the container names it, or if the host gave nothing else for a whole one.
  static void count_as_whole(std::vector<Device>& devices, const DeviceRequest& asked) {
    const auto is_card = [](const Device& it) { return it.kind == gpu_kind && !is_instance(it); };
    const bool stands_in = asked.share == 1 && std::ranges::none_of(devices, is_card);
    for (Device& device : devices) {
      if (is_instance(device) && (stands_in || std::ranges::count(asked.models, device.model) != 0))
        device.part_of_card = 1;
    }
  }

  /// Where the container asks for part of a device, the rest belongs to someone else.
  static NodeState parts_not_granted(const Hardware& hardware, const Fleet& fleet) {
    NodeState parts;
    for (std::size_t device = 0; device < hardware.device_count(); ++device) {
      const DeviceGroup& group = hardware.group_of(device);
      const DeviceRequest* request = fleet.container.devices.find(group.kind);
      Quantity granted = 1;
      if (request != nullptr && !request->share.is_zero())
        granted = share_asked_of(group, *request);
      if (request != nullptr && has_memory(group, *request)) granted = share_on(group, *request);
      parts.free_shares.push_back(Quantity{1} - granted);
    }
    return parts;
  }

  /// Lowers the executor's capacity, and replaces its `withheld` allocation to match.
  void withhold(NodeId id, const NodeState& more) {
    Executor& executor = rows_[id.slot];
    executor.capacity.free -= more.free;
    Placement all{id, cluster_.node(id).hardware().capacity() - executor.capacity.free};
    for (std::size_t device = 0; device < more.free_shares.size(); ++device) {
      const Quantity kept = executor.capacity.free_shares[device] -= more.free_shares[device];
      if (kept < 1) all.grants.push_back({{device}, Quantity{1} - kept});
    }
    if (all.resources.empty() && all.grants.empty()) return;
    cluster_.release(executor.withheld);
    executor.withheld = *cluster_.adopt(all);
  }

  void update_cordon(NodeId id) {
    Executor& executor = rows_[id.slot];
    executor.capacity.cordoned = executor.is_excluded || executor.is_decommissioning;
    executor.capacity.cordoned ? cluster_.cordon(id) : cluster_.uncordon(id);
    note_resize(id.slot);
  }

  static Standing standing_of(const Executor& executor, const Hardware& hardware) {
    if (executor.is_shrunk) return executor.running != 0 ? Standing::inactive : Standing::uncounted;
    const bool has_lost_devices =
        hardware.healthy().empty() && executor.broken.size() < hardware.device_count();
    const bool takes_no_tasks = executor.is_decommissioning || has_lost_devices ||
                                (executor.is_excluded && !executor.came_excluded);
    return takes_no_tasks ? Standing::inactive : Standing::active;
  }

  void set_standing(Executor& executor, Standing standing) {
    FleetSize& size = sizes_[executor.fleet->index()];
    if (executor.standing == Standing::active) --size.active;
    if (executor.standing == Standing::inactive) --size.inactive;
    executor.standing = standing;
    if (standing == Standing::active) ++size.active;
    if (standing == Standing::inactive) ++size.inactive;
  }

  void note_resize(std::size_t slot) {
    if (const Node* node = cluster_.node_at(slot)) {
      set_standing(rows_[slot], standing_of(rows_[slot], node->hardware()));
      rows_[slot].hardware = &node->hardware();
      rows_[slot].devices = node->hardware().groups().data();
    }
    ++version_;
    gains_.touch(slot);
    resizes_.touch(slot);
    usage_.touch(slot);
  }

  Cluster cluster_;
  /// By the node's slot.
  std::vector<Executor> rows_;
  /// By fleet.
  std::vector<FleetSize> sizes_;
  std::array<std::unordered_map<std::string, SlotSet>, named_levels.size()> by_name_;
  SlotSet nobody_;

  bool use_caches_;
  ExecutorLog gains_;
  ExecutorLog resizes_;
  ExecutorLog usage_;
  ChangeLog reservations_;
  std::uint64_t version_ = 0;
};

}  // namespace accelsched::detail::stages
