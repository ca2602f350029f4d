#pragma once

// Mesos's text form of resources: `cpus:0.5; cpus{REV}:1.89; mem(web):512`.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/scheduling/offer.hpp>

namespace accelsched::io {

struct MesosResource {
  /// Under our names: `mem` is memory and `gpus` is `gpu`. It and `disk` are in bytes.
  Resource resource{};
  /// Empty if it is not reserved.
  std::string role{};
  bool revocable = false;

  friend bool operator==(const MesosResource&, const MesosResource&) = default;
};

struct MesosResources {
  /// In order, with repeats added up and zeros left out.
  std::vector<MesosResource> entries{};
  /// One for each range or set, such as ports. They are checked, and then skipped.
  std::vector<std::string> warnings{};
};

/// Throws `InvalidInput`.
MesosResources parse_mesos_resources(std::string_view text);
std::string format_mesos_resources(std::span<const MesosResource> entries);

/// The firm and the revocable entries as a task's two requests. Roles are ignored.
OfferedTask mesos_task_of(std::span<const MesosResource> entries);

/// An agent with those resources, whatever their roles. None may be revocable.
NodeSpec mesos_node_of(std::string name, std::span<const MesosResource> entries);

/// `node` is the offer's. The shares of its devices are added up by kind.
std::vector<MesosResource> mesos_resources_of(const Offer& offer, const Node& node);

}  // namespace accelsched::io
