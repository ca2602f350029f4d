#pragma once

#include <algorithm>
#include <list>
#include <set>
#include <vector>

#include <accelsched/placement/detail/room.hpp>
#include <accelsched/scheduling/detail/timeline/availability.hpp>

namespace accelsched::detail {

/// At that time, the node in that slot gains room for `gain` more members of some request.
struct Release {
  Time at{};
  std::uint32_t slot = 0;
  std::int32_t gain = 0;

  friend bool operator==(const Release&, const Release&) = default;
  friend bool operator<(const Release& a, const Release& b) {
    return a.at != b.at ? a.at < b.at : a.slot < b.slot;
  }
};

/// A cache: for each request that was asked about lately, every release in the cluster in order of
/// time, with commitments left out. Reading the first few says when a job fits, however many run.
class ReleaseIndex {
 public:
  ReleaseIndex(const Timeline& timeline, bool use_caches)
      : timeline_(timeline), max_requests_(use_caches ? 64 : 0) {}

  /// The releases for this request. Valid until `trim`.
  const std::set<Release>& of(const Request& request) {
    auto found = std::find_if(recent_.begin(), recent_.end(),
                              [&](const Entry& entry) { return entry.request == request; });
    if (found == recent_.end()) found = recent_.insert(found, Entry{request});
    recent_.splice(recent_.begin(), recent_, found);
    Entry& entry = recent_.front();
    entry.by_slot.resize(timeline_.cluster().slot_count());
    entry.cursor =
        timeline_.use_changes().visit_since(entry.cursor, [&](auto slot) { read(entry, slot); });
    return entry.all;
  }

  /// Forgets the requests that have gone unused for longest.
  void trim() {
    while (recent_.size() > max_requests_) recent_.pop_back();
  }

 private:
  struct Entry {
    Request request;
    std::set<Release> all{};
    std::vector<std::vector<Release>> by_slot{};
    ChangeLog::Cursor cursor = 0;
  };

  /// Works out one node's releases again.
  void read(Entry& entry, std::uint32_t slot) {
    fresh_.clear();
    const Request& request = entry.request;
    const Node* node = timeline_.cluster().node_at(slot);
    if (node != nullptr && broken_rule(request.labels, node->labels()) == nullptr) {
      std::size_t before = 0;
      sweep_node(timeline_, slot, nullptr, never, [&](Time time, const NodeState& state) {
        const std::size_t room =
            headroom({request.resources, request.devices}, node->hardware(), state).tasks;
        if (room > before) fresh_.push_back({time, slot, static_cast<std::int32_t>(room - before)});
        before = room;
      });
    }
    // Most of a node's releases outlast a change, and are left in place.
    std::vector<Release>& known = entry.by_slot[slot];
    const auto is_in = [](const std::vector<Release>& list, const Release& release) {
      const auto at = std::lower_bound(list.begin(), list.end(), release);
      return at != list.end() && *at == release;
    };
    for (const Release& old : known) {
      if (!is_in(fresh_, old)) entry.all.erase(old);
    }
    for (const Release& release : fresh_) {
      if (!is_in(known, release)) entry.all.insert(release);
    }
    known = fresh_;
  }

  const Timeline& timeline_;
  std::size_t max_requests_;
  std::list<Entry> recent_;  // the latest first
  std::vector<Release> fresh_;
};

}  // namespace accelsched::detail
