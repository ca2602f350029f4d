#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <Eigen/Core>

#include <accelsched/cluster/device_links.hpp>

namespace accelsched::detail {

/// The search behind `best_connected`. It works on the matrix of link strengths, and allocates
/// nothing.
class LinkSearch {
 public:
  LinkSearch(const DeviceLinks& links, DeviceSet pool, std::size_t count, DeviceSet idle)
      : pool_(pool), count_(count), idle_(idle) {
    const auto size = static_cast<Eigen::Index>(std::bit_width((pool | idle).bits()));
    strengths_.setZero(size, size);
    ties_.setZero(size);
    DeviceSet rest = pool | idle;
    for (const std::size_t a : pool) {
      rest = rest - DeviceSet{a};
      for (const std::size_t b : rest) {
        strengths_(at(a), at(b)) = strengths_(at(b), at(a)) = links.strength(a, b);
      }
    }
    for (const std::size_t device : (pool & idle)) ties_[at(device)] = pull(device, idle);
  }

  DeviceSet run() {
    if (pool_.size() <= exact_up_to || count_ <= 2) {
      try_all({}, {}, pool_);
    } else {
      for (const std::size_t seed : pool_) try_from(seed);
      while (try_swaps()) continue;
    }
    return best_;
  }

 private:
  static constexpr std::size_t exact_up_to = 8;
  static constexpr int most = static_cast<int>(max_devices_per_node);

  // Both are indexed by a device's position, and have their storage inside them.
  using Matrix = Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic, 0, most, most>;
  using Vector = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1, 0, most, 1>;

  /// How good a set is: first its own strength, then minus the strength that the idle devices lose
  /// when it is taken.
  using Merit = std::pair<std::int64_t, std::int64_t>;

  static Eigen::Index at(std::size_t device) { return static_cast<Eigen::Index>(device); }

  /// The strength of the links between a device of the pool and some others.
  [[nodiscard]] std::int64_t pull(std::size_t device, DeviceSet others) const {
    std::int64_t sum = 0;
    for (const std::size_t other : others) sum += strengths_(at(other), at(device));
    return sum;
  }

  /// The merit of `set` once `device` has joined it.
  [[nodiscard]] Merit with(Merit merit, DeviceSet set, std::size_t device) const {
    const std::int64_t to_idle = pull(device, set & idle_);
    merit.first += to_idle + pull(device, set - idle_);
    if (idle_.contains(device)) merit.second -= ties_[at(device)] - to_idle;
    return merit;
  }

  bool keep_if_best(DeviceSet set, Merit merit) {
    if (!best_.empty() && merit <= best_merit_) return false;
    best_ = set;
    best_merit_ = merit;
    return true;
  }

  /// Tries every way to complete `set` from `rest`.
  void try_all(DeviceSet set, Merit merit, DeviceSet rest) {
    const std::size_t missing = count_ - set.size();
    if (missing == 0) return static_cast<void>(keep_if_best(set, merit));
    for (const std::size_t device : rest) {
      if (rest.size() < missing) return;
      rest = rest - DeviceSet{device};
      try_all(set | DeviceSet{device}, with(merit, set, device), rest);
    }
  }

  /// Grows a set from one device, each time by the device most strongly linked to the set.
  void try_from(std::size_t seed) {
    Vector pulls = Vector::Zero(ties_.size());  // of the set, on each device
    DeviceSet set;
    Merit merit;
    for (std::size_t next = seed; set.size() < count_;) {
      merit = with(merit, set, next);
      set.insert(next);
      pulls += strengths_.col(at(next));
      Merit strongest{-1, 0};
      for (const std::size_t device : pool_ - set) {
        const Merit own{pulls[at(device)], -ties_[at(device)]};
        if (own <= strongest) continue;
        strongest = own;
        next = device;
      }
    }
    keep_if_best(set, merit);
  }

  /// Takes the first exchange of one device that improves the best set.
  bool try_swaps() {
    for (const std::size_t out : best_) {
      const DeviceSet kept = best_ - DeviceSet{out};
      const Merit share = with({}, kept, out);
      const Merit merit{best_merit_.first - share.first, best_merit_.second - share.second};
      for (const std::size_t in : pool_ - best_) {
        if (keep_if_best(kept | DeviceSet{in}, with(merit, kept, in))) return true;
      }
    }
    return false;
  }

  DeviceSet pool_;
  std::size_t count_;
  DeviceSet idle_;
  Matrix strengths_;  // filled in for the pairs that include a device of the pool
  Vector ties_;       // of each idle device of the pool, to the other idle devices
  DeviceSet best_;
  Merit best_merit_;
};

}  // namespace accelsched::detail
