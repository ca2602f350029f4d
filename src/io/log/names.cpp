#include "names.hpp"

#include <accelsched/scheduling/detail/engine.hpp>

#include "json.hpp"

namespace accelsched::io::log {
namespace {

template <class Id>
Id known(std::optional<Id> id, const char* what, const std::string& name) {
  if (!id) throw InvalidInput(std::string("there is no ") + what + ' ' + cited(name));
  return *id;
}

template <class Id>
std::size_t position_in(const std::vector<Id>& ids, Id id) {
  return static_cast<std::size_t>(std::find(ids.begin(), ids.end(), id) - ids.begin());
}

}  // namespace

Name Names::name_of(NodeId id) const {
  if (engine == nullptr || !engine->books.cluster.contains(id)) return std::nullopt;
  return engine->books.cluster.node(id).name();
}

Name Names::name_of(FrameworkId id) const {
  const auto* framework = engine != nullptr ? engine->offer_book.frameworks.find(id) : nullptr;
  return framework != nullptr ? Name{framework->spec.queue} : std::nullopt;
}

void Names::find(const Name& name, JobId& id) const {
  if (engine != nullptr && name) id = known(jobs.find(*name), "job", *name);
}

void Names::find(const Name& name, ReservationId& id) const {
  if (engine != nullptr && name) id = known(reservations.find(*name), "reservation", *name);
}

void Names::find(const Name& name, NodeId& id) const {
  if (engine != nullptr && name) id = known(engine->books.cluster.find_node(*name), "node", *name);
}

void Names::find(const Name& name, FrameworkId& id) const {
  if (engine == nullptr || !name) return;
  std::optional<FrameworkId> found;
  for (const FrameworkId each : engine->offer_book.framework_ids) {
    if (name_of(each) == name) found = each;
  }
  id = known(found, "framework", *name);
}

Place Names::place_of(AllocationId id) const {
  if (engine == nullptr || !engine->books.cluster.contains(id)) return {};
  const JobId job = job_of(engine->books.cluster.allocation(id).terms.owner);
  Place place{name_of(job)};
  for (const detail::Holding& holding : run_of(job)->holdings) {
    if (holding.allocation == id) break;
    ++place.position;
  }
  return place;
}

Place Names::place_of(ReclaimId id) const {
  const Reclaim* reclaim = engine != nullptr ? engine->reclaims.find(id) : nullptr;
  if (reclaim == nullptr) return {};
  return {name_of(reclaim->run.job), position_in(run_of(reclaim->run.job)->reclaims, id)};
}

Place Names::place_of(OfferId id) const {
  const auto* entry = engine != nullptr ? engine->offer_book.find(id) : nullptr;
  if (entry == nullptr) return {};
  const Offer& offer = entry->offer;
  return {name_of(offer.framework), position_in(offers(offer.framework, offer.node), id),
          name_of(offer.node)};
}

void Names::find(const Place& place, AllocationId& id) const {
  const detail::Run* run = run_of(place.owner);
  if (run != nullptr && place.position < run->holdings.size())
    id = run->holdings[place.position].allocation;
}

void Names::find(const Place& place, ReclaimId& id) const {
  const detail::Run* run = run_of(place.owner);
  if (run != nullptr && place.position < run->reclaims.size()) id = run->reclaims[place.position];
}

void Names::find(const Place& place, OfferId& id) const {
  if (engine == nullptr) return;
  FrameworkId framework;
  NodeId node;
  find(place.owner, framework);
  find(place.node, node);
  const std::vector<OfferId> open = offers(framework, node);
  if (place.position < open.size()) id = open[place.position];
}

std::uint32_t Names::attempt_of(JobId id) const {
  return run_of(id) != nullptr ? engine->books.jobs.find(id)->attempts : 0;
}

const detail::Run* Names::run_of(JobId id) const {
  const detail::Job* job = engine != nullptr ? engine->books.jobs.find(id) : nullptr;
  return job != nullptr ? job->run.get() : nullptr;
}

const detail::Run* Names::run_of(const Name& job) const {
  JobId id;
  find(job, id);
  return run_of(id);
}

std::vector<OfferId> Names::offers(FrameworkId framework, NodeId node) const {
  std::vector<OfferId> ids = engine->offer_book.on(node.slot);
  std::erase_if(ids, [&](OfferId id) {
    const Offer& offer = engine->offer_book.find(id)->offer;
    return offer.framework != framework || offer.node != node;
  });
  return ids;
}

}  // namespace accelsched::io::log
