#include "nodes.hpp"

#include <algorithm>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

/// The devices of each pool's latest generation.
std::vector<Device> devices_in(const std::map<std::string, Slice>& slices) {
  std::map<std::string, std::int64_t> latest;
  for (const auto& [name, slice] : slices)
    latest[slice.pool] = std::max(latest[slice.pool], slice.generation);
  std::vector<Device> devices;
  for (const auto& [name, slice] : slices) {
    if (slice.generation == latest[slice.pool])
      devices.insert(devices.end(), slice.devices.begin(), slice.devices.end());
  }
  devices.resize(std::min(devices.size(), max_devices_per_node));
  return devices;
}

/// `taint` is like `key=value:effect`.
bool covers(const Toleration& toleration, std::string_view taint) {
  const std::size_t equals = taint.find('=');
  const std::size_t colon = taint.rfind(':');
  return (toleration.key.empty() || toleration.key == taint.substr(0, equals)) &&
         (!toleration.value || *toleration.value == taint.substr(equals + 1, colon - equals - 1)) &&
         (toleration.effect.empty() || toleration.effect == taint.substr(colon + 1));
}

}  // namespace

std::optional<io::KubernetesNode> Nodes::described(const std::string& name) const {
  const io::KubernetesNode* given = Mirror::find(site_.mirror.nodes, name);
  if (given == nullptr) return std::nullopt;
  io::KubernetesNode node = *given;
  const auto* slices = Mirror::find(site_.mirror.slices, name);
  if (slices == nullptr || !node.spec.devices.empty()) return node;
  node.spec.devices = devices_in(*slices);
  node.spec.labels[dra_mark];
  node.spec.taints.emplace_back(dra_mark);
  return node;
}

void Nodes::follow(const std::string& name) {
  const std::optional<io::KubernetesNode> fresh = described(name);
  const io::KubernetesNode* old = Mirror::find(known_, name);
  if (old != nullptr && fresh && old->spec == fresh->spec && old->is_cordoned == fresh->is_cordoned)
    return;
  runs_.dissolve_on(name);
  if (!fresh) return remove(name);
  try {
    replace(old, *fresh);
  } catch (const InvalidInput& error) {
    log("leaving out node " + name + ": " + error.what());
    return remove(name);
  }
  for (const std::string& taint : fresh->spec.taints)
    has_new_taint_ = ++taints_[taint] == 1 || has_new_taint_;
  forget(name);
  known_[name] = *fresh;
}

void Nodes::replace(const io::KubernetesNode* old, const io::KubernetesNode& fresh) {
  const NodeSpec& spec = fresh.spec;
  std::optional<NodeId> id = site_.scheduler().cluster().find_node(spec.name);
  const bool is_same_hardware =
      old != nullptr && old->spec.resources == spec.resources && old->spec.devices == spec.devices;
  if (!is_same_hardware ||
      (old->spec != spec && site_.report().resize_node(site_.now, *id, spec))) {
    runs_.withdraw_from(spec.name);
    if (id) site_.report().lose_node(site_.now, *id);
    id = site_.report().add_node(spec);
  }
  if (fresh.is_cordoned) {
    site_.report().cordon(*id);
  } else if (old != nullptr && old->is_cordoned) {
    site_.report().uncordon(*id);
  }
}

void Nodes::remove(const std::string& name) {
  runs_.withdraw_from(name);
  if (const auto id = site_.scheduler().cluster().find_node(name))
    site_.report().lose_node(site_.now, *id);
  forget(name);
}

void Nodes::forget(const std::string& name) {
  const auto old = known_.extract(name);
  if (!old) return;
  for (const std::string& taint : old.mapped().spec.taints) {
    if (--taints_[taint] == 0) taints_.erase(taint);
  }
}

Taints Nodes::tolerated_by(const std::vector<Toleration>& tolerations) const {
  const auto covers_all = [](const Toleration& it) { return it.key.empty() && it.effect.empty(); };
  if (std::ranges::any_of(tolerations, covers_all)) return {std::string(any_taint)};
  Taints covered;
  for (const auto& entry : taints_) {
    const auto covers_it = [&](const Toleration& it) { return covers(it, entry.first); };
    if (entry.first != dra_mark && std::ranges::any_of(tolerations, covers_it))
      covered.push_back(entry.first);
  }
  return covered;
}

}  // namespace accelsched::kube
