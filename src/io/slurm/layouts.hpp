#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <accelsched/io/slurm_topology.hpp>

namespace accelsched::io::slurm {

inline constexpr std::size_t max_levels = 16;

/// A switch or a block. Names are unique.
struct Group {
  std::size_t line = 0;
  std::string name{};
  std::vector<std::string> hosts{};
  std::vector<std::string> switches{};
};

/// A few short lines can give each of a million hosts a label at every level.
inline void expect_few_enough_labels(const TextFile& file, std::span<const Group> groups,
                                     std::size_t levels) {
  std::size_t hosts = 0;
  for (const Group& group : groups) hosts += group.hosts.size();
  if (hosts * levels <= std::size_t{1} << 22U) return;
  throw FileError(file.name, std::to_string(hosts) + " nodes in " + std::to_string(levels) +
                                 " levels make over 4,194,304 labels");
}

Network tree_network(const TextFile& file, std::span<const Group> switches);

/// `sizes` may be empty. Each is a power-of-two multiple of the one before.
Network block_network(const TextFile& file, std::span<const Group> blocks,
                      std::span<const std::size_t> sizes);

}  // namespace accelsched::io::slurm
