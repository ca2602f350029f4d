#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/detail/fit.hpp>

namespace accelsched::detail {

/// Four numbers that bound what a state can take, or what a shape needs. Comparing them rules out
/// most of a busy cluster without touching it; what passes still takes the fit test.
struct alignas(16) Room {
  float cpus = -1;  // by default, room for nothing
  float memory = 0;
  float largest_share = 0;
  float whole_devices = 0;

  // Conversion to float keeps order, so rounding can only let too much pass.
  static Room in(const Hardware& hardware, const NodeState& state) {
    if (state.cordoned) return {};
    Quantity largest;
    int whole = 0;
    for (const std::size_t device : hardware.healthy()) {
      largest = std::max(largest, state.free_shares[device]);
      whole += state.free_shares[device] == 1 ? 1 : 0;
    }
    return of(state.free, largest, static_cast<std::size_t>(whole));
  }

  static Room needed_by(const Shape& shape) {
    Quantity largest;
    std::size_t whole = 0;
    for (const DeviceRequest& request : shape.devices) {
      largest = std::max({largest, request.share, Quantity::from_units(1)});
      whole += request.share == 1 ? request.count : 0;
    }
    return of(shape.resources, largest, whole);
  }

  [[nodiscard]] bool covers(const Room& need) const {
    using Lanes = float __attribute__((vector_size(16)));
    const auto short_of = std::bit_cast<std::array<std::uint64_t, 2>>(std::bit_cast<Lanes>(*this) <
                                                                      std::bit_cast<Lanes>(need));
    return (short_of[0] | short_of[1]) == 0;
  }

 private:
  static Room of(const ResourceVector& scalars, Quantity largest, std::size_t whole) {
    return {static_cast<float>(scalars.cpus().units()),
            static_cast<float>(scalars.memory().units()), static_cast<float>(largest.units()),
            static_cast<float>(whole)};
  }
};

/// The cohorts on offer, oldest first. Their rooms lie side by side, so that finding the few new
/// ones that may suit a shape is a pass of vector comparisons over contiguous memory.
template <class = Deferred>
class BasicOfferLog {
 public:
  using Cursor = std::uint64_t;

  void offer(std::uint32_t cohort, const Room& room) {
    if (cohort >= positions_.size()) positions_.resize(cohort + 1, none);
    withdraw(cohort);
    if (withdrawn_ > 16 + offers_.size() / 4) compact();
    rooms_.resize(offers_.size() + 1);
    offers_.push_back({++now_, cohort});
    rooms_.back() = room;
    positions_[cohort] = static_cast<std::uint32_t>(offers_.size() - 1);
  }

  void withdraw(std::uint32_t cohort) {
    if (cohort >= positions_.size() || positions_[cohort] == none) return;
    offers_[positions_[cohort]].cohort = none;
    rooms_[positions_[cohort]] = {};
    positions_[cohort] = none;
    ++withdrawn_;
  }

  /// Visits the cohorts offered after `since` whose room covers `need`. Each is announced
  /// a little ahead, so that it can be fetched from memory meanwhile. Returns the next cursor.
  template <class Announce, class Visit>
  Cursor visit_since(Cursor since, const Room& need, Announce&& announce, Visit&& visit) const {
    // No more offers can have come than ticks have passed.
    const auto recent = static_cast<std::ptrdiff_t>(std::min<Cursor>(now_ - since, offers_.size()));
    auto first = offers_.end() - recent;
    if (first != offers_.end() && first->made <= since) {
      first = std::partition_point(first, offers_.end(),
                                   [&](const Entry& entry) { return entry.made <= since; });
    }
    for (auto block = static_cast<std::size_t>(first - offers_.begin()); block < offers_.size();
         block += 64) {
      const std::size_t size = std::min<std::size_t>(64, offers_.size() - block);
      std::uint64_t passed = 0;
      for (std::size_t at = 0; at < size; ++at) {
        passed |= static_cast<std::uint64_t>(rooms_[block + at].covers(need)) << at;
      }
      const auto for_each_passed = [&](auto& use) {
        for (std::uint64_t rest = passed; rest != 0; rest &= rest - 1) {
          use(offers_[block + static_cast<std::size_t>(std::countr_zero(rest))].cohort);
        }
      };
      for_each_passed(announce);
      for_each_passed(visit);
    }
    return now_;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Entry {
    Cursor made;
    std::uint32_t cohort;
  };

  void compact() {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < offers_.size(); ++at) {
      if (offers_[at].cohort == none) continue;
      positions_[offers_[at].cohort] = static_cast<std::uint32_t>(kept);
      rooms_[kept] = rooms_[at];
      offers_[kept++] = offers_[at];
    }
    offers_.resize(kept);
    withdrawn_ = 0;
  }

  std::vector<Room> rooms_;
  std::vector<Entry> offers_;
  std::vector<std::uint32_t> positions_;  // by cohort
  std::size_t withdrawn_ = 0;
  Cursor now_ = 0;
};
using OfferLog = BasicOfferLog<>;

}  // namespace accelsched::detail
