#pragma once

// The stored form of what has been planned: bookings, reservations, drains and preemptions.

#include <optional>
#include <utility>

#include "references.hpp"

namespace accelsched::detail {

template <>
struct Stored<BackfillPlanner> {
  static void save_all(Saver& out, const BackfillPlanner& planner) {
    out(planner.plans_.size());
    const std::vector<std::size_t> released = planner.unread_releases();
    for (const auto& plan : planner.plans_) out(plan.booking, planner.is_current(plan, released));
  }

  static void load_all(Loader& from, BackfillPlanner& planner) {
    std::set<JobId> booked;
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      auto& [booking, epoch, number] = planner.plans_.emplace_back();
      from.in(booking);
      from.take_stamp(Epoch::plan, epoch);
      from.check(booking);
      const Job* job = from.engine.jobs.find(booking.job);
      Reader::expect(
          job != nullptr && job->phase() == Job::Phase::queued && booked.insert(job->id).second,
          "a booking has no job");
      from.engine.timeline.book(booking, true);
    }
  }
};

template <>
struct Stored<Reservations> {
  static void save_all(Saver& out, const Reservations& reservations) {
    save_rows(out, reservations.entries_, [&](const Reservations::Entry& entry) {
      save_reservation(out, entry.window);
      rest_of(out, entry);
    });
  }

  static void load_all(Loader& from, Reservations& reservations) {
    std::vector<ReservationId> ids;
    load_rows(from.in, reservations.entries_, [&](ReservationId id) {
      Reservations::Entry entry{load_reservation(from)};
      rest_of(from.in, entry);
      // Version 1 counts a window as permanent only if it had begun when it was made.
      entry.window.is_permanent = entry.window.end == never;
      ids.push_back(id);
      return entry;
    });
    for (const ReservationId id : ids) reservations.enter(id);
  }

 private:
  static void rest_of(auto& archive, auto& entry) {
    auto& [window, evicts, is_enforced, clearings, reclaims, mask] = entry;
    archive(evicts, is_enforced, clearings, reclaims);
  }
};

template <>
struct Stored<Drains> {
  static void save_all(Saver& out, const Drains& drains) {
    timing_of(out, drains);
    out(drains.entries_.size());
    for (const auto& [drain, closed, reclaims] : drains.entries_) {
      save_reservation(out, closed);
      out(drain, reclaims);
    }
  }

  static void load_all(Loader& from, Drains& drains) {
    timing_of(from.in, drains);
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      auto& [drain, closed, reclaims] =
          drains.entries_.emplace_back(Drains::Entry{{}, load_reservation(from)});
      from.in(drain, reclaims);
      if (!drain.for_job) from.engine.timeline.reserve(closed);
    }
    Reader::expect(from.engine.options.defrag || drains.under_way().empty(),
                   "it has drains under way, and the options have no defragmentation");
  }

 private:
  static void timing_of(auto& archive, auto& drains) {
    archive(drains.review_at_, drains.is_review_due_, drains.spent_, drains.spent_as_of_);
  }
};

constexpr auto description(Of<SearchKey> /*type*/) {
  using It = SearchKey;
  return FieldList{StoredOnly<&It::class_serial>{},    StoredOnly<&It::queue_number>{},
                   StoredOnly<&It::priority>{},        StoredOnly<&It::best_effort>{},
                   StoredOnly<&It::last_commitment>{}, StoredOnly<&It::may_preempt>{.since = 2}};
}

/// The costly searches for victims that are not to be made again yet.
template <>
struct Stored<Preemptor> {
  static std::uint64_t epoch_of(const Preemptor& preemptor) { return preemptor.epoch(); }

  static void save_all(Saver& out, const Preemptor& preemptor) {
    decltype(preemptor.backoffs_) backoffs;
    for (const auto& [key, backoff] : preemptor.backoffs_) {
      if (backoff.until <= preemptor.now() || !out.class_numbers.contains(key.class_serial))
        continue;
      SearchKey stored = key;
      stored.class_serial = out.class_numbers.at(key.class_serial);
      stored.queue_number = out.queue_numbers.at(key.queue_number);
      backoffs.emplace(stored, backoff);
    }
    out(backoffs.size());
    for (const auto& [key, backoff] : backoffs) {
      const auto& [until, epoch, next_victim_at] = backoff;
      out(key, until, epoch == preemptor.epoch(), next_victim_at);
    }
  }

  static void load_all(Loader& from, Preemptor& preemptor) {
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      auto key = from.in.take<SearchKey>();
      key.class_serial = Loader::numbered(from.classes, key.class_serial).serial;
      key.queue_number = Loader::numbered(from.queues, key.queue_number).number;
      auto& [until, epoch, next_victim_at] = preemptor.backoffs_[key];
      from.in(until);
      from.take_stamp(Epoch::preemption, epoch);
      from.in(next_victim_at);
    }
  }
};

template <>
struct Stored<QuotaEnforcer> {
  static void fields(auto& archive, auto& enforcer) { archive(enforcer.changed_, enforcer.asked_); }
};

template <>
struct Stored<GangGrower> {
  using Position = std::optional<std::pair<OrderKey, std::uint64_t>>;

  static void save(Writer& out, const GangGrower& grower) {
    const std::optional<QueuePosition>& last = grower.last_grown_;
    out(last ? Position{{last->key, last->sequence}} : std::nullopt);
  }
  static void load(Reader& in, GangGrower& grower) {
    if (const auto last = in.take<Position>()) grower.last_grown_ = {last->first, last->second};
  }
};

}  // namespace accelsched::detail
