#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/policies/detail/request_mix.hpp>

namespace accelsched::detail {

/// The main requests for idle devices of one kind, and what room for each is worth.
///
/// Each has a lane in arrays of fixed length, so that the loops compile to vector instructions.
template <class = Deferred>
class BasicRoomPrices {
 public:
  static constexpr std::size_t lanes = 32;
  template <class Value>
  using Lanes = std::array<Value, lanes>;

  BasicRoomPrices(const RequestMix& mix, std::string_view kind) : scalars_(2 + mix.named().size()) {
    keep_heaviest(mix, kind);
    fill_lanes();
  }

  template <class Archive>
  static void fields(Archive& archive, auto& it) {
    archive(it.scalars_, it.kept_, it.prices_);
    Reader::expect(it.scalars_ <= max_scalars && it.kept_.size() <= lanes, "too many prices");
    if constexpr (Archive::reads) it.fill_lanes();
  }

  /// By lane.
  [[nodiscard]] std::span<const RequestMix::Demand> demands() const { return kept_; }

  /// How many of each would fit, given the idle devices that suit it and the free scalars.
  [[nodiscard]] Lanes<std::int32_t> room_in(const Lanes<std::int32_t>& idle,
                                            const Scalars& free) const {
    Lanes<float> room{};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      room[lane] = static_cast<float>(idle[lane]) * per_device_[lane];
    }
    for (std::size_t at = 0; at < scalars_; ++at) {
      const auto units = static_cast<float>(std::max<std::int64_t>(free[at], 1));
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const float allowed = units * per_unit_[at][lane];
        room[lane] = allowed < room[lane] ? allowed : room[lane];
      }
    }
    Lanes<std::int32_t> whole{};
    for (std::size_t lane = 0; lane < lanes; ++lane)
      whole[lane] = static_cast<std::int32_t>(room[lane]);
    return whole;
  }

  void set_pressure(std::size_t lane, double pressure) {
    const auto devices = static_cast<double>(kept_[lane].devices.count);
    const double price = devices > 1 ? tuning::large_room_price : tuning::small_room_price;
    prices_[lane] =
        static_cast<std::int32_t>(price * pressure * devices * tuning::whole / price_unit);
  }

  [[nodiscard]] std::int64_t value_of(const Lanes<std::int32_t>& room) const {
    std::int32_t value = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) value += room[lane] * prices_[lane];
    return value * price_unit;
  }

 private:
  static constexpr std::int64_t price_unit = 10'000;  // coarse enough for sums in 32 bits

  void fill_lanes() {
    // A hair above 1, so that rounding never hides an exact fit.
    constexpr float one = 1.000001F;
    for (std::size_t lane = 0; lane < kept_.size(); ++lane) {
      per_device_[lane] = one / static_cast<float>(kept_[lane].devices.count);
      for (std::size_t at = 0; at < scalars_; ++at) {
        const std::int64_t needed = kept_[lane].resources[at];
        per_unit_[at][lane] = needed > 0 ? one / static_cast<float>(needed) : max_devices_per_node;
      }
    }
  }

  /// A request that gets no lane lends its weight to the kept one nearest in number of devices.
  void keep_heaviest(const RequestMix& mix, std::string_view kind) {
    const auto mass = [](const RequestMix::Demand* demand) {
      return demand->weight * static_cast<std::int64_t>(demand->devices.count);
    };
    std::vector<const RequestMix::Demand*> rest;
    for (const RequestMix::Demand& demand : mix.bulky()) {
      if (demand.devices.kind == kind && demand.weight > 0) rest.push_back(&demand);
    }
    while (!rest.empty() && kept_.size() < lanes) {
      const auto heaviest = std::max_element(rest.begin(), rest.end(),
                                             [&](auto* a, auto* b) { return mass(a) < mass(b); });
      kept_.push_back(**heaviest);
      rest.erase(heaviest);
    }
    for (const RequestMix::Demand* left_out : rest) {
      const auto distance = [&](const RequestMix::Demand& kept) {
        return std::max(kept.devices.count, left_out->devices.count) -
               std::min(kept.devices.count, left_out->devices.count);
      };
      auto& nearest = *std::min_element(
          kept_.begin(), kept_.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
      nearest.weight += mass(left_out) / static_cast<std::int64_t>(nearest.devices.count);
    }
  }

  std::size_t scalars_;
  std::vector<RequestMix::Demand> kept_;
  Lanes<float> per_device_{};
  std::array<Lanes<float>, max_scalars> per_unit_{};
  Lanes<std::int32_t> prices_{};
};
using RoomPrices = BasicRoomPrices<>;

}  // namespace accelsched::detail
