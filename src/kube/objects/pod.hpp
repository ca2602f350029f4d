#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/scheduling/job.hpp>

#include "../json.hpp"

namespace accelsched::kube {

inline constexpr const char* gate_name = "accelsched/gate";

/// The annotations that the controller writes. They are all that it needs to go on after a crash.
namespace note {
inline constexpr const char* run = "accelsched/run";
inline constexpr const char* node = "accelsched/node";
/// The pod's own uid, so that a copy of its manifest does not pass for it.
inline constexpr const char* uid = "accelsched/pod-uid";
inline constexpr const char* on_trial = "accelsched/on-trial";
inline constexpr const char* stopping = "accelsched/stopping";
}  // namespace note

struct Toleration {
  /// Empty ones stand for all keys, or for all effects.
  std::string key{};
  std::string effect{};
  /// Unset if any will do.
  std::optional<std::string> value{};
};

/// What a pod's author asks of the controller.
struct Wishes {
  /// "namespace/name" of its gang, or "namespace/pod/name" if it has none.
  std::string group{};
  std::optional<std::size_t> group_size{};
  /// "namespace/name" of the indexed Job or the PodGroup that gives the size, if the pod does not.
  std::string indexed_job{};
  std::string pod_group{};
  std::optional<std::uint64_t> index{};
  /// The uid of the controller that will replace it if it is deleted; empty if none will.
  std::string owner{};
  std::string created{};

  /// The label's value, and not yet a queue's path.
  std::string queue{};
  JobTerms terms{};
  bool accepts_trial = false;
  std::string required_level{};
  std::string preferred_level{};
  Segment segment{};

  LabelSelector node_rules{};
  /// Its required node affinity as it is written, to which the pin is added.
  Json node_terms{};
  std::vector<Toleration> tolerations{};
  std::vector<std::string> gpu_models{};
  Bytes min_gpu_memory{};
  Labels labels{};
};

struct Pod {
  std::string uid{};
  std::string space{};
  std::string name{};
  std::string version{};

  /// What it takes of a node, with one of its `pods`. GPUs from a device plug-in are apart.
  ResourceVector resources{};
  std::size_t gpus = 0;
  /// "namespace/name" of its resource claims. One that has yet to be made is empty.
  std::vector<std::string> claims{};

  /// The node that it is bound to, if it is.
  std::string node{};
  /// From the annotations: the run that it has been planned in, and its node there.
  std::string run{};
  std::string planned_node{};
  /// When its kubelet took it up, if one has.
  std::optional<Time> started{};
  bool is_gated = false;
  /// Someone else's gate, if it has one.
  std::string other_gate{};
  /// What kube-scheduler says, if it has failed to bind the pod.
  std::string unschedulable{};
  bool is_running = false;
  bool has_succeeded = false;
  /// Whether it has succeeded or failed, and so holds nothing.
  bool is_over = false;
  bool is_deleting = false;
  /// From the annotations: why its gang is being stopped, if it is.
  std::string stopping{};

  /// Null for someone else's pod.
  std::shared_ptr<const Wishes> wishes{};
  /// Why it cannot be scheduled as it is written; empty if it can.
  std::string fault{};

  /// Whether it is neither over nor being deleted.
  [[nodiscard]] bool is_alive() const { return !is_over && !is_deleting; }
  [[nodiscard]] std::string full_name() const { return space + '/' + name; }
  [[nodiscard]] std::string path() const { return "/api/v1/namespaces/" + space + "/pods/" + name; }
};

/// Never throws for what a pod holds: see `Pod::fault`.
Pod read_pod(const Json& object);

/// Reads the labels, annotations and constraints into `wishes`, as far as it gets. Throws
/// `InvalidInput`.
void read_wishes(const Json& object, Wishes& wishes);

/// An entry of `matchExpressions`.
LabelRule rule_from(const Json& expression);

}  // namespace accelsched::kube
