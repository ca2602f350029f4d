#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reservations.hpp>
#include <accelsched/scheduling/detail/runs.hpp>

namespace accelsched::detail {

/// Carries a change of a node into the runs, plans and accounts that depend on it.
class Nodes {
 public:
  Nodes(Books& books, Lines& lines, Planner& planner, Runs& runs, Reservations& reservations)
      : books_(books), lines_(lines), planner_(planner), runs_(runs), reservations_(reservations) {}

  NodeId add(NodeSpec spec) {
    const Usage capacity = capacity_of(Node{spec});
    const NodeId id = books_.cluster.add_node(std::move(spec));
    books_.queues.capacity.add(capacity);
    announce(id);
    return id;
  }

  std::optional<Refusal> resize(NodeId id, NodeSpec spec) {
    if (!is_known(id)) return refusal_by(Rule::node_gone);
    Usage change = capacity_of(Node{spec});
    change.add(capacity_of(books_.cluster.node(id)), -1);
    if (auto refusal = books_.cluster.resize_node(id, std::move(spec))) return refusal;
    books_.queues.capacity.add(change);
    for (const Tenant& tenant : books_.timeline.tenants(id.slot)) {
      Run& run = *tenant.job->run;
      for (std::size_t at = 0; at < run.holdings.size(); ++at) {
        if (run.holdings[at].allocation != tenant.allocation) continue;
        run.members[at].placement = books_.cluster.allocation(tenant.allocation).placement;
      }
    }
    announce(id);
    drop_plans_on(id);
    std::vector<Allocation> stranded = books_.cluster.allocations_on(id);
    const DeviceSet healthy = books_.cluster.node(id).hardware().healthy();
    std::erase_if(stranded,
                  [&](const Allocation& on) { return healthy.includes(on.placement.devices()); });
    lose(stranded, Cause::device_failed);
    return std::nullopt;
  }

  bool set_cordoned(NodeId id, bool cordoned) {
    if (!is_known(id) || books_.cluster.state(id).cordoned == cordoned) return false;
    drop_plans_on(id);
    cordoned ? books_.cluster.cordon(id) : books_.cluster.uncordon(id);
    announce(id);
    return true;
  }

  bool lose(NodeId id) {
    if (!is_known(id)) return false;
    drop_plans_on(id);
    reservations_.forget_node(id);
    lose(books_.cluster.allocations_on(id), Cause::node_lost);
    books_.queues.capacity.add(capacity_of(books_.cluster.node(id)), -1);
    books_.cluster.lose_node(id);
    announce(id);
    return true;
  }

  bool fail_device(NodeId id, std::size_t device) {
    if (!is_known(id) || books_.cluster.node(id).device(device).health == Health::failed)
      return false;
    drop_plans_on(id);
    const std::vector<Allocation> lost = books_.cluster.fail_device(id, device);
    announce(id);
    lose(lost, Cause::device_failed);
    return true;
  }

  bool restore_device(NodeId id, std::size_t device) {
    if (!is_known(id) || books_.cluster.node(id).device(device).health == Health::healthy)
      return false;
    books_.cluster.restore_device(id, device);
    announce(id);
    return true;
  }

  /// Treats each job that holds one of the allocations as it asks.
  void lose(const std::vector<Allocation>& allocations, Cause cause) {
    std::map<JobId, std::vector<AllocationId>> by_job;
    for (const Allocation& lost : allocations) by_job[job_of(lost.terms.owner)].push_back(lost.id);
    for (auto& [id, lost] : by_job) runs_.lose(books_.jobs[id.slot], std::move(lost), cause);
  }

 private:
  bool is_known(NodeId id) {
    const bool known = books_.cluster.contains(id);
    if (!known) ++books_.counters.ignored;
    return known;
  }

  Usage capacity_of(const Node& node) { return books_.queues.meter.capacity_of(node.hardware()); }

  void drop_plans_on(NodeId id) {
    const std::vector<Timeline::Mark>& marks = books_.timeline.marks(id.slot);
    if (std::none_of(marks.begin(), marks.end(),
                     [](const auto& mark) { return mark.booking != nullptr; }))
      return;
    planner_.forget_all();
    lines_.drop_holds_on(id.slot);
  }

  void announce(NodeId id) {
    books_.timeline.node_changed(id.slot);
    books_.note_windfall();
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Runs& runs_;
  Reservations& reservations_;
};

}  // namespace accelsched::detail
