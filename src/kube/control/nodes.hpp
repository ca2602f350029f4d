#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "runs.hpp"

namespace accelsched::kube {

/// A label and a taint that the scheduler's copy of a node has if its GPUs come through DRA. A pod
/// that asks for nvidia.com/gpu cannot have those.
inline constexpr const char* dra_mark = "accelsched/dra-only";

/// Keeps the scheduler's nodes as the mirror has them.
class Nodes {
 public:
  Nodes(Site& site, Runs& runs) : site_(site), runs_(runs) {}

  void follow(const std::string& name);

  /// The nodes' taints that these tolerations cover.
  [[nodiscard]] Taints tolerated_by(const std::vector<Toleration>& tolerations) const;
  /// Whether a taint that no node had has appeared since this was last asked.
  bool take_news_of_taints() { return std::exchange(has_new_taint_, false); }

 private:
  [[nodiscard]] std::optional<io::KubernetesNode> described(const std::string& name) const;
  void replace(const io::KubernetesNode* old, const io::KubernetesNode& fresh);
  void remove(const std::string& name);
  void forget(const std::string& name);

  Site& site_;
  Runs& runs_;
  /// As the scheduler was last told.
  std::unordered_map<std::string, io::KubernetesNode> known_;
  /// How many nodes have each.
  std::map<std::string, std::size_t> taints_;
  bool has_new_taint_ = false;
};

}  // namespace accelsched::kube
