#pragma once

// The stored form of what has been planned: bookings, reservations, drains and preemptions.

#include "references.hpp"

namespace accelsched::detail {

template <>
struct Stored<Planner> {
  static void save_all(Saver& out, const Planner& planner) {
    out(planner.plans_.size());
    for (const Planner::Plan& plan : planner.plans_) out(plan.booking, plan.as_of);
  }

  static void load_all(Loader& from, Planner& planner) {
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      Planner::Plan& plan = planner.plans_.emplace_back();
      from.in(plan.booking, plan.as_of);
      from.check(plan.booking);
      from.books.timeline.add(plan.booking);
    }
  }
};

template <>
struct Stored<Reservations> {
  static void save_all(Saver& out, const Reservations& reservations) {
    save_rows(out, reservations.entries_, [&](const Reservations::Entry& entry) {
      save_closure(out, entry.closure);
      out(entry.evicts, entry.is_enforced, entry.clearings, entry.reclaims);
    });
  }

  static void load_all(Loader& from, Reservations& reservations) {
    load_rows(from.in, reservations.entries_, [&](ReservationId id) {
      Reservations::Entry entry{load_closure(from)};
      from.in(entry.evicts, entry.is_enforced, entry.clearings, entry.reclaims);
      for (const std::size_t slot : entry.closure.slots)
        entry.mask.allow(from.books.cluster.id_at(slot));
      reservations.ids_.insert(id);
      return entry;
    });
    for (const ReservationId id : reservations.ids_)
      from.books.timeline.add(reservations.entries_[id.slot].closure);
  }
};

template <>
struct Stored<Drains> {
  static void save_all(Saver& out, const Drains& drains) {
    out(drains.review_at_, drains.is_due_, drains.owed_, drains.owed_as_of_,
        drains.entries_.size());
    for (const Drains::Entry& entry : drains.entries_) {
      save_closure(out, entry.closure);
      out(entry.drain, entry.reclaims);
    }
  }

  static void load_all(Loader& from, Drains& drains) {
    from.in(drains.review_at_, drains.is_due_, drains.owed_, drains.owed_as_of_);
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      Drains::Entry& entry = drains.entries_.emplace_back(Drains::Entry{{}, load_closure(from)});
      from.in(entry.drain, entry.reclaims);
      if (!entry.drain.for_job) from.books.timeline.add(entry.closure);
    }
    Reader::expect(from.books.options.defrag || drains.under_way().empty(),
                   "it has drains under way, and the options have no defragmentation");
  }
};

/// The searches that have failed lately, and so are not made again yet.
template <>
struct Stored<Preemptor> {
  static void save_all(Saver& out, const Preemptor& preemptor) {
    auto failures = preemptor.failures_;
    std::erase_if(failures, [&](const auto& it) {
      return !out.work_numbers.contains(std::get<0>(it.first));
    });
    out(failures.size());
    for (const auto& [key, failure] : failures) {
      Preemptor::Key stored = key;
      std::get<0>(stored) = out.work_numbers.at(std::get<0>(key));
      out(stored, failure);
    }
  }

  static void load_all(Loader& from, Preemptor& preemptor) {
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      auto key = from.in.take<Preemptor::Key>();
      std::get<0>(key) = Loader::numbered(from.works, std::get<0>(key)).serial;
      from.in(preemptor.failures_[key]);
    }
  }
};

ACCELSCHED_STORED_AS(Shedder, it.changed_, it.asked_);

}  // namespace accelsched::detail
