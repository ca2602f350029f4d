#pragma once

#include <functional>
#include <iterator>
#include <set>

#include <accelsched/scheduling/detail/timeline/booking.hpp>

namespace accelsched::detail {

/// Bookings, or node reservations, in order of their starts. No answer depends on the order of
/// those that start together.
template <class Item>
class StartList {
 public:
  /// One that has no node is left out.
  void insert(const Item& item) {
    if (!nodes_in(item).empty()) entries_.insert({item.start, &item});
  }
  /// Needs no memory.
  void erase(const Item& item) { entries_.erase({item.start, &item}); }

  /// Calls `visit(slot)` for each node of those that start from `from` on and before `until`.
  template <class Visit>
  void for_each_slot(Time from, Time until, Visit visit) const {
    for (auto at = entries_.lower_bound({from}); at != entries_.end() && at->start < until; ++at) {
      for (const auto& node : nodes_in(*at->item)) visit(slot_of(node));
    }
  }

  /// Whether `for_each_slot` would make more than `most` visits. It costs no more than `most`.
  [[nodiscard]] bool has_more_slots(Time from, Time until, std::size_t most) const {
    std::size_t count = 0;
    for (auto at = entries_.lower_bound({from}); at != entries_.end() && at->start < until; ++at) {
      count += nodes_in(*at->item).size();
      if (count > most) return true;
    }
    return false;
  }

  /// `min_time` if none starts before `until`.
  [[nodiscard]] Time last_before(Time until) const {
    const auto after = entries_.lower_bound({until});
    return after == entries_.begin() ? min_time : std::prev(after)->start;
  }

 private:
  struct Entry {
    Time start;
    const Item* item = nullptr;

    friend bool operator<(const Entry& a, const Entry& b) {
      return a.start != b.start ? a.start < b.start : std::less{}(a.item, b.item);
    }
  };

  static const Loads& nodes_in(const Booking& booking) { return booking.loads; }
  static const std::set<std::size_t>& nodes_in(const NodeReservation& it) { return it.slots; }
  static std::size_t slot_of(const Loads::value_type& entry) { return entry.first; }
  static std::size_t slot_of(std::size_t slot) { return slot; }

  std::set<Entry> entries_;
};

}  // namespace accelsched::detail
