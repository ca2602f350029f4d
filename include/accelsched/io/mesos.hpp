#pragma once

// Mesos's text form of resources: `cpus:0.5; cpus{REV}:1.89; mem(web):512`.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/scheduling/offer.hpp>

namespace accelsched::io {

/// One entry, such as `mem(web):512`.
struct MesosResource {
  /// The amount, under this library's names: `mem` is memory and `gpus` is `gpu`. Memory and `disk`
  /// are in bytes.
  Resource resource{};
  /// The role that it is reserved for. Empty if it is not reserved.
  std::string role{};
  /// Whether it is marked `{REV}`, and so can be taken back.
  bool revocable = false;

  /// Compares every field.
  friend bool operator==(const MesosResource&, const MesosResource&) = default;
};

/// What `parse_mesos_resources` found in a text.
struct MesosResources {
  /// The scalar entries in order, with repeats added up and zeros left out.
  std::vector<MesosResource> entries{};
  /// One for each range or set, such as ports. They are checked, and then skipped.
  std::vector<std::string> warnings{};
};

/// Reads the text form, as given to an agent's `--resources`. Throws `InvalidInput`.
MesosResources parse_mesos_resources(std::string_view text);
/// Writes the text form. Throws `InvalidInput` for a name or role that it cannot hold.
std::string format_mesos_resources(std::span<const MesosResource> entries);

/// The firm and the revocable entries as a task's two requests. Roles are ignored.
OfferedTask mesos_task_of(std::span<const MesosResource> entries);

/// An agent with those resources, whatever their roles. None may be revocable.
NodeSpec mesos_node_of(std::string name, std::span<const MesosResource> entries);

/// An offer as Mesos would list it, given the offer's node. Device shares are added up by kind.
std::vector<MesosResource> mesos_resources_of(const Offer& offer, const Node& node);

}  // namespace accelsched::io
