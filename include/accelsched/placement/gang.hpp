#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <accelsched/cluster/placement.hpp>
#include <accelsched/resource/request.hpp>

namespace accelsched {

inline constexpr std::size_t max_gang_size = 1'000'000;
inline constexpr std::size_t max_members_per_node = 4096;
inline constexpr std::size_t max_roles_per_gang = 1024;

/// Members of a gang that all need the same.
struct Role {
  std::string name{};
  /// For one member. If it has fallbacks, the whole gang falls back together.
  Request request{};
  /// The fewest members that the gang can run with.
  std::size_t count = 1;
  /// If above `count`, the role is elastic: it gets as many as fit, up to this.
  std::size_t max_count = 0;
  /// The same number on each node that has any, as torchrun assumes.
  bool equal_per_node = false;
  /// If set, just this many on each node that has any.
  std::size_t per_node = 0;
  /// False for members outside the collective, such as parameter servers.
  bool ranked = true;

  [[nodiscard]] std::size_t most() const { return std::max(count, max_count); }
  [[nodiscard]] bool is_even() const { return equal_per_node || per_node != 0; }

  friend bool operator==(const Role&, const Role&) = default;
};

enum class Spacing : std::uint8_t {
  pack,           ///< on as few nodes as it can
  spread,         ///< on as many nodes as it can
  strict_pack,    ///< on one node, or not at all
  strict_spread,  ///< each member on a node of its own, or not at all
};

/// Tasks that start together or not at all.
struct Gang {
  std::vector<Role> roles{};
  Spacing spacing = Spacing::pack;
  /// Every GPU of the gang is of the same model. The placer picks it.
  bool one_gpu_model = false;
  /// A network level, such as "rack": the gang stays inside one domain of it, or waits.
  std::string required_level{};
  /// The narrowest level at which the gang uses few domains rather than few nodes. By default, the
  /// narrowest of all.
  std::string preferred_level{};

  friend bool operator==(const Gang&, const Gang&) = default;
};

/// A packed gang of identical members.
inline Gang gang_of(std::size_t count, Request request) {
  Gang gang;
  gang.roles.push_back({.request = std::move(request), .count = count});
  return gang;
}

struct Member {
  /// A position in `Gang::roles`.
  std::size_t role = 0;
  Placement placement{};

  friend bool operator==(const Member&, const Member&) = default;
};

/// A gang's members. They are placed node by node, with network neighbours next to each other and
/// the first role's node first. Append newcomers, so that ranks stay as they are.
using Members = std::vector<Member>;

/// For `Cluster::commit`, which then holds all of the members or none.
inline Plan plan_of(std::span<const Member> members) {
  Plan plan;
  plan.placements.reserve(members.size());
  for (const Member& member : members) plan.placements.push_back(member.placement);
  return plan;
}

namespace detail {

inline void expect_valid(const Gang& gang) {
  if (gang.roles.size() > max_roles_per_gang) throw InvalidInput("a gang has over 1024 roles");
  std::size_t least = 0;
  std::size_t most = 0;
  for (const Role& role : gang.roles) {
    const auto reject = [&](const std::string& cause) {
      throw InvalidInput((role.name.empty() ? "a role " : "role '" + role.name + "' ") + cause);
    };
    if (role.max_count != 0 && role.max_count < role.count) reject("has max_count below count");
    if (role.most() > max_gang_size - most) reject("takes the gang over a million members");
    if (role.per_node != 0 && role.count % role.per_node != 0) {
      reject("has a count that is no multiple of per_node");
    }
    if (role.per_node > 1 && gang.spacing == Spacing::strict_spread) {
      reject("has per_node above 1 in a strictly spread gang");
    }
    least += role.count;
    most += role.most();
  }
  if (least == 0) throw InvalidInput("a gang needs at least one member");
}

/// Whether a gang that lets one member go must let the other go too.
inline bool leave_together(const Gang& gang, const Member& a, const Member& b) {
  return a.role == b.role && a.placement.node == b.placement.node && gang.roles[a.role].is_even();
}

/// How many members each role has.
inline std::vector<std::size_t> count_by_role(const Gang& gang, std::span<const Member> members) {
  std::vector<std::size_t> counts(gang.roles.size());
  for (const Member& member : members) {
    if (member.role >= counts.size()) {
      throw InvalidInput("the gang has no role " + std::to_string(member.role));
    }
    ++counts[member.role];
  }
  return counts;
}

}  // namespace detail

/// The positions in `members` to let go so that the gang is `count` smaller, the newest first. No
/// role falls below its `count`, so there may be fewer. A role that is even across nodes gives up
/// whole nodes, so there may be more.
inline std::vector<std::size_t> shrink(const Gang& gang, std::span<const Member> members,
                                       std::size_t count) {
  std::vector<std::size_t> left = detail::count_by_role(gang, members);
  std::vector<bool> settled(members.size());
  std::vector<std::size_t> leaving;
  for (std::size_t at = members.size(); at-- > 0 && leaving.size() < count;) {
    if (settled[at]) continue;
    const Member& last = members[at];
    const Role& role = gang.roles[last.role];
    const std::size_t before = leaving.size();
    leaving.push_back(at);
    for (std::size_t peer = at; role.is_even() && peer-- > 0;) {
      if (!detail::leave_together(gang, last, members[peer])) continue;
      settled[peer] = true;
      leaving.push_back(peer);
    }
    if (left[last.role] < role.count + leaving.size() - before) leaving.resize(before);
    left[last.role] -= leaving.size() - before;
  }
  return leaving;
}

}  // namespace accelsched
