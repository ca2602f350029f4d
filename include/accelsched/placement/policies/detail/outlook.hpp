#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/census.hpp>
#include <accelsched/placement/policies/detail/market.hpp>

namespace accelsched::detail {

/// What any node's free resources are worth, fixed for one epoch.
template <class = Deferred>
class BasicOutlook {
 public:
  BasicOutlook() = default;

  /// From the mix alone: nothing counts as scarce.
  explicit BasicOutlook(const RequestMix& mix) : BasicOutlook(mix, Unpriced{}) {
    for (Market& market : markets_) market.set_prices(nullptr, 0);
  }

  /// `requests` have arrived since `before` was made.
  BasicOutlook(const RequestMix& mix, const Census& census, const BasicOutlook& before,
               std::uint64_t requests)
      : BasicOutlook(mix, Unpriced{}) {
    census.for_each([&](const Hardware& hardware, const NodeState& state, std::size_t nodes) {
      if (state.cordoned) return;
      const Scalars free = scalars_of(state.free, named_);
      for (Market& market : markets_)
        market.count_supply({hardware, state, free}, static_cast<std::int64_t>(nodes));
    });
    const double arrived = static_cast<double>(requests) * RequestMix::fresh /
                           static_cast<double>(mix.overall().weight);
    for (Market& market : markets_) market.set_prices(before.market_for(market.kind()), arrived);
  }

  /// How the placement changes the worth of its node: nearly always a loss.
  std::int64_t gain_from(const Candidate& candidate) {
    const Hardware& hardware = candidate.hardware();
    const Scalars capacity = scalars_of(hardware.capacity(), named_);
    const Scalars asked = scalars_of(candidate.resources(), named_);
    const Scalars free = scalars_of(candidate.state().free, named_);
    Scalars left{};
    std::int64_t gain = 0;
    for (std::size_t at = 0; at < 2 + named_.size(); ++at) {
      left[at] = free[at] - asked[at];
      gain += looseness(at, free[at]) - looseness(at, left[at]);
    }
    const Remains before{hardware, candidate.state(), free};
    const Remains after{hardware, candidate.state(), left, &candidate};
    for (const DeviceGroup& group : hardware.groups()) {
      // Devices that nobody has asked for yet are still kept from being stranded.
      if (market_for(group.kind) == nullptr) markets_.emplace_back(RequestMix{}, group.kind);
    }
    // The placer remembers one answer, and nearly every node has one kind of device.
    for (Market& market : markets_) {
      if (!market.serves(hardware)) continue;
      const auto work_out = [&] { return market.baseline(before, capacity); };
      const bool is_first = same_name(market.kind(), hardware.groups().front().kind);
      gain +=
          market.gain(is_first ? candidate.remember(this, work_out) : work_out(), after, capacity);
    }
    if (hardware.has_uneven_links()) gain -= cost_of_weak_links(candidate);
    return gain;
  }

  static void fields(auto& archive, auto& it) {
    archive(it.named_, it.requests_per_unit_, it.markets_);
    Reader::expect(2 + it.named_.size() <= max_scalars, "too many resources have prices");
  }

 private:
  struct Unpriced {};

  BasicOutlook(const RequestMix& mix, Unpriced /*tag*/) : named_(mix.named()) {
    for (std::size_t at = 0; at < max_scalars; ++at) {
      if (mix.overall().amounts[at] == 0) continue;
      requests_per_unit_[at] = static_cast<double>(mix.overall().askers[at]) /
                               static_cast<double>(mix.overall().amounts[at]);
    }
    for (const RequestMix::Appetite& appetite : mix.appetites())
      markets_.emplace_back(mix, appetite.kind);
  }

  static std::int64_t cost_of_weak_links(const Candidate& candidate) {
    const Quantity lost = (Quantity{1} - candidate.connectedness()) * candidate.devices().size();
    return static_cast<std::int64_t>(tuning::weak_links * static_cast<double>(lost.units()));
  }

  [[nodiscard]] std::int64_t looseness(std::size_t scalar, std::int64_t free) const {
    constexpr double plenty = 1e12;
    const double requests =
        std::min(static_cast<double>(free) * requests_per_unit_[scalar], plenty);
    return static_cast<std::int64_t>(tuning::scalar_tightness * square_root(requests) *
                                     tuning::whole);
  }

  [[nodiscard]] const Market* market_for(std::string_view kind) const {
    for (const Market& market : markets_) {
      if (same_name(market.kind(), kind)) return &market;
    }
    return nullptr;
  }

  std::vector<std::string> named_;
  std::array<double, max_scalars> requests_per_unit_{};
  std::vector<Market> markets_;
};
using Outlook = BasicOutlook<>;

}  // namespace accelsched::detail
