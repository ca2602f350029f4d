#pragma once

#include <span>
#include <string>
#include <vector>

#include <accelsched/cluster/cluster_view.hpp>
#include <accelsched/detail/config.hpp>
#include <accelsched/placement/gang.hpp>
#include <accelsched/placement/host_slots.hpp>

namespace accelsched {

/// One process of a collective, numbered as Horovod does it.
struct Rank {
  /// The name of the node that it runs on.
  std::string host{};
  /// Its number in the whole collective, from 0.
  std::size_t rank = 0;
  /// The number of processes in the collective.
  std::size_t size = 0;
  /// Its number among the processes on its host.
  std::size_t local_rank = 0;
  /// The number of processes on its host.
  std::size_t local_size = 0;
  /// Its host's number among the hosts that have this local rank. Where hosts differ in size, it is
  /// not `host_rank`.
  std::size_t cross_rank = 0;
  /// The number of hosts that have this local rank.
  std::size_t cross_size = 0;
  /// Its host's number among all hosts.
  std::size_t host_rank = 0;
  /// The number of hosts that have any process.
  std::size_t host_count = 0;

  // The rest is set only for the ranks of a gang.
  /// Its position in `Members`.
  std::size_t member = 0;
  /// The name of its role.
  std::string role{};
  /// Its number among the members of its role.
  std::size_t role_rank = 0;
  /// The number of members in its role.
  std::size_t role_size = 0;
  /// The addresses of its GPUs.
  std::vector<std::string> gpus{};

  /// Equal if every field is.
  friend bool operator==(const Rank&, const Rank&) = default;
};

/// Bounds on the number of processes, as Horovod's `--min-np` and `--max-np`.
struct RankLimits {
  /// The fewest processes that will do.
  std::size_t least = 0;
  /// The most processes to start; at most a million.
  std::size_t most = max_gang_size;
};

/// Fills each host in turn, up to `limits.most`. The slots of a host that is listed again are added
/// to its first entry. Throws `InvalidInput` if there are fewer slots than `limits.least`.
std::vector<Rank> assign_ranks(std::span<const HostSlots> hosts, RankLimits limits = {});

/// The hosts of `now`, with those that were there `before` first and in their old order. Ranks then
/// change only behind a host that has left or changed its size.
std::vector<HostSlots> in_stable_order(std::span<const HostSlots> before,
                                       std::vector<HostSlots> now);

/// The hosts of some ranks, for a launcher's host list.
std::vector<HostSlots> hosts_of(std::span<const Rank> ranks);

namespace detail {

/// The addresses of the GPUs among `devices`.
std::vector<std::string> gpu_addresses(const Node& node, DeviceSet devices);

/// Does the work of `assign_ranks`. `nodes[i]` is the node of `members[i]`, or null if it is gone.
std::vector<Rank> rank_members(const Gang& gang, std::span<const Member> members,
                               std::span<const Node* const> nodes);

}  // namespace detail

/// The ranks of a gang's ranked members, in order. Rank 0 is the oldest member of the first role,
/// and nodes otherwise come as they first appear in `members`. Throws `InvalidInput` if such a
/// member's node has gone.
template <ClusterView View>
std::vector<Rank> assign_ranks(const View& view, const Gang& gang,
                               std::span<const Member> members) {
  std::vector<const Node*> nodes;
  nodes.reserve(members.size());
  for (const Member& member : members)
    nodes.push_back(detail::find_node(view, member.placement.node));
  return detail::rank_members(gang, members, nodes);
}

}  // namespace accelsched
#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/ranks.ipp>
#endif
