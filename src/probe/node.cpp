#include <accelsched/probe/node.hpp>

#include <algorithm>

#include <accelsched/probe/detail/schedulable.hpp>

namespace accelsched::probe {
namespace {

using Positions = std::vector<std::optional<std::size_t>>;

/// Copies links to another list of devices, where `origins[i]` was the position of device i.
void copy_links(const DeviceLinks& from, const Positions& origins, DeviceLinks& to) {
  for (std::size_t a = 0; a < origins.size(); ++a) {
    if (!origins[a]) continue;
    if (const auto numa_node = from.numa_node(*origins[a])) to.set_numa_node(a, *numa_node);
    for (std::size_t b = 0; b < a; ++b) {
      const DeviceLink link = origins[b] ? from.between(*origins[a], *origins[b]) : DeviceLink{};
      if (link != DeviceLink{}) to.connect(a, b, link);
    }
  }
}

/// Builds a node's new list of devices out of its old ones and the inventory's.
class DeviceListBuilder {
 public:
  DeviceListBuilder(NodeSpec old, const Inventory& inventory)
      : old_(std::move(old)),
        found_(detail::schedulable_devices(inventory)),
        found_links_(detail::links_among(found_, inventory)) {
    for (const Gpu& gpu : inventory.gpus) {
      if (gpu.nvlink_domain) domains_.push_back(*gpu.nvlink_domain);
    }
  }

  [[nodiscard]] const std::vector<Device>& old_devices() const { return old_.devices; }
  [[nodiscard]] const std::vector<detail::Schedulable>& found() const { return found_; }

  [[nodiscard]] std::optional<std::size_t> find(const std::string& address) const {
    for (std::size_t at = 0; at < found_.size(); ++at) {
      if (found_[at].device.address == address) return at;
    }
    return std::nullopt;
  }

  /// Appends a device. Its links are copied from its old position, and from its position in
  /// `found()`.
  void add(Device device, std::optional<std::size_t> old, std::optional<std::size_t> found) {
    devices_.push_back(std::move(device));
    from_old_.push_back(old);
    from_found_.push_back(found);
  }

  NodeSpec finish() && {
    NodeSpec spec = std::move(old_);
    if (devices_.size() > max_devices_per_node) {
      throw InvalidInput("node '" + spec.name + "' would have more than 64 devices");
    }
    DeviceLinks links;
    copy_links(spec.links, from_old_, links);  // what the inventory does not say stays as it was
    copy_links(found_links_, from_found_, links);
    spec.devices = std::move(devices_);
    spec.links = std::move(links);
    const std::string key{nvlink_domain_label};
    if (std::adjacent_find(domains_.begin(), domains_.end(), std::not_equal_to{}) !=
        domains_.end()) {
      spec.labels.erase(key);  // a node that straddles two domains is in neither
    } else if (!domains_.empty()) {
      spec.labels[key] = domains_.front();
    }
    return spec;
  }

 private:
  NodeSpec old_;
  std::vector<detail::Schedulable> found_;
  DeviceLinks found_links_;
  std::vector<std::string> domains_;
  std::vector<Device> devices_;
  Positions from_old_;
  Positions from_found_;
};

/// The device as it is now, with its old model, memory and capability where a failing GPU no longer
/// reports them.
Device updated(const Device& old, Device now) {
  if (now.model.empty()) now.model = old.model;
  if (now.memory == Bytes{}) now.memory = old.memory;
  if (now.capability == ComputeCapability{}) now.capability = old.capability;
  return now;
}

/// Copies one of the node's GPUs to the new list, and notes its changes. Returns whether it has
/// just stopped working.
bool refresh_gpu(DeviceListBuilder& builder, std::size_t position, bool busy,
                 RefreshOptions options, Changes& changes) {
  Device device = builder.old_devices()[position];
  const bool was_healthy = device.health == Health::healthy;
  const auto found = builder.find(device.address);
  if (!found) {
    if (was_healthy || !busy) changes.lost.push_back(device.address);
    device.health = Health::failed;
    if (busy) builder.add(device, position, std::nullopt);
    return was_healthy;
  }
  device = updated(device, builder.found()[*found].device);
  if (!was_healthy && !options.restore_devices) device.health = Health::failed;
  const bool is_healthy = device.health == Health::healthy;
  if (is_healthy != was_healthy) {
    (is_healthy ? changes.recovered : changes.failed).push_back(device.address);
  }
  builder.add(device, position, found);
  return was_healthy && !is_healthy;
}

}  // namespace

NodeSpec fill_in(NodeSpec node, const Inventory& inventory) {
  DeviceListBuilder builder{std::move(node), inventory};
  for (std::size_t at = 0; at < builder.found().size(); ++at) {
    builder.add(builder.found()[at].device, std::nullopt, at);
  }
  for (std::size_t at = 0; at < builder.old_devices().size(); ++at) {
    const Device& device = builder.old_devices()[at];
    if (device.kind != gpu_kind) builder.add(device, at, std::nullopt);
  }
  return std::move(builder).finish();
}

detail::Update detail::plan_refresh(const Cluster& cluster, NodeId node, const Inventory& inventory,
                                    RefreshOptions options) {
  if (!cluster.contains(node)) return {};
  const Node& old = cluster.node(node);
  const std::vector<Allocation> running = cluster.allocations_on(node);
  DeviceSet busy;
  for (const Allocation& allocation : running) busy |= allocation.placement.devices();

  Changes changes;
  DeviceSet stopped;
  DeviceListBuilder builder{old.spec(), inventory};
  for (std::size_t at = 0; at < builder.old_devices().size(); ++at) {
    if (builder.old_devices()[at].kind != gpu_kind) {
      builder.add(builder.old_devices()[at], at, std::nullopt);
    } else if (refresh_gpu(builder, at, busy.contains(at), options, changes)) {
      stopped.insert(at);
    }
  }
  for (std::size_t at = 0; at < builder.found().size(); ++at) {
    // Skip a new device that has failed: it may be a lost one that can no longer give its UUID.
    const Device& device = builder.found()[at].device;
    if (device.health == Health::failed || old.find_device(gpu_kind, device.address)) continue;
    changes.added.push_back(device.address);
    builder.add(device, std::nullopt, at);
  }
  for (const Allocation& allocation : running) {
    if ((allocation.placement.devices() & stopped).empty()) continue;
    changes.affected.push_back(allocation.id);
  }

  NodeSpec spec = std::move(builder).finish();
  if (old.spec() == spec) return {std::move(changes)};
  return {std::move(changes), std::move(spec)};
}

Changes refresh(Cluster& cluster, NodeId node, const Inventory& inventory, RefreshOptions options) {
  const auto resize = [&](NodeSpec spec) { return cluster.resize_node(node, std::move(spec)); };
  return detail::apply_update(detail::plan_refresh(cluster, node, inventory, options), node,
                              cluster, cluster, resize);
}

}  // namespace accelsched::probe
