#include <accelsched/sim/pack.hpp>

#include <algorithm>
#include <chrono>

#include <accelsched/placement/placer.hpp>

namespace accelsched::sim {
namespace {

void count_refusal(std::vector<RefusalCount>& counts, const Refusal& refusal) {
  static const Shortfall no_nodes{.rule = Rule::capacity};
  const Shortfall& nearest = refusal.shortfalls.empty() ? no_nodes : refusal.shortfalls.front();
  auto found = std::find_if(counts.begin(), counts.end(), [&](const RefusalCount& count) {
    return count.rule == nearest.rule && count.resource == nearest.resource;
  });
  if (found == counts.end()) found = counts.insert(found, {nearest.rule, nearest.resource});
  ++found->tasks;
}

std::vector<double> curve_of(const Workload& workload, const PackResult& result) {
  constexpr std::size_t max_percent = 1000;
  const double gpus = result.cluster.capacity().gpus().to_double();
  if (gpus == 0) return {};
  std::vector<double> curve{0};
  Total asked;
  Total allocated;
  const auto percent = [&](Total total) { return 100 * total.to_double() / gpus; };
  for (std::size_t task = 0; task < workload.tasks.size(); ++task) {
    const Quantity share = gpus_asked(workload.tasks[task].request);
    asked += share;
    if (!result.placements[task].node.empty()) allocated += share;
    while (curve.size() < max_percent && percent(asked) >= static_cast<double>(curve.size())) {
      curve.push_back(percent(allocated));
    }
  }
  if (percent(asked) == static_cast<double>(curve.size() - 1)) curve.pop_back();
  curve.push_back(percent(result.cluster.allocated().gpus()));
  return curve;
}

}  // namespace

Cluster make_cluster(const std::vector<NodeSpec>& nodes) {
  Cluster cluster;
  for (const NodeSpec& node : nodes) cluster.add_node(node);
  return cluster;
}

PackResult pack(const Workload& workload, AnyPolicy policy, const std::function<void()>& progress) {
  constexpr std::size_t progress_every = 64;
  PackResult result{.cluster = make_cluster(workload.nodes)};
  Cluster& cluster = result.cluster;
  Placer placer{cluster, std::move(policy)};
  std::vector<AllocationId> held(workload.tasks.size());

  const auto start = std::chrono::steady_clock::now();
  for (std::size_t task = 0; task < held.size(); ++task) {
    if (progress && task % progress_every == 0) progress();
    if (const auto placed = placer.place(workload.tasks[task].request)) {
      held[task] = *cluster.commit(*placed);
    } else {
      count_refusal(result.refusals, placed.refusal());
    }
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  result.placements.reserve(held.size());
  for (std::size_t task = 0; task < held.size(); ++task) {
    io::TaskPlacement& row = result.placements.emplace_back();
    row.task = workload.tasks[task].name;
    if (!cluster.contains(held[task])) continue;
    const Placement& placement = cluster.allocation(held[task]).placement;
    row.node = cluster.node(placement.node).name();
    row.devices = placement.devices();
  }
  std::stable_sort(result.refusals.begin(), result.refusals.end(),
                   [](const RefusalCount& a, const RefusalCount& b) { return a.tasks > b.tasks; });
  result.curve = curve_of(workload, result);
  result.idle_gpus = measure_idle_gpus(cluster, workload.tasks);
  return result;
}

}  // namespace accelsched::sim
