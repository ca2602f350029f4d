#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/scheduling/detail/reservations.hpp>
#include <accelsched/scheduling/detail/runs.hpp>

namespace accelsched::detail {

/// Tries to start or grow one job now, within its quota and around every booking.
class Starter {
 public:
  Starter(Books& books, Runs& runs, const Reservations& reservations)
      : books_(books), runs_(runs), reservations_(reservations) {}

  bool try_start(Job& job) {
    const Time end = job.end_if_started(books_.now());
    // Most jobs behind a blocked one are like another that has just failed.
    const Queue* queue = books_.timeline.closures().empty() ? nullptr : job.queue;
    Work::Miss& miss = job.work->miss;
    if (miss.as_of == books_.loosened && miss.queue == queue && end > miss.after) return false;

    std::optional<Members> members = find(job, end);
    if (!members) {
      miss = {books_.loosened, queue, books_.timeline.last_start_before(end)};
      return false;
    }
    if (!trim_to_quota(job, {}, *members)) return false;
    runs_.start(job, std::move(*members));
    return true;
  }

  /// Adds what brings the run back to its minimum, and up to `at_most` members in all.
  bool try_grow(Job& job, std::size_t at_most) {
    const Run& run = *job.run;
    if (!run.reclaims.empty()) return false;
    const Time end = job.span ? std::max(job.expected_end(), books_.now() + tick) : never;
    books_.present.window().aim(job.queue, dawn, end);
    std::optional<Members> members = books_.present.grow(*job.work, run.members, at_most);
    if (!members || !trim_to_quota(job, run.members, *members) || members->empty()) return false;
    runs_.grow(job, std::move(*members));
    return true;
  }

 private:
  std::optional<Members> find(Job& job, Time end) {
    books_.present.window().aim(job.queue, dawn, end);
    std::optional<Members> members;
    const auto fits_within = [&](const NodeMask* mask) {
      members = books_.present.find(
          *job.work, {.within = mask, .learn = !std::exchange(job.is_learned, true)});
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
  const Reservations& reservations_;
};

}  // namespace accelsched::detail
