#include "live_probe.hpp"

#include <algorithm>
#include <cstdlib>

#include "cuda_source.hpp"
#include "nvml_source.hpp"
#include "visibility.hpp"

namespace accelsched::probe {
namespace {

std::optional<std::size_t> find_same(const std::vector<Gpu>& gpus, const Gpu& wanted) {
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    const Gpu& gpu = gpus[at];
    if (gpu.uuid && wanted.uuid ? gpu.uuid == wanted.uuid
                                : gpu.pci_address && gpu.pci_address == wanted.pci_address) {
      return at;
    }
  }
  return std::nullopt;
}

/// Fills the gaps in NVML's account. Where both know a fact NVML's stands, as CUDA leaves reserved
/// memory out of its total and sees only some MIG instances.
Inventory with_cuda_facts(Inventory nvml, Inventory cuda) {
  std::vector<std::size_t> shared;
  for (std::size_t at = 0; at < cuda.gpus.size(); ++at) {
    Gpu& theirs = cuda.gpus[at];
    const auto found = find_same(nvml.gpus, theirs);
    if (!found || theirs.mig_mode) continue;
    const Gpu& ours = nvml.gpus[*found];
    if (ours.pci_address) theirs.pci_address = ours.pci_address;
    if (ours.model) theirs.model.reset();
    if (ours.memory) theirs.memory.reset();
    if (ours.capability) theirs.capability.reset();
    if (ours.numa_node) theirs.numa_node.reset();
    shared.push_back(at);
  }
  if (nvml.gpus.empty()) return nvml;
  if (cuda.gpus.empty() && !cuda.reason.empty()) nvml.warnings.push_back(cuda.reason);
  return merge(std::move(nvml), subset(cuda, shared));
}

class LiveProbe final : public Probe {
 public:
  LiveProbe(Host host, LiveOptions options)
      : host_(std::move(host)), sources_(options.sources), nvml_(host_.nvml, options.watch_xids) {}

  Inventory read() override {
    if (sources_ == Sources::cuda) return cuda::read(host_.cuda);
    Inventory all = nvml_.read();
    if (sources_ != Sources::nvml && !nvml_.has_driver()) return cuda_instead(all);
    if (sources_ != Sources::both) return visible(all, {});
    Inventory cuda;
    try {
      cuda = cuda::read(host_.cuda);
    } catch (const cuda::Unavailable& error) {
      cuda.reason = error.what();
    }
    if (all.gpus.empty() && !cuda.gpus.empty()) return cuda_instead(all);
    if (host_.cuda.header_version == 0) cuda.reason.clear();
    return with_cuda_facts(visible(all, cuda), cuda);
  }

 private:
  [[nodiscard]] Inventory cuda_instead(const Inventory& nvml) const {
    Inventory found = merge(nvml, cuda::read(host_.cuda));
    if (!found.gpus.empty()) found.warnings.push_back("only CUDA answered: " + nvml.reason);
    return found;
  }

  /// Applies CUDA_VISIBLE_DEVICES, which NVML ignores. Its indices are CUDA's, and CUDA numbers
  /// GPUs of different models fastest first.
  [[nodiscard]] Inventory visible(const Inventory& all, const Inventory& cuda) const {
    if (!host_.visible_devices) return all;
    Inventory part = visible_part(all, *host_.visible_devices);
    const auto unlike = [&](const Gpu& a) {
      return std::any_of(all.gpus.begin(), all.gpus.end(),
                         [&](const Gpu& b) { return a.model && b.model && a.model != b.model; });
    };
    if (part.gpus.empty() || host_.pci_order || !lists_indices(*host_.visible_devices) ||
        std::none_of(all.gpus.begin(), all.gpus.end(), unlike)) {
      return part;
    }
    std::vector<std::size_t> seen_by_cuda;
    for (const Gpu& gpu : cuda.gpus) {
      if (const auto found = find_same(all.gpus, gpu)) seen_by_cuda.push_back(*found);
    }
    if (!seen_by_cuda.empty()) return subset(all, seen_by_cuda);
    part.warnings.emplace_back(
        "the GPUs differ, so CUDA may number them otherwise: put UUIDs in CUDA_VISIBLE_DEVICES, "
        "or set CUDA_DEVICE_ORDER=PCI_BUS_ID");
    return part;
  }

  Host host_;
  Sources sources_;
  nvml::Source nvml_;
};

std::optional<std::string> environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
}

}  // namespace

std::unique_ptr<Probe> live(Host host, LiveOptions options) {
  return std::make_unique<LiveProbe>(std::move(host), options);
}

std::unique_ptr<Probe> live(LiveOptions options) {
  return live({.nvml = options.sources == Sources::cuda ? nvml::Calls{} : nvml::load(),
               .cuda = cuda::linked(),
               .visible_devices = environment("CUDA_VISIBLE_DEVICES"),
               .pci_order = environment("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"},
              options);
}

}  // namespace accelsched::probe
