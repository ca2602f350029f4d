#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/books.hpp>

namespace accelsched::detail {

struct Framework {
  FrameworkId id{};
  FrameworkSpec spec{};
  Queue* queue = nullptr;
  bool is_suppressed = false;
  /// The job that waits in line for its largest request.
  JobId claim{};

  /// It has refused this much of a node until then.
  struct Filter {
    Time until;
    NodeState firm;
    NodeState revocable;
  };
  std::multimap<std::size_t, Filter> filters{};  // by slot
};

/// The frameworks, and the offers that they have yet to answer. An offer is a booking on the
/// timeline, and is promised to its queue, so that it counts toward share and quota.
class OfferBook {
 public:
  struct Entry {
    Offer offer;
    /// Whether the revocable part is slack, rather than free room on another queue's nodes.
    bool is_slack = true;
    Booking booking{};
    Usage usage{};
  };

  explicit OfferBook(Books& books) : books_(books) {}

  SlotTable<FrameworkId, Framework> frameworks;
  std::set<FrameworkId> framework_ids;

  [[nodiscard]] const Entry* find(OfferId id) const { return entries_.find(id); }

  [[nodiscard]] std::vector<OfferId> on(std::size_t slot) const {
    std::vector<OfferId> ids;
    for (auto [at, end] = by_slot_.equal_range(slot); at != end; ++at) ids.push_back(at->second);
    return ids;
  }
  [[nodiscard]] std::vector<OfferId> to(FrameworkId framework) const {
    std::vector<OfferId> ids;
    for (const auto& entry : by_slot_) {
      if (find(entry.second)->offer.framework == framework) ids.push_back(entry.second);
    }
    return ids;
  }

  /// Fills in the id and the times.
  void make(Framework& framework, Entry draft) {
    const std::size_t slot = draft.offer.node.slot;
    draft.offer.id = entries_.next_id();
    draft.offer.framework = framework.id;
    if (const auto timeout = books_.options.offers.timeout)
      draft.offer.expires = books_.now() + std::max(*timeout, tick);
    for (const Timeline::Mark& mark : books_.timeline.marks(slot)) {
      if (mark.closure == nullptr || mark.start <= books_.now() ||
          !Viewpoint{framework.queue}.is_shut_out_by(*mark.closure))
        continue;
      draft.offer.closes = std::min(draft.offer.closes.value_or(never), mark.start);
    }
    draft.booking = {{}, books_.now(), never};
    draft.booking.loads[slot].add(draft.offer.firm);
    if (!draft.is_slack) draft.booking.loads[slot].add(draft.offer.revocable);
    draft.usage = books_.queues.meter.usage_of(draft.offer.firm,
                                               books_.cluster.node(draft.offer.node).hardware());

    const Entry& entry = entries_[entries_.insert(std::move(draft)).slot];
    list(entry);
    for (Queue* queue = framework.queue; queue != nullptr; queue = queue->parent) ++queue->turns;
    books_.decisions.offers.push_back(entry.offer);
  }

  /// Frees the offer's room, and returns it.
  Entry take(OfferId id) {
    Entry& entry = entries_[id.slot];
    enter(entry, -1);
    if (entry.offer.expires) expiries_.erase({*entry.offer.expires, id});
    auto at = by_slot_.lower_bound(entry.offer.node.slot);
    while (at->second != id) ++at;
    by_slot_.erase(at);
    books_.note_windfall();
    Entry taken = std::move(entry);
    entries_.erase(id);
    return taken;
  }

  void rescind(OfferId id) {
    take(id);
    const auto is_it = [id](const Offer& unsent) { return unsent.id == id; };
    if (std::erase_if(books_.decisions.offers, is_it) == 0)
      books_.decisions.rescinded.push_back(id);
  }
  void rescind_on(std::size_t slot) {
    for (const OfferId id : on(slot)) rescind(id);
  }

  /// Whether the node still has the slack that the offer names.
  [[nodiscard]] bool is_covered(const Entry& entry) const {
    const Hardware& hardware = books_.cluster.node(entry.offer.node).hardware();
    return !entry.is_slack ||
           fits(entry.offer.revocable,
                as_state(books_.loans.slack_on(entry.offer.node).unlent, hardware));
  }

  /// Keeps offers that are no better than these two from the framework for a while.
  void refuse(Framework& framework, const Placement& firm, const Placement& revocable, NodeId node,
              Duration length) {
    if (length == Duration{}) return;
    const Hardware& hardware = books_.cluster.node(node).hardware();
    framework.filters.emplace(node.slot,
                              Framework::Filter{books_.now() + length, as_state(firm, hardware),
                                                as_state(revocable, hardware)});
    filter_ends_.insert({books_.now() + length, framework.id, node.slot});
  }

  static bool has_refused(const Framework& framework, const Offer& offer) {
    const auto [first, last] = framework.filters.equal_range(offer.node.slot);
    return std::any_of(first, last, [&](const auto& entry) {
      return fits(offer.firm, entry.second.firm) && fits(offer.revocable, entry.second.revocable);
    });
  }

  /// For a node that has changed or gone.
  void forget_node(std::size_t slot) {
    rescind_on(slot);
    for (const FrameworkId id : framework_ids) {
      Framework& framework = frameworks[id.slot];
      const auto [first, last] = framework.filters.equal_range(slot);
      lift(framework, first, last);
    }
  }

  void lift_filters(Framework& framework) {
    lift(framework, framework.filters.begin(), framework.filters.end());
  }

  /// Ends the offers and filters whose time is up.
  void keep_time() {
    while (!expiries_.empty() && expiries_.begin()->first <= books_.now()) {
      const Offer offer = find(expiries_.begin()->second)->offer;
      rescind(offer.id);
      // So that the next in line gets a turn.
      refuse(frameworks[offer.framework.slot], offer.firm, offer.revocable, offer.node,
             default_refuse_for);
    }
    for (; !filter_ends_.empty(); filter_ends_.erase(filter_ends_.begin())) {
      const auto [until, id, slot] = *filter_ends_.begin();
      if (until > books_.now()) break;
      Framework* framework = frameworks.find(id);
      if (framework == nullptr) continue;
      for (auto [at, end] = framework->filters.equal_range(slot); at != end;) {
        at = at->second.until <= books_.now() ? framework->filters.erase(at) : std::next(at);
      }
      books_.timeline.touch(slot);
    }
  }

  void ask_for_call() const {
    if (!expiries_.empty()) books_.call_by(expiries_.begin()->first);
    if (!filter_ends_.empty()) books_.call_by(std::get<Time>(*filter_ends_.begin()));
  }

 private:
  template <class>
  friend struct Stored;

  using Filters = decltype(Framework::filters);

  static bool fits(const Placement& placement, const NodeState& state) {
    Load load;
    load.add(placement);
    return load.fits_in(state);
  }

  /// Their ends go too, which may be years away.
  void lift(Framework& framework, Filters::iterator first, Filters::iterator last) {
    for (; first != last; first = framework.filters.erase(first))
      filter_ends_.erase({first->second.until, framework.id, first->first});
  }

  void list(const Entry& entry) {
    by_slot_.emplace(entry.offer.node.slot, entry.offer.id);
    if (entry.offer.expires) expiries_.insert({*entry.offer.expires, entry.offer.id});
    enter(entry, +1);
  }

  void enter(const Entry& entry, int sign) {
    sign > 0 ? books_.timeline.add(entry.booking) : books_.timeline.remove(entry.booking);
    books_.queues.book(*frameworks[entry.offer.framework.slot].queue, &Account::promised,
                       entry.usage, sign, books_.now());
    const std::size_t slot = entry.offer.node.slot;
    if (entry.is_slack && !is_nothing(entry.offer.revocable))
      books_.loans.set_on_offer(slot, sign > 0);
    books_.timeline.touch(slot);
  }

  Books& books_;
  SlotTable<OfferId, Entry> entries_;
  std::multimap<std::size_t, OfferId> by_slot_;
  std::set<std::pair<Time, OfferId>> expiries_;
  std::set<std::tuple<Time, FrameworkId, std::size_t>> filter_ends_;
};

}  // namespace accelsched::detail
