#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include <accelsched/cluster/hardware.hpp>
#include <accelsched/cluster/placement.hpp>
#include <accelsched/detail/deferred.hpp>
#include <accelsched/detail/hash_index.hpp>
#include <accelsched/resource/totals.hpp>

namespace accelsched::detail {

enum class Entry : bool { add, subtract };

/// Enters things in `Totals`, which users only read. Adding is done wholly or not at all, and
/// subtracting what was added needs no memory.
class Bookkeeper {
 public:
  Bookkeeper(Totals& totals, Entry entry) : totals_(totals), entry_(entry) {}

  template <class = Deferred>
  void book(const Hardware& hardware) {
    book_all(hardware.capacity(), [&](auto visit) {
      for (const DeviceGroup& group : hardware.groups()) {
        visit(group.kind, Quantity{group.members.size()});
      }
    });
  }

  template <class = Deferred>
  void book(const Placement& placement, const Hardware& hardware) {
    book_all(placement.resources, [&](auto visit) {
      for (const DeviceGrant& grant : placement.grants) {
        for (const DeviceGroup& group : hardware.groups()) {
          const DeviceSet devices = grant.devices & group.members;
          if (!devices.empty()) visit(group.kind, grant.share * devices.size());
        }
      }
    });
  }

 private:
  static constexpr std::size_t few_names = 8;

  template <class Devices>
  void book_all(const ResourceVector& resources, Devices for_devices) {
    const auto for_names = [&](auto visit) {
      for (const Resource& named : resources.named()) visit(named.name, named.amount);
      for_devices(visit);
    };
    std::size_t booked = 0;
    try {
      for_names([&](std::string_view name, Amount amount) {
        enter(total_of(name), amount);
        ++booked;
      });
    } catch (...) {
      for_names([&](std::string_view name, Amount amount) {
        if (booked == 0) return;
        totals_.other(name) -= amount;
        --booked;
      });
      throw;
    }
    enter(totals_.cpus_, resources.cpus());
    enter(totals_.memory_, resources.memory());
  }

  void enter(Total& total, Amount amount) const {
    entry_ == Entry::add ? total += amount : total -= amount;
  }

  /// Names come and go with nodes, so those with nothing left make way for a new one.
  template <class = Deferred>
  Total& total_of(std::string_view name) {
    auto& others = totals_.others_;
    if (others.size() >= few_names && totals_.of(name).is_zero()) [[unlikely]] {
      const auto is_spent = [](const auto& other) { return other.total.is_zero(); };
      others.erase(std::remove_if(others.begin(), others.end(), is_spent), others.end());
    }
    return totals_.other(name);
  }

  Totals& totals_;
  Entry entry_;
};

/// Who holds how much. An owner that holds nothing gives up its row to the next.
template <class = Deferred>
class Accounts {
 public:
  /// If it throws, nothing has changed.
  void charge(OwnerId owner, const Placement& placement, const Hardware& hardware) {
    const auto known = row_of(owner);
    const std::uint32_t row = known ? *known : vacant_row();
    Account& account = accounts_[row];
    Bookkeeper{account.held, Entry::add}.book(placement, hardware);
    try {
      Bookkeeper{allocated_, Entry::add}.book(placement, hardware);
    } catch (...) {
      Bookkeeper{account.held, Entry::subtract}.book(placement, hardware);
      throw;
    }
    if (account.allocations++ != 0) return;
    by_owner_.insert(row, hash_of(owner));
    first_vacant_ = account.next_vacant;
  }

  /// Needs no memory.
  void refund(OwnerId owner, const Placement& placement, const Hardware& hardware) {
    const std::uint32_t row = *row_of(owner);
    Account& account = accounts_[row];
    Bookkeeper{account.held, Entry::subtract}.book(placement, hardware);
    Bookkeeper{allocated_, Entry::subtract}.book(placement, hardware);
    if (--account.allocations != 0) return;
    by_owner_.erase(row);
    account.next_vacant = std::exchange(first_vacant_, row);
  }

  [[nodiscard]] const Totals& allocated() const { return allocated_; }

  [[nodiscard]] Totals held_by(OwnerId owner) const {
    const auto row = row_of(owner);
    return row ? accounts_[*row].held : Totals{};
  }

 private:
  struct Account {
    Totals held;
    std::size_t allocations = 0;
    std::optional<std::uint32_t> next_vacant;
  };

  // Scrambling is one to one, so equal hashes are equal owners.
  static std::uint64_t hash_of(OwnerId owner) {
    return scramble(static_cast<std::uint64_t>(owner));
  }

  [[nodiscard]] std::optional<std::uint32_t> row_of(OwnerId owner) const {
    return by_owner_.find(hash_of(owner));
  }

  std::uint32_t vacant_row() {
    if (!first_vacant_) {
      const auto row = static_cast<std::uint32_t>(accounts_.size());
      by_owner_.make_room_for(row);
      accounts_.emplace_back();
      first_vacant_ = row;
    }
    return *first_vacant_;
  }

  Totals allocated_;
  std::vector<Account> accounts_;
  std::optional<std::uint32_t> first_vacant_;
  HashIndex by_owner_;
};

}  // namespace accelsched::detail
