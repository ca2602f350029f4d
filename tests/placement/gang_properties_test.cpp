// Gangs against a brute force that shares no code with the placer.

#include <algorithm>
#include <map>
#include <set>

#include <accelsched/sim/random.hpp>

#include "support/gang_rig.hpp"

namespace accelsched::testing {
namespace {

/// Whether the members, who need not be all of the gang, break none of its rules of spacing.
bool keeps_rules(const Cluster& cluster, const Gang& gang, const Members& members, bool is_whole) {
  std::map<NodeId, std::vector<std::size_t>> hosts;
  std::set<std::string> racks;
  std::set<std::string> models;
  for (const Member& member : members) {
    const Node& node = cluster.node(member.placement.node);
    ++hosts.try_emplace(member.placement.node, gang.roles.size()).first->second[member.role];
    racks.insert(node.labels().contains("rack") ? node.labels().at("rack") : node.name());
    for (const std::size_t device : member.placement.devices())
      models.insert(node.device(device).model);
  }
  for (std::size_t role = 0; is_whole && role < gang.roles.size(); ++role) {
    std::set<std::size_t> sizes{0};
    for (const auto& host : hosts) sizes.insert(host.second[role]);
    if (gang.roles[role].equal_per_node && sizes.size() > 2) return false;
  }
  return (gang.spacing != Spacing::strict_pack || hosts.size() <= 1) &&
         (gang.spacing != Spacing::strict_spread || hosts.size() == members.size()) &&
         (gang.required_level.empty() || racks.size() <= 1) &&
         (!gang.one_gpu_model || models.size() <= 1);
}

bool suits(const Node& node, DeviceSet devices, const Request& request) {
  if (request.devices.empty()) return devices.empty();
  const DeviceRequest& asked = request.devices[0];
  return devices.size() == asked.count &&
         std::all_of(devices.begin(), DeviceSet::end(), [&](std::size_t device) {
           return asked.models.empty() || node.device(device).model == asked.models[0];
         });
}

/// Tries each node and set of devices for each member.
class BruteForce {
 public:
  BruteForce(const Cluster& cluster, const Gang& gang, bool idle) : cluster_(cluster), gang_(gang) {
    for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
      states_.push_back(idle ? NodeState::idle(cluster.node_at(slot)->hardware())
                             : cluster.state_at(slot));
    }
  }

  /// The fewest nodes that hold just these numbers of each role; 0 if none do.
  std::size_t fewest_nodes(const std::vector<std::size_t>& counts) {
    roles_.clear();
    for (std::size_t role = 0; role < counts.size(); ++role)
      roles_.insert(roles_.end(), counts[role], role);
    fewest_ = 0;
    seat_next();
    return fewest_;
  }

 private:
  void seat_next() {
    std::set<NodeId> nodes;
    for (const Member& member : members_) nodes.insert(member.placement.node);
    const bool is_whole = members_.size() == roles_.size();
    if (fewest_ != 0 && nodes.size() >= fewest_) return;
    if (!keeps_rules(cluster_, gang_, members_, is_whole)) return;
    if (is_whole) {
      fewest_ = nodes.size();
      return;
    }
    const std::size_t role = roles_[members_.size()];
    const bool follows_twin = !members_.empty() && members_.back().role == role;
    for (std::size_t slot = follows_twin ? members_.back().placement.node.slot : 0;
         slot < states_.size(); ++slot) {
      for (std::uint64_t bits = 0; bits < 1U << states_[slot].free_shares.size(); ++bits) {
        try_seat(role, slot, DeviceSet::from_bits(bits));
      }
    }
  }

  void try_seat(std::size_t role, std::size_t slot, DeviceSet devices) {
    const Request& request = gang_.roles[role].request;
    if (!suits(*cluster_.node_at(slot), devices, request)) return;
    const NodeState before = states_[slot];
    const Quantity share = devices.empty() ? 1 : request.devices[0].share;
    if (before.free.cpus() < request.resources.cpus()) return;
    if (before.with_free(devices, share) != devices) return;
    states_[slot].free -= request.resources;
    for (const std::size_t device : devices) states_[slot].free_shares[device] -= share;
    members_.push_back({role, {.node = cluster_.id_at(slot), .grants = {{devices, share}}}});
    seat_next();
    members_.pop_back();
    states_[slot] = before;
  }

  const Cluster& cluster_;
  const Gang& gang_;
  std::vector<NodeState> states_;
  std::vector<std::size_t> roles_;
  Members members_;
  std::size_t fewest_ = 0;
};

void add_arbitrary_nodes(Cluster& cluster, sim::Random& random) {
  for (std::size_t nodes = 2 + random.below(3); nodes > 0; --nodes) {
    NodeSpec spec{.name = 'n' + std::to_string(nodes),
                  .resources = {cpus(3 + random.below(6))},
                  .devices = gpus(static_cast<int>(1 + random.below(2)), "A") +
                             gpus(static_cast<int>(random.below(2)), "B")};
    if (random.below(5) != 0) spec.labels["rack"] = random.below(2) == 0 ? "x" : "y";
    Placement busy{.node = cluster.add_node(spec), .resources = {cpus(random.below(2))}};
    for (std::size_t device = 0; device < spec.devices.size(); ++device) {
      if (random.below(3) == 0)
        busy.grants.push_back({{device}, random.one_of(std::vector{0.3, 0.5, 1.0})});
    }
    REQUIRE(cluster.adopt(busy));
  }
}

Gang arbitrary_gang(sim::Random& random, std::size_t roles) {
  const std::vector<DeviceRequest> asks{gpu(0),
                                        gpu(1),
                                        gpu(1),
                                        gpu(2),
                                        gpu(0.5),
                                        gpu(0.3),
                                        gpu(0.7),
                                        gpu(0.5).on_each_of(2),
                                        gpu(1).of_model("B")};
  Gang gang{.spacing = random.one_of(std::vector{Spacing::pack, Spacing::pack, Spacing::pack,
                                                 Spacing::spread, Spacing::strict_pack,
                                                 Spacing::strict_spread}),
            .one_gpu_model = random.below(5) == 0,
            .required_level = random.below(3) == 0 ? "rack" : ""};
  for (std::size_t role = 0; role < roles; ++role) {
    const std::size_t count = 1 + random.below(roles == 1 ? 5 : 2);
    gang.roles.push_back(
        {.request = {.resources = {cpus(1 + random.below(3))}, .devices = random.one_of(asks)},
         .count = count,
         .max_count = count + (role == 0 && random.below(3) == 0 ? 2 : 0),
         .equal_per_node = random.below(4) == 0});
  }
  return gang;
}

/// The most members of the first role with which the gang fits; 0 if it does not.
std::size_t most_that_fit(const Cluster& cluster, const Gang& gang, bool idle) {
  std::vector<std::size_t> counts;
  counts.reserve(gang.roles.size());
  for (const Role& role : gang.roles) counts.push_back(role.most());
  for (; counts[0] >= gang.roles[0].count; --counts[0]) {
    if (BruteForce{cluster, gang, idle}.fewest_nodes(counts) != 0) return counts[0];
  }
  return 0;
}

void check_is_sound(const Cluster& cluster, const Gang& gang, const Members& members) {
  REQUIRE(keeps_rules(cluster, gang, members, true));
  std::vector<std::size_t> counts(gang.roles.size());
  for (const Member& member : members) {
    ++counts[member.role];
    const Request& request = gang.roles[member.role].request;
    REQUIRE(member.placement.resources == request.resources);
    REQUIRE(suits(cluster.node(member.placement.node), member.placement.devices(), request));
  }
  for (std::size_t role = 0; role < counts.size(); ++role) {
    REQUIRE(counts[role] >= gang.roles[role].count);
    REQUIRE(counts[role] <= gang.roles[role].most());
  }
}

}  // namespace

TEST_CASE("A gang is placed exactly when brute force finds a fit, and 'never' is right") {
  const std::size_t roles = GENERATE(1U, 2U, 3U);
  std::size_t placed_count = 0;
  constexpr std::uint64_t seeds = 400;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(roles, seed);
    sim::Random random{seed};
    GangRig rig{{"rack"}};
    add_arbitrary_nodes(rig.cluster, random);
    const Gang gang = arbitrary_gang(random, roles);
    const std::size_t most = most_that_fit(rig.cluster, gang, false);
    const auto placed = rig.place(gang);
    REQUIRE(static_cast<bool>(placed) == (most != 0));
    if (!placed) {
      REQUIRE(placed.refusal().is_permanent() == (most_that_fit(rig.cluster, gang, true) == 0));
      continue;
    }
    ++placed_count;
    check_is_sound(rig.cluster, gang, *placed);
    if (roles == 1) REQUIRE(placed->size() == most);
    REQUIRE(rig.cluster.commit(plan_of(*placed)));
  }
  CHECK(placed_count > seeds / 8);
  CHECK(placed_count < seeds * 7 / 8);
}

TEST_CASE("Identical members are packed on as few nodes as brute force needs") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    sim::Random random{seed};
    GangRig rig;
    add_arbitrary_nodes(rig.cluster, random);
    Gang gang = arbitrary_gang(random, 1);
    gang.spacing = Spacing::pack;
    gang.required_level.clear();
    const auto placed = rig.place(gang);
    if (!placed) continue;
    std::set<NodeId> nodes;
    for (const Member& member : *placed) nodes.insert(member.placement.node);
    REQUIRE(nodes.size() == BruteForce{rig.cluster, gang, false}.fewest_nodes({placed->size()}));
  }
}

TEST_CASE("A placer that catches up as nodes move decides as a new one does") {
  std::size_t placed = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    sim::Random random{seed};
    GangRig rig{{"rack"}};
    GangPlacer eager{rig.cluster, {.levels = {"rack"}}};
    add_arbitrary_nodes(rig.cluster, random);
    for (int round = 0; round < 10; ++round) {
      const NodeId node = rig.cluster.id_at(random.below(rig.cluster.slot_count()));
      NodeSpec moved = rig.cluster.node(node).spec();
      moved.labels["rack"] = std::to_string(random.below(4));
      REQUIRE_FALSE(rig.cluster.resize_node(node, moved));
      eager.catch_up();
      if (random.below(2) == 0) continue;
      const Gang gang = arbitrary_gang(random, 1);
      const auto members = eager.try_place(gang);
      REQUIRE(members == GangPlacer{rig.cluster, {.levels = {"rack"}}}.try_place(gang));
      if (members) ++placed;
    }
  }
  CHECK(placed > 50);
}

TEST_CASE("Gangs that come, lose members and go stay sound, and the index follows the scan") {
  std::size_t repairs = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    sim::Random random{seed};
    GangRig rig{{"rack"}};
    add_arbitrary_nodes(rig.cluster, random);
    for (int round = 0; round < 20; ++round) {
      const NodeId node = rig.cluster.id_at(random.below(rig.cluster.slot_count()));
      NodeSpec moved = rig.cluster.node(node).spec();
      moved.labels["rack"] = std::to_string(random.below(2) == 0 ? 0 : round);
      REQUIRE_FALSE(rig.cluster.resize_node(node, moved));

      const Gang gang = arbitrary_gang(random, 1 + random.below(2));
      if (!rig.place(gang)) continue;
      Members members = rig.start(gang);
      const std::size_t lost = random.below(members.size());
      rig.cluster.release(rig.last_ids[lost]);
      members.erase(members.begin() + static_cast<std::ptrdiff_t>(lost));

      // The lost member's own place is free, so there is always a way.
      const Members added = *rig.grow(gang, members);
      members.insert(members.end(), added.begin(), added.end());
      check_is_sound(rig.cluster, gang, members);
      REQUIRE_FALSE(find_conflict(rig.cluster, plan_of(added)));
      ++repairs;
      for (const AllocationId id : rig.last_ids) rig.cluster.release(id);
    }
  }
  CHECK(repairs > 200);
}

}  // namespace accelsched::testing
