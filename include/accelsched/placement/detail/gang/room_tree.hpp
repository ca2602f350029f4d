#pragma once

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include <accelsched/detail/short_list.hpp>
#include <accelsched/placement/detail/gang/network.hpp>

namespace accelsched::detail {

/// How many members one node has room for. The tightest fit sorts first.
struct NodeCapacity {
  std::uint32_t room = 0;
  std::uint32_t slot = 0;
  /// What is free on the node, as one number, to order nodes with equal room.
  std::int64_t spare = 0;

  friend bool operator==(const NodeCapacity&, const NodeCapacity&) = default;
  friend bool operator<(const NodeCapacity& a, const NodeCapacity& b) {
    if (a.room != b.room) return a.room < b.room;
    return a.spare != b.spare ? a.spare < b.spare : a.slot < b.slot;
  }
};

/// For one request: how many members fit each node, summed up the network's domains.
class RoomTree {
 public:
  using Id = std::uint32_t;

  /// How many nodes have just this much room.
  struct Bucket {
    std::uint32_t room;
    std::uint32_t nodes;
  };

  /// The room in one network domain.
  struct DomainRoom {
    std::size_t room = 0;
    ShortList<Bucket, 1> buckets{};       // rising, and without zero
    std::set<NodeCapacity> capacities{};  // only at the tree's depth
  };

  /// Levels below `depth` are ignored.
  explicit RoomTree(std::size_t depth) : depth_(depth) {}

  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] const DomainRoom& operator[](Id domain) const {
    return domain < domain_rooms_.size() ? domain_rooms_[domain] : nothing_;
  }
  [[nodiscard]] std::size_t room_at(std::size_t slot) const {
    return slot < entries_.size() ? entries_[slot].capacity.room : 0;
  }

  /// Records a node's capacity. A capacity of no room removes the node.
  void record(const Network& network, NodeCapacity capacity) {
    if (capacity.room == 0 && room_at(capacity.slot) == 0) return;
    if (capacity.slot >= entries_.size()) entries_.resize(capacity.slot + 1);
    const Id domain = capacity.room != 0 ? network.domain_of(capacity.slot, depth_) : Id{};
    if (domain_rooms_.size() < network.domain_count()) domain_rooms_.resize(network.domain_count());
    Entry& entry = entries_[capacity.slot];
    if (entry.capacity == capacity && entry.domain == domain) return;
    std::set<NodeCapacity>::node_type handle;  // moving the tree node saves an allocation
    if (entry.capacity.room != 0) {
      handle = domain_rooms_[entry.domain].capacities.extract(entry.capacity);
      count(network, entry, false);
    }
    entry = {capacity, domain};
    if (capacity.room == 0) return;
    count(network, entry, true);
    std::set<NodeCapacity>& capacities = domain_rooms_[entry.domain].capacities;
    if (!handle) return static_cast<void>(capacities.insert(capacities.end(), capacity));
    handle.value() = capacity;
    capacities.insert(std::move(handle));
  }

  /// Calls `visit(domain)` for `from` and the domains in it with at least `room`, widest first.
  /// It goes into a domain only if `visit` returns true.
  template <class Visit>
  void descend(const Network& network, Id from, std::size_t room, Visit&& visit) const {
    if ((*this)[from].room < std::max<std::size_t>(room, 1)) return;
    if (!visit(from) || network[from].depth == depth_) return;
    for (const Id child : network[from].children) descend(network, child, room, visit);
  }

  enum class End : bool { tightest, roomiest };

  /// Up to `most` of the domain's nodes, tightest or roomiest first.
  [[nodiscard]] std::vector<NodeCapacity> gather(const Network& network, Id domain, End end,
                                                 std::size_t most) const {
    auto buckets = (*this)[domain].buckets;
    if (end == End::roomiest) std::reverse(buckets.begin(), buckets.end());
    std::vector<NodeCapacity> found;
    for (const Bucket& bucket : buckets) {
      descend(network, domain, bucket.room, [&](Id id) {
        const std::set<NodeCapacity>& capacities = (*this)[id].capacities;
        for (auto at = capacities.lower_bound({bucket.room, 0, INT64_MIN});
             at != capacities.end() && at->room == bucket.room && found.size() < most; ++at) {
          found.push_back(*at);
        }
        return found.size() < most;
      });
    }
    return found;
  }

  /// Empties the tree, at a cost that follows what is in it.
  void reset(const Network& network, std::size_t depth) {
    clear(network, Network::root);
    depth_ = depth;
  }

 private:
  struct Entry {
    NodeCapacity capacity{};
    Id domain = 0;
  };

  void clear(const Network& network, Id id) {
    if ((*this)[id].room == 0) return;
    DomainRoom& domain_room = domain_rooms_[id];
    for (const NodeCapacity& capacity : domain_room.capacities) entries_[capacity.slot] = {};
    domain_room.capacities.clear();
    domain_room.buckets.clear();
    domain_room.room = 0;
    if (network[id].depth == depth_) return;
    for (const Id child : network[id].children) clear(network, child);
  }

  void count(const Network& network, const Entry& entry, bool in) {
    const std::uint32_t room = entry.capacity.room;
    for (Id id = entry.domain;; id = network[id].parent) {
      DomainRoom& domain_room = domain_rooms_[id];
      auto at = std::partition_point(domain_room.buckets.begin(), domain_room.buckets.end(),
                                     [&](const Bucket& bucket) { return bucket.room < room; });
      if (at == domain_room.buckets.end() || at->room != room)
        at = domain_room.buckets.insert(at, {room, 0});
      at->nodes = in ? at->nodes + 1 : at->nodes - 1;
      domain_room.room = in ? domain_room.room + room : domain_room.room - room;
      if (at->nodes == 0) domain_room.buckets.erase(at);
      if (id == Network::root) return;
    }
  }

  std::size_t depth_;
  std::vector<DomainRoom> domain_rooms_;  // by domain
  std::vector<Entry> entries_;            // by slot
  DomainRoom nothing_;
};

}  // namespace accelsched::detail
