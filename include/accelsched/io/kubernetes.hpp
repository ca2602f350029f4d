#pragma once

// Kubernetes' nodes and quantities; see docs/kubernetes.md.

#include <string_view>

#include <accelsched/cluster/node.hpp>

namespace accelsched::io {

/// The label with which NVIDIA names a node's NVLink domain.
inline constexpr std::string_view nvlink_domain_key = "nvidia.com/gpu.clique";

/// One of Kubernetes' Node objects.
struct KubernetesNode {
  /// What is allocatable, with up to 64 of `nvidia.com/gpu` as devices, which NVIDIA's labels
  /// describe. Its taints are those that keep pods off, written as `key=value:effect`.
  NodeSpec spec{};
  /// Whether it is cordoned, or not ready. The taints that say so are not in `spec`.
  bool is_cordoned = false;
};

/// Reads the JSON of one Node. Throws `InvalidInput`.
KubernetesNode parse_kubernetes_node(std::string_view json);

/// An entry of a pod's requests or a node's capacity, such as "cpu" and "250m", rounded up as
/// Kubernetes does. "cpu" becomes `cpus`, and "nvidia.com/gpu" becomes "gpu". Memory, storage and
/// huge pages are in bytes. Throws `InvalidInput`.
Resource parse_kubernetes_resource(std::string_view name, std::string_view quantity);

}  // namespace accelsched::io
