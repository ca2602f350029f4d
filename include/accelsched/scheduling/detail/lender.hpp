#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/reclaims.hpp>

namespace accelsched::detail {

/// Turns samples into slack, ties borrowers to it, and revokes them when an owner's use returns.
///
/// A borrower's ledger allocation holds only what it does not get from slack.
class Lender {
 public:
  Lender(Books& books, Reclaims& reclaims) : books_(books), reclaims_(reclaims) {}

  /// For each member, the part that comes from slack: its devices if asked, and each resource of
  /// which the node has enough for all the members there.
  [[nodiscard]] std::vector<Placement> parts_from_slack(const Members& members,
                                                        bool devices_too) const {
    std::map<NodeId, ResourceVector> asked;
    for (const Member& member : members) asked[member.placement.node] += member.placement.resources;
    std::vector<Placement> parts;
    for (const Member& member : members) {
      const NodeId node = member.placement.node;
      Placement& part = parts.emplace_back(Placement{.node = node});
      if (books_.loans.is_on_offer(node.slot)) continue;
      const ResourceVector spare = books_.loans.slack_on(node).unlent.resources;
      member.placement.resources.for_each([&](std::string_view name, Amount amount) {
        if (asked[node].units_of(name) <= spare.units_of(name))
          part.resources.set({std::string(name), amount});
      });
      if (devices_too) part.grants = member.placement.grants;
    }
    return parts;
  }

  /// Enters a revocable member in the ledger and the loans.
  AllocationId borrow(const Job& job, Placement placement, const Placement& from_slack) {
    const Hardware& hardware = hardware_of(placement);
    for_each_gauge(from_slack, hardware,
                   [&](const Gauge& gauge, auto units) { add_to(placement, gauge, -units); });
    const AllocationId id =
        *books_.cluster.adopt(placement, {owner_of(job.id), AllocationClass::revocable});
    for_each_gauge(from_slack, hardware, [&](const Gauge& gauge, auto units) {
      books_.loans.lend(placement.node.slot, gauge, {id, units});
    });
    return id;
  }

  /// Lets a firm allocation lend.
  void enrol(const Job& job, AllocationId id) {
    if (!books_.options.lending || !job.terms.lends) return;
    const std::vector<std::string>& lent = books_.options.lending->resources;
    const Placement& placement = books_.cluster.allocation(id).placement;
    for_each_gauge(placement, hardware_of(placement), [&](const Gauge& gauge, auto units) {
      if (std::find(lent.begin(), lent.end(), gauge.resource) == lent.end()) return;
      estimate(books_.loans.on(placement.node.slot)
                   .emplace_back(Loans::Stock{id, gauge, units, books_.now()}));
    });
    ++books_.loosened;
  }

  [[nodiscard]] bool has_lent(std::size_t slot, AllocationId id) const {
    const std::vector<Loans::Stock>& stocks = std::as_const(books_.loans).on(slot);
    return std::any_of(stocks.begin(), stocks.end(), [id](const Loans::Stock& stock) {
      return stock.lender == id && stock.lent() != 0;
    });
  }

  /// Call once the allocation has left the ledger. What its borrowers had from it and cannot get
  /// from another lender becomes theirs in the ledger, where firm work can ask for it.
  void discharge(std::size_t slot, AllocationId id) {
    if (!books_.options.lending) return;
    for (const Loans::Orphan& orphan : books_.loans.forget(slot, id)) {
      Placement placement = books_.cluster.allocation(orphan.part.borrower).placement;
      add_to(placement, orphan.gauge, orphan.part.units);
      if (const auto refusal = books_.cluster.amend(orphan.part.borrower, placement))
        throw Error(to_string(*refusal));
    }
  }

  void report(AllocationId id, const UseSample& sample) {
    const Placement& placement = books_.cluster.allocation(id).placement;
    const std::vector<std::pair<Gauge, std::int64_t>> readings = readings_in(sample, placement);
    if (!books_.options.lending) return;
    for (Loans::Stock& stock : books_.loans.on(placement.node.slot)) {
      for (const auto& [gauge, used] : readings) {
        if (stock.lender != id || stock.gauge != gauge) continue;
        const Time oldest = books_.now() - books_.options.lending->history;
        std::erase_if(stock.readings, [&](const UseReading& old) { return old.time < oldest; });
        stock.readings.push_back({books_.now(), std::min(used, stock.held)});
        estimate(stock);
      }
    }
    books_.timeline.touch(placement.node.slot);
    ++books_.loosened;
    relieve(placement.node.slot, id);
  }

 private:
  [[nodiscard]] const Hardware& hardware_of(const Placement& placement) const {
    return books_.cluster.node(placement.node).hardware();
  }

  void estimate(Loans::Stock& stock) const {
    const UseHistory use{stock.gauge.resource, stock.held, stock.since, stock.readings};
    stock.slack = 0;
    attempt([&] {
      stock.slack = std::clamp<std::int64_t>(books_.options.lending->estimator(use), 0, stock.held);
    });
  }

  /// The host's code is called in the middle of a change, which must go on whatever it throws.
  template <class Action>
  bool attempt(Action action) const {
    try {
      action();
      return true;
    } catch (...) {
      if (!books_.held_back_exception) books_.held_back_exception = std::current_exception();
      return false;
    }
  }

  std::vector<std::pair<Gauge, std::int64_t>> readings_in(const UseSample& sample,
                                                          const Placement& placement) {
    std::vector<std::pair<Gauge, std::int64_t>> readings;
    for (const Resource& used : sample.resources) {
      books_.queues.meter.number_of(used.name, used.amount.unit());  // throws on the wrong unit
      readings.emplace_back(Gauge{used.name, used.amount.unit()}, used.amount.units());
    }
    for (const DeviceUse& used : sample.devices) {
      const std::string& kind = hardware_of(placement).group_of(used.device).kind;
      readings.emplace_back(Gauge{kind, Unit::billionths, used.device}, used.share.units());
    }
    return readings;
  }

  Job& job_holding(AllocationId id) {
    return books_.jobs[job_of(books_.cluster.allocation(id).terms.owner).slot];
  }

  /// What the owner lacks, not counting loans to those that are leaving.
  std::int64_t shortage_of(const Loans::Stock& stock) {
    std::int64_t shortage = -stock.unused();
    for (const Loans::Part& part : stock.parts) {
      if (!reclaims_.covers_whole(*job_holding(part.borrower).run)) shortage += part.units;
    }
    return shortage;
  }

  /// Moves loans to other lenders if it can, and has the controller revoke borrowers for the rest.
  void relieve(std::size_t slot, AllocationId lender) {
    LoanShortage squeeze;
    std::map<JobId, std::vector<std::int64_t>> frees;
    for (Loans::Stock& stock : books_.loans.on(slot)) {
      if (stock.lender != lender) continue;
      for (Loans::Part& part : stock.parts) {
        const std::int64_t excess = std::clamp<std::int64_t>(shortage_of(stock), 0, part.units);
        part.units -= excess - books_.loans.lend(slot, stock.gauge, {part.borrower, excess});
      }
      std::erase_if(stock.parts, [](const Loans::Part& part) { return part.units == 0; });
      if (shortage_of(stock) <= 0) continue;
      squeeze.shortages.push_back(shortage_of(stock));
      for (const Loans::Part& part : stock.parts) {
        const Job& job = job_holding(part.borrower);
        if (reclaims_.covers_whole(*job.run)) continue;
        frees[job.id].resize(squeeze.shortages.size());
        frees[job.id].back() += part.units;
      }
    }
    for (auto& [id, amounts] : frees) {
      const Job& job = books_.jobs[id.slot];
      amounts.resize(squeeze.shortages.size());
      squeeze.borrowers.push_back(
          {id, std::move(amounts), job.unsaved_at(books_.now(), job.run->started)});
    }
    if (!squeeze.borrowers.empty()) revoke(std::move(squeeze));
  }

  void revoke(LoanShortage squeeze) {
    std::stable_sort(squeeze.borrowers.begin(), squeeze.borrowers.end(),
                     [](const auto& a, const auto& b) { return a.unsaved < b.unsaved; });
    std::vector<std::size_t> chosen;
    const bool has_chosen = attempt([&] {
      chosen = books_.options.lending->controller(squeeze);
      if (std::any_of(chosen.begin(), chosen.end(),
                      [&](std::size_t at) { return at >= squeeze.borrowers.size(); })) {
        throw InvalidInput("the QoS controller chose a borrower that is not in the list");
      }
    });
    if (!has_chosen) chosen = FewestBorrowers{}(squeeze);
    for (const std::size_t at : chosen) {
      Job& job = books_.jobs[squeeze.borrowers[at].job.slot];
      reclaims_.demand(job, Cause::revoked);
    }
  }

  Books& books_;
  Reclaims& reclaims_;
};

}  // namespace accelsched::detail
