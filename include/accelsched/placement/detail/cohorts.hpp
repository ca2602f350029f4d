#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include <accelsched/detail/change_log.hpp>
#include <accelsched/detail/hash_index.hpp>
#include <accelsched/placement/detail/evaluate.hpp>

namespace accelsched::detail {

/// Four numbers that bound what a state can take, or what a shape needs. Comparing them rules out
/// most of a busy cluster without touching it; what passes still takes the fit test.
struct alignas(16) Room {
  float cpus = -1;  // by default, room for nothing
  float memory = 0;
  float largest_share = 0;
  float whole_devices = 0;

  // Conversion to float keeps order, so rounding can only let too much pass.
  static Room in(const Hardware& hardware, const NodeState& state) {
    if (state.cordoned) return {};
    Quantity largest;
    int whole = 0;
    for (const std::size_t device : hardware.healthy()) {
      largest = std::max(largest, state.free_shares[device]);
      whole += state.free_shares[device] == 1 ? 1 : 0;
    }
    return of(state.free, largest, static_cast<std::size_t>(whole));
  }

  static Room needed_by(const Shape& shape) {
    Quantity largest;
    std::size_t whole = 0;
    for (const DeviceRequest& request : shape.devices) {
      largest = std::max({largest, request.share, Quantity::from_units(1)});
      whole += request.share == 1 ? request.count : 0;
    }
    return of(shape.resources, largest, whole);
  }

  [[nodiscard]] bool covers(const Room& need) const {
    return std::min(std::min(cpus - need.cpus, memory - need.memory),
                    std::min(largest_share - need.largest_share,
                             whole_devices - need.whole_devices)) >= 0;
  }

 private:
  static Room of(const ResourceVector& scalars, Quantity largest, std::size_t whole) {
    return {static_cast<float>(scalars.cpus().units()),
            static_cast<float>(scalars.memory().units()), static_cast<float>(largest.units()),
            static_cast<float>(whole)};
  }
};

/// The nodes, grouped so that those with equal hardware in equal states are scored once.
class Cohorts {
 public:
  using Id = std::uint32_t;
  using Members = std::set<TieKey>;

  /// Changes when the cohort ends, or gains a member that beats its leader. Either makes the
  /// rankings' entries for it void. Losing a leader does not: they notice that as they read.
  using Version = std::uint32_t;

  /// What rankings read in their inner loops, kept apart from the bulky state.
  struct Head {
    TieKey leader{};
    Version version = 0;
  };

  /// Files a node under its present state.
  void file(TieKey key, const Node& node, const NodeState& state) {
    const std::uint64_t hash = hash_of(node.hardware(), state);
    const auto found = by_state_.find(hash, [&](Id id) {
      const Cohort& cohort = cohorts_[id];
      return cohort.state == state &&
             (cohort.sample.is(node) || cohort.sample.hardware() == node.hardware());
    });
    if (key.slot() >= seats_.size()) seats_.resize(key.slot() + 1);
    if (found && *found == seats_[key.slot()].cohort) return;
    const Id id = found ? *found : open(hash, node, state);

    Members& members = members_[id];
    auto handle = unseat(key.slot());  // moving the tree node saves an allocation
    const auto at = handle ? members.insert(std::move(handle)).position : members.insert(key).first;
    seats_[key.slot()] = {id, at};
    resized_.touch(id);
    if (at != members.begin()) return;
    heads_[id] = {key, heads_[id].version + 1};
    if (rooms_[id].cpus >= 0) offered_.touch(id);
  }

  void remove(std::size_t slot) {
    if (slot < seats_.size()) unseat(slot);
  }

  /// One more than the highest id. Some ids are vacant: they have no members and no room.
  [[nodiscard]] std::size_t id_count() const { return cohorts_.size(); }
  [[nodiscard]] std::size_t size() const { return cohorts_.size() - vacant_.size(); }

  [[nodiscard]] const Room& room(Id id) const { return rooms_[id]; }
  [[nodiscard]] const Head& head(Id id) const { return heads_[id]; }
  [[nodiscard]] const Members& members(Id id) const { return members_[id]; }
  [[nodiscard]] Site site(Id id) const {
    return {cohorts_[id].sample.hardware(), cohorts_[id].state};
  }

  /// Cohorts with a new version, which rankings must score.
  [[nodiscard]] const ChangeLog& offered() const { return offered_; }
  /// Cohorts that gained or lost a member, which tallies must count again.
  [[nodiscard]] const ChangeLog& resized() const { return resized_; }

 private:
  static constexpr Id none = UINT32_MAX;

  struct Cohort {
    Node sample;
    NodeState state;
  };

  struct Seat {
    Id cohort = none;
    Members::iterator at{};
  };

  static std::uint64_t hash_of(const Hardware& hardware, const NodeState& state) {
    Hasher hasher;
    hash_into(hasher.add(hardware.hash() + (state.cordoned ? 1 : 0)), state.free);
    for (const Quantity share : state.free_shares) hasher.add(share.units());
    return hasher.value();
  }

  Id open(std::uint64_t hash, const Node& node, const NodeState& state) {
    expect_within_capacity(node, state);
    if (vacant_.empty()) {
      const std::size_t ids = cohorts_.size() + 1;
      rooms_.resize(ids);
      heads_.resize(ids);
      members_.resize(ids);
      offered_.reserve(ids);
      resized_.reserve(ids);
      cohorts_.push_back({node, {}});
      vacant_.push_back(static_cast<Id>(ids - 1));
    }
    const Id id = vacant_.back();
    cohorts_[id].sample = node;
    cohorts_[id].state = state;
    by_state_.insert(id, hash);
    rooms_[id] = Room::in(node.hardware(), state);
    vacant_.pop_back();
    return id;
  }

  Members::node_type unseat(std::size_t slot) {
    const Id id = std::exchange(seats_[slot].cohort, none);
    if (id == none) return {};
    Members& members = members_[id];
    auto handle = members.extract(seats_[slot].at);
    resized_.touch(id);
    if (!members.empty()) {
      heads_[id].leader = *members.begin();
      return handle;
    }
    ++heads_[id].version;
    rooms_[id] = {};
    offered_.forget(id);
    by_state_.erase(id);
    vacant_.push_back(id);
    return handle;
  }

  // Growth must move the sets, not copy them, or the seats' iterators would dangle.
  static_assert(std::is_nothrow_move_constructible_v<Members>);

  std::vector<Cohort> cohorts_;
  std::vector<Members> members_;
  std::vector<Room> rooms_;
  std::vector<Head> heads_;
  std::vector<Id> vacant_;
  std::vector<Seat> seats_;  // by slot
  HashIndex by_state_;
  ChangeLog offered_;
  ChangeLog resized_;
};

}  // namespace accelsched::detail
