#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include <accelsched/detail/change_log.hpp>
#include <accelsched/detail/deferred.hpp>
#include <accelsched/detail/hash_index.hpp>
#include <accelsched/placement/detail/evaluate.hpp>
#include <accelsched/placement/detail/offer_log.hpp>

namespace accelsched::detail {

/// The nodes, grouped so that those with equal hardware in equal states are scored once.
template <class = Deferred>
class BasicCohorts {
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

  /// Files a node under its present state. The hardware is the `Roster`'s.
  void file(TieKey key, const Hardware& hardware, const NodeState& state) {
    const std::uint64_t hash = hash_of(hardware, state);
    const auto found = by_state_.find(hash, [&](Id id) {
      return cohorts_[id].hardware == &hardware && cohorts_[id].state == state;
    });
    if (key.slot() >= seats_.size()) seats_.resize(key.slot() + 1);
    if (found && *found == seats_[key.slot()].cohort) return;
    const Id id = found ? *found : open(hash, hardware, state);

    Members& members = members_[id];
    auto handle = unseat(key.slot());  // moving the tree node saves an allocation
    const auto at = handle ? members.insert(std::move(handle)).position : members.insert(key).first;
    seats_[key.slot()] = {id, at};
    resized_.touch(id);
    if (at != members.begin()) return;
    heads_[id] = {key, heads_[id].version + 1};
    offered_.offer(id, Room::in(hardware, state));
  }

  void remove(std::size_t slot) {
    if (slot < seats_.size()) unseat(slot);
  }

  /// One more than the highest id. Some ids are vacant: they have no members.
  [[nodiscard]] std::size_t id_count() const { return cohorts_.size(); }

  [[nodiscard]] const Head& head(Id id) const { return heads_[id]; }
  [[nodiscard]] const Members& members(Id id) const { return members_[id]; }
  [[nodiscard]] Site site(Id id, std::uint64_t epoch) const {
    const Cohort& cohort = cohorts_[id];
    return {*cohort.hardware, cohort.state, cohort.memo.as_of(epoch)};
  }

  void prefetch(Id id) const {
    const Cohort& cohort = cohorts_[id];
    __builtin_prefetch(&cohort.hardware);
    __builtin_prefetch(&cohort.state.free_shares);
    __builtin_prefetch(&cohort.state.cordoned);
    __builtin_prefetch(&cohort.memo.values);
    __builtin_prefetch(&heads_[id]);
  }

  template <class Visit>
  void census(Visit& visit) const {
    for (Id id = 0; id < cohorts_.size(); ++id) {
      const Cohort& cohort = cohorts_[id];
      if (!members_[id].empty()) visit(*cohort.hardware, cohort.state, members_[id].size());
    }
  }

  /// Cohorts with a new version, which rankings must score.
  [[nodiscard]] const OfferLog& offered() const { return offered_; }
  /// Cohorts that gained or lost a member, which tallies must count again.
  [[nodiscard]] const ChangeLog& resized() const { return resized_; }

 private:
  static constexpr Id none = UINT32_MAX;

  struct Cohort {
    const Hardware* hardware = nullptr;
    NodeState state{};
    mutable StateMemo memo{};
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

  Id open(std::uint64_t hash, const Hardware& hardware, const NodeState& state) {
    if (vacant_.empty()) {
      const std::size_t ids = cohorts_.size() + 1;
      heads_.resize(ids);
      members_.resize(ids);
      resized_.reserve(ids);
      cohorts_.emplace_back();
      vacant_.push_back(static_cast<Id>(ids - 1));
    }
    const Id id = vacant_.back();
    cohorts_[id].hardware = &hardware;
    cohorts_[id].state = state;
    cohorts_[id].memo = {};
    by_state_.insert(id, hash);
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
    offered_.withdraw(id);
    by_state_.erase(id);
    vacant_.push_back(id);
    return handle;
  }

  // Growth must move the sets, not copy them, or the seats' iterators would dangle.
  static_assert(std::is_nothrow_move_constructible_v<Members>);

  std::vector<Cohort> cohorts_;
  std::vector<Members> members_;
  std::vector<Head> heads_;
  std::vector<Id> vacant_;
  std::vector<Seat> seats_;  // by slot
  HashIndex by_state_;
  OfferLog offered_;
  ChangeLog resized_;
};
using Cohorts = BasicCohorts<>;

}  // namespace accelsched::detail
