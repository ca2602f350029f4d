#pragma once

#include <algorithm>
#include <compare>
#include <list>
#include <set>
#include <vector>

#include <accelsched/placement/detail/room.hpp>
#include <accelsched/scheduling/detail/timeline.hpp>

namespace accelsched::detail {

/// At that time, the node gains room for more members.
struct Opening {
  Time at{};
  std::uint32_t slot = 0;
  std::int32_t gain = 0;

  friend bool operator==(const Opening&, const Opening&) = default;
  friend bool operator<(const Opening& a, const Opening& b) {
    return a.at != b.at ? a.at < b.at : a.slot < b.slot;
  }
};

/// For each request seen lately, every opening in the cluster in order of time, with bookings left
/// out. Reading the first few says when a job fits, however much is running.
class Openings {
 public:
  explicit Openings(const Timeline& timeline) : timeline_(timeline) {}

  /// Valid until `trim`.
  const std::set<Opening>& of(const Request& request) {
    auto found = std::find_if(recent_.begin(), recent_.end(),
                              [&](const Entry& entry) { return entry.request == request; });
    if (found == recent_.end()) found = recent_.insert(found, Entry{request});
    recent_.splice(recent_.begin(), recent_, found);
    Entry& entry = recent_.front();
    entry.by_slot.resize(timeline_.cluster().slot_count());
    entry.cursor =
        timeline_.tenant_changes().visit_since(entry.cursor, [&](auto slot) { read(entry, slot); });
    return entry.all;
  }

  void trim() {
    while (recent_.size() > max_requests) recent_.pop_back();
  }

 private:
  static constexpr std::size_t max_requests = 64;

  struct Entry {
    Request request;
    std::set<Opening> all{};
    std::vector<std::vector<Opening>> by_slot{};
    ChangeLog::Cursor cursor = 0;
  };

  void read(Entry& entry, std::uint32_t slot) {
    fresh_.clear();
    const Request& request = entry.request;
    const Node* node = timeline_.cluster().node_at(slot);
    if (node != nullptr && broken_rule(request.labels, node->labels()) == nullptr) {
      std::size_t before = 0;
      timeline_.sweep(slot, nullptr, never, [&](Time time, const NodeState& state) {
        const std::size_t room =
            headroom({request.resources, request.devices}, node->hardware(), state).tasks;
        if (room > before) fresh_.push_back({time, slot, static_cast<std::int32_t>(room - before)});
        before = room;
      });
    }
    // Most of a node's openings outlast a change, and are left in place.
    std::vector<Opening>& known = entry.by_slot[slot];
    const auto is_in = [](const std::vector<Opening>& list, const Opening& opening) {
      const auto at = std::lower_bound(list.begin(), list.end(), opening);
      return at != list.end() && *at == opening;
    };
    for (const Opening& old : known) {
      if (!is_in(fresh_, old)) entry.all.erase(old);
    }
    for (const Opening& opening : fresh_) {
      if (!is_in(known, opening)) entry.all.insert(opening);
    }
    known = fresh_;
  }

  const Timeline& timeline_;
  std::list<Entry> recent_;  // the latest first
  std::vector<Opening> fresh_;
};

}  // namespace accelsched::detail
