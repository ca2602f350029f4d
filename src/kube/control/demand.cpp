#include "demand.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include <fmt/ranges.h>

#include "adoption.hpp"

namespace accelsched::kube {
namespace {

constexpr const char* hostname_key = "kubernetes.io/hostname";

bool is_level(const std::string& key, const Site& site) {
  return std::ranges::count(site.levels, key) != 0;
}

const std::string& checked_level(const std::string& key, const Site& site) {
  if (key.empty() || is_level(key, site)) return key;
  throw InvalidInput(fmt::format("'{}' is not one of the network levels, which are: {}", key,
                                 fmt::join(site.levels, ", ")));
}

DeviceRequest gpus_for(const Applicant& applicant) {
  const Wishes& wishes = *applicant.pod->wishes;
  const std::size_t count = applicant.pod->gpus + applicant.claims.gpus();
  if (count > max_devices_per_node)
    throw InvalidInput("it asks for more than the 64 GPUs that a node can have");
  const std::string& claimed = applicant.claims.model;
  if (!claimed.empty() && !wishes.gpu_models.empty() &&
      std::ranges::count(wishes.gpu_models, claimed) == 0)
    throw InvalidInput("its claim is for " + claimed +
                       ", which accelsched/gpu-model does not list");
  return {.count = count,
          .models = claimed.empty() ? wishes.gpu_models : std::vector{claimed},
          .min_memory = wishes.min_gpu_memory};
}

Request request_of(const Applicant& applicant, const Nodes& nodes) {
  const Pod& pod = *applicant.pod;
  Request request{pod.resources,
                  gpus_for(applicant),
                  pod.wishes->node_rules,
                  {},
                  nodes.tolerated_by(pod.wishes->tolerations)};
  for (const std::string& node : applicant.claims.nodes)
    request.labels.push_back(node_named({node}));
  if (!applicant.claims.counts.empty()) request.labels.push_back(label(dra_mark));
  if (pod.gpus == 0) {
    request.tolerations.emplace_back(dra_mark);
  } else if (std::ranges::count(request.tolerations, any_taint) != 0) {
    request.labels.push_back(!label(dra_mark));
  }
  return request;
}

/// Keeps the request in the peer's domain at this level. A domain's name need only be unique within
/// the level above.
void keep_near(const Seat& peer, const std::string& level, const Site& site, Request& request) {
  const io::KubernetesNode* node = Mirror::find(site.mirror.nodes, peer.node);
  if (node == nullptr || level.empty()) return;
  const Labels& labels = node->spec.labels;
  if (level == hostname_key || !labels.contains(level))
    return request.labels.push_back(node_named({peer.node}));
  for (const std::string& key : site.levels) {
    if (labels.contains(key)) request.labels.push_back(label(key, labels.at(key)));
    if (key == level) return;
  }
}

Role role_of(const Applicant& applicant, std::span<const Seat* const> peers,
             const DemandContext& context) {
  const Wishes& wishes = *applicant.pod->wishes;
  Role role{.request = request_of(applicant, context.nodes), .segment = wishes.segment};
  checked_level(role.segment.level, context.site);
  if (!peers.empty()) keep_near(*peers.front(), wishes.required_level, context.site, role.request);
  if (!peers.empty() && role.segment.size != 0) {
    const auto mate = std::ranges::find_if(peers, [&](const Seat* it) {
      return wishes.index && it->wishes->index &&
             *wishes.index / wishes.segment.size == *it->wishes->index / wishes.segment.size;
    });
    if (mate != peers.end()) keep_near(**mate, wishes.segment.level, context.site, role.request);
    if (mate != peers.end() || !wishes.index) role.segment = {};
  }
  if (const Setbacks::Record* past = context.setbacks.of(wishes);
      past != nullptr && !past->nodes.empty()) {
    role.request.fallbacks.push_back({.labels = role.request.labels});
    role.request.labels.push_back(!node_named({past->nodes.begin(), past->nodes.end()}));
  }
  return role;
}

void set_topology(const Wishes& wishes, const Site& site, Gang& gang) {
  if (wishes.required_level == hostname_key) {
    gang.spacing = Spacing::strict_pack;
  } else {
    gang.required_level = checked_level(wishes.required_level, site);
  }
  if (is_level(wishes.preferred_level, site)) gang.preferred_level = wishes.preferred_level;
}

JobTerms terms_for(std::span<const Applicant> pods, const DemandContext& context) {
  std::vector<const Wishes*> wishes;
  for (const Applicant& each : pods) wishes.push_back(each.pod->wishes.get());
  JobTerms terms = terms_of(wishes);
  terms.queue = pods.front().queue;
  const Setbacks::Record* past = context.setbacks.of(*wishes.front());
  if (past != nullptr) terms.not_before = past->paused_until;
  const std::uint32_t trials = context.site.settings.scheduler.backfill.trials;
  const bool may_be_tried = std::ranges::all_of(wishes, &Wishes::accepts_trial) &&
                            (past == nullptr || past->trial_stops < trials);
  // A job with a run time of its own is never on trial.
  if (trials != 0 && !may_be_tried) terms.min_run_time = Duration{1};
  return terms;
}

}  // namespace

Demand demand_of(std::span<const Applicant> pods, std::span<const Seat* const> peers,
                 const DemandContext& context) {
  Demand demand{.terms = terms_for(pods, context)};
  const Wishes* leader = pods.front().pod->wishes.get();
  for (const Applicant& each : pods) {
    const Wishes& wishes = *each.pod->wishes;
    if (each.queue != demand.terms.queue)
      throw InvalidInput("its group's pods are in two queues: " + each.queue + " and " +
                         demand.terms.queue);
    if (leader->required_level.empty() && !wishes.required_level.empty()) leader = &wishes;
    if (!wishes.required_level.empty() && wishes.required_level != leader->required_level)
      throw InvalidInput("its group's pods require two levels: " + wishes.required_level + " and " +
                         leader->required_level);
    demand.pods.push_back({each.pod->uid, add_member(demand.gang, role_of(each, peers, context)),
                           each.claims.counts});
  }
  set_topology(*leader, context.site, demand.gang);
  return demand;
}

std::map<std::string, Seat> seats_for(const Demand& demand, const Start& start, const Site& site) {
  std::vector<std::size_t> order(start.members.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return start.members[at].segment; });
  std::vector<std::deque<std::size_t>> by_role(demand.gang.roles.size());
  for (const std::size_t at : order) by_role[start.members[at].role].push_back(at);

  std::map<std::string, Seat> seats;
  for (const Demand::Entry& entry : demand.pods) {
    const std::size_t at = by_role[entry.role].front();
    by_role[entry.role].pop_front();
    const Placement& placement = start.members[at].placement;
    const Node& node = site.scheduler().cluster().node(placement.node);
    const Pod& pod = *site.mirror.pod(entry.uid);
    Seat& seat = seats[entry.uid] = {node.name(), pod.resources, pod.gpus,
                                     {},          pod.wishes,    start.allocations[at]};
    auto device = placement.devices().begin();
    for (const auto& [claim, count] : entry.claims) {
      while (seat.claims[claim].size() < count)
        seat.claims[claim].push_back(node.device(*device++).address);
    }
  }
  return seats;
}

}  // namespace accelsched::kube
