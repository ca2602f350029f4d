#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/placement/detail/gang/lineup.hpp>

namespace accelsched::detail {

/// Seats one role's members, near those of the gang that have a place. If the area has room for
/// the least of them, it finds it.
template <class Late = Deferred>
class RoleFiller {
 public:
  using Tree = BasicRoomTree<Late>;

  RoleFiller(BasicSurvey<Late>& survey, Lineup<Late>& lineup, Spacing spacing, std::size_t depth)
      : survey_(survey), lineup_(lineup), spacing_(spacing), depth_(depth) {}

  Tree& tree_for(const Need& need) {
    lineup_.publish();
    return survey_.tree_for(need.request, depth_);
  }

  /// Without an area, it keeps to the nodes that the gang is on. After a failure, some members may
  /// have been seated.
  bool fill(Need need, std::optional<Area> area) {
    if (need.most == 0) return need.least == 0;
    const std::vector<Quota> hosts = lineup_.hosts();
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
    const Tree& tree = spacing_ == Spacing::strict_spread ? tree_without(need, hosts)
                       : need.is_even ? tree_without(need, lineup_.hosts(need.role))
                                      : tree_for(need);
    return fill_near(need, tree, *area, hosts);
  }

  /// The most of a role's members that the area takes, with none of the gang there yet.
  [[nodiscard]] std::size_t reach(const Need& need, const Tree& tree, Area area) const {
    return best_portion(need, tree, area).members;
  }

 private:
  struct Offer {
    Portion portion{};
    std::size_t members = 0;
  };

  void seat(Need& need, const std::vector<Quota>& quotas) {
    lineup_.seat(need, quotas);
    for (const Quota& quota : quotas) {
      need.least -= std::min(need.least, quota.members);
      need.most -= quota.members;
    }
  }

  const Tree& tree_without(const Need& need, const std::vector<Quota>& hosts) {
    Tree& tree = tree_for(need);
    for (const Quota& host : hosts) survey_.hide(tree, host.slot);
    return tree;
  }

  /// Settles the number on each node for an even role that has members, as the least with which it
  /// gains the most, and brings its nodes up to that.
  bool level_up(Need& need, std::optional<Area> area, const std::vector<Quota>& hosts) {
    std::vector<Quota> own = lineup_.hosts(need.role);
    if (own.empty()) return true;
    std::size_t lowest = std::max<std::size_t>(need.per_node, 1);
    std::size_t highest = need.per_node != 0 ? need.per_node : max_members_per_node;
    if (spacing_ == Spacing::strict_spread) highest = 1;
    std::size_t present = 0;
    const Tree& rooms = tree_for(need);
    for (const Quota& host : own) {
      lowest = std::max(lowest, host.members);
      highest = std::min(highest, host.members + rooms.room_at(host.slot));
      present += host.members;
    }
    const Tree& others = tree_without(need, spacing_ == Spacing::strict_spread ? hosts : own);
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
    for (Quota& host : own) host.members = need.per_node - host.members;
    std::erase_if(own, [](const Quota& gap) { return gap.members == 0; });
    seat(need, own);
    return true;
  }

  void top_up(Need& need, const std::vector<Quota>& hosts, bool may_leave) {
    if (hosts.empty() || spacing_ == Spacing::strict_spread) return;
    // The gaps that other roles leave should not settle how many a new even role has on each node.
    if (need.is_even && need.per_node == 0 && may_leave) return;
    const Tree& tree = need.is_even ? tree_without(need, lineup_.hosts(need.role)) : tree_for(need);
    const Portion portion = need.per_node != 0 ? Portion{need.per_node, need.per_node} : Portion{};
    std::vector<Quota> quotas;
    std::size_t left = need.most;
    for (const Quota& host : hosts) {
      const std::size_t members = portion.of(std::min(tree.room_at(host.slot), left));
      if (members > 0) quotas.push_back({host.slot, members});
      left -= members;
    }
    seat(need, quotas);
  }

  /// Tries the narrowest domains that the gang is in first, and takes one that holds them all.
  bool fill_near(Need& need, const Tree& tree, Area area, const std::vector<Quota>& hosts) {
    const auto& network = survey_.network();
    const std::size_t members = reach(need, tree, area);
    if (members < need.least) return false;
    if (members == 0) return true;
    for (std::size_t depth = depth_; depth > network[area.domain].depth; --depth) {
      std::optional<std::uint32_t> last;
      for (const Quota& host : hosts) {
        const Area near{network.domain_of(host.slot, depth), depth};
        if (std::exchange(last, near.domain) == near.domain || !network.is_real(near.domain))
          continue;
        if (reach(need, tree, near) == members) return fill_area(need, tree, near, members);
      }
    }
    return fill_area(need, tree, area, members);
  }

  bool fill_area(Need& need, const Tree& tree, Area area, std::size_t members) {
    std::vector<Quota> quotas;
    if (spacing_ == Spacing::spread && !need.is_even) {
      NodeChoice<Late>{survey_.network(), tree}.spread(area, members, quotas);
    } else {
      // The number on each node is chosen for the narrowest level that can hold them all.
      Offer offer;
      const bool may_narrow = need.is_even && spacing_ != Spacing::spread;
      for (auto depth = may_narrow ? std::max(depth_, area.depth) : area.depth;
           offer.members < members; --depth) {
        offer = best_portion(need, tree, {area.domain, depth});
      }
      NodeChoice<Late>{survey_.network(), tree, offer.portion}.pack(area.domain, members, quotas);
    }
    seat(need, quotas);
    return true;
  }

  [[nodiscard]] Offer best_portion(const Need& need, const Tree& tree, Area area) const {
    const auto offer_of = [&](Portion portion) {
      const std::size_t wanted = need.most / portion.least * portion.least;
      const NodeChoice<Late> choice{survey_.network(), tree, portion};
      return Offer{portion, std::min(wanted, choice.reach(area))};
    };
    if (spacing_ == Spacing::strict_spread) return offer_of({1, 1});
    if (need.per_node != 0) return offer_of({need.per_node, need.per_node});
    const auto& buckets = tree[area.domain].buckets;
    if (!need.is_even || buckets.empty()) return offer_of({});
    Offer best;
    const std::size_t largest = std::min<std::size_t>(buckets.back().room, need.most);
    for (std::size_t tried = 0; tried < largest && best.members < need.most; ++tried) {
      const std::size_t each = spacing_ == Spacing::spread ? tried + 1 : largest - tried;
      if (need.most / each * each <= best.members) continue;
      if (const Offer offer = offer_of({each, each}); offer.members > best.members) best = offer;
    }
    return best;
  }

  BasicSurvey<Late>& survey_;
  Lineup<Late>& lineup_;
  Spacing spacing_;
  std::size_t depth_;
};

}  // namespace accelsched::detail
