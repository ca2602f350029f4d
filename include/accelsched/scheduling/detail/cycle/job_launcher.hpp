#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/running_jobs.hpp>
#include <accelsched/scheduling/detail/offers/declarations.hpp>
#include <accelsched/scheduling/detail/reclaim/reservations.hpp>

namespace accelsched::detail {

/// Tries to start or grow one job now, within its quota and around every booking.
class JobLauncher {
 public:
  struct Parts {
    const Clock& clock;
    const QueueTree& queues;
    Meter& meter;
    FitOracle& oracle;
    const Reclaims& reclaims;
    const Nominations& nominations;
    const Reservations& reservations;
    const Lender& lender;
    RunningJobs& running;
    Declarations& declarations;
  };

  explicit JobLauncher(Parts parts) : parts_(parts) {}

  /// Starts the job firmly if it fits. A framework's declaration gets an offer instead.
  Fit try_start(Job& job) {
    std::optional<Members> members;
    const Fit fit = parts_.oracle.try_firm(job, [&](bool learn) {
      Matcher& matcher = parts_.oracle.present(job.queue, job.end_if_started(now()));
      members = find_room(matcher, job, learn);
      if (!members) return Fit::no_room;
      members = within_quota(matcher, job, std::move(*members));
      return members ? Fit::fits : Fit::over_quota;
    });
    if (fit != Fit::fits) return fit;
    job.declared_by ? parts_.declarations.meet(job, members->front().placement)
                    : parts_.running.start(job, std::move(*members));
    return fit;
  }

  /// Starts a best-effort job revocably: on slack, or on room that it may not have firmly.
  bool try_borrow(Job& job) {
    if (!parts_.oracle.may_borrow(job)) return false;
    std::optional<Members> members;
    bool on_slack_devices = false;
    const auto fits_on = [&](Window::Kind kind) {
      Matcher& matcher = parts_.oracle.matcher(kind);
      matcher.window().aim(job.queue, min_time, job.end_if_started(now()));
      members = matcher.find(*job.job_class, {.minimum_only = true});
      return members.has_value();
    };
    const bool fits = parts_.oracle.try_revocable(job, [&] {
      on_slack_devices = fits_on(Window::Kind::slack_devices);
      return on_slack_devices || fits_on(Window::Kind::free_devices);
    });
    if (fits)
      parts_.running.start(job, *members,
                           parts_.lender.parts_from_slack(*members, on_slack_devices));
    return fits;
  }

  /// Adds the members that bring a run back to its minimum.
  bool try_repair(Job& job) { return !parts_.reclaims.asks_for_whole(*job.run) && try_add(job, 0); }

  /// Adds as many members to an elastic run as fit, unless some are being asked back.
  bool try_grow(Job& job) { return job.run->reclaims.empty() && try_add(job, max_gang_size); }

 private:
  [[nodiscard]] Time now() const { return parts_.clock.now(); }

  /// A queue uses up the nodes that are reserved for it first.
  std::optional<Members> find_room(Matcher& matcher, const Job& job, bool learn) const {
    std::optional<Members> members;
    const auto fits_within = [&](const NodeMask* mask) {
      members =
          matcher.find(*job.job_class, {.within = mask, .learn = std::exchange(learn, false)});
      return members.has_value();
    };
    if (!parts_.reservations.any_open_to(*job.queue,
                                         [&](const NodeMask& mask) { return fits_within(&mask); }))
      fits_within(nullptr);
    return members;
  }

  /// The best members, less the elastic extras that break the quota; or else the job's minimum on
  /// the first fallback or model of device that does not break it.
  std::optional<Members> within_quota(Matcher& matcher, const Job& job, Members best) {
    const Nomination* nomination = parts_.nominations.find(job);
    const Usage* cap =
        nomination != nullptr && nomination->is_capped ? &nomination->promised : nullptr;
    if (cap == nullptr && trim_to_quota(job, {}, best)) return best;
    return parts_.oracle.find_minimum(matcher, job, nullptr, [&](const Usage& usage) {
      return (cap == nullptr || usage.fits_in(*cap)) &&
             !parts_.queues.breach(*job.queue, usage, Counting::present);
    });
  }

  /// Adds what the run lacks of its minimum, and beyond that up to `at_most` members in all.
  bool try_add(Job& job, std::size_t at_most) {
    const Run& run = *job.run;
    if (run.is_revocable) return false;
    const Time end = job.span ? std::max(job.expected_end(), now() + tick) : never;
    std::optional<Members> members =
        parts_.oracle.present(job.queue, end).grow(*job.job_class, run.members, at_most);
    if (!members || !trim_to_quota(job, run.members, *members) || members->empty()) return false;
    parts_.running.grow(job, std::move(*members));
    return true;
  }

  /// Drops elastic extras from `added` until it is within the quota, and returns whether it is.
  /// What members hold depends on where they go, so this can be known only once they are placed.
  bool trim_to_quota(const Job& job, const Members& running, Members& added) {
    if (!parts_.queues.is_limited(*job.queue)) return true;
    Usage usage = parts_.meter.usage_of(job.gang(), added);
    const auto is_over = [&] {
      return parts_.queues.breach(*job.queue, usage, Counting::present).has_value();
    };
    if (!is_over()) return true;

    const Gang& gang = job.gang();
    Members all = running;
    all.insert(all.end(), added.begin(), added.end());
    std::vector<bool> dropped(all.size());
    const Member* last = nullptr;
    for (const std::size_t at : shrink(gang, all, all.size())) {
      const Member& member = all[at];
      const bool goes_with_last = last != nullptr && leave_together(gang, *last, member);
      if (at < running.size() && goes_with_last) return false;
      if (at < running.size() || !(goes_with_last || is_over())) break;
      usage.add(parts_.meter.usage_of(job.gang(), {&member, 1}), -1);
      dropped[at] = true;
      last = &member;
    }
    added.clear();
    for (std::size_t at = running.size(); at < all.size(); ++at) {
      if (!dropped[at]) added.push_back(std::move(all[at]));
    }
    return !is_over();
  }

  Parts parts_;
};

}  // namespace accelsched::detail
