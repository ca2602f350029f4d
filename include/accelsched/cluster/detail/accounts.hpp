#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <accelsched/cluster/hardware.hpp>
#include <accelsched/cluster/placement.hpp>
#include <accelsched/detail/config.hpp>
#include <accelsched/detail/hash_index.hpp>
#include <accelsched/resource/totals.hpp>

namespace accelsched::detail {

enum class Direction : bool { add, subtract };

/// Adds to or subtracts from `Totals`, which users can only read. An addition that throws has
/// changed nothing, and subtracting what was added does not allocate.
class TotalsUpdater {
 public:
  TotalsUpdater(Totals& totals, Direction direction) : totals_(totals), direction_(direction) {}

  void apply(const Hardware& hardware);

  void apply(const Placement& placement, const Hardware& hardware);

 private:
  static constexpr std::size_t few_names = 8;

  template <class Devices>
  void apply_all(const ResourceVector& resources, Devices for_devices);

  void enter(Total& total, Amount amount) const {
    direction_ == Direction::add ? total += amount : total -= amount;
  }

  /// The sum for a name. Names come and go with nodes, so those at zero are dropped to make room.
  Total& total_of(std::string_view name) {
    if (totals_.others_.size() >= few_names && totals_.of(name).is_zero()) [[unlikely]] {
      drop_names_at_zero();
    }
    return totals_.other(name);
  }
  void drop_names_at_zero();

  Totals& totals_;
  Direction direction_;
};

/// What each owner holds, and the sum over all owners. The row of an owner that holds nothing is
/// reused.
class Accounts {
 public:
  /// Adds a placement to the owner's account. If it throws, nothing has changed.
  void charge(OwnerId owner, const Placement& placement, const Hardware& hardware);

  /// Subtracts a placement that was charged. It does not allocate.
  void refund(OwnerId owner, const Placement& placement, const Hardware& hardware);

  [[nodiscard]] const Totals& allocated() const { return allocated_; }

  [[nodiscard]] Totals held_by(OwnerId owner) const;

 private:
  struct Account {
    Totals held;
    std::size_t allocations = 0;
    std::optional<std::uint32_t> next_vacant;
  };

  // `scramble` is one to one, so equal hashes mean equal owners.
  static std::uint64_t hash_of(OwnerId owner) {
    return scramble(static_cast<std::uint64_t>(owner));
  }

  [[nodiscard]] std::optional<std::uint32_t> row_of(OwnerId owner) const {
    return by_owner_.find(hash_of(owner));
  }

  std::uint32_t vacant_row();

  Totals allocated_;
  std::vector<Account> accounts_;
  std::optional<std::uint32_t> first_vacant_;
  HashIndex by_owner_;
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/cluster/detail/accounts.ipp>
#endif
