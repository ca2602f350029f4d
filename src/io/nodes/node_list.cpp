#include <algorithm>

#include "../limits.hpp"
#include "../text.hpp"
#include "formats.hpp"

namespace accelsched::io::nodes {
namespace {

std::size_t gpus_in(const slurm::Gres& gres) {
  std::size_t count = 0;
  for (const auto& of_model : gres.gpus) count += of_model.second;
  return count;
}

}  // namespace

void NodeList::add(Entry entry) {
  if (entry.name.empty()) throw InvalidInput("a node has no name");
  Entry* known = find(entry.name);
  if (known == nullptr) {
    positions_.emplace(entry.name, entries_.size());
    const Entry& added = entries_.emplace_back(std::move(entry));
    return count_gpus(added, gpus_in(added.gres));
  }
  const auto is_new_model = [&](const auto& of_model) {
    return std::ranges::count(known->gres.gpus, of_model.first,
                              [](const auto& it) { return it.first; }) == 0;
  };
  const bool adds_models =
      gpus_in(entry.gres) != 0 && std::ranges::all_of(entry.gres.gpus, is_new_model);
  const bool adds_partitions = entry.gres.gpus == known->gres.gpus && !entry.partitions.empty() &&
                               entry.partitions != known->partitions;
  if (!adds_models && !adds_partitions) throw InvalidInput(shown(entry.name) + " is listed twice");
  if (!entry.resources.empty() && entry.resources != known->resources)
    throw InvalidInput(shown(entry.name) + " is listed twice, with other CPUs or memory");
  for (std::string& partition : entry.partitions) known->partitions.push_back(std::move(partition));
  if (!adds_models) return;
  known->gres.gpus.insert(known->gres.gpus.end(), entry.gres.gpus.begin(), entry.gres.gpus.end());
  count_gpus(*known, gpus_in(entry.gres));
}

Entry* NodeList::find(const std::string& name) {
  const auto found = positions_.find(name);
  return found != positions_.end() ? &entries_[found->second] : nullptr;
}

void NodeList::count_gpus(const Entry& entry, std::size_t more) {
  if (gpus_in(entry.gres) > max_devices_per_node)
    throw InvalidInput(shown(entry.name) + " has over 64 GPUs");
  expect_cluster_size(entries_.size(), gpus_ += more);
}

std::vector<NodeSpec> NodeList::specs() const {
  std::vector<NodeSpec> specs;
  specs.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    NodeSpec& spec = specs.emplace_back(NodeSpec{entry.name, entry.resources, {}, entry.labels});
    for (const auto& [model, count] : entry.gres.gpus)
      spec.devices = std::move(spec.devices) +
                     gpus(static_cast<int>(count), model, entry.gpu_memory, entry.capability);
    for (const std::string& name : entry.partitions)
      spec.labels[std::string(partition_prefix) + name];
    for (const std::string& name : entry.features) spec.labels[std::string(feature_prefix) + name];
    if (!spec.devices.empty() && entry.gres.shards >= spec.devices.size())
      spec.labels.emplace(shards_per_gpu_key,
                          std::to_string(entry.gres.shards / spec.devices.size()));
  }
  return specs;
}

}  // namespace accelsched::io::nodes
