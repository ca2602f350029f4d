#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include <accelsched/cluster/device_links.hpp>
#include <accelsched/detail/deferred.hpp>

namespace accelsched {
namespace detail {

template <class = Deferred>
class LinkSearch {
 public:
  LinkSearch(const DeviceLinks& links, DeviceSet pool, std::size_t count, DeviceSet idle)
      : links_(links), pool_(pool), count_(count), idle_(idle) {
    for (const std::size_t device : pool& idle) ties_[device] = pull(device, idle);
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

  /// The set's own strength, then minus the strength that the idle devices lose with it.
  using Merit = std::pair<std::int64_t, std::int64_t>;

  [[nodiscard]] std::int64_t pull(std::size_t device, DeviceSet others) const {
    std::int64_t sum = 0;
    for (const std::size_t other : others) sum += links_.strength(device, other);
    return sum;
  }

  /// The merit of `set` once `device` has joined it.
  [[nodiscard]] Merit with(Merit merit, DeviceSet set, std::size_t device) const {
    const std::int64_t to_idle = pull(device, set & idle_);
    merit.first += to_idle + pull(device, set - idle_);
    if (idle_.contains(device)) merit.second -= ties_[device] - to_idle;
    return merit;
  }

  bool offer(DeviceSet set, Merit merit) {
    if (!best_.empty() && merit <= best_merit_) return false;
    best_ = set;
    best_merit_ = merit;
    return true;
  }

  void try_all(DeviceSet set, Merit merit, DeviceSet rest) {
    const std::size_t missing = count_ - set.size();
    if (missing == 0) return static_cast<void>(offer(set, merit));
    for (const std::size_t device : rest) {
      if (rest.size() < missing) return;
      rest = rest - DeviceSet{device};
      try_all(set | DeviceSet{device}, with(merit, set, device), rest);
    }
  }

  /// Grows a set from one device, each time by the device most strongly linked to it.
  void try_from(std::size_t seed) {
    std::array<std::int64_t, max_devices_per_node> pulls{};
    DeviceSet set;
    Merit merit;
    for (std::size_t next = seed; set.size() < count_;) {
      const std::size_t joined = next;
      merit = with(merit, set, joined);
      set.insert(joined);
      Merit strongest{-1, 0};
      for (const std::size_t device : pool_ - set) {
        pulls[device] += links_.strength(device, joined);
        if (Merit{pulls[device], -ties_[device]} <= strongest) continue;
        strongest = {pulls[device], -ties_[device]};
        next = device;
      }
    }
    offer(set, merit);
  }

  /// Takes the first exchange of one device that improves the best set.
  bool try_swaps() {
    for (const std::size_t out : best_) {
      const DeviceSet kept = best_ - DeviceSet{out};
      const Merit share = with({}, kept, out);
      const Merit merit{best_merit_.first - share.first, best_merit_.second - share.second};
      for (const std::size_t in : pool_ - best_) {
        if (offer(kept | DeviceSet{in}, with(merit, kept, in))) return true;
      }
    }
    return false;
  }

  const DeviceLinks& links_;
  DeviceSet pool_;
  std::size_t count_;
  DeviceSet idle_;
  std::array<std::int64_t, max_devices_per_node> ties_{};  // of each idle device to the others
  DeviceSet best_;
  Merit best_merit_;
};

}  // namespace detail

/// The `count` devices of `pool` with the greatest `DeviceLinks::strength`, or the whole pool if it
/// has no more. Of equal sets it takes the one that leaves `idle` best connected for later
/// requests, and then the lowest. It is exact for a pool of up to 8, and for one or two devices;
/// otherwise it grows a set from each device, and improves the best by exchanges.
template <class Late = detail::Deferred>
DeviceSet best_connected(const DeviceLinks& links, DeviceSet pool, std::size_t count,
                         DeviceSet idle) {
  if (count == 0 || pool.size() <= count) return pool.first(count);
  return detail::LinkSearch<Late>{links, pool, count, idle}.run();
}

/// For a pool that is all idle.
template <class Late = detail::Deferred>
DeviceSet best_connected(const DeviceLinks& links, DeviceSet pool, std::size_t count) {
  return best_connected<Late>(links, pool, count, pool);
}

}  // namespace accelsched
