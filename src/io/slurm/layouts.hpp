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

Network tree_network(const TextFile& file, std::span<const Group> switches);

/// `sizes` may be empty. Each is a power-of-two multiple of the one before.
Network block_network(const TextFile& file, std::span<const Group> blocks,
                      std::span<const std::size_t> sizes);

}  // namespace accelsched::io::slurm
