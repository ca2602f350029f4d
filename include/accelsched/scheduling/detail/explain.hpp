#pragma once

#include <optional>

#include <accelsched/scheduling/detail/lines.hpp>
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
      wait.behind = mark.booking != nullptr ? std::optional{mark.booking->job} : std::nullopt;
      wait.reservation = mark.closure != nullptr ? mark.closure->name : "";
    }
  }
}

/// Works the reason out afresh, from the most lasting obstacle to the least.
inline Wait explain_wait(Books& books, Planner& planner, const Job& job) {
  using Reason = Wait::Reason;
  const Work& work = *job.work;
  const auto shortfall = [&](const Usage& usage,
                             Queues::Count count) -> std::optional<QuotaShortfall> {
    const auto breach = books.queues.breach(*job.queue, usage, count);
    return breach ? std::optional{books.queues.describe(*breach, usage)} : std::nullopt;
  };
  if (job.hold) return {.reason = Reason::preempting, .estimated_start = job.hold->ready_by};
  if (auto refusal = books.bare.refusal_of(work)) {
    return {refusal->is_permanent() ? Reason::never : Reason::unavailable, std::move(refusal)};
  }
  if (auto quota = shortfall(work.demand, Queues::Count::nothing))
    return {.reason = Reason::never, .quota = quota};
  if (job.terms.not_before > books.now()) return {Reason::not_before};
  if (auto quota = shortfall(work.demand, Queues::Count::present))
    return {.reason = Reason::quota, .quota = quota};

  Wait wait{.estimated_start = planner.start_of(job)};
  Matcher& matcher = books.present;
  matcher.window().aim(job.queue, dawn, dawn);  // ends before any mark starts
  const auto unhindered = matcher.find(work, {.least = true});
  if (!unhindered) {
    wait.reason = Reason::resources;
    wait.refusal = matcher.refusal_of(work);
    return wait;
  }
  matcher.window().aim(job.queue, dawn, job.end_if_started(books.now()));
  const auto members = matcher.find(work, {.least = true});
  if (!members) name_obstacle(books, job, *unhindered, wait);
  if (members) wait.quota = shortfall(books.usage_of(job, *members), Queues::Count::present);
  if (wait.quota) wait.reason = Reason::quota;
  return wait;
}

}  // namespace accelsched::detail
