#pragma once

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include <accelsched/detail/short_list.hpp>
#include <accelsched/placement/detail/gang/network.hpp>

namespace accelsched::detail {

/// A node with room for some members. The tightest sorts first.
struct Berth {
  std::uint32_t room = 0;
  std::uint32_t slot = 0;
  /// What would lie idle beside a full load of members.
  std::int64_t spare = 0;

  friend bool operator<(const Berth& a, const Berth& b) {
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

  struct Stock {
    std::size_t room = 0;
    ShortList<Bucket, 1> buckets{};  // rising, and without zero
    std::set<Berth> berths{};        // only at the tree's depth
  };

  /// Levels below `depth` are ignored.
  explicit RoomTree(std::size_t depth) : depth_(depth) {}

  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] const Stock& operator[](Id domain) const {
    return domain < stocks_.size() ? stocks_[domain] : nothing_;
  }
  [[nodiscard]] std::size_t room_at(std::size_t slot) const {
    return slot < filed_.size() ? filed_[slot].berth.room : 0;
  }

  /// A berth without room takes the node out.
  void file(const Network& network, Berth berth) {
    if (berth.room == 0 && room_at(berth.slot) == 0) return;
    if (berth.slot >= filed_.size()) filed_.resize(berth.slot + 1);
    if (stocks_.size() < network.domain_count()) stocks_.resize(network.domain_count());
    Filed& filed = filed_[berth.slot];
    std::set<Berth>::node_type handle;  // moving the tree node saves an allocation
    if (filed.berth.room != 0) {
      handle = stocks_[filed.domain].berths.extract(filed.berth);
      count(network, filed, false);
    }
    filed = {berth, berth.room != 0 ? network.domain_of(berth.slot, depth_) : Id{}};
    if (berth.room == 0) return;
    count(network, filed, true);
    std::set<Berth>& berths = stocks_[filed.domain].berths;
    if (!handle) return static_cast<void>(berths.insert(berths.end(), berth));
    handle.value() = berth;
    berths.insert(std::move(handle));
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

  /// Up to `most` of the domain's berths, from that end. Equal ones go by slot.
  [[nodiscard]] std::vector<Berth> gather(const Network& network, Id domain, End end,
                                          std::size_t most) const {
    auto buckets = (*this)[domain].buckets;
    if (end == End::roomiest) std::reverse(buckets.begin(), buckets.end());
    std::vector<Berth> found;
    for (const Bucket& bucket : buckets) {
      descend(network, domain, bucket.room, [&](Id id) {
        const std::set<Berth>& berths = (*this)[id].berths;
        for (auto at = berths.lower_bound({bucket.room, 0, INT64_MIN});
             at != berths.end() && at->room == bucket.room && found.size() < most; ++at) {
          found.push_back(*at);
        }
        return found.size() < most;
      });
    }
    return found;
  }

  /// Empties the tree, at a cost that follows what is in it.
  void reset(const Network& network, std::size_t depth) {
    for (const Berth& berth : gather(network, Id{}, End::tightest, SIZE_MAX)) {
      file(network, {0, berth.slot});
    }
    depth_ = depth;
  }

 private:
  struct Filed {
    Berth berth{};
    Id domain = 0;
  };

  void count(const Network& network, const Filed& filed, bool in) {
    const std::uint32_t room = filed.berth.room;
    for (Id id = filed.domain;; id = network[id].parent) {
      Stock& stock = stocks_[id];
      auto at = std::partition_point(stock.buckets.begin(), stock.buckets.end(),
                                     [&](const Bucket& bucket) { return bucket.room < room; });
      if (at == stock.buckets.end() || at->room != room) at = stock.buckets.insert(at, {room, 0});
      at->nodes = in ? at->nodes + 1 : at->nodes - 1;
      stock.room = in ? stock.room + room : stock.room - room;
      if (at->nodes == 0) stock.buckets.erase(at);
      if (id == Network::root) return;
    }
  }

  std::size_t depth_;
  std::vector<Stock> stocks_;  // by domain
  std::vector<Filed> filed_;   // by slot
  Stock nothing_;
};

}  // namespace accelsched::detail
