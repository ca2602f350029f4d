#pragma once

// The stored form of loans, frameworks and offers.

#include <set>
#include <vector>

#include "references.hpp"

namespace accelsched::detail {

ACCELSCHED_STORED_AS(Gauge, it.resource, it.unit, it.device);
ACCELSCHED_STORED_AS(Loans::Part, it.borrower, it.units);
ACCELSCHED_STORED_AS(Loans::Stock, it.lender, it.gauge, it.held, it.since, it.slack, it.readings,
                     it.parts);
ACCELSCHED_STORED_AS(Framework::Filter, it.until, it.firm, it.revocable);
ACCELSCHED_STORED_AS(OfferBook::Entry, it.offer, it.is_slack, it.booking, it.usage);

template <>
struct Stored<Loans> {
  static void save_all(Saver& out, const Books& books) {
    for (std::size_t slot = 0; slot < books.cluster.slot_count(); ++slot) out(books.loans.on(slot));
  }

  static void load_all(Loader& from) {
    Books& books = from.books;
    for (std::size_t slot = 0; slot < books.cluster.slot_count(); ++slot) {
      auto stocks = from.in.take<std::vector<Loans::Stock>>();
      for (const Loans::Stock& stock : stocks) check(from, slot, stock);
      if (books.options.lending && !stocks.empty()) books.loans.on(slot) = std::move(stocks);
    }
  }

 private:
  static void check(const Loader& from, std::size_t slot, const Loans::Stock& stock) {
    const auto is_here = [&](AllocationId id) {
      return from.books.cluster.allocation(id).placement.node.slot == slot;
    };
    const auto is_held = [&](std::int64_t units) { return units >= 0 && units <= stock.held; };
    bool is_sound =
        is_here(stock.lender) && is_held(stock.slack) &&
        (!stock.gauge.device || *stock.gauge.device < from.node_at(slot).hardware().device_count());
    for (const UseReading& reading : stock.readings) is_sound = is_sound && is_held(reading.used);
    for (const Loans::Part& part : stock.parts)
      is_sound = is_sound && is_here(part.borrower) && is_held(part.units);
    Reader::expect(is_sound, "a loan is out of place");
    Reader::expect(from.books.options.lending || stock.parts.empty(),
                   "it has loans, and the options have no lending");
  }
};

template <>
struct Stored<OfferBook> {
  static void save_all(Saver& out, const OfferBook& book) {
    save_rows(out, book.frameworks, [&](const Framework& framework) { fields(out, framework); });
    save_rows(out, book.entries_, [&](const OfferBook::Entry& entry) { out(entry); });
    for (const auto& [slot, id] : book.by_slot_) out(id);  // the order in which they are rescinded
    out(book.filter_ends_);
  }

  static void load_all(Loader& from, OfferBook& book) {
    load_rows(from.in, book.frameworks, [&](FrameworkId id) {
      book.framework_ids.insert(id);
      return load_framework(from, id);
    });
    from.books.jobs.for_each([&](JobId id, const Job& job) {
      const Framework* claimant = job.claimant ? book.frameworks.find(*job.claimant) : nullptr;
      Reader::expect(!job.claimant || (claimant != nullptr && claimant->claim == id),
                     "a declared request has no framework");
    });
    load_rows(from.in, book.entries_, [&](OfferId id) { return load_offer(from, book, id); });
    for (std::set<OfferId> listed; listed.size() < book.entries_.size();) {
      const OfferBook::Entry* entry = book.find(from.in.take<OfferId>());
      Reader::expect(entry != nullptr && listed.insert(entry->offer.id).second,
                     "an offer is missing");
      book.list(*entry);
    }
    from.in(book.filter_ends_);
    for (const auto& end : book.filter_ends_) from.check_slot(std::get<std::size_t>(end));
  }

 private:
  static void fields(auto& archive, auto& framework) {
    archive(framework.spec, framework.is_suppressed, framework.claim, framework.filters);
  }

  static Framework load_framework(Loader& from, FrameworkId id) {
    Framework framework{id};
    fields(from.in, framework);
    framework.queue = &from.books.queues.named(framework.spec.queue);
    const Job* claim = from.books.jobs.find(framework.claim);
    bool is_sound = !framework.spec.queue.empty() &&
                    !std::exchange(framework.queue->has_framework, true) &&
                    (claim == nullptr || claim->claimant == id);
    for (const auto& [slot, filter] : framework.filters) {
      const std::size_t devices = from.node_at(slot).hardware().device_count();
      is_sound = is_sound && filter.firm.free_shares.size() == devices &&
                 filter.revocable.free_shares.size() == devices;
    }
    Reader::expect(is_sound, "a framework is out of place");
    return framework;
  }

  static OfferBook::Entry load_offer(Loader& from, const OfferBook& book, OfferId id) {
    auto entry = from.in.take<OfferBook::Entry>();
    const Offer& offer = entry.offer;
    Reader::expect(offer.id == id && book.frameworks.find(offer.framework) != nullptr &&
                       offer.firm.node == offer.node && offer.revocable.node == offer.node,
                   "an offer is out of place");
    from.check(offer.firm);
    from.check(offer.revocable);
    from.check(entry.booking);
    from.check(entry.usage);
    return entry;
  }
};

/// Which nodes the next round is to look at. Restoring touches them all, so this is read last.
template <>
struct Stored<OfferRound> {
  static void save_all(Saver& out, const OfferRound& round) {
    std::set<std::size_t> changed;
    const auto note = [&](std::size_t slot) { changed.insert(slot); };
    if (!round.book_.framework_ids.empty()) {
      round.books_.timeline.tenant_changes().visit_since(round.seen_[0], note);
      round.books_.timeline.mark_changes().visit_since(round.seen_[1], note);
    }
    out(changed, round.held_back_by_quota_, round.loosened_);
  }

  static void load_all(Loader& from, OfferRound& round) {
    Timeline& timeline = from.books.timeline;
    round.seen_ = {timeline.tenant_changes().now(), timeline.mark_changes().now()};
    for (const std::size_t slot : from.in.take<std::set<std::size_t>>()) {
      from.check_slot(slot);
      timeline.touch(slot);
    }
    from.in(round.held_back_by_quota_, round.loosened_);
    for (const std::size_t slot : round.held_back_by_quota_) from.check_slot(slot);
  }
};

}  // namespace accelsched::detail
