#pragma once

// The CSV columns of Alibaba's openb trace; see docs/formats.md.

#include <span>
#include <string>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/io/files.hpp>
#include <accelsched/resource/request.hpp>

namespace accelsched::io {

/// One row of a list of tasks.
struct Task {
  /// The task's name, which need not be unique.
  std::string name{};
  /// What it needs.
  Request request{};

  /// Compares every field.
  friend bool operator==(const Task&, const Task&) = default;
};

/// Where a task went.
struct TaskPlacement {
  /// The task's name.
  std::string task{};
  /// The node's name. Empty if the task was refused.
  std::string node{};
  /// The positions of its devices on that node.
  DeviceSet devices{};

  /// Compares every field.
  friend bool operator==(const TaskPlacement&, const TaskPlacement&) = default;
};

/// Columns `sn`, `cpu_milli`, `memory_mib`, `gpu` and `model`. Throws `FileError`.
std::vector<NodeSpec> parse_openb_nodes(const TextFile& file);

/// Columns `name`, `cpu_milli`, `memory_mib`, `num_gpu`, `gpu_milli` and, optionally, `gpu_spec`.
/// Throws `FileError`.
std::vector<Task> parse_openb_tasks(const TextFile& file);

/// CSV with the columns `task,node,devices`.
std::string format_placements(std::span<const TaskPlacement> placements);

}  // namespace accelsched::io
