#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include <accelsched/scheduling/detail/offer_book.hpp>

namespace accelsched::detail {

/// Offers what the queued jobs have left on each node that has changed, in fair order.
class OfferRound {
 public:
  OfferRound(Books& books, OfferBook& book) : books_(books), book_(book) {}

  /// For when a framework may take what it would not before.
  void look_at_every_node() { seen_ = {}; }

  void run() {
    if (book_.framework_ids.empty()) return;
    std::set<std::size_t> slots;
    if (std::exchange(loosened_, books_.loosened) != loosened_) slots.swap(held_back_by_quota_);
    const auto note = [&](std::size_t slot) { slots.insert(slot); };
    seen_ = {books_.timeline.tenant_changes().visit_since(seen_[0], note),
             books_.timeline.mark_changes().visit_since(seen_[1], note)};
    if (slots.empty()) return;

    order_.clear();
    for (const FrameworkId id : book_.framework_ids) {
      Framework& framework = book_.frameworks[id.slot];
      if (!framework.is_suppressed) order_.emplace(place_of(*framework.queue), &framework);
    }
    for (const std::size_t slot : slots) {
      for (const OfferId id : book_.on(slot)) {
        if (!book_.is_covered(*book_.find(id))) book_.rescind(id);
      }
      if (books_.cluster.node_at(slot) != nullptr) offer(slot);
    }
  }

 private:
  template <class>
  friend struct Stored;

  /// For each queue from the top down: its standing, then how many offers it has had, then its
  /// name.
  using Place = std::vector<std::tuple<Standing, std::uint64_t, std::string_view>>;

  [[nodiscard]] Place place_of(const Queue& queue) const {
    if (queue.parent == nullptr) return {};
    Place place = place_of(*queue.parent);
    place.emplace_back(books_.queues.fair_standing_of(queue, books_.now()), queue.turns,
                       queue.name);
    return place;
  }

  /// After an offer, for the frameworks whose place it has changed: those under the same top queue.
  void reorder_around(decltype(std::map<Place, Framework*>{}.begin()) at) {
    const auto is_kin = [&](const auto& other) { return other.first.front() == at->first.front(); };
    auto first = at;
    while (first != order_.begin() && is_kin(*std::prev(first))) --first;
    const auto last = std::find_if_not(at, order_.end(), is_kin);
    const std::vector<std::pair<Place, Framework*>> kin(first, last);
    order_.erase(first, last);
    for (const auto& entry : kin) order_.emplace(place_of(*entry.second->queue), entry.second);
  }

  void offer(std::size_t slot) {
    const NodeId node = books_.cluster.id_at(slot);
    const auto has_anything = [&] {
      const NodeState& state = books_.cluster.state_at(slot);
      return !state.cordoned &&
             !(is_nothing(free_for({.queue = nullptr, .sees_closures = false}, node)) &&
               is_nothing(slack_on(node)));
    };
    std::set<FrameworkId> served;
    for (auto at = order_.begin(); has_anything();) {
      std::optional<OfferBook::Entry> draft;
      while (at != order_.end() &&
             (served.contains(at->second->id) || !(draft = draft_for(*at->second, node))))
        ++at;
      if (at == order_.end()) return;
      served.insert(at->second->id);
      book_.make(*at->second, std::move(*draft));
      reorder_around(at);
      at = order_.begin();
    }
  }

  [[nodiscard]] Placement slack_on(NodeId node) const {
    if (books_.loans.is_on_offer(node.slot)) return {.node = node};
    Placement slack = books_.loans.slack_on(node).unlent;
    keep_only(slack, books_.cluster.node(node).hardware().healthy());
    return slack;
  }

  /// A task may run for any time, so this is what no booking ever needs.
  [[nodiscard]] Placement free_for(Viewpoint viewpoint, NodeId node) const {
    const NodeState state = books_.timeline.free_during(node.slot, viewpoint, min_time, never);
    Placement free{.node = node};
    if (state.cordoned) return free;
    free.resources = state.free;
    for (const std::size_t device : books_.cluster.node(node).hardware().healthy()) {
      add_to(free, {.device = device}, state.free_shares[device].units());
    }
    return free;
  }

  [[nodiscard]] bool is_closed(Viewpoint viewpoint, std::size_t slot) const {
    return books_.timeline.free_during(slot, viewpoint, min_time, books_.now() + tick).cordoned;
  }

  std::optional<OfferBook::Entry> draft_for(const Framework& framework, NodeId node) {
    OfferBook::Entry draft{
        {.node = node,
         .firm = free_for({.queue = framework.queue, .sees_closures = false}, node),
         .revocable = {.node = node}}};
    Offer& offer = draft.offer;
    const bool may_borrow = framework.spec.accepts_revocable && books_.may_borrow(*framework.queue);
    if (is_closed({framework.queue}, node.slot)) {
      if (!may_borrow || is_closed({.queue = framework.queue, .borrows = true}, node.slot))
        return std::nullopt;
      std::swap(offer.firm, offer.revocable);
      draft.is_slack = false;
    } else if (may_borrow) {
      offer.revocable = slack_on(node);
    }
    if (!framework.spec.wants_devices) {
      spare_idle_devices(draft.is_slack ? offer.firm : offer.revocable);
      offer.revocable.grants.clear();
    }
    trim_to_quota(*framework.queue, offer.firm);
    if (!is_worth_making(framework, offer) || OfferBook::has_refused(framework, offer))
      return std::nullopt;
    return draft;
  }

  void spare_idle_devices(Placement& free) const {
    const Hardware& hardware = books_.cluster.node(free.node).hardware();
    const auto idle =
        static_cast<std::int64_t>(as_state(free, hardware).with_free(hardware.healthy(), 1).size());
    const std::optional<ResourceVector>& each = books_.options.offers.kept_per_idle_device;
    free.grants.clear();
    if (idle == 0) return;
    for_each_gauge(Placement{free}, hardware, [&](const Gauge& gauge, std::int64_t units) {
      const Wide kept = each ? Wide{each->units_of(gauge.resource)} * idle
                             : Wide{hardware.capacity().units_of(gauge.resource)} * idle /
                                   hardware.device_count();
      add_to(free, gauge, -static_cast<std::int64_t>(std::min<Wide>(kept, units)));
    });
  }

  void trim_to_quota(const Queue& queue, Placement& firm) {
    const Hardware& hardware = books_.cluster.node(firm.node).hardware();
    Meter& meter = books_.queues.meter;
    while (books_.queues.binds(queue)) {
      const Usage usage = meter.usage_of(firm, hardware);
      const auto breach = books_.queues.breach(queue, usage, Queues::Count::present);
      if (!breach) return;
      held_back_by_quota_.insert(firm.node.slot);
      const Wide excess = usage[breach->of] - std::max<Wide>(breach->available, 0);
      // The last gauge that counts toward it gives way.
      std::pair<Gauge, std::int64_t> cut;
      for_each_gauge(firm, hardware, [&](const Gauge& gauge, std::int64_t units) {
        Placement alone;
        add_to(alone, gauge, units);
        const Wide counted = meter.usage_of(alone, hardware)[breach->of];
        if (counted == 0) return;
        cut = {gauge, excess >= counted
                          ? units
                          : static_cast<std::int64_t>((excess * units + counted - 1) / counted)};
      });
      add_to(firm, cut.first, -cut.second);
    }
  }

  /// Each resource of the least that the framework takes must come from one part or the other.
  [[nodiscard]] bool is_worth_making(const Framework& framework, const Offer& offer) const {
    const Request& least = framework.spec.min_offer;
    const Node& node = books_.cluster.node(offer.node);
    if ((is_nothing(offer.firm) && is_nothing(offer.revocable)) ||
        broken_rule(least.labels, node.labels()) != nullptr)
      return false;
    const ResourceVector most = most_of(offer.firm.resources, offer.revocable.resources);
    const auto fits_with = [&](const Placement& devices) {
      NodeState state = as_state(devices, node.hardware());
      state.free = most;
      Eligible eligible;
      return fits({least.resources, least.devices}, node.hardware(), state, eligible);
    };
    return fits_with(offer.firm) || fits_with(offer.revocable);
  }

  Books& books_;
  OfferBook& book_;
  std::array<ChangeLog::Cursor, 2> seen_{};
  std::uint64_t loosened_ = 0;
  std::set<std::size_t> held_back_by_quota_;
  std::map<Place, Framework*> order_;
};

}  // namespace accelsched::detail
