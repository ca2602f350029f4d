#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/cluster/node_state.hpp>
#include <accelsched/scheduling/lending.hpp>

namespace accelsched::detail {

/// Names one resource, or one device, of a node. For a device, `resource` is its kind.
struct ResourceKey {
  std::string resource{};
  Unit unit = Unit::billionths;
  std::optional<std::size_t> device{};

  friend bool operator==(const ResourceKey&, const ResourceKey&) = default;
};

/// Calls `visit(key, units)` for each resource and device of the placement.
template <class Visit>
void for_each_amount(const Placement& placement, const Hardware& hardware, Visit visit) {
  placement.resources.for_each([&](std::string_view name, Amount amount) {
    visit(ResourceKey{std::string(name), amount.unit()}, amount.units());
  });
  for (const std::size_t device : placement.devices()) {
    visit(ResourceKey{hardware.group_of(device).kind, Unit::billionths, device},
          placement.share_of(device).units());
  }
}

/// Adds to one resource or device of the placement. `units` may be negative.
inline void add_to(Placement& placement, const ResourceKey& key, std::int64_t units) {
  if (!key.device) {
    return placement.resources.set(
        {key.resource,
         Amount::from_units(placement.resources.units_of(key.resource) + units, key.unit)});
  }
  const DeviceSet device{*key.device};
  const Quantity share = Quantity::from_units(placement.share_of(*key.device).units() + units);
  auto& grants = placement.grants;
  for (DeviceGrant& grant : grants)
    grant.devices = grant.share == share ? grant.devices | device : grant.devices - device;
  if (!share.is_zero() && !placement.devices().includes(device)) grants.push_back({device, share});
  grants.erase(std::remove_if(grants.begin(), grants.end(),
                              [](const DeviceGrant& grant) { return grant.devices.empty(); }),
               grants.end());
}

inline bool is_empty(const Placement& placement) {
  return placement.resources.empty() && placement.grants.empty();
}

/// Takes every other device out of the placement.
inline void keep_only(Placement& placement, DeviceSet devices) {
  for (const std::size_t device : placement.devices() - devices) {
    add_to(placement, {.device = device}, -placement.share_of(device).units());
  }
}

/// The placement's amounts as what is free on a node, so that the fit test can be used on them.
inline NodeState as_state(const Placement& placement, const Hardware& hardware) {
  NodeState state{.free = placement.resources};
  for (std::size_t device = 0; device < hardware.device_count(); ++device)
    state.free_shares.push_back(placement.share_of(device));
  return state;
}

/// Owns the record of what each firm allocation could lend, and to whom it has. `Lender` decides.
class Loans {
 public:
  /// What one borrower has of a `Stock`.
  struct Part {
    AllocationId borrower;
    std::int64_t units;
  };

  /// One resource, or one device, of one lender. It holds `held`, of which the estimator has called
  /// `slack` lendable.
  struct Stock {
    AllocationId lender{};
    ResourceKey key{};
    std::int64_t held = 0;
    Time since{};
    std::int64_t slack = 0;
    std::vector<UseReading> readings{};
    std::vector<Part> parts{};

    [[nodiscard]] std::int64_t lent() const {
      std::int64_t sum = 0;
      for (const Part& part : parts) sum += part.units;
      return sum;
    }
    /// By the latest sample.
    [[nodiscard]] std::int64_t unused() const {
      return held - (readings.empty() ? 0 : readings.back().used);
    }
    /// What could be lent now.
    [[nodiscard]] std::int64_t spare() const {
      return std::max<std::int64_t>(std::min(slack, unused()) - lent(), 0);
    }
  };

  /// A loan that has lost its lender.
  struct Orphan {
    ResourceKey key;
    Part part;
  };

  [[nodiscard]] const std::vector<Stock>& on(std::size_t slot) const {
    return slot < rows_.size() ? rows_[slot].stocks : none_;
  }
  std::vector<Stock>& on(std::size_t slot) { return row(slot).stocks; }

  /// While its slack is in an offer, a node lends to nobody else.
  [[nodiscard]] bool is_on_offer(std::size_t slot) const {
    return slot < rows_.size() && rows_[slot].is_on_offer;
  }
  void set_on_offer(std::size_t slot, bool is_on_offer) { row(slot).is_on_offer = is_on_offer; }

  [[nodiscard]] Slack slack_on(NodeId node) const {
    Slack slack{{.node = node}, {.node = node}};
    for (const Stock& stock : on(node.slot)) {
      add_to(slack.lent, stock.key, stock.lent());
      add_to(slack.unlent, stock.key, stock.spare());
    }
    return slack;
  }

  /// Lends as much of `wanted` as there is, from the tightest lender that has it all or else from
  /// the largest ones. Returns what is still missing.
  std::int64_t lend(std::size_t slot, const ResourceKey& key, Part wanted) {
    while (wanted.units > 0) {
      Stock* best = nullptr;
      const auto merit = [&](const Stock& stock) {
        return stock.spare() >= wanted.units ? std::pair{1, -stock.spare()}
                                             : std::pair{0, stock.spare()};
      };
      for (Stock& stock : on(slot)) {
        if (stock.key == key && stock.spare() > 0 &&
            (best == nullptr || merit(stock) > merit(*best)))
          best = &stock;
      }
      if (best == nullptr) break;
      best->parts.push_back({wanted.borrower, std::min(best->spare(), wanted.units)});
      wanted.units -= best->parts.back().units;
    }
    return wanted.units;
  }

  /// Forgets the allocation as borrower and as lender. Other lenders take over its loans where they
  /// can, and the rest is returned.
  std::vector<Orphan> forget(std::size_t slot, AllocationId id) {
    std::vector<Orphan> orphans;
    for (Stock& stock : on(slot)) {
      std::erase_if(stock.parts, [id](const Part& part) { return part.borrower == id; });
      if (stock.lender != id) continue;
      for (const Part& part : stock.parts) orphans.push_back({stock.key, part});
    }
    std::erase_if(on(slot), [id](const Stock& stock) { return stock.lender == id; });
    for (Orphan& orphan : orphans) orphan.part.units = lend(slot, orphan.key, orphan.part);
    std::erase_if(orphans, [](const Orphan& orphan) { return orphan.part.units == 0; });
    return orphans;
  }

  /// A node has been resized, and its devices may have other positions.
  void renumber(std::size_t slot, const Node& before, const Node& after) {
    for (Stock& stock : on(slot)) {
      std::optional<std::size_t>& device = stock.key.device;
      if (device) device = after.find_device(stock.key.resource, before.device(*device).address);
    }
  }

 private:
  struct Row {
    std::vector<Stock> stocks;
    bool is_on_offer = false;
  };

  Row& row(std::size_t slot) {
    if (slot >= rows_.size()) rows_.resize(slot + 1);
    return rows_[slot];
  }

  std::vector<Row> rows_;  // by slot
  std::vector<Stock> none_;
};

}  // namespace accelsched::detail
