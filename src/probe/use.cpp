#include <accelsched/probe/use.hpp>

#include <algorithm>

namespace accelsched::probe {

UseSample use_of(const Inventory& inventory, const Node& node, const Placement& held,
                 const Placement& lent) {
  constexpr unsigned saturated_percent = 95;
  UseSample sample;
  for (const Gpu& gpu : inventory.gpus) {
    if (!gpu.utilisation_percent || (!gpu.uuid && !gpu.index)) continue;
    const auto device =
        node.find_device(gpu_kind, gpu.uuid ? *gpu.uuid : std::to_string(*gpu.index));
    if (!device || !held.devices().contains(*device)) continue;
    const Quantity busy = Quantity::ratio(*gpu.utilisation_percent, 100);
    const Quantity own = *gpu.utilisation_percent >= saturated_percent
                             ? 1
                             : busy - std::min(busy, lent.share_of(*device));
    sample.devices.push_back({*device, std::min(own, held.share_of(*device))});
  }
  return sample;
}

}  // namespace accelsched::probe
