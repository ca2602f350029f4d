#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/node_state.hpp>
#include <accelsched/scheduling/lending.hpp>

namespace accelsched::detail {

/// One resource or one device of a node.
struct Gauge {
  std::string resource{};
  Unit unit = Unit::billionths;
  std::optional<std::size_t> device{};

  friend bool operator==(const Gauge&, const Gauge&) = default;
};

/// Calls `visit(gauge, units)` for each resource and device of the placement.
template <class Visit>
void for_each_gauge(const Placement& placement, const Hardware& hardware, Visit visit) {
  placement.resources.for_each([&](std::string_view name, Amount amount) {
    visit(Gauge{std::string(name), amount.unit()}, amount.units());
  });
  for (const std::size_t device : placement.devices()) {
    visit(Gauge{hardware.group_of(device).kind, Unit::billionths, device},
          placement.share_of(device).units());
  }
}

/// `units` may be negative.
inline void add_to(Placement& placement, const Gauge& gauge, std::int64_t units) {
  if (!gauge.device) {
    return placement.resources.set(
        {gauge.resource,
         Amount::from_units(placement.resources.units_of(gauge.resource) + units, gauge.unit)});
  }
  const DeviceSet device{*gauge.device};
  const Quantity share = Quantity::from_units(placement.share_of(*gauge.device).units() + units);
  auto& grants = placement.grants;
  for (DeviceGrant& grant : grants)
    grant.devices = grant.share == share ? grant.devices | device : grant.devices - device;
  if (!share.is_zero() && !placement.devices().includes(device)) grants.push_back({device, share});
  grants.erase(std::remove_if(grants.begin(), grants.end(),
                              [](const DeviceGrant& grant) { return grant.devices.empty(); }),
               grants.end());
}

inline bool is_nothing(const Placement& placement) {
  return placement.resources.empty() && placement.grants.empty();
}

inline void keep_only(Placement& placement, DeviceSet devices) {
  for (const std::size_t device : placement.devices() - devices) {
    add_to(placement, {.device = device}, -placement.share_of(device).units());
  }
}

/// The same amounts as a state, for the fit test.
inline NodeState as_state(const Placement& placement, const Hardware& hardware) {
  NodeState state{.free = placement.resources};
  for (std::size_t device = 0; device < hardware.device_count(); ++device)
    state.free_shares.push_back(placement.share_of(device));
  return state;
}

/// What each allocation could lend, and to whom it has.
class Loans {
 public:
  struct Part {
    AllocationId borrower;
    std::int64_t units;
  };

  /// One gauge of one lender.
  struct Stock {
    AllocationId lender{};
    Gauge gauge{};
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
    [[nodiscard]] std::int64_t unused() const {
      return held - (readings.empty() ? 0 : readings.back().used);
    }
    [[nodiscard]] std::int64_t spare() const {
      return std::max<std::int64_t>(std::min(slack, unused()) - lent(), 0);
    }
  };

  /// A loan that has lost its lender.
  struct Orphan {
    Gauge gauge;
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
      add_to(slack.lent, stock.gauge, stock.lent());
      add_to(slack.unlent, stock.gauge, stock.spare());
    }
    return slack;
  }

  /// Lends as much as it can, from one lender if it can. Returns what is still missing.
  std::int64_t lend(std::size_t slot, const Gauge& gauge, Part wanted) {
    while (wanted.units > 0) {
      Stock* best = nullptr;
      const auto merit = [&](const Stock& stock) {
        return stock.spare() >= wanted.units ? std::pair{1, -stock.spare()}
                                             : std::pair{0, stock.spare()};
      };
      for (Stock& stock : on(slot)) {
        if (stock.gauge == gauge && stock.spare() > 0 &&
            (best == nullptr || merit(stock) > merit(*best)))
          best = &stock;
      }
      if (best == nullptr) break;
      best->parts.push_back({wanted.borrower, std::min(best->spare(), wanted.units)});
      wanted.units -= best->parts.back().units;
    }
    return wanted.units;
  }

  /// Forgets the allocation as borrower and as lender. Returns what no other lender can take over.
  std::vector<Orphan> forget(std::size_t slot, AllocationId id) {
    std::vector<Orphan> orphans;
    for (Stock& stock : on(slot)) {
      std::erase_if(stock.parts, [id](const Part& part) { return part.borrower == id; });
      if (stock.lender != id) continue;
      for (const Part& part : stock.parts) orphans.push_back({stock.gauge, part});
    }
    std::erase_if(on(slot), [id](const Stock& stock) { return stock.lender == id; });
    for (Orphan& orphan : orphans) orphan.part.units = lend(slot, orphan.gauge, orphan.part);
    std::erase_if(orphans, [](const Orphan& orphan) { return orphan.part.units == 0; });
    return orphans;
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
