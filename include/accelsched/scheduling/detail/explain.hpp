#pragma once

#include <optional>

#include <accelsched/scheduling/detail/reservations.hpp>
#include <accelsched/scheduling/wait.hpp>

namespace accelsched::detail {

/// Names the earliest booking or closure that stands between the job and these members.
inline void name_obstacle(const Books& books, const Job& job, const Members& members, Wait& wait) {
  const Viewpoint viewpoint{job.queue};
  Time earliest = job.end_if_started(books.now());
  for (const Member& member : members) {
    for (const Timeline::Mark& mark : books.timeline.marks(member.placement.node.slot)) {
      const bool is_in_the_way = mark.closure != nullptr ? viewpoint.is_shut_out_by(*mark.closure)
                                                         : mark.booking->job != job.id;
      if (!is_in_the_way || mark.start >= earliest) continue;
      earliest = mark.start;
      wait.reason = Wait::Reason::reservation;
      const bool is_for_job = mark.booking != nullptr && mark.booking->job != JobId{};
      wait.behind = is_for_job ? std::optional{mark.booking->job} : std::nullopt;
      wait.reservation = is_for_job ? "" : "an offer";
      if (mark.closure != nullptr) wait.reservation = mark.closure->name;
    }
  }
}

/// Works the reason out afresh, from the most lasting obstacle to the least.
inline Wait explain_wait(Books& books, Lines& lines, Planner& planner, const Job& job) {
  using Reason = Wait::Reason;
  const Work& work = *job.work;
  const auto shortfall = [&](const Usage& usage,
                             Queues::Count count) -> std::optional<QuotaShortfall> {
    const auto breach = books.queues.breach(*job.queue, usage, count);
    return breach ? std::optional{books.queues.describe(*breach, usage)} : std::nullopt;
  };
  if (job.hold) {
    return {
        .reason = Reason::making_room,
        .estimated_start = job.hold->is_drain ? std::nullopt : std::optional{job.hold->ready_by}};
  }
  if (auto refusal = books.bare.refusal_of(work)) {
    return {refusal->is_permanent() ? Reason::never : Reason::unavailable, std::move(refusal)};
  }
  if (!lines.suits_quota(job)) {
    const Usage best = books.usage_of(job, books.bare.find(work, {.least = true}).value());
    return {.reason = Reason::never, .quota = shortfall(best, Queues::Count::nothing)};
  }
  if (job.terms.not_before > books.now()) return {Reason::not_before};
  const auto quota = shortfall(work.demand, Queues::Count::present);
  if (quota && !quota->kept_idle) return {.reason = Reason::quota, .quota = quota};

  Wait wait{.estimated_start = planner.start_of(job)};
  Matcher& unhindered = books.present(job.queue, min_time);  // ends before any mark starts
  const auto somewhere = unhindered.find(work, {.least = true});
  if (!somewhere) {
    wait.reason = Reason::resources;
    wait.refusal = unhindered.refusal_of(work);
    return wait;
  }
  const auto members =
      books.present(job.queue, job.end_if_started(books.now())).find(work, {.least = true});
  if (!members) name_obstacle(books, job, *somewhere, wait);
  if (members) wait.quota = shortfall(books.usage_of(job, *members), Queues::Count::present);
  if (members && !wait.quota && job.held_back_by && books.jobs.find(*job.held_back_by) != nullptr)
    wait.behind = job.held_back_by;
  if (members && (wait.quota || wait.behind)) wait.reason = Reason::quota;
  return wait;
}

inline std::vector<Loan> list_loans(const Books& books, const Reservations& reservations,
                                    NodeId node) {
  std::vector<Loan> loans;
  for (const Allocation& held : books.cluster.allocations_on(node)) {
    if (held.terms.allocation_class != AllocationClass::revocable) continue;
    std::map<AllocationId, Placement> by_lender;
    for (const Loans::Stock& stock : books.loans.on(node.slot)) {
      for (const Loans::Part& part : stock.parts) {
        if (part.borrower != held.id) continue;
        add_to(by_lender.try_emplace(stock.lender, Placement{node}).first->second, stock.gauge,
               part.units);
      }
    }
    for (auto& [lender, part] : by_lender)
      loans.push_back({held.id, lender, std::nullopt, std::move(part)});
    if (is_nothing(held.placement)) continue;
    const Queue& queue = *books.jobs[job_of(held.terms.owner).slot].queue;
    loans.push_back(
        {held.id, std::nullopt, reservations.lender_of(node.slot, queue), held.placement});
  }
  return loans;
}

}  // namespace accelsched::detail
