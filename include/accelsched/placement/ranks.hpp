#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <accelsched/cluster/cluster_view.hpp>
#include <accelsched/placement/gang.hpp>
#include <accelsched/placement/host_slots.hpp>

namespace accelsched {

/// One process of a collective, numbered as Horovod does it.
struct Rank {
  std::string host{};
  std::size_t rank = 0;
  std::size_t size = 0;
  std::size_t local_rank = 0;
  std::size_t local_size = 0;
  /// Among the hosts that have this local rank. On uneven hosts it is not `host_rank`.
  std::size_t cross_rank = 0;
  std::size_t cross_size = 0;
  std::size_t host_rank = 0;
  std::size_t host_count = 0;

  // Set only for the ranks of a gang.
  /// The position in `Members`.
  std::size_t member = 0;
  std::string role{};
  std::size_t role_rank = 0;
  std::size_t role_size = 0;
  /// The addresses of its GPUs.
  std::vector<std::string> gpus{};

  friend bool operator==(const Rank&, const Rank&) = default;
};

struct RankLimits {
  std::size_t least = 0;
  std::size_t most = max_gang_size;
};

/// Fills each host in turn, up to `limits.most`. A host that is listed again gains the slots in its
/// first place. Throws if there are fewer than `limits.least`.
inline std::vector<Rank> assign_ranks(std::span<const HostSlots> hosts, RankLimits limits = {}) {
  if (limits.most > max_gang_size) throw InvalidInput("a collective has at most a million ranks");
  std::vector<HostSlots> merged;
  std::map<std::string, std::size_t> positions;
  for (const HostSlots& given : hosts) {
    const auto [known, is_new] = positions.try_emplace(given.host, merged.size());
    if (is_new) merged.push_back({given.host, 0});
    merged[known->second].slots += std::min(given.slots, max_gang_size);
  }
  std::size_t slots = 0;
  for (const HostSlots& host : merged) slots += host.slots;
  std::vector<Rank> ranks;
  ranks.reserve(std::min(slots, limits.most));
  std::vector<std::size_t> cross_sizes;
  std::size_t host_count = 0;
  for (const HostSlots& host : merged) {
    const std::size_t local_size = std::min(host.slots, limits.most - ranks.size());
    cross_sizes.resize(std::max(cross_sizes.size(), local_size));
    for (std::size_t local = 0; local < local_size; ++local) {
      ranks.push_back({.host = host.host,
                       .rank = ranks.size(),
                       .local_rank = local,
                       .local_size = local_size,
                       .cross_rank = cross_sizes[local]++,
                       .host_rank = host_count});
    }
    if (local_size > 0) ++host_count;
  }
  if (ranks.size() < limits.least) {
    throw InvalidInput(std::to_string(limits.least) + " processes need more than the " +
                       std::to_string(ranks.size()) + " slots given");
  }
  for (Rank& rank : ranks) {
    rank.size = ranks.size();
    rank.cross_size = cross_sizes[rank.local_rank];
    rank.host_count = host_count;
  }
  return ranks;
}

/// The hosts of `now`, with those that were there `before` first and in their old order. Ranks then
/// change only behind a host that has left or changed its size.
inline std::vector<HostSlots> in_stable_order(std::span<const HostSlots> before,
                                              std::vector<HostSlots> now) {
  std::map<std::string, std::size_t> positions;
  for (const HostSlots& host : before) positions.try_emplace(host.host, positions.size());
  for (const HostSlots& host : now) positions.try_emplace(host.host, positions.size());
  std::stable_sort(now.begin(), now.end(), [&](const HostSlots& a, const HostSlots& b) {
    return positions[a.host] < positions[b.host];
  });
  return now;
}

/// The hosts of some ranks, for a launcher's host list.
inline std::vector<HostSlots> hosts_of(std::span<const Rank> ranks) {
  std::vector<HostSlots> hosts;
  for (const Rank& rank : ranks) {
    if (rank.local_rank == 0) hosts.push_back({rank.host, rank.local_size});
  }
  return hosts;
}

/// The ranks of a gang's ranked members, in order. Rank 0 is the oldest of the first role, and
/// nodes otherwise come as they first appear in `members`.
template <ClusterView View>
std::vector<Rank> assign_ranks(const View& view, const Gang& gang,
                               std::span<const Member> members) {
  const std::vector<std::size_t> role_sizes = detail::count_by_role(gang, members);
  std::vector<HostSlots> hosts;
  std::vector<std::vector<std::size_t>> guests;
  std::map<NodeId, std::size_t> positions;
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < members.size(); ++at) {
    if (gang.roles[members[at].role].ranked) order.push_back(at);
  }
  const auto chief = std::min_element(
      order.begin(), order.end(),
      [&](std::size_t a, std::size_t b) { return members[a].role < members[b].role; });
  if (chief != order.end()) std::rotate(order.begin(), chief, chief + 1);
  for (const std::size_t at : order) {
    const Node* node = detail::find_node(view, members[at].placement.node);
    if (node == nullptr) throw InvalidInput("a member's node has gone; leave that member out");
    const auto [known, is_new] = positions.try_emplace(members[at].placement.node, hosts.size());
    if (is_new) hosts.push_back({node->name(), 0});
    guests.resize(hosts.size());
    guests[known->second].push_back(at);
    ++hosts[known->second].slots;
  }
  std::vector<Rank> ranks = assign_ranks(hosts);
  std::vector<std::size_t> role_ranks(gang.roles.size());
  for (Rank& rank : ranks) {
    if (rank.host_count != hosts.size()) throw InvalidInput("two of the gang's nodes share a name");
    rank.member = guests[rank.host_rank][rank.local_rank];
    const Member& member = members[rank.member];
    rank.role = gang.roles[member.role].name;
    rank.role_rank = role_ranks[member.role]++;
    rank.role_size = role_sizes[member.role];
    for (const std::size_t position : member.placement.devices()) {
      Device device = view.node_at(member.placement.node.slot)->device(position);
      if (device.kind == gpu_kind) rank.gpus.push_back(std::move(device.address));
    }
  }
  return ranks;
}

}  // namespace accelsched
