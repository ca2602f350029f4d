#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/frameworks.hpp>
#include <accelsched/scheduling/detail/reservations.hpp>
#include <accelsched/scheduling/detail/runs.hpp>

namespace accelsched::detail {

/// Tries to start or grow one job now, within its quota and around every booking.
class Starter {
 public:
  Starter(Books& books, Runs& runs, const Reclaims& reclaims, const Reservations& reservations,
          const Lender& lender, Frameworks& frameworks)
      : books_(books),
        runs_(runs),
        reclaims_(reclaims),
        reservations_(reservations),
        lender_(lender),
        frameworks_(frameworks) {}

  enum class Result : std::uint8_t { started, no_room, over_quota };

  Result try_start(Job& job) {
    const Time end = job.end_if_started(books_.now());
    Work::Lore::Miss& miss = job.work->lore_for(books_.viewer_for(job.queue)).miss;
    if (repeats(miss, end)) return Result::no_room;
    const std::pair<const Queue*, std::uint64_t> here_and_now{job.queue, books_.loosened};
    if (job.work->over_quota == here_and_now) return Result::over_quota;

    Matcher& matcher = books_.present(job.queue, end);
    std::optional<Members> members = find(matcher, job);
    if (!members) {
      miss = miss_of(end);
      return Result::no_room;
    }
    const Usage* cap = job.hold && job.hold->is_capped ? &job.hold->promised : nullptr;
    if (cap != nullptr || !trim_to_quota(job, {}, *members)) {
      members = books_.find_least(matcher, job, nullptr, [&](const Usage& usage) {
        return (cap == nullptr || usage.fits_in(*cap)) &&
               !books_.queues.breach(*job.queue, usage, Queues::Count::present);
      });
    }
    if (!members) {
      job.work->over_quota = here_and_now;
      return Result::over_quota;
    }
    job.claimant ? frameworks_.meet_claim(job, members->front().placement)
                 : runs_.start(job, std::move(*members));
    return Result::started;
  }

  /// Starts a best-effort job on slack, or on room that it may not have firmly.
  bool try_borrow(Job& job) {
    if (!job.terms.best_effort || !books_.may_borrow(*job.queue)) return false;
    const Time end = job.end_if_started(books_.now());
    Work::Lore::Miss& miss = job.work->lore_for(books_.viewer_for(job.queue)).miss_on_loan;
    if (repeats(miss, end)) return false;
    for (const bool devices_too : {true, false}) {
      std::optional<Matcher>& matcher = devices_too ? on_slack_devices_ : on_free_devices_;
      const auto sight = devices_too ? Window::Sight::slack_devices : Window::Sight::free_devices;
      if (!matcher)
        matcher.emplace(books_.timeline, books_.loans, sight, books_.policy, books_.options.levels);
      matcher->window().aim(job.queue, min_time, end);
      const std::optional<Members> members = matcher->find(*job.work, {.least = true});
      if (!members) continue;
      runs_.start(job, *members, lender_.parts_from_slack(*members, devices_too));
      return true;
    }
    miss = miss_of(end);
    return false;
  }

  /// Adds what brings the run back to its minimum, and up to `at_most` members in all.
  bool try_grow(Job& job, std::size_t at_most) {
    const Run& run = *job.run;
    // While members are leaving, only a repair is worth making.
    if (run.is_revocable || (at_most > 0 ? !run.reclaims.empty() : reclaims_.any_for_whole(run)))
      return false;
    const Time end = job.span ? std::max(job.expected_end(), books_.now() + tick) : never;
    std::optional<Members> members =
        books_.present(job.queue, end).grow(*job.work, run.members, at_most);
    if (!members || !trim_to_quota(job, run.members, *members) || members->empty()) return false;
    runs_.grow(job, std::move(*members));
    return true;
  }

 private:
  [[nodiscard]] Work::Lore::Miss miss_of(Time end) const {
    return {books_.loosened, books_.timeline.last_start_before(end)};
  }

  /// Most jobs behind a blocked one are like another that has just failed.
  [[nodiscard]] bool repeats(const Work::Lore::Miss& miss, Time end) const {
    return miss.as_of == books_.loosened && end > miss.after;
  }

  std::optional<Members> find(Matcher& matcher, Job& job) {
    std::optional<Members> members;
    const auto fits_within = [&](const NodeMask* mask) {
      members =
          matcher.find(*job.work, {.within = mask, .learn = !std::exchange(job.is_learned, true)});
      return members.has_value();
    };
    // A queue uses up its own nodes first.
    if (!reservations_.any_open_to(*job.queue,
                                   [&](const NodeMask& mask) { return fits_within(&mask); })) {
      fits_within(nullptr);
    }
    return members;
  }

  /// What members hold can depend on where they go, so the quota is checked again once that is
  /// known.
  bool trim_to_quota(const Job& job, const Members& running, Members& added) {
    if (!books_.queues.binds(*job.queue)) return true;
    Usage usage = books_.usage_of(job, added);
    const auto is_over = [&] {
      return books_.queues.breach(*job.queue, usage, Queues::Count::present).has_value();
    };
    if (!is_over()) return true;

    const Gang& gang = job.work->gang;
    Members all = running;
    all.insert(all.end(), added.begin(), added.end());
    std::vector<bool> dropped(all.size());
    const Member* last = nullptr;
    for (const std::size_t at : shrink(gang, all, all.size())) {
      const Member& member = all[at];
      const bool goes_with_last = last != nullptr && leave_together(gang, *last, member);
      if (at < running.size() && goes_with_last) return false;
      if (at < running.size() || !(goes_with_last || is_over())) break;
      usage.add(books_.usage_of(job, {&member, 1}), -1);
      dropped[at] = true;
      last = &member;
    }
    added.clear();
    for (std::size_t at = running.size(); at < all.size(); ++at) {
      if (!dropped[at]) added.push_back(std::move(all[at]));
    }
    return !is_over();
  }

  Books& books_;
  Runs& runs_;
  const Reclaims& reclaims_;
  const Reservations& reservations_;
  const Lender& lender_;
  Frameworks& frameworks_;
  // Made when first needed: each indexes every node.
  std::optional<Matcher> on_slack_devices_;
  std::optional<Matcher> on_free_devices_;
};

}  // namespace accelsched::detail
