#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/running_jobs.hpp>
#include <accelsched/scheduling/detail/offers/declarations.hpp>
#include <accelsched/scheduling/detail/reclaim/reservations.hpp>

namespace accelsched::detail {

/// Leaves the members that make the gang's minimum.
inline void drop_extras(const Gang& gang, Members& members) {
  std::vector<std::size_t> extras = shrink(gang, members, members.size());
  std::ranges::sort(extras, std::greater{});
  for (const std::size_t at : extras)
    members.erase(members.begin() + static_cast<std::ptrdiff_t>(at));
}

/// Tries to start or grow one job now, within its quota and around every booking.
class JobLauncher {
 public:
  struct Parts {
    const Timeline& timeline;
    const QueueTree& queues;
    Meter& meter;
    FitOracle& oracle;
    BackfillPlanner& planner;
    const Reclaims& reclaims;
    const Nominations& nominations;
    const Reservations& reservations;
    const Lender& lender;
    RunningJobs& running;
    Declarations& declarations;
  };

  explicit JobLauncher(Parts parts) : parts_(parts) {}

  /// Starts a queued job firmly if it fits. A framework's declaration gets an offer instead.
  Fit try_start(Job& job, bool with_extras = true) {
    std::optional<Members> members;
    const Fit fit = find_unbooked_room(job, members);
    if (fit == Fit::fits && !with_extras) drop_extras(job.gang(), *members);
    if (fit == Fit::fits) launch(job, std::move(members));
    return fit;
  }

  /// Starts a queued job on trial. It keeps off the booked room if it can, since it is then less
  /// likely to be stopped.
  Fit try_on_trial(Job& job) {
    std::optional<Members> members;
    Fit fit = find_unbooked_room(job, members);
    if (fit == Fit::no_room && (members = find_booked_room(job))) fit = Fit::fits;
    if (fit != Fit::fits) return fit;
    drop_extras(job.gang(), *members);
    parts_.running.start_on_trial(job, std::move(*members));
    return fit;
  }

  /// Room to start or repair a job for which some has been kept: on these nodes, or if null on any.
  /// What it may hold is its own affair, so no remembered failure applies.
  std::optional<Members> find_claim(const Job& job, const NodeMask* nodes) {
    if (job.run) {
      if (parts_.reclaims.asks_for_whole(*job.run)) return std::nullopt;
      return nodes != nullptr ? find_more(job, 0, nodes) : find_more(job, 0);
    }
    std::optional<Members> members;
    nodes != nullptr ? find_within(job, nodes, false, members) : find_room(job, false, members);
    return members;
  }

  /// Starts the job on the members that were just found, or adds them to its run. Returns false if
  /// there are none.
  bool launch(Job& job, std::optional<Members> members) {
    if (!members) return false;
    if (job.run) {
      parts_.running.grow(job, std::move(*members));
    } else if (job.declared_by) {
      parts_.declarations.meet(job, members->front().placement);
    } else {
      parts_.running.start(job, std::move(*members));
    }
    return true;
  }

  bool try_claim(Job& job, const NodeMask* nodes = nullptr) {
    return launch(job, find_claim(job, nodes));
  }

  /// Starts a best-effort job revocably: on slack, or on room that it may not have firmly.
  bool try_borrow(Job& job) {
    if (!parts_.oracle.may_borrow(job)) return false;
    std::optional<Members> members;
    bool on_slack_devices = false;
    const auto fits_within = [&](const NodeMask* nodes) {
      const auto fits_on = [&](Window::Kind kind) {
        Matcher& matcher = parts_.oracle.matcher(kind);
        matcher.window().aim(job.queue, min_time, job.end_if_started(now()));
        members = matcher.find(*job.job_class, {.within = nodes, .minimum_only = true});
        return members.has_value();
      };
      on_slack_devices = fits_on(Window::Kind::slack_devices);
      return on_slack_devices || fits_on(Window::Kind::free_devices);
    };
    const auto search = [&] {
      return avoiding_failed_nodes(job, fits_within) || fits_within(nullptr);
    };
    do {
      if (!parts_.oracle.try_revocable(job, search)) return false;
    } while (parts_.planner.book_some_deferred());
    parts_.running.start(job, *members, parts_.lender.parts_from_slack(*members, on_slack_devices));
    return true;
  }

  /// Adds as many members to an elastic run as fit, unless some are being asked back, or it has
  /// overrun its limit and so cannot say for how long it would have them.
  bool try_grow(Job& job) {
    if (!job.run->reclaims.empty() || job.paused_until || job.expected_end() <= now() ||
        !launch(job, find_more(job, max_gang_size)))
      return false;
    if (!job.failed_nodes.empty()) launch(job, find_more(job, max_gang_size, nullptr));
    return true;
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  Fit find_unbooked_room(Job& job, std::optional<Members>& members) {
    Fit fit = Fit::fits;
    do {
      fit = parts_.oracle.try_firm(job, [&](bool learn) { return find_room(job, learn, members); });
    } while (fit == Fit::fits && parts_.planner.book_some_deferred());
    return fit;
  }

  /// The job's minimum, within its quota, as if no job had a backfill booking.
  std::optional<Members> find_booked_room(const Job& job) {
    std::optional<Members> members;
    const auto matcher = [&]() -> Matcher& {
      Matcher& found = parts_.oracle.matcher(Window::Kind::on_trial);
      found.window().aim(job.queue, min_time, job.end_if_started(now()));
      return found;
    };
    const auto has_room = [&] {
      return matcher().find(*job.job_class, {.minimum_only = true}).has_value();
    };
    const auto fits_within = [&](const NodeMask* nodes) {
      members = parts_.oracle.find_minimum(matcher(), job, nodes, [&](const Usage& usage) {
        return !parts_.queues.breach(*job.queue, usage, Counting::present);
      });
      return members.has_value();
    };
    if (parts_.oracle.try_on_trial(job, has_room) && !avoiding_failed_nodes(job, fits_within))
      fits_within(nullptr);
    return members;
  }

  /// Calls `attempt(mask)` without the nodes on which the job has failed, and then without only the
  /// latest half of them, and so on, until it returns true.
  template <class Attempt>
  bool avoiding_failed_nodes(const Job& job, Attempt attempt) const {
    for (std::size_t count = job.failed_nodes.size(); count > 0; count /= 2) {
      NodeMask others = NodeMask::all_but();
      for (const NodeId node : std::span{job.failed_nodes}.last(count)) {
        // A mask goes by slot, and a new node may have the slot of one that has gone.
        if (parts_.timeline.cluster().contains(node)) others.forbid(node);
      }
      if (attempt(&others)) return true;
    }
    return false;
  }

  /// A job avoids the nodes that have failed it, and uses up those that are reserved for it first.
  Fit find_room(const Job& job, bool learn, std::optional<Members>& members) {
    const auto fits_within = [&](const NodeMask* nodes) {
      return find_within(job, nodes, std::exchange(learn, false), members) == Fit::fits;
    };
    // Most jobs fit nowhere, which costs less to find out than trying each reservation.
    const bool may_fit_reserved =
        parts_.reservations.is_any_open_to(*job.queue) &&
        parts_.oracle.present(job.queue, job.end_if_started(now())).may_fit(*job.job_class);
    const bool is_placed =
        avoiding_failed_nodes(job, fits_within) ||
        (may_fit_reserved && parts_.reservations.any_open_to(
                                 *job.queue, [&](const NodeMask& it) { return fits_within(&it); }));
    return is_placed ? Fit::fits : find_within(job, nullptr, learn, members);
  }

  /// The best members, less the elastic extras that break the quota; or else the job's minimum on
  /// the first fallback or model of device that does not break it.
  Fit find_within(const Job& job, const NodeMask* nodes, bool learn,
                  std::optional<Members>& members) {
    Matcher& matcher = parts_.oracle.present(job.queue, job.end_if_started(now()));
    members = matcher.find(*job.job_class, {.within = nodes, .learn = learn});
    if (!members) return Fit::no_room;
    const Nomination* nomination = parts_.nominations.find(job);
    const bool is_capped = nomination != nullptr && nomination->is_capped;
    if (!is_capped && trim_to_quota(job, {}, *members)) return Fit::fits;
    members = parts_.oracle.find_minimum(matcher, job, nodes, [&](const Usage& usage) {
      return has_been_cleared(job, usage) ||
             ((!is_capped || usage.fits_in(nomination->promised)) &&
              !parts_.queues.breach(*job.queue, usage, Counting::present));
    });
    return members ? Fit::fits : Fit::over_quota;
  }

  /// Whether this much quota has been cleared for the job. What has been promised to later
  /// preemptors must not keep it waiting for their victims too.
  [[nodiscard]] bool has_been_cleared(const Job& job, const Usage& usage) const {
    const Nomination* nomination = parts_.nominations.find(job);
    return nomination != nullptr && parts_.nominations.is_ready(*nomination) &&
           usage.fits_in(nomination->promised) &&
           !parts_.queues.breach(*job.queue, usage, Counting::running) &&
           !parts_.queues.breach(*job.queue, usage, Counting::after_reclaims);
  }

  /// What the run lacks of its minimum, and beyond that up to `at_most` members in all.
  std::optional<Members> find_more(const Job& job, std::size_t at_most) {
    std::optional<Members> members;
    const auto finds_within = [&](const NodeMask* nodes) {
      return (members = find_more(job, at_most, nodes)).has_value();
    };
    if (!avoiding_failed_nodes(job, finds_within)) finds_within(nullptr);
    return members;
  }

  std::optional<Members> find_more(const Job& job, std::size_t at_most, const NodeMask* nodes) {
    const Run& run = *job.run;
    if (run.is_revocable || run.is_on_trial || parts_.reclaims.is_any_stopping(run))
      return std::nullopt;
    std::optional<Members> members;
    do {
      members = parts_.oracle.present(job.queue, job.needs_room_until(now()))
                    .grow(*job.job_class, run.members, at_most, nodes);
      if (!members || members->empty()) return std::nullopt;
    } while (parts_.planner.book_some_deferred());
    const bool is_allowed = has_been_cleared(job, parts_.meter.usage_of(job.gang(), *members)) ||
                            trim_to_quota(job, run.members, *members);
    return is_allowed && !members->empty() ? std::move(members) : std::nullopt;
  }

  /// Drops elastic extras from `added` until it is within the quota, and returns whether it is.
  /// What members hold depends on where they go, so this can be known only once they are placed.
  bool trim_to_quota(const Job& job, const Members& running, Members& added) {
    if (!parts_.queues.is_limited(*job.queue)) return true;
    Usage usage = job.usage_with(added, parts_.meter);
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
