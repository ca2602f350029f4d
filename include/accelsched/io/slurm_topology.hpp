#pragma once

#include <map>
#include <string>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/resource/labels.hpp>

namespace accelsched::io {

struct Network {
  /// Label keys, widest first. Hosts that share a domain share every wider one.
  std::vector<std::string> levels{};
  /// Each host's domain at every level.
  std::map<std::string, Labels, std::less<>> hosts{};
  std::vector<std::string> warnings{};

  friend bool operator==(const Network&, const Network&) = default;
};

/// Whether the text has a line that only Slurm's `topology.conf` would have.
bool is_slurm_topology(const TextFile& file);

/// A tree gives the levels ..., `switch_1`, `switch_0`, where 0 is the leaves. Blocks give
/// `block_<size>` for each larger size, then `block`.
Network parse_slurm_topology(const TextFile& file);

}  // namespace accelsched::io
