#pragma once

// The stored form of loans, frameworks and offers.

#include <set>
#include <vector>

#include "references.hpp"

namespace accelsched::detail {

constexpr auto description(Of<ResourceKey> /*type*/) {
  return StoredFields<&ResourceKey::resource, &ResourceKey::unit, &ResourceKey::device>{};
}

constexpr auto description(Of<Loans::Part> /*type*/) {
  return StoredFields<&Loans::Part::borrower, &Loans::Part::units>{};
}

constexpr auto description(Of<Loans::Stock> /*type*/) {
  using It = Loans::Stock;
  return StoredFields<&It::lender, &It::key, &It::held, &It::since, &It::slack, &It::readings,
                      &It::parts>{};
}

constexpr auto description(Of<Framework::Filter> /*type*/) {
  using It = Framework::Filter;
  return StoredFields<&It::until, &It::firm, &It::revocable>{};
}

constexpr auto description(Of<Framework> /*type*/) {
  using It = Framework;
  return FieldList{StoredOnly<&It::spec>{},
                   StoredOnly<&It::is_suppressed>{},
                   StoredOnly<&It::declaration>{},
                   StoredOnly<&It::filters>{},
                   Omitted<&It::id>{},
                   Omitted<&It::queue>{}};
}

constexpr auto description(Of<OpenOffer> /*type*/) {
  return FieldList{StoredOnly<&OpenOffer::offer>{}, StoredOnly<&OpenOffer::is_slack>{},
                   StoredOnly<&OpenOffer::booking>{}, StoredOnly<&OpenOffer::usage>{},
                   StoredOnly<&OpenOffer::is_declared>{.since = 2}};
}

template <>
struct Stored<Loans> {
  static void save_all(Saver& out, const Engine& engine) {
    for (std::size_t slot = 0; slot < engine.timeline.cluster().slot_count(); ++slot)
      out(engine.loans.on(slot));
  }

  static void load_all(Loader& from) {
    Engine& engine = from.engine;
    for (std::size_t slot = 0; slot < engine.timeline.cluster().slot_count(); ++slot) {
      auto stocks = from.in.take<std::vector<Loans::Stock>>();
      for (const Loans::Stock& stock : stocks) check(from, slot, stock);
      if (engine.options.lending && !stocks.empty()) engine.loans.on(slot) = std::move(stocks);
    }
  }

 private:
  static void check(const Loader& from, std::size_t slot, const Loans::Stock& stock) {
    const auto is_here = [&](AllocationId id) {
      return from.cluster().allocation(id).placement.node.slot == slot;
    };
    const auto is_held = [&](std::int64_t units) { return units >= 0 && units <= stock.held; };
    bool is_sound =
        is_here(stock.lender) && is_held(stock.slack) &&
        (!stock.key.device || *stock.key.device < from.node_at(slot).hardware().device_count());
    for (const UseReading& reading : stock.readings) is_sound = is_sound && is_held(reading.used);
    for (const Loans::Part& part : stock.parts)
      is_sound = is_sound && is_here(part.borrower) && is_held(part.units);
    Reader::expect(is_sound, "a loan is out of place");
    Reader::expect(from.engine.options.lending || stock.parts.empty(),
                   "it has loans, and the options have no lending");
  }
};

template <>
struct Stored<FrameworkTable> {
  static void save_all(Saver& out, const FrameworkTable& table) {
    save_rows(out, table.frameworks_, [&](const Framework& framework) { out(framework); });
  }

  static void load_all(Loader& from, FrameworkTable& table) {
    load_rows(from.in, table.frameworks_,
              [&](FrameworkId id) { return load_framework(from, table, id); });
    from.engine.jobs.for_each([&](JobId id, const Job& job) {
      const Framework* framework = job.declared_by ? table.find(*job.declared_by) : nullptr;
      Reader::expect(!job.declared_by || (framework != nullptr && framework->declaration == id),
                     "a declared request has no framework");
    });
  }

 private:
  static Framework load_framework(Loader& from, FrameworkTable& table, FrameworkId id) {
    Framework framework{id};
    from.in(framework);
    framework.queue = &from.engine.queues.named(framework.spec.queue);
    table.ids_.insert(id);
    const Job* declaration = from.engine.jobs.find(framework.declaration);
    bool is_sound = !framework.spec.queue.empty() &&
                    table.by_queue_.emplace(framework.spec.queue, id).second &&
                    (declaration == nullptr || declaration->declared_by == id);
    for (const auto& [slot, filter] : framework.filters) {
      const std::size_t devices = from.node_at(slot).hardware().device_count();
      is_sound = is_sound && filter.firm.free_shares.size() == devices &&
                 filter.revocable.free_shares.size() == devices;
      table.filter_ends_.insert({filter.until, id, slot});
    }
    Reader::expect(is_sound, "a framework is out of place");
    return framework;
  }
};

template <>
struct Stored<OpenOffers> {
  /// It is stored with the queue.
  static std::uint64_t& count_of(OpenOffers& offers, const Queue& queue) {
    return offers.counts_[queue];
  }

  static void save_all(Saver& out, const OpenOffers& offers) {
    save_rows(out, offers.open_, [&](const OpenOffer& open) { out(open); });
    for (const auto& [slot, id] : offers.by_slot_)
      out(id);  // the order in which they are rescinded
  }

  static void load_all(Loader& from, OpenOffers& offers) {
    load_rows(from.in, offers.open_, [&](OfferId id) { return load_offer(from, id); });
    for (std::set<OfferId> listed; listed.size() < offers.open_.size();) {
      const OpenOffer* open = offers.find(from.in.take<OfferId>());
      Reader::expect(open != nullptr && listed.insert(open->offer.id).second,
                     "an offer is missing");
      offers.index(*open);
    }
    // Version 1 has an index of the filters' ends, which follows from the filters.
    if (from.in.version() == 1)
      from.in.take<std::set<std::tuple<Time, FrameworkId, std::size_t>>>();
  }

 private:
  static OpenOffer load_offer(Loader& from, OfferId id) {
    auto open = from.in.take<OpenOffer>();
    const Offer& offer = open.offer;
    Reader::expect(offer.id == id && from.engine.frameworks.find(offer.framework) != nullptr &&
                       offer.firm.node == offer.node && offer.revocable.node == offer.node,
                   "an offer is out of place");
    from.check(offer.firm);
    from.check(offer.revocable);
    from.check(open.booking);
    from.check(open.usage);
    return open;
  }
};

/// The nodes that the next round has yet to offer. Restoring touches every node, so this is read
/// last.
template <>
struct Stored<OfferRound> {
  static void save_all(Saver& out, const OfferRound& round) {
    std::set<std::size_t> changed;
    const auto note = [&](std::size_t slot) { changed.insert(slot); };
    if (!round.parts_.frameworks.ids().empty()) {
      round.parts_.timeline.use_changes().visit_since(round.seen_[0], note);
      round.parts_.timeline.commitment_changes().visit_since(round.seen_[1], note);
    }
    out(changed, round.held_back_by_quota_, round.epoch_ == round.parts_.oracle.epoch());
  }

  static void load_all(Loader& from, OfferRound& round) {
    Timeline& timeline = from.engine.timeline;
    round.seen_ = {timeline.use_changes().now(), timeline.commitment_changes().now()};
    for (const std::size_t slot : from.in.take<std::set<std::size_t>>()) {
      from.check_slot(slot);
      timeline.revisit(slot);
    }
    from.in(round.held_back_by_quota_);
    from.take_stamp(Epoch::fit, round.epoch_);
    for (const std::size_t slot : round.held_back_by_quota_) from.check_slot(slot);
  }
};

}  // namespace accelsched::detail
