#pragma once

#include <optional>
#include <vector>

#include <accelsched/cluster/hardware.hpp>
#include <accelsched/cluster/placement.hpp>
#include <accelsched/detail/deferred.hpp>
#include <accelsched/detail/hash_index.hpp>
#include <accelsched/resource/totals.hpp>

namespace accelsched::detail {

enum class Entry : bool { add, subtract };

/// Enters things in `Totals`, which users only read.
class Bookkeeper {
 public:
  Bookkeeper(Totals& totals, Entry entry) : totals_(totals), entry_(entry) {}

  void book(const Hardware& hardware) {
    book(hardware.capacity());
    for (const DeviceGroup& group : hardware.groups()) {
      book(totals_.other(group.kind), Quantity{group.members.size()});
    }
  }

  void book(const Placement& placement, const Hardware& hardware) {
    book(placement.resources);
    for (const DeviceGrant& grant : placement.grants) {
      for (const DeviceGroup& group : hardware.groups()) {
        const DeviceSet devices = grant.devices & group.members;
        if (!devices.empty()) book(totals_.other(group.kind), grant.share * devices.size());
      }
    }
  }

 private:
  void book(Total& total, Amount amount) const {
    entry_ == Entry::add ? total += amount : total -= amount;
  }

  void book(const ResourceVector& resources) {
    book(totals_.cpus_, resources.cpus());
    book(totals_.memory_, resources.memory());
    for (const Resource& named : resources.named()) book(totals_.other(named.name), named.amount);
  }

  Totals& totals_;
  Entry entry_;
};

/// Who holds how much. An owner that holds nothing gives up its row to the next.
template <class = Deferred>
class Accounts {
 public:
  void charge(const Allocation& allocation, const Hardware& hardware) {
    const auto row = row_of(allocation.terms.owner);
    Account& account = accounts_[row ? *row : open(allocation.terms.owner)];
    ++account.allocations;
    Bookkeeper{account.held, Entry::add}.book(allocation.placement, hardware);
    Bookkeeper{allocated_, Entry::add}.book(allocation.placement, hardware);
  }

  void refund(const Allocation& allocation, const Hardware& hardware) {
    const std::uint32_t row = *row_of(allocation.terms.owner);
    Account& account = accounts_[row];
    Bookkeeper{account.held, Entry::subtract}.book(allocation.placement, hardware);
    Bookkeeper{allocated_, Entry::subtract}.book(allocation.placement, hardware);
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

  std::uint32_t open(OwnerId owner) {
    if (!first_vacant_) {
      accounts_.emplace_back();
      first_vacant_ = static_cast<std::uint32_t>(accounts_.size() - 1);
    }
    const std::uint32_t row = *first_vacant_;
    by_owner_.insert(row, hash_of(owner));
    first_vacant_ = accounts_[row].next_vacant;
    return row;
  }

  Totals allocated_;
  std::vector<Account> accounts_;
  std::optional<std::uint32_t> first_vacant_;
  HashIndex by_owner_;
};

}  // namespace accelsched::detail
