#include "adoption.hpp"

#include <algorithm>

namespace accelsched::kube {

ResourceVector within(const ResourceVector& amounts, const ResourceVector& capacity) {
  ResourceVector kept;
  amounts.for_each([&](std::string_view name, Amount amount) {
    const std::int64_t units = std::min(amount.units(), capacity.units_of(name));
    if (units != 0) kept.set({std::string(name), Amount::from_units(units, amount.unit())});
  });
  return kept;
}

JobTerms terms_of(std::span<const Wishes* const> pods) {
  JobTerms terms = pods.front()->terms;
  for (const Wishes* pod : pods) {
    const JobTerms& own = pod->terms;
    terms.priority = std::min(terms.priority, own.priority);
    terms.preemptible = terms.preemptible && own.preemptible;
    terms.may_preempt = terms.may_preempt && own.may_preempt;
    terms.limit = terms.limit && own.limit ? std::max(terms.limit, own.limit) : std::nullopt;
  }
  return terms;
}

std::size_t add_member(Gang& gang, Role role) {
  const auto like = std::ranges::find_if(gang.roles, [&](const Role& it) {
    return it.request == role.request && it.segment == role.segment;
  });
  const auto position = static_cast<std::size_t>(like - gang.roles.begin());
  like != gang.roles.end() ? static_cast<void>(++like->count)
                           : gang.roles.push_back(std::move(role));
  return position;
}

void adopt(Run& run, Site& site) {
  const Cluster& cluster = site.scheduler().cluster();
  Adoption work{.terms = run.terms, .since = run.since, .is_foreign = run.is_foreign()};
  std::vector<Seat*> seats;
  for (auto& entry : run.seats) {
    Seat& seat = entry.second;
    const auto id = cluster.find_node(seat.node);
    if (!id) continue;
    const Node& node = cluster.node(*id);
    DeviceSet devices;
    for (const auto& claim : seat.claims) {
      for (const std::string& address : claim.second) {
        if (const auto position = node.find_device(gpu_kind, address)) devices.insert(*position);
      }
    }
    // A node can have less than its pods were given, as while its device plug-in restarts.
    const std::size_t count =
        devices.empty() ? std::min(seat.gpus, node.hardware().device_count()) : devices.size();
    const Request request{within(seat.resources, node.hardware().capacity()), gpu(count)};
    if (request.resources.empty() && count == 0) continue;
    work.members.push_back({*id, devices, add_member(work.gang, {.request = request})});
    seats.push_back(&seat);
  }
  if (seats.empty()) return;
  run.job = site.report().adopt(site.now, std::move(work));
  const std::vector<AllocationId> allocations = site.scheduler().allocations(*run.job);
  for (std::size_t at = 0; at < seats.size(); ++at) seats[at]->allocation = allocations.at(at);
}

}  // namespace accelsched::kube
