#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include <accelsched/placement/detail/gang/room_tree.hpp>
#include <accelsched/placement/gang.hpp>

namespace accelsched::detail {

/// How many of a role's members one node may take.
struct Portion {
  std::size_t least = 1;
  std::size_t most = max_members_per_node;

  [[nodiscard]] std::size_t of(std::size_t room) const {
    return room < least ? 0 : std::min(room, most);
  }
};

/// Where members may go: inside `domain`, and all within one real domain that is at least `depth`
/// deep. A single node counts as a domain deeper than any level.
struct Area {
  std::uint32_t domain = 0;
  std::size_t depth = 0;
};

/// How many members go on one node.
struct Allotment {
  std::size_t slot;
  std::size_t members;
};

/// Chooses nodes for identical members, from the counts in a `RoomTree` alone.
class NodeChoice {
 public:
  using Id = RoomTree::Id;

  NodeChoice(const Network& network, const RoomTree& tree, Portion portion = {})
      : network_(network), tree_(tree), portion_(portion) {}

  /// The most members that the area takes.
  [[nodiscard]] std::size_t reach(Area area) const {
    const auto& buckets = tree_[area.domain].buckets;
    std::size_t most = buckets.empty() ? 0 : portion_.of(buckets.back().room);
    for_each_widest(area, 1, [&](Id id) { most = std::max(most, members_in(id)); });
    return most;
  }

  /// Puts `count` members in the fewest domains, level by level, then on the fewest nodes, and of
  /// those the tightest. `count` must be at most the `reach` of an area in `domain`; the choice
  /// then stays inside that area.
  void pack(Id domain, std::size_t count, std::vector<Allotment>& allotments) const {
    split(best_among({&domain, 1}, count), count, allotments);
  }

  /// Spreads `count` members as evenly as possible over the part of the area with the most nodes.
  void spread(Area area, std::size_t count, std::vector<Allotment>& allotments) const {
    std::optional<Id> widest;
    const NodeChoice singly{network_, tree_, {1, 1}};
    if (singly.reach(area) >= count) return singly.pack(area.domain, count, allotments);
    for_each_widest(area, count, [&](Id id) {
      if (!widest || singly.members_in(id) > singly.members_in(*widest)) widest = id;
    });
    if (!widest) return pack(area.domain, count, allotments);
    const auto capacities = tree_.gather(network_, *widest, RoomTree::End::tightest, count);
    std::size_t nodes = capacities.size();
    for (const NodeCapacity& capacity : capacities) {
      allotments.push_back({capacity.slot, std::min<std::size_t>(capacity.room, count / nodes--)});
      count -= allotments.back().members;
    }
  }

  /// Calls `visit` for each outermost domain of the area that has `room`.
  template <class Visit>
  void for_each_widest(Area area, std::size_t room, Visit visit) const {
    tree_.descend(network_, area.domain, room, [&](Id id) {
      const bool counts =
          network_[id].depth >= area.depth && (id == area.domain || network_.is_real(id));
      if (counts) visit(id);
      return !counts;
    });
  }

 private:
  /// The cost of using a domain; less is better. In order: the child domains used, the nodes used,
  /// the room of the node if one is enough, and the domain's total room.
  using Cost = std::tuple<std::size_t, std::size_t, std::size_t, std::size_t>;

  struct Part {
    std::size_t members;
    Id id;
  };

  [[nodiscard]] std::size_t members_in(Id id) const {
    std::size_t sum = 0;
    for (const auto& bucket : tree_[id].buckets) sum += portion_.of(bucket.room) * bucket.nodes;
    return sum;
  }

  /// The fewest nodes that hold `count`, and how many members those could take.
  [[nodiscard]] std::pair<std::size_t, std::size_t> fewest_nodes(Id id, std::size_t count) const {
    std::size_t nodes = 0;
    std::size_t held = 0;
    for (auto bucket = tree_[id].buckets.rbegin(); held < count; ++bucket) {
      const std::size_t each = portion_.of(bucket->room);
      const auto taken = std::min<std::size_t>(bucket->nodes, (count - held + each - 1) / each);
      nodes += taken;
      held += taken * each;
    }
    return {nodes, held};
  }

  [[nodiscard]] std::vector<Part> roomiest_first(Id id) const {
    std::vector<Part> parts;
    parts.reserve(network_[id].children.size());
    for (const Id child : network_[id].children) {
      if (const std::size_t members = members_in(child); members > 0)
        parts.push_back({members, child});
    }
    const auto is_roomier = [](const Part& a, const Part& b) { return a.members > b.members; };
    // Thousands of idle hosts are all alike, and sorting them would be most of the call.
    if (!std::is_sorted(parts.begin(), parts.end(), is_roomier)) {
      std::stable_sort(parts.begin(), parts.end(), is_roomier);
    }
    return parts;
  }

  [[nodiscard]] Cost cost_in(Id id, std::size_t count) const {
    std::size_t children = 0;
    if (network_[id].depth < tree_.depth()) {
      const std::vector<Part> parts = roomiest_first(id);
      for (std::size_t held = 0; held < count; ++children) held += parts[children].members;
    }
    const std::size_t nodes = fewest_nodes(id, count).first;
    const auto& buckets = tree_[id].buckets;
    const auto holds_all = [&](const auto& bucket) { return portion_.of(bucket.room) >= count; };
    return {children, nodes,
            nodes == 1 ? std::find_if(buckets.begin(), buckets.end(), holds_all)->room : 0,
            tree_[id].room};
  }

  /// The cheapest of the deepest domains that hold `count`, among `roots` and inside them. One of
  /// the roots must hold that many.
  [[nodiscard]] Id best_among(std::span<const Id> roots, std::size_t count) const {
    for (std::size_t depth = tree_.depth();; --depth) {
      std::optional<std::pair<Cost, Id>> best;
      for (const Id top : roots) {
        tree_.descend(network_, top, count, [&](Id id) {
          if (network_[id].depth < depth) return true;
          if (members_in(id) < count) return false;
          const Cost cost = cost_in(id, count);
          const bool is_close = id == top || network_.is_real(id) || std::get<1>(cost) == 1;
          if (is_close && (!best || cost < best->first)) best = {cost, id};
          return false;
        });
      }
      if (best) return best->second;
    }
  }

  /// Fills the roomiest children, and finds the best place for what is left.
  void split(Id id, std::size_t count, std::vector<Allotment>& allotments) const {
    if (network_[id].depth == tree_.depth()) return choose_nodes(id, count, allotments);
    std::vector<Id> rest;
    for (const Part& part : roomiest_first(id)) {
      if (rest.empty() && part.members < count) {
        split(part.id, part.members, allotments);
        count -= part.members;
      } else if (part.members >= count) {
        rest.push_back(part.id);
      }
    }
    split(best_among(rest, count), count, allotments);
  }

  /// Starts from the roomiest nodes, and trades each, smallest first, for the tightest that still
  /// lets the members fit. Two half-used nodes thus win over an idle one and a bit of another.
  void choose_nodes(Id id, std::size_t count, std::vector<Allotment>& allotments) const {
    const auto& buckets = tree_[id].buckets;
    auto [nodes, held] = fewest_nodes(id, count);
    std::vector<std::size_t> taken(buckets.size());
    for (std::size_t at = buckets.size(); nodes > 0; nodes -= taken[at]) {
      --at;
      taken[at] = std::min<std::size_t>(buckets[at].nodes, nodes);
    }
    const auto each = [&](std::size_t at) { return portion_.of(buckets[at].room); };
    for (std::size_t from = 0; from < buckets.size(); ++from) {
      for (std::size_t to = 0; to < from && taken[from] > 0; ++to) {
        while (each(to) > 0 && taken[from] > 0 && taken[to] < buckets[to].nodes &&
               held - each(from) + each(to) >= count) {
          held -= each(from) - each(to);
          --taken[from];
          ++taken[to];
        }
      }
    }
    for (std::size_t at = buckets.size(); at-- > 0;) {
      if (taken[at] == 0) continue;
      auto capacity = tree_[id].capacities.lower_bound({buckets[at].room, 0, INT64_MIN});
      for (std::size_t left = taken[at]; left > 0; --left, ++capacity) {
        allotments.push_back({capacity->slot, std::min(each(at), count)});
        count -= allotments.back().members;
      }
    }
  }

  const Network& network_;
  const RoomTree& tree_;
  Portion portion_;
};

}  // namespace accelsched::detail
