#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/placement/detail/gang/lineup.hpp>

namespace accelsched::detail {

/// Seats one role's members, near those of the gang that have a place. If the area has room for
/// the least of them, it finds it.
class RoleFiller {
 public:
  RoleFiller(Survey& survey, Lineup& lineup, Spacing spacing, std::size_t depth)
      : survey_(survey), lineup_(lineup), spacing_(spacing), depth_(depth) {}

  RoomTree& tree_for(const Need& need) {
    lineup_.publish();
    return survey_.tree_for(need.request, depth_);
  }

  /// Without an area, it keeps to the nodes that the gang is on. After a failure, some members may
  /// have been seated.
  bool fill(Need need, std::optional<Area> area) {
    if (need.most == 0) return need.least == 0;
    const std::vector<Allotment> hosts = lineup_.hosts();
    if (need.is_even && !level_up(need, area, hosts)) return false;
    if (spacing_ == Spacing::pack || !area) top_up(need, hosts, area.has_value());
    if (need.most == 0 || !area) return need.least == 0;

    if (spacing_ == Spacing::spread && !hosts.empty() && !need.is_even) {
      Need apart = need;
      apart.least = apart.most;
      apart.is_even = true;
      apart.per_node = 1;
      if (fill_near(apart, tree_without(need, hosts), *area, hosts)) return true;
    }
    const RoomTree& tree = spacing_ == Spacing::strict_spread ? tree_without(need, hosts)
                           : need.is_even ? tree_without(need, lineup_.hosts(need.role))
                                          : tree_for(need);
    return fill_near(need, tree, *area, hosts);
  }

  /// The most of a role's members that the area takes, with none of the gang there yet.
  [[nodiscard]] std::size_t reach(const Need& need, const RoomTree& tree, Area area) const {
    return best_portion(need, tree, area).members;
  }

 private:
  struct Bid {
    Portion portion{};
    std::size_t members = 0;
  };

  void seat(Need& need, const std::vector<Allotment>& allotments) {
    lineup_.seat(need, allotments);
    for (const Allotment& allotment : allotments) {
      need.least -= std::min(need.least, allotment.members);
      need.most -= allotment.members;
    }
  }

  const RoomTree& tree_without(const Need& need, const std::vector<Allotment>& hosts) {
    RoomTree& tree = tree_for(need);
    for (const Allotment& host : hosts) survey_.hide(tree, host.slot);
    return tree;
  }

  /// Settles the number on each node for an even role that has members, as the least with which it
  /// gains the most, and brings its nodes up to that.
  bool level_up(Need& need, std::optional<Area> area, const std::vector<Allotment>& hosts) {
    std::vector<Allotment> own = lineup_.hosts(need.role);
    if (own.empty()) return true;
    std::size_t lowest = std::max<std::size_t>(need.per_node, 1);
    std::size_t highest = need.per_node != 0 ? need.per_node : max_members_per_node;
    if (spacing_ == Spacing::strict_spread) highest = 1;
    std::size_t present = 0;
    const RoomTree& rooms = tree_for(need);
    for (const Allotment& host : own) {
      lowest = std::max(lowest, host.members);
      highest = std::min(highest, host.members + rooms.room_at(host.slot));
      present += host.members;
    }
    const RoomTree& others = tree_without(need, spacing_ == Spacing::strict_spread ? hosts : own);
    std::optional<std::size_t> best_gain;
    for (std::size_t each = lowest; each <= highest; ++each) {
      const std::size_t missing = each * own.size() - present;
      if (missing > need.most) break;
      const Need rest{.most = need.most - missing, .per_node = each};
      const std::size_t gain = missing + (area ? reach(rest, others, *area) : 0);
      if (gain < need.least || gain <= best_gain) continue;
      best_gain = gain;
      need.per_node = each;
    }
    if (!best_gain) return false;
    for (Allotment& host : own) host.members = need.per_node - host.members;
    std::erase_if(own, [](const Allotment& gap) { return gap.members == 0; });
    seat(need, own);
    return true;
  }

  void top_up(Need& need, const std::vector<Allotment>& hosts, bool may_leave) {
    if (hosts.empty() || spacing_ == Spacing::strict_spread) return;
    // The gaps that other roles leave should not settle how many a new even role has on each node.
    if (need.is_even && need.per_node == 0 && may_leave) return;
    const RoomTree& tree =
        need.is_even ? tree_without(need, lineup_.hosts(need.role)) : tree_for(need);
    const Portion portion = need.per_node != 0 ? Portion{need.per_node, need.per_node} : Portion{};
    std::vector<Allotment> allotments;
    std::size_t left = need.most;
    for (const Allotment& host : hosts) {
      const std::size_t members = portion.of(std::min(tree.room_at(host.slot), left));
      if (members > 0) allotments.push_back({host.slot, members});
      left -= members;
    }
    seat(need, allotments);
  }

  /// Tries the narrowest domains that the gang is in first, and takes one that holds them all.
  bool fill_near(Need& need, const RoomTree& tree, Area area, const std::vector<Allotment>& hosts) {
    const auto& network = survey_.network();
    const std::size_t members = reach(need, tree, area);
    if (members < need.least) return false;
    if (members == 0) return true;
    for (std::size_t depth = depth_; depth > network[area.domain].depth; --depth) {
      std::optional<std::uint32_t> last;
      for (const Allotment& host : hosts) {
        const Area near{network.domain_of(host.slot, depth), depth};
        if (std::exchange(last, near.domain) == near.domain || !network.is_real(near.domain))
          continue;
        if (reach(need, tree, near) == members) return fill_area(need, tree, near, members);
      }
    }
    return fill_area(need, tree, area, members);
  }

  bool fill_area(Need& need, const RoomTree& tree, Area area, std::size_t members) {
    std::vector<Allotment> allotments;
    if (spacing_ == Spacing::spread && !need.is_even) {
      NodeChoice{survey_.network(), tree}.spread(area, members, allotments);
    } else {
      // The number on each node is chosen for the narrowest level that can hold them all.
      Bid offer;
      const bool may_narrow = need.is_even && spacing_ != Spacing::spread;
      for (auto depth = may_narrow ? std::max(depth_, area.depth) : area.depth;
           offer.members < members; --depth) {
        offer = best_portion(need, tree, {area.domain, depth});
      }
      NodeChoice{survey_.network(), tree, offer.portion}.pack(area.domain, members, allotments);
    }
    seat(need, allotments);
    return true;
  }

  [[nodiscard]] Bid best_portion(const Need& need, const RoomTree& tree, Area area) const {
    const auto offer_of = [&](Portion portion) {
      const std::size_t wanted = need.most / portion.least * portion.least;
      const NodeChoice choice{survey_.network(), tree, portion};
      return Bid{portion, std::min(wanted, choice.reach(area))};
    };
    if (spacing_ == Spacing::strict_spread) return offer_of({1, 1});
    if (need.per_node != 0) return offer_of({need.per_node, need.per_node});
    const auto& buckets = tree[area.domain].buckets;
    if (!need.is_even || buckets.empty()) return offer_of({});
    Bid best;
    const std::size_t largest = std::min<std::size_t>(buckets.back().room, need.most);
    for (std::size_t tried = 0; tried < largest && best.members < need.most; ++tried) {
      const std::size_t each = spacing_ == Spacing::spread ? tried + 1 : largest - tried;
      if (need.most / each * each <= best.members) continue;
      if (const Bid offer = offer_of({each, each}); offer.members > best.members) best = offer;
    }
    return best;
  }

  Survey& survey_;
  Lineup& lineup_;
  Spacing spacing_;
  std::size_t depth_;
};

}  // namespace accelsched::detail
