#include <accelsched/sim/idle_gpus.hpp>

#include <algorithm>
#include <vector>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/filter.hpp>

#include <accelsched/cluster/views.hpp>
#include <accelsched/placement/candidate.hpp>

namespace accelsched::sim {
namespace {

constexpr std::size_t max_sample = 1000;

/// Requests, each once, and their shares of the sample.
using Sample = std::vector<std::pair<const Request*, double>>;

Sample sample_gpu_requests(std::span<const io::Task> tasks) {
  std::vector<const Request*> all;
  for (const io::Task& task : tasks) {
    if (task.request.devices.find(gpu_kind) != nullptr) all.push_back(&task.request);
  }
  const std::size_t size = std::min(all.size(), max_sample);
  Sample sample;
  for (std::size_t at = 0; at < size; ++at) {
    const Request* request = all[at * all.size() / size];
    const auto same =
        std::ranges::find_if(sample, [&](const auto& it) { return *it.first == *request; });
    (same != sample.end() ? *same : sample.emplace_back(request, 0)).second += 1;
  }
  for (auto& entry : sample) entry.second /= static_cast<double>(size);
  return sample;
}

bool is_idle_gpu(const DeviceEntry& device) {
  return device.group.kind == gpu_kind && device.free_share > 0;
}

/// Adds the idle GPUs of one node, as one request sees them, times `weight`.
void classify(IdleGpus& idle, const Request& request, const NodeState& state,
              std::span<const DeviceEntry> idle_devices, double weight) {
  const DeviceRequest& asked = *request.devices.find(gpu_kind);
  std::size_t with_room = 0;
  double roomy = 0;
  for (const DeviceEntry& device : idle_devices) {
    const double free = weight * device.group.in_cards(device.free_share).to_double();
    const auto needed = share_needed(asked, device.group);
    if (!needed || !device.is_healthy()) {
      idle.unsuitable += free;
    } else if (device.free_share < *needed) {
      idle.slivers += free;
    } else {
      ++with_room;
      roomy += free;
    }
  }
  if (with_room < asked.count) {
    idle.scattered += roomy;
  } else {
    (request.resources.fits_in(state.free) ? idle.usable : idle.stranded) += roomy;
  }
}

}  // namespace

IdleGpus measure_idle_gpus(const Cluster& cluster, std::span<const io::Task> tasks) {
  const Sample sample = sample_gpu_requests(tasks);
  if (sample.empty()) {
    return {.usable =
                cluster.capacity().gpus().to_double() - cluster.allocated().gpus().to_double()};
  }
  IdleGpus idle;
  for (const auto node : nodes_of(cluster)) {
    const auto idle_devices =
        devices_of(node) | ranges::views::filter(is_idle_gpu) | ranges::to_vector;
    if (idle_devices.empty()) continue;
    for (const auto& [request, weight] : sample)
      classify(idle, *request, node.state, idle_devices, weight);
  }
  return idle;
}

}  // namespace accelsched::sim
