#include "../text.hpp"
#include "layouts.hpp"

namespace accelsched::io::slurm {

Network block_network(const TextFile& file, std::span<const Group> blocks,
                      std::span<const std::size_t> sizes) {
  Network network;
  std::vector<std::size_t> blocks_per_domain;
  for (std::size_t level = sizes.size(); level-- > 1;) {
    network.levels.push_back("block_" + std::to_string(sizes[level]));
    blocks_per_domain.push_back(sizes[level] / sizes[0]);
  }
  network.levels.emplace_back("block");
  blocks_per_domain.push_back(1);
  expect_few_enough_labels(file, blocks, network.levels.size());

  for (std::size_t at = 0; at < blocks.size(); ++at) {
    const Group& block = blocks[at];
    Labels labels;
    for (std::size_t level = 0; level < network.levels.size(); ++level) {
      labels[network.levels[level]] = blocks[at - at % blocks_per_domain[level]].name;
    }
    at_line(file, block.line, [&] {
      if (!sizes.empty() && !block.hosts.empty() && block.hosts.size() < sizes[0]) {
        throw InvalidInput("block " + shown(block.name) + " has " +
                           std::to_string(block.hosts.size()) +
                           " nodes, but BlockSizes starts at " + std::to_string(sizes[0]));
      }
      for (const std::string& host : block.hosts) {
        const auto [entry, is_new] = network.hosts.try_emplace(host, labels);
        if (is_new) continue;
        throw InvalidInput("node " + shown(host) + " is in block " + shown(entry->second["block"]) +
                           " already");
      }
    });
  }
  return network;
}

}  // namespace accelsched::io::slurm
