#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/placement/detail/evaluate.hpp>
#include <accelsched/placement/detail/gang/terrain.hpp>
#include <accelsched/placement/detail/room.hpp>

namespace accelsched::detail {

/// Gives devices to identical members on one node.
class Seating {
 public:
  Seating(const Terrain& terrain, std::size_t slot, const Node& node, const NodeState& state,
          const Shape& shape)
      : terrain_(terrain), slot_(slot), node_(node), state_(state), shape_(shape) {}

  /// How many members fit and pass the filter.
  [[nodiscard]] std::size_t room() const {
    const std::size_t most = headroom(shape_, hardware(), state_).tasks;
    if (most == 0 || !terrain_.has_filter()) return most;
    std::vector<DeviceSet> seats;
    if (!seat_together(most, seats)) seat_one_by_one(most, seats);
    return seats.size();
  }

  /// Appends each member's devices. `count` is at most `room()`.
  void seat(std::size_t count, std::vector<DeviceSet>& seats) const {
    const std::size_t before = seats.size();
    if (seat_together(count, seats)) return;
    // A filter that cares about position: take the first of the seats that `room` counted.
    if (!seat_together(headroom(shape_, hardware(), state_).tasks, seats)) {
      seat_one_by_one(count, seats);
    }
    if (seats.size() < before + count) throw Error("a filter changed its mind within an epoch");
    seats.resize(before + count);
  }

 private:
  [[nodiscard]] const Hardware& hardware() const { return node_.hardware(); }

  /// Appends nothing if the filter objects to any member.
  bool seat_together(std::size_t count, std::vector<DeviceSet>& seats) const {
    const std::size_t before = seats.size();
    seats.resize(before + count);
    const std::span<DeviceSet> added{seats.data() + before, count};
    for (const DeviceRequest& request : shape_.devices) {
      request.share == 1 ? give_whole(request, added) : give_shares(request, added);
    }
    if (!terrain_.has_filter() || all_pass(added)) return true;
    seats.resize(before);
    return false;
  }

  /// The members talk to each other, so their devices are chosen as one set and then dealt out.
  void give_whole(const DeviceRequest& request, std::span<DeviceSet> seats) const {
    DeviceSet pool;
    for (const DeviceGroup& group : hardware().groups()) {
      if (suits(group, request)) pool |= state_.with_free(group.healthy, 1);
    }
    if (pool.size() > request.count * seats.size()) {
      const DeviceRequest all = request.on_each_of(request.count * seats.size());
      pool = DeviceChoice{all, hardware(), state_, pool}.fullest();
    }
    for (DeviceSet& seat : seats) {
      const DeviceSet given = request.count == 1
                                  ? pool.first(1)
                                  : DeviceChoice{request, hardware(), state_, pool}.fullest();
      seat |= given;
      pool = pool - given;
    }
  }

  void give_shares(const DeviceRequest& request, std::span<DeviceSet> seats) const {
    NodeState state = state_;
    const auto after = [&](DeviceSet given) {
      NodeState next = state;
      for (const std::size_t device : given) {
        next.free_shares[device] -= share_on(hardware().group_of(device), request);
      }
      return next;
    };
    std::size_t waiting = seats.size();
    for (DeviceSet& seat : seats) {
      const ShareCounts counts = share_counts(request, hardware(), state);
      DeviceSet pool;
      for (const std::size_t device : hardware().healthy()) {
        if (counts[device] != 0) pool.insert(device);
      }
      DeviceSet given = DeviceChoice{request, hardware(), state, pool}.fullest();
      if (--waiting > headroom_in(request, hardware(), after(given))) {
        given = roomiest(pool, counts, request.count);
      }
      seat |= given;
      state = after(given);
    }
  }

  /// Taking these never costs a later member its place.
  static DeviceSet roomiest(DeviceSet pool, const ShareCounts& counts, std::size_t count) {
    DeviceSet chosen;
    while (chosen.size() < count) {
      const DeviceSet rest = pool - chosen;
      std::size_t best = *rest.begin();
      for (const std::size_t device : rest) best = counts[device] > counts[best] ? device : best;
      chosen.insert(best);
    }
    return chosen;
  }

  [[nodiscard]] bool all_pass(std::span<const DeviceSet> seats) const {
    NodeState state = state_;
    for (const DeviceSet devices : seats) {
      StateMemo memo;
      const Site site{hardware(), state, memo, &node_, terrain_.id_at(slot_)};
      if (terrain_.check(Candidate{shape_, site, devices})) return false;
      take(state, placement_on(hardware(), shape_, devices));
    }
    return true;
  }

  void seat_one_by_one(std::size_t count, std::vector<DeviceSet>& seats) const {
    NodeState state = state_;
    TerrainPolicy policy{terrain_};
    for (; count > 0; --count) {
      StateMemo memo;
      const auto offer =
          evaluate(policy, shape_, Site{hardware(), state, memo, &node_, terrain_.id_at(slot_)});
      if (!offer) return;
      seats.push_back(offer->devices);
      take(state, placement_on(hardware(), shape_, offer->devices));
    }
  }

  const Terrain& terrain_;
  std::size_t slot_;
  const Node& node_;
  const NodeState& state_;
  Shape shape_;
};

}  // namespace accelsched::detail
