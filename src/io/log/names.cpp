#include "names.hpp"

#include <accelsched/scheduling/detail/core.hpp>

#include "json.hpp"

namespace accelsched::io::log {
namespace {

template <class Id>
Id known(std::optional<Id> id, const char* what, const std::string& name) {
  if (!id) throw InvalidInput(std::string("there is no ") + what + ' ' + cited(name));
  return *id;
}

std::size_t position_in(const auto& ids, auto id) {
  return static_cast<std::size_t>(std::find(ids.begin(), ids.end(), id) - ids.begin());
}

}  // namespace

Name Names::name_of(NodeId id) const {
  if (core == nullptr || !core->cluster().contains(id)) return std::nullopt;
  return core->cluster().node(id).name();
}

Name Names::name_of(FrameworkId id) const {
  const auto* framework = core != nullptr ? core->find(id) : nullptr;
  return framework != nullptr ? Name{framework->queue} : std::nullopt;
}

void Names::find(const Name& name, JobId& id) const {
  if (core != nullptr && name) id = known(jobs.find(*name), "job", *name);
}

void Names::find(const Name& name, ReservationId& id) const {
  if (core != nullptr && name) id = known(reservations.find(*name), "reservation", *name);
}

void Names::find(const Name& name, NodeId& id) const {
  if (core != nullptr && name) id = known(core->cluster().find_node(*name), "node", *name);
}

void Names::find(const Name& name, FrameworkId& id) const {
  if (core == nullptr || !name) return;
  id = known(core->framework_of_queue(*name), "framework", *name);
}

Place Names::place_of(AllocationId id) const {
  if (core == nullptr || !core->cluster().contains(id)) return {};
  const JobId job = job_of(core->cluster().allocation(id).terms.owner);
  return {name_of(job), position_in(core->allocations_of(job), id)};
}

Place Names::place_of(ReclaimId id) const {
  const Reclaim* reclaim = core != nullptr ? core->find(id) : nullptr;
  if (reclaim == nullptr) return {};
  return {name_of(reclaim->run.job), position_in(core->reclaims_of(reclaim->run.job), id)};
}

Place Names::place_of(OfferId id) const {
  const auto* entry = core != nullptr ? core->find(id) : nullptr;
  if (entry == nullptr) return {};
  const Offer& offer = *entry;
  return {name_of(offer.framework), position_in(core->offers_to(offer.framework, offer.node), id),
          name_of(offer.node)};
}

void Names::find(const Place& place, AllocationId& id) const {
  if (core == nullptr) return;
  JobId job;
  find(place.owner, job);
  const std::vector<AllocationId> held = core->allocations_of(job);
  if (place.position < held.size()) id = held[place.position];
}

void Names::find(const Place& place, ReclaimId& id) const {
  if (core == nullptr) return;
  JobId job;
  find(place.owner, job);
  const std::span<const ReclaimId> open = core->reclaims_of(job);
  if (place.position < open.size()) id = open[place.position];
}

void Names::find(const Place& place, OfferId& id) const {
  if (core == nullptr) return;
  FrameworkId framework;
  NodeId node;
  find(place.owner, framework);
  find(place.node, node);
  const std::vector<OfferId> open = core->offers_to(framework, node);
  if (place.position < open.size()) id = open[place.position];
}

std::uint32_t Names::attempt_of(JobId id) const {
  return core != nullptr ? core->attempt_of(id) : 0;
}

}  // namespace accelsched::io::log
