#pragma once

#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/reclaim/nominations.hpp>
#include <accelsched/scheduling/wait.hpp>

namespace accelsched::detail {

/// Answers `Scheduler::why`. It works each reason out afresh, and changes no decision.
class WaitExplainer {
 public:
  struct Parts {
    const Timeline& timeline;
    const QueueTree& queues;
    Meter& meter;
    const JobTable& jobs;
    FitOracle& oracle;
    BackfillPlanner& planner;
    const Nominations& nominations;
  };

  explicit WaitExplainer(Parts parts) : parts_(parts) {}

  /// Names the most lasting obstacle of a waiting job.
  Wait explain(const Job& job) {
    if (const Nomination* nomination = parts_.nominations.find(job)) {
      return {.reason = Reason::making_room,
              .estimated_start =
                  nomination->is_drain ? std::nullopt : std::optional{nomination->ready_by}};
    }
    Matcher& idle = parts_.oracle.idle();
    if (auto refusal = idle.refusal_of(*job.job_class))
      return {refusal->is_permanent() ? Reason::never : Reason::unavailable, std::move(refusal)};
    if (!parts_.oracle.fits_idle_quota(job)) {
      const Usage best = parts_.meter.usage_of(job.gang(), minimum_on(idle, job).value());
      return {.reason = Reason::never, .quota = shortfall(job, best, Counting::nothing)};
    }
    if (job.terms.not_before > parts_.timeline.now()) return {Reason::not_before};
    const auto quota = shortfall(job, job.demand(), Counting::present);
    if (quota && !quota->kept_idle) return {.reason = Reason::quota, .quota = quota};
    return explain_room(job);
  }

 private:
  using Reason = Wait::Reason;

  static std::optional<Members> minimum_on(Matcher& matcher, const Job& job) {
    return matcher.find(*job.job_class, {.minimum_only = true});
  }

  [[nodiscard]] std::optional<QuotaShortfall> shortfall(const Job& job, const Usage& usage,
                                                        Counting counting) const {
    const auto breach = parts_.queues.breach(*job.queue, usage, counting);
    return breach ? std::optional{parts_.queues.describe(*breach, usage)} : std::nullopt;
  }

  Wait explain_room(const Job& job) {
    Wait wait{.estimated_start = parts_.planner.estimated_start(job)};
    // A window that ends before any commitment starts shows all that is not allocated.
    Matcher& unallocated = parts_.oracle.present(job.queue, min_time);
    const auto somewhere = minimum_on(unallocated, job);
    if (!somewhere) {
      wait.reason = Reason::resources;
      wait.refusal = unallocated.refusal_of(*job.job_class);
      return wait;
    }
    const Time end = job.end_if_started(parts_.timeline.now());
    const auto members = minimum_on(parts_.oracle.present(job.queue, end), job);
    if (!members) {
      name_obstacle(job, *somewhere, wait);
      return wait;
    }
    wait.quota = shortfall(job, parts_.meter.usage_of(job.gang(), *members), Counting::present);
    if (!wait.quota && parts_.queues.is_limited(*job.queue) && job.held_back_by &&
        parts_.jobs.find(*job.held_back_by) != nullptr)
      wait.behind = job.held_back_by;
    if (wait.quota || wait.behind) wait.reason = Reason::quota;
    return wait;
  }

  /// Names the earliest booking or reservation that keeps the job from these members.
  void name_obstacle(const Job& job, const Members& members, Wait& wait) const {
    const Viewpoint viewpoint{job.queue};
    Time earliest = job.end_if_started(parts_.timeline.now());
    for (const Member& member : members) {
      for (const Commitment& each : parts_.timeline.commitments_on(member.placement.node.slot)) {
        const bool is_in_the_way = each.reservation != nullptr
                                       ? viewpoint.is_shut_out_by(*each.reservation)
                                       : each.booking->job != job.id;
        if (!is_in_the_way || each.start >= earliest) continue;
        earliest = each.start;
        wait.reason = Reason::reservation;
        const bool is_for_job = each.booking != nullptr && each.booking->job != JobId{};
        wait.behind = is_for_job ? std::optional{each.booking->job} : std::nullopt;
        wait.reservation = is_for_job ? "" : "an offer";
        if (each.reservation != nullptr) wait.reservation = each.reservation->name;
      }
    }
  }

  Parts parts_;
};

}  // namespace accelsched::detail
