#pragma once

#include <optional>
#include <unordered_map>

#include <accelsched/cluster/hardware.hpp>
#include <accelsched/cluster/placement.hpp>
#include <accelsched/resource/totals.hpp>

namespace accelsched::detail {

enum class Entry : bool { add, subtract };

inline void book(Totals& totals, Entry entry, std::string_view name, Amount amount) {
  entry == Entry::add ? totals.add(name, amount) : totals.subtract(name, amount);
}

inline void book(Totals& totals, Entry entry, const ResourceVector& resources) {
  resources.for_each([&](auto name, Amount amount) { book(totals, entry, name, amount); });
}

inline void book(Totals& totals, Entry entry, const Hardware& hardware) {
  book(totals, entry, hardware.capacity());
  for (const DeviceGroup& group : hardware.groups()) {
    book(totals, entry, group.kind, Quantity{group.members.size()});
  }
}

inline void book(Totals& totals, Entry entry, const Placement& placement,
                 const Hardware& hardware) {
  book(totals, entry, placement.resources);
  for (const DeviceGrant& grant : placement.grants) {
    for (const DeviceGroup& group : hardware.groups()) {
      const DeviceSet devices = grant.devices & group.members;
      if (!devices.empty()) book(totals, entry, group.kind, grant.share * devices.size());
    }
  }
}

/// Who holds how much. An owner that holds nothing takes no memory.
class Accounts {
 public:
  void charge(const Allocation& allocation, const Hardware& hardware) {
    Account& account = by_owner_[allocation.terms.owner];
    ++account.allocations;
    book(account.held, Entry::add, allocation.placement, hardware);
    book(allocated_, Entry::add, allocation.placement, hardware);
  }

  void refund(const Allocation& allocation, const Hardware& hardware) {
    const auto found = by_owner_.find(allocation.terms.owner);
    book(found->second.held, Entry::subtract, allocation.placement, hardware);
    book(allocated_, Entry::subtract, allocation.placement, hardware);
    if (--found->second.allocations == 0) by_owner_.erase(found);
  }

  [[nodiscard]] const Totals& allocated() const { return allocated_; }

  [[nodiscard]] Totals held_by(OwnerId owner) const {
    const auto found = by_owner_.find(owner);
    return found != by_owner_.end() ? found->second.held : Totals{};
  }

 private:
  struct Account {
    Totals held;
    std::size_t allocations = 0;
  };

  Totals allocated_;
  std::unordered_map<OwnerId, Account> by_owner_;
};

}  // namespace accelsched::detail
