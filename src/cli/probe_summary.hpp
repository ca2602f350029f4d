#pragma once

#include <optional>
#include <string>
#include <vector>

#include <accelsched/io/slurm_topology.hpp>
#include <accelsched/probe/detail/schedulable.hpp>

namespace accelsched::cli {

struct Findings {
  probe::Inventory inventory;
  /// The devices that can take work; with --pick, only those picked.
  std::vector<probe::detail::Schedulable> devices;
  std::optional<io::Network> network;
};

std::string findings_text(const Findings& found);
std::string findings_json(const Findings& found);

/// What Spark expects of a GPU discovery script.
std::string spark_discovery(const Findings& found);

}  // namespace accelsched::cli
