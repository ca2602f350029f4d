#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include <accelsched/io/kubernetes.hpp>

#include "dra.hpp"
#include "pod.hpp"

namespace accelsched::kube {

enum class Kind : std::uint8_t {
  nodes,
  pods,
  jobs,
  budgets,
  queues,
  pod_groups,
  claims,
  slices,
  device_classes
};

/// A pod's uid, or else "namespace/name", or the name of an object that is in no namespace.
std::string key_of(Kind kind, const Json& object);

/// A PodDisruptionBudget.
struct Budget {
  /// Unset if it selects no pod.
  std::optional<LabelSelector> selector{};
  std::int64_t disruptions_allowed = 0;
};

/// The keys of what has changed or gone since the controller last looked.
struct Changes {
  std::set<std::string> pods;
  std::set<std::string> nodes;
  std::set<std::string> claims;
  /// Of Jobs and PodGroups.
  std::set<std::string> sizes;
  bool budgets = false;
  bool queues = false;
  bool device_classes = false;
};

/// What the API server has said about the cluster. Only `apply` changes it.
class Mirror {
 public:
  explicit Mirror(std::string driver) : dra_driver(std::move(driver)) {}

  /// `object` is null if it has gone. One that cannot be read is logged, and counts as gone.
  void apply(Kind kind, const std::string& key, const Json* object);

  Changes take_changes() { return std::exchange(changes_, {}); }

  /// Null if there is none.
  template <class Map>
  static const typename Map::mapped_type* find(const Map& map, const std::string& key) {
    const auto found = map.find(key);
    return found != map.end() ? &found->second : nullptr;
  }
  [[nodiscard]] const Pod* pod(const std::string& uid) const { return find(pods, uid); }
  /// Null too if the pod is over, or is being deleted.
  [[nodiscard]] const Pod* alive_pod(const std::string& uid) const {
    const Pod* found = pod(uid);
    return found != nullptr && found->is_alive() ? found : nullptr;
  }

  std::string dra_driver;
  std::unordered_map<std::string, Pod> pods;
  std::unordered_map<std::string, io::KubernetesNode> nodes;
  /// How many pods each indexed Job would run at once now, and each PodGroup's minimum.
  std::unordered_map<std::string, std::size_t> job_sizes;
  std::unordered_map<std::string, std::size_t> pod_group_sizes;
  std::map<std::string, Budget> budgets;
  /// The ConfigMap of queues, if there is one.
  std::optional<Json> queues;
  std::unordered_map<std::string, Claim> claims;
  /// By claim, the uids of the pods that name it.
  std::unordered_map<std::string, std::set<std::string>> claimants;
  /// By node, and then by name.
  std::unordered_map<std::string, std::map<std::string, Slice>> slices;
  std::map<std::string, DeviceClass> device_classes;

 private:
  void read(Kind kind, const std::string& key, const Json* object);
  void apply_pod(const std::string& uid, const Json* object);
  void apply_node(const std::string& name, const Json* object);
  void apply_slice(const std::string& name, const Json* object);

  std::unordered_map<std::string, std::string> node_of_slice_;
  Changes changes_;
};

}  // namespace accelsched::kube
