#pragma once

#include <map>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/lending/loans.hpp>
#include <accelsched/scheduling/detail/reclaim/reservations.hpp>

namespace accelsched::detail {

/// The answer to `Scheduler::loans_on`.
inline std::vector<Loan> list_loans(NodeId node, const Cluster& cluster, const Loans& lent,
                                    const JobTable& jobs, const Reservations& reservations) {
  std::vector<Loan> loans;
  for (const Allocation& held : cluster.allocations_on(node)) {
    if (held.terms.allocation_class != AllocationClass::revocable) continue;
    std::map<AllocationId, Placement> by_lender;
    for (const Loans::Stock& stock : lent.on(node.slot)) {
      for (const Loans::Part& part : stock.parts) {
        if (part.borrower != held.id) continue;
        add_to(by_lender.try_emplace(stock.lender, Placement{node}).first->second, stock.key,
               part.units);
      }
    }
    for (auto& [lender, part] : by_lender)
      loans.push_back({held.id, lender, std::nullopt, std::move(part)});
    if (is_empty(held.placement)) continue;
    const Queue& queue = *jobs[job_of(held.terms.owner)].queue;
    loans.push_back(
        {held.id, std::nullopt, reservations.lender_of(node.slot, queue), held.placement});
  }
  return loans;
}

}  // namespace accelsched::detail
