#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/drains.hpp>
#include <accelsched/scheduling/detail/reservations.hpp>
#include <accelsched/scheduling/detail/runs.hpp>

namespace accelsched::detail {

/// Carries a change of a node into the runs, plans and accounts that depend on it.
class Nodes {
 public:
  struct Parts {
    Lines& lines;
    Planner& planner;
    Runs& runs;

    Reservations& reservations;
    OfferBook& offers;
    Drains& drains;
  };

  Nodes(Books& books, Parts parts) : books_(books), parts_(parts) {}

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
    const Node before = books_.cluster.node(id);
    if (auto refusal = books_.cluster.resize_node(id, std::move(spec))) return refusal;
    books_.queues.capacity.add(change);
    const Node& after = books_.cluster.node(id);
    for (Loans::Stock& stock : books_.loans.on(id.slot)) {
      if (!stock.gauge.device) continue;
      stock.gauge.device =
          after.find_device(stock.gauge.resource, before.device(*stock.gauge.device).address);
    }
    std::vector<Allocation> stranded;
    for (const Tenant& tenant : books_.timeline.tenants(id.slot)) {
      Run& run = *tenant.job->run;
      for (std::size_t at = 0; at < run.holdings.size(); ++at) {
        if (run.holdings[at].allocation != tenant.allocation) continue;
        Placement& placement = run.members[at].placement;
        placement = *renumber(placement, before, after);
        if (!after.hardware().healthy().includes(placement.devices()))
          stranded.push_back(books_.cluster.allocation(tenant.allocation));
      }
    }
    announce(id);
    drop_plans_on(id);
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
    parts_.reservations.forget_node(id);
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
    std::vector<Allocation> lost = books_.cluster.fail_device(id, device);
    for (const Allocation& borrower : borrowers_of(id, {device})) lost.push_back(borrower);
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
    for (auto& [id, lost] : by_job) parts_.runs.lose(books_.jobs[id.slot], std::move(lost), cause);
  }

 private:
  bool is_known(NodeId id) { return books_.heeds(books_.cluster.contains(id)); }

  /// The members that have any of these devices on loan.
  [[nodiscard]] std::vector<Allocation> borrowers_of(NodeId id, DeviceSet devices) const {
    std::vector<Allocation> found;
    for (const Loans::Stock& stock : books_.loans.on(id.slot)) {
      if (!stock.gauge.device || !devices.contains(*stock.gauge.device)) continue;
      for (const Loans::Part& part : stock.parts)
        found.push_back(books_.cluster.allocation(part.borrower));
    }
    return found;
  }

  Usage capacity_of(const Node& node) { return books_.queues.meter.capacity_of(node.hardware()); }

  void drop_plans_on(NodeId id) {
    parts_.offers.forget_node(id.slot);
    parts_.drains.forget_node(id.slot);
    const std::vector<Timeline::Mark>& marks = books_.timeline.marks(id.slot);
    if (std::none_of(marks.begin(), marks.end(),
                     [](const auto& mark) { return mark.booking != nullptr; }))
      return;
    parts_.planner.forget_all();
    parts_.lines.drop_holds_on(id.slot);
  }

  void announce(NodeId id) {
    books_.timeline.node_changed(id.slot);
    books_.note_windfall();
  }

  Books& books_;
  Parts parts_;
};

}  // namespace accelsched::detail
