#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include <Eigen/Core>

#include <accelsched/placement/policies/detail/request_mix.hpp>

namespace accelsched::detail {

/// The heaviest requests for idle devices of one kind, and the value of having room for each.
///
/// Each request has a lane in arrays of fixed length, so that all are worked out at once.
class RoomPrices {
 public:
  static constexpr std::size_t lanes = 32;
  template <class Value>
  using Lanes = Eigen::Array<Value, int{lanes}, 1>;

  static Eigen::Index index_of(std::size_t lane) { return static_cast<Eigen::Index>(lane); }

  RoomPrices(const RequestMix& mix, std::string_view kind) : scalars_(2 + mix.named().size()) {
    keep_heaviest(mix, kind);
    fill_lanes();
  }

  template <class Archive>
  static void fields(Archive& archive, auto& it) {
    archive(it.scalars_, it.kept_);
    for (auto& price : it.prices_) archive(price);
    for (std::size_t lane = 0; archive.version() >= 2 && lane < lanes; ++lane) {
      auto& share = it.shares_[index_of(lane)];
      auto& pressure = it.model_pressures_[index_of(lane)];
      archive(share, pressure);
      Reader::expect(share >= 0 && share <= one && pressure >= 0 && pressure <= 64 * one,
                     "a request's share is out of range");
    }
    Reader::expect(it.scalars_ <= max_scalars && it.kept_.size() <= lanes, "too many prices");
    if constexpr (Archive::reads) it.fill_lanes();
  }

  /// The requests that have a lane, in the order of their lanes.
  [[nodiscard]] std::span<const RequestMix::Demand> demands() const { return kept_; }

  /// How many of each would fit, given the idle devices that suit it and the free scalars.
  [[nodiscard]] Lanes<std::int32_t> room_in(const Lanes<std::int32_t>& idle,
                                            const Scalars& free) const {
    Lanes<float> room = idle.cast<float>() * per_device_;
    for (std::size_t at = 0; at < scalars_; ++at) {
      const auto units = static_cast<float>(std::max<std::int64_t>(free[at], 1));
      room = room.min(units * per_unit_[at]);
    }
    return room.cast<std::int32_t>();
  }

  /// `large_price` is the premium on the room for a request for several devices.
  void set_pressure(std::size_t lane, double pressure, double large_price) {
    const auto devices = static_cast<double>(kept_[lane].devices.count);
    const double price = devices > 1 ? large_price : tuning::small_room_price;
    prices_[index_of(lane)] =
        static_cast<std::int32_t>(price * pressure * devices * tuning::whole / price_unit);
  }

  /// `share` is the request's part of the demand, and `model_pressure` what it adds to the price of
  /// the models that it insists on.
  void set_demand(std::size_t lane, double share, double model_pressure) {
    shares_[index_of(lane)] = static_cast<std::int32_t>(std::min(share, 1.0) * one);
    model_pressures_[index_of(lane)] = static_cast<std::int32_t>(model_pressure * one);
  }

  /// The part of all demand that is not known to lack room.
  [[nodiscard]] double share_served_by(const Lanes<std::int32_t>& room) const {
    return static_cast<double>(std::max(one - (shares_ * (1 - room.min(1))).sum(), 0)) / one;
  }

  /// The pressure on a model from the requests that suit it, and have no room.
  [[nodiscard]] double model_pressure_without(const Lanes<std::int32_t>& room,
                                              const Lanes<std::int32_t>& suits) const {
    return static_cast<double>((model_pressures_ * suits * (1 - room.min(1))).sum()) / one;
  }

  [[nodiscard]] std::int64_t value_of(const Lanes<std::int32_t>& room) const {
    return (room * prices_).sum() * price_unit;
  }

 private:
  static constexpr std::int64_t price_unit = 10'000;  // coarse enough for sums in 32 bits
  static constexpr std::int32_t one = 1 << 16;        // as a share or a pressure

  void fill_lanes() {
    for (Lanes<float>& per_unit : per_unit_) per_unit.setZero();
    per_device_.setZero();
    // Slightly above 1, so that rounding never hides an exact fit.
    constexpr float nearly_one = 1.000001F;
    for (std::size_t lane = 0; lane < kept_.size(); ++lane) {
      per_device_[index_of(lane)] = nearly_one / static_cast<float>(kept_[lane].devices.count);
      for (std::size_t at = 0; at < scalars_; ++at) {
        const std::int64_t needed = kept_[lane].resources[at];
        per_unit_[at][index_of(lane)] =
            needed > 0 ? nearly_one / static_cast<float>(needed) : max_devices_per_node;
      }
    }
  }

  /// Gives the lanes to the requests that take the most devices. The weight of each other request
  /// is added to the kept one that is nearest in number of devices.
  void keep_heaviest(const RequestMix& mix, std::string_view kind) {
    const auto mass = [](const RequestMix::Demand* demand) {
      return demand->weight * static_cast<std::int64_t>(demand->devices.count);
    };
    std::vector<const RequestMix::Demand*> rest;
    for (const RequestMix::Demand& demand : mix.large()) {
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
  // The reciprocals of what each request needs.
  Lanes<float> per_device_;
  std::array<Lanes<float>, max_scalars> per_unit_;
  Lanes<std::int32_t> prices_ = Lanes<std::int32_t>::Zero();
  Lanes<std::int32_t> shares_ = Lanes<std::int32_t>::Zero();
  Lanes<std::int32_t> model_pressures_ = Lanes<std::int32_t>::Zero();
};

}  // namespace accelsched::detail
