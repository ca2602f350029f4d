#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/cycle/job_launcher.hpp>
#include <accelsched/scheduling/detail/reclaim/preemptor.hpp>

namespace accelsched::detail {

/// Brings the gangs that have lost members back to their minimum, ahead of all waiting jobs.
class GangRepairer {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    Meter& meter;
    const RunIndex& runs;
    FitOracle& oracle;
    EarliestStart& earliest_start;
    BackfillPlanner& planner;
    const Reclaims& reclaims;
    Nominations& nominations;
    JobLauncher& launcher;
    Preemptor& preemptor;
  };

  explicit GangRepairer(Parts parts) : parts_(parts) {}

  /// Each gang takes free room, or preempts, or else has room held until it can be made whole.
  void run() {
    if (parts_.runs.below_minimum().empty()) return;
    parts_.planner.drop_all();
    for (const QueuePosition& position : JobList{parts_.runs.below_minimum()}) {
      Job& job = *position.job;
      const Nomination* nomination = parts_.nominations.find(job);
      if (nomination != nullptr && nomination->kind == Nomination::Kind::preemption) continue;
      parts_.nominations.remove(job);
      if (parts_.reclaims.asks_for_whole(*job.run)) continue;
      const bool must_wait = job.paused_until || parts_.reclaims.is_any_stopping(*job.run);
      if (!must_wait && parts_.launcher.try_claim(job)) continue;
      if (must_wait || parts_.preemptor.try_for(job) == Preemptor::Outcome::failed) hold_room(job);
    }
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  /// Holds what the gang has regained, and the room that will come free first for the rest.
  void hold_room(const Job& job) {
    JobClass missing =
        missing_members_of(job, parts_.timeline.cluster(), parts_.meter, parts_.options);
    // Quota that is not there to be had would be taken from a preemptor that has cleared it.
    if (parts_.queues.breach(*job.queue, missing.demand, Counting::after_reclaims))
      missing.demand = {};
    const Members regained = members_that_fit(job);
    for (const Member& member : regained) --missing.gang.roles[member.role].count;
    Booking booking{job.id, now(), never, loads_of(regained)};
    if (const auto rest = earliest_room(job, missing, booking)) {
      // It is held from now, so it must not be room that another job is to have before then.
      for (const auto& [slot, load] : rest->loads) {
        if (std::ranges::none_of(parts_.timeline.commitments_on(slot), &Commitment::booking) &&
            !is_closed(parts_.timeline, slot, {job.queue}, job.needs_room_until(now())))
          booking.loads[slot].add(load);
      }
    }
    parts_.nominations.add(job, {.booking = std::move(booking),
                                 .promised = missing.demand,
                                 .kind = Nomination::Kind::repair});
    parts_.preemptor.note_kept_room(job);
  }

  /// As many of the missing members as could join now, under the gang's own rules.
  Members members_that_fit(const Job& job) {
    JobClass lenient{.gang = job.gang()};
    // Segments join only whole, so their room is all held as that of the rest.
    if (std::ranges::any_of(lenient.gang.roles, [](auto& it) { return it.segment.size != 0; }))
      return {};
    const std::vector<std::size_t> counts = count_by_role(job.gang(), job.run->members);
    for (std::size_t at = 0; at < counts.size(); ++at) {
      Role& role = lenient.gang.roles[at];
      role.max_count = std::max(role.count, counts[at]);
      role.count = counts[at] - (role.per_node != 0 ? counts[at] % role.per_node : 0);
    }
    if (std::ranges::none_of(lenient.gang.roles, &Role::count)) return {};
    return parts_.oracle.present(job.queue, job.needs_room_until(now()))
        .grow(lenient, job.run->members, max_gang_size)
        .value_or(Members{});
  }

  std::optional<Booking> earliest_room(const Job& job, const JobClass& missing, Booking regained) {
    if (std::ranges::none_of(missing.gang.roles, &Role::count)) return std::nullopt;
    // The gang's own members end only with it, so their room is of no use for its repair.
    Supposition supposition{parts_.timeline, parts_.queues};
    for (std::size_t member = 0; member < job.run->members.size(); ++member)
      supposition.suppose_endless(job, member);
    supposition.book(std::move(regained));
    return parts_.earliest_start.find({job.id, &missing, job.queue});
  }

  Parts parts_;
};

}  // namespace accelsched::detail
