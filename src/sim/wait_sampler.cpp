#include "wait_sampler.hpp"

#include <algorithm>
#include <cmath>

#include <accelsched/placement/detail/diagnose.hpp>
#include <accelsched/sim/workload.hpp>

namespace accelsched::sim {
namespace {

/// Whether some member of the gang could run on the node if that were idle.
bool could_use(const Gang& gang, const Node& node, bool needs_gpus) {
  return std::ranges::any_of(gang.roles, [&](const Role& role) {
    for (std::size_t rank = 0; rank < detail::wish_count(role.request); ++rank) {
      const detail::Wish wish = detail::wish_of(role.request, rank);
      if ((!needs_gpus || wish.shape.devices.find(gpu_kind) != nullptr) &&
          detail::broken_rule(wish.labels, node) == nullptr &&
          !detail::hardware_miss(wish.shape, node.hardware()))
        return true;
    }
    return false;
  });
}

double free_gpus_at(const Cluster& cluster, std::size_t slot) {
  const Hardware& hardware = cluster.node_at(slot)->hardware();
  return detail::free_cards(hardware, cluster.state_at(slot), hardware.healthy(gpu_kind))
      .to_double();
}

/// Whether the nodes that the gang could use have enough free between them.
bool has_room_in_total(const Cluster& cluster, const Gang& gang) {
  std::array<double, 3> spare{};
  const auto add = [&](double gpu_count, const ResourceVector& resources, double times) {
    spare[0] += times * gpu_count;
    spare[1] += times * resources.cpus().to_double();
    spare[2] += times * static_cast<double>(resources.memory().units());
  };
  for (const Role& role : gang.roles)
    add(gpus_asked(role.request).to_double(), role.request.resources,
        -static_cast<double>(role.count));
  const auto is_enough = [&] { return std::ranges::min(spare) > -1e-6; };
  for (std::size_t slot = 0; slot < cluster.slot_count() && !is_enough(); ++slot) {
    if (could_use(gang, *cluster.node_at(slot), false))
      add(free_gpus_at(cluster, slot), cluster.state_at(slot).free, 1);
  }
  return is_enough();
}

/// By slot. Each starts with the cause that holds until a waiting job could use it.
std::vector<std::pair<std::size_t, WaitCause>> nodes_with_free_gpus(const Cluster& cluster) {
  std::vector<std::pair<std::size_t, WaitCause>> nodes;
  for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
    if (free_gpus_at(cluster, slot) > 0) nodes.emplace_back(slot, WaitCause::no_demand);
  }
  return nodes;
}

}  // namespace

std::pair<std::size_t, double> WaitSampler::Budget::spend(double amount, std::size_t most,
                                                          Random& random) {
  constexpr std::size_t odds = 1U << 30U;
  total_ += amount;
  const double share = amount * resolution_ / total_;
  if (share < 1)
    return {static_cast<double>(random.below(odds)) < share * odds ? 1 : 0, total_ / resolution_};
  const std::size_t count = std::min(static_cast<std::size_t>(std::ceil(share)), most);
  return {count, amount / static_cast<double>(count)};
}

WaitSampler::Kind WaitSampler::kind_of(const Waiter& waiter) {
  return {waiter.gpus, gang_numbers_.try_emplace(waiter.gang, gang_numbers_.size()).first->second};
}

void WaitSampler::add(const Waiter& waiter) {
  positions_.emplace(waiter.id, waiters_.size());
  waiters_.push_back(waiter);
  by_kind_[kind_of(waiter)].emplace(waiter.job, waiter);
}

void WaitSampler::remove(JobId id) {
  const auto position = positions_.extract(id);
  if (!position) return;
  Waiter& waiter = waiters_[position.mapped()];
  const auto kind = by_kind_.find(kind_of(waiter));
  kind->second.erase(waiter.job);
  if (kind->second.empty()) by_kind_.erase(kind);
  waiter = waiters_.back();
  waiters_.pop_back();
  if (position.mapped() < waiters_.size()) positions_[waiter.id] = position.mapped();
}

WaitCause WaitSampler::cause_of(const Wait& wait, const Gang& gang) const {
  if (wait.reason == Wait::Reason::quota) return WaitCause::quota;
  if (!wait.refusal) return WaitCause::booking;
  return has_room_in_total(scheduler_.cluster(), gang) ? WaitCause::fragmentation
                                                       : WaitCause::no_room;
}

void WaitSampler::sample(Time from, Time until) {
  if (until <= from) return;
  if (!waiters_.empty()) sample_waits(detail::seconds_in(until - from));
  sample_idle_gpus(from, until);
}

void WaitSampler::sample_waits(double seconds) {
  const std::size_t waiting = waiters_.size();
  const auto [count, weight] =
      waits_.spend(seconds * static_cast<double>(waiting), waiting, random_);
  const std::size_t first = count != 0 ? random_.below(waiting) : 0;
  for (std::size_t at = 0; at < count; ++at) {
    const Waiter& waiter = waiters_[(first + at * waiting / count) % waiting];
    replay_.wait_samples.push_back(
        {waiter.job, cause_of(scheduler_.why(waiter.id).value(), *waiter.gang), weight});
  }
}

void WaitSampler::sample_idle_gpus(Time from, Time until) {
  const double idle =
      replay_.gpus.to_double() - scheduler_.cluster().allocated().gpus().to_double();
  if (idle <= 0) return;
  const auto [count, weight] = idle_.spend(idle * detail::seconds_in(until - from), 1, random_);
  if (count == 0) return;
  ByCause parts{};
  if (waiters_.empty()) {
    parts[static_cast<std::size_t>(WaitCause::no_demand)] = idle;
  } else {
    parts = idle_gpus_by_cause();
  }
  for (double& part : parts) part *= weight / idle;
  replay_.idle_samples.push_back({from, until, parts});
}

ByCause WaitSampler::idle_gpus_by_cause() {
  // Only the smallest kinds are asked about, since a larger one seldom fits where they do not.
  constexpr std::size_t most_asked = 16;
  constexpr std::size_t most_kinds = 256;
  const Cluster& cluster = scheduler_.cluster();
  auto nodes = nodes_with_free_gpus(cluster);
  std::size_t asked = 0;
  const auto cause_for = [&](const Waiter& waiter) {
    if (asked++ >= most_asked) return WaitCause::fragmentation;
    const Wait wait = scheduler_.why(waiter.id).value();
    return wait.refusal ? WaitCause::fragmentation : cause_of(wait, *waiter.gang);
  };
  auto kind = by_kind_.upper_bound({Quantity{}, SIZE_MAX});
  for (std::size_t seen = 0; kind != by_kind_.end() && seen < most_kinds; ++kind, ++seen) {
    const Waiter& waiter = kind->second.begin()->second;
    std::optional<WaitCause> own;
    for (auto& [slot, cause] : nodes) {
      const bool is_settled = cause == WaitCause::booking ||
                              (cause != WaitCause::no_demand && !own && asked >= most_asked);
      if (is_settled || !could_use(*waiter.gang, *cluster.node_at(slot), true)) continue;
      if (!own) own = cause_for(waiter);
      cause = cause == WaitCause::no_demand ? *own : std::max(cause, *own);
    }
  }
  ByCause parts{};
  for (const auto& [slot, cause] : nodes)
    parts[static_cast<std::size_t>(cause)] += free_gpus_at(cluster, slot);
  return parts;
}

}  // namespace accelsched::sim
