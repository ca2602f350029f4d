#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include <accelsched/placement/policy.hpp>

namespace accelsched::detail {

/// The measure behind `Fgd`, worked out for all the typical requests at once as columns of a table.
class Fragmentation {
 public:
  Fragmentation(std::span<const Request> workload, std::string kind, std::size_t coverage_percent)
      : kind_(std::move(kind)) {
    keep_typical_shapes(workload, coverage_percent);
    // The published score is floor(100 / (1 + exp(-drop))). Each threshold is the least drop that
    // scores `step`, so that scoring needs no `exp`.
    for (std::size_t step = 1; step <= thresholds_.size(); ++step) {
      const double odds = static_cast<double>(step) / static_cast<double>(100 - step);
      thresholds_[step - 1] = std::ceil(std::log(odds) * whole() * total_weight());
    }
  }

  Score score(const Candidate& candidate) {
    const Hardware& hardware = candidate.hardware();
    const double drop = weighted_fragmentation(hardware, candidate.state()) -
                        weighted_fragmentation(hardware, candidate.state_after());
    return std::upper_bound(thresholds_.begin(), thresholds_.end(), drop) - thresholds_.begin();
  }

  /// The published measure for one node, in devices.
  double in_devices(const Hardware& hardware, const NodeState& state) {
    return weighted_fragmentation(hardware, state) / whole() / total_weight();
  }

 private:
  // One row for each typical shape. The values are whole numbers whose sums stay below 2^53, so
  // the arithmetic is exact and every build agrees, however it is vectorised.
  using Column = Eigen::ArrayXd;
  static constexpr std::size_t max_total_weight = 1U << 17U;

  static constexpr double whole() { return Quantity::units_per_whole; }
  static double units(Quantity amount) { return static_cast<double>(amount.units()); }
  [[nodiscard]] double total_weight() const { return std::max(weights_.sum(), 1.0); }

  void keep_typical_shapes(std::span<const Request> workload, std::size_t coverage_percent) {
    using Key = std::tuple<Quantity, std::size_t, Quantity, Bytes, std::vector<std::string>>;
    std::map<Key, std::size_t> seen;
    for (const Request& request : workload) {
      const DeviceRequest* asked = request.devices.find(kind_);
      const DeviceRequest& part = asked != nullptr ? *asked : DeviceRequest{.count = 0};
      ++seen[{request.resources.cpus(), part.count, part.share, part.memory, part.models}];
    }
    std::vector<std::pair<Key, std::size_t>> shapes(seen.begin(), seen.end());
    std::stable_sort(shapes.begin(), shapes.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });

    const auto wanted = workload.size() * coverage_percent;
    std::size_t covered = 0;
    std::size_t kept = 0;
    while (100 * covered < wanted) covered += shapes[kept++].second;
    for (Column* column : {&weights_, &cpus_, &counts_, &usable_, &ready_}) {
      column->resize(static_cast<Eigen::Index>(kept));
    }
    const std::size_t divisor = covered / max_total_weight + 1;
    for (Eigen::Index row = 0; row < weights_.size(); ++row) {
      const auto& [key, tasks] = shapes[static_cast<std::size_t>(row)];
      const auto& [cpus, count, share, memory, models] = key;
      const std::size_t weight = (tasks + divisor - 1) / divisor;
      weights_[row] = static_cast<double>(weight);
      cpus_[row] = units(cpus);
      counts_[row] = static_cast<double>(count);
      typical_.push_back({kind_, count, share, memory, models});
    }
  }

  /// The share of such a device that each shape needs: more than 1 if it cannot use one.
  const Column& needs_on(const DeviceGroup& group) {
    if (const auto known = needs_.find(group.type); known != needs_.end()) return known->second;
    Column need(weights_.size());
    std::transform(typical_.begin(), typical_.end(), need.data(), [&](const DeviceRequest& part) {
      return units(part.count > 0 ? share_needed(part, group).value_or(2) : 2);
    });
    return needs_[group.type] = std::move(need);
  }

  double weighted_fragmentation(const Hardware& hardware, const NodeState& state) {
    double all_free = 0;
    usable_.setZero();
    ready_.setZero();
    for (const DeviceGroup& group : hardware.groups()) {
      if (group.kind != kind_) continue;
      const Column& needs = needs_on(group);
      const auto add = [&](double free, double devices) {
        ready_ += at_most(needs, free) * devices;
        usable_ += at_most(needs, free) * (free * devices);
        all_free += free * devices;
      };
      const DeviceSet idle = state.with_free(group.healthy, 1);
      if (!idle.empty()) add(whole(), static_cast<double>(idle.size()));
      for (const std::size_t device : group.healthy - idle) {
        if (!state.free_shares[device].is_zero()) add(units(state.free_shares[device]), 1);
      }
    }
    const auto fits = at_most(cpus_, units(state.free.cpus())) * at_most(counts_ - ready_, 0);
    return (weights_ * (all_free - usable_ * fits)).sum();
  }

  /// 1 where a whole number is at most `limit`, else 0. It is written as arithmetic because Eigen
  /// does not vectorise comparisons.
  template <class Values>
  static auto at_most(const Values& values, double limit)
      -> std::remove_const_t<decltype((limit - values + 1.0).max(0.0).min(1.0))> {
    return (limit - values + 1.0).max(0.0).min(1.0);
  }

  std::string kind_;
  std::vector<DeviceRequest> typical_;
  Column weights_;
  Column cpus_;
  Column counts_;
  Column usable_;  // scratch
  Column ready_;   // scratch
  std::unordered_map<std::uint64_t, Column> needs_;
  std::array<double, 99> thresholds_{};
};

}  // namespace accelsched::detail
