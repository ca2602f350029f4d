#pragma once

#include <algorithm>
#include <set>

#include <accelsched/scheduling/detail/stored.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>

namespace accelsched {

ACCELSCHED_INLINE PeriodicDefrag::PeriodicDefrag(PeriodicDefragOptions options)
    : options_(options) {
  detail::expect_valid(options.interval, "the defragmentation interval");
  detail::expect_valid(options.retirement, "the retirement time");
  if (options.interval == Duration{}) throw InvalidInput("the defragmentation interval is zero");
}

ACCELSCHED_INLINE DefragPlan PeriodicDefrag::operator()(DefragView& view) {
  DefragPlan plan{view.drains(), next_cycle_};
  if (next_cycle_ > view.now()) return plan;
  plan.review_at = next_cycle_ = view.now() + options_.interval;
  // The fraction of a node is carried over, so any rate is met exactly. Whole ones are not.
  constexpr auto one_node =
      detail::Wide{Quantity::units_per_whole} * Duration{std::chrono::hours{1}}.count();
  credit_ += detail::Wide{options_.nodes_per_hour.units()} * options_.interval.count();
  const auto allowed =
      static_cast<std::size_t>(std::min<detail::Wide>(credit_ / one_node, UINT32_MAX));
  credit_ %= one_node;
  if (allowed > 0) add_drains(view, allowed, plan.drains);
  return plan;
}

ACCELSCHED_INLINE std::string PeriodicDefrag::save() const {
  return detail::save_learned(title, next_cycle_, credit_);
}

ACCELSCHED_INLINE void PeriodicDefrag::restore(std::string_view state) {
  detail::restore_learned(title, state, next_cycle_, credit_);
}

ACCELSCHED_INLINE void PeriodicDefrag::add_drains(const DefragView& view, std::size_t allowed,
                                                  std::vector<Drain>& drains) const {
  std::set<NodeId> draining;
  for (const Drain& drain : drains) draining.insert(drain.nodes.begin(), drain.nodes.end());
  std::vector<Drain> candidates;
  std::size_t whole = 0;
  const Cluster& cluster = view.cluster();
  for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
    if (cluster.node_at(slot) == nullptr || cluster.state_at(slot).cordoned) continue;
    const NodeId node = cluster.id_at(slot);
    const std::vector<RunFacts> runs = view.runs_on(node);
    if (runs.empty()) ++whole;
    // A node that one job fills is not in fragments.
    const bool is_taken_whole =
        runs.size() == 1 && is_full(*cluster.node_at(slot), cluster.state_at(slot));
    if (!runs.empty() && !is_taken_whole && !draining.contains(node))
      candidates.push_back(drain_of(node, runs, view.now()));
  }
  std::stable_sort(candidates.begin(), candidates.end(), [](const Drain& a, const Drain& b) {
    return std::pair{!a.wait.empty(), a.lost} < std::pair{!b.wait.empty(), b.lost};
  });
  const auto room_below = [](std::size_t cap, std::size_t count) {
    return cap - std::min(cap, count);
  };
  candidates.resize(
      std::min({candidates.size(), allowed, room_below(options_.max_draining, draining.size()),
                room_below(options_.max_whole, whole + draining.size())}));
  drains.insert(drains.end(), candidates.begin(), candidates.end());
}

ACCELSCHED_INLINE bool PeriodicDefrag::is_full(const Node& node, const NodeState& state) {
  const DeviceSet devices = node.hardware().healthy();
  return devices.empty() ? state.free.cpus().is_zero() : state.free_share_of(devices).is_zero();
}

ACCELSCHED_INLINE Drain PeriodicDefrag::drain_of(NodeId node, const std::vector<RunFacts>& runs,
                                                 Time now) const {
  Drain drain{.nodes = {node}, .ready_by = now};
  for (const RunFacts& run : runs) {
    const Time retired =
        options_.graceful ? std::max(run.safe_until, run.started + options_.retirement) : now;
    const Duration left = std::max(retired - now, run.grace);
    drain.ready_by = std::max(drain.ready_by, now + left);
    drain.lost += run.size * detail::seconds_in(run.unsaved + left);
    (run.preemptible ? drain.evict : drain.wait).push_back(run.job);
  }
  return drain;
}

}  // namespace accelsched
