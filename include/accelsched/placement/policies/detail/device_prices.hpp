#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <accelsched/placement/candidate.hpp>
#include <accelsched/placement/policies/detail/room_prices.hpp>

namespace accelsched::detail {

/// What is free on a node, with or without a candidate placed on it.
struct FreeResources {
  const Hardware& hardware;
  const NodeState& state;
  const Scalars& free;
  const Candidate* placed = nullptr;
};

/// Supply and demand for one kind of device during one epoch, and so what free devices are worth.
class DevicePrices {
 public:
  DevicePrices() : DevicePrices({}, {}) {}
  DevicePrices(const RequestMix& mix, std::string_view kind)
      : scalar_demand_{std::string(kind)}, scalars_(2 + mix.named().size()), rooms_(mix, kind) {
    for (const RequestMix::ScalarDemand& scalar_demand : mix.scalar_demands()) {
      if (scalar_demand.kind == kind) scalar_demand_ = scalar_demand;
    }
    for (const RequestMix::Demand& demand : mix.sizes()) {
      if (demand.devices.kind == kind && demand.weight > 0) sizes_.push_back({demand});
    }
  }

  [[nodiscard]] const std::string& kind() const { return scalar_demand_.kind; }

  /// Adds `nodes` equal nodes to the supply. Call it for every node, and then call `set_prices`.
  void count_supply(const FreeResources& node, std::int64_t nodes) {
    const FreeDevices devices = free_devices_on(
        node, [&](Model& model, std::int64_t usable) { model.supply += nodes * usable; });
    nodes_ += serves(node.hardware) ? nodes : 0;
    if (!devices.any_idle) return;
    room_supply_ += nodes * rooms_.room_in(devices.idle, node.free).cast<std::int64_t>();
  }

  /// Works out the epoch's prices. `before` holds the last epoch's, if any. `arrived` is the weight
  /// of the requests since then, as a fraction of the weight of the whole mix.
  void set_prices(const DevicePrices* before, double arrived) {
    for (const Model& model : models_) supply_ += model.supply;
    std::int64_t demand = 0;
    for (const SizeDemand& size : sizes_) demand += mass_of(size.demand);
    if (demand == 0) return;
    // How much faster than the rest of the free devices a part of them is being used up.
    const auto pressure = [&](const RequestMix::Demand& part, std::int64_t part_supply) {
      return std::min(ratio(mass_of(part), demand) * ratio(supply_, part_supply + tuning::whole),
                      tuning::max_pressure);
    };

    const auto model_pressure = [&](const RequestMix::Demand& part) {
      const std::int64_t suitable = supply_for(part.devices);
      return suitable < supply_ ? pressure(part, suitable) : 0;
    };

    for (SizeDemand& size : sizes_) size.pressure = whole(model_pressure(size.demand));
    for (Model& model : models_) model.price = price_of(model.sample);
    const double large_price = large_room_price();
    for (std::size_t lane = 0; lane < rooms_.demands().size(); ++lane) {
      const RequestMix::Demand& large = rooms_.demands()[lane];
      const auto devices =
          room_supply_[RoomPrices::index_of(lane)] * static_cast<std::int64_t>(large.devices.count);
      rooms_.set_pressure(lane, pressure(large, devices * tuning::whole), large_price);
      rooms_.set_demand(lane, ratio(mass_of(large), demand), model_pressure(large));
    }
    const double smallness =
        ratio(std::max<std::int64_t>(tuning::large_cluster - nodes_, 0), tuning::large_cluster);
    const double yield =
        ratio(tuning::whole - whole(smallness * tuning::scalar_waste), tuning::whole);
    for (std::size_t at = 0; at < scalars_; ++at) {
      if (scalar_demand_.amounts[at] == 0) continue;
      devices_per_unit_[at] =
          yield * ratio(demand, scalar_demand_.amounts[at]) * tuning::whole / mass_unit;
      dependence_[at] = ratio(scalar_demand_.askers[at], scalar_demand_.weight);
    }
    if (before != nullptr && before->supply_ > 0) {
      const double asked = arrived * ratio(demand, mass_unit * RequestMix::fresh) * tuning::whole;
      const double filling = std::clamp(ratio(before->supply_ - supply_, asked), 0.0, 1.0);
      readiness_weight_ =
          tuning::readiness_when_steady * ratio(tuning::whole - whole(filling), tuning::whole);
      const double range = tuning::stranding_when_filling - tuning::stranding_when_steady;
      stranding_ =
          ratio(whole(tuning::stranding_when_steady) + whole(filling * range), tuning::whole);
    }
    const auto doubt = static_cast<std::int64_t>(tuning::requests_to_trust * RequestMix::fresh);
    const double trust = ratio(scalar_demand_.weight, scalar_demand_.weight + doubt);
    stranding_ *= trust;
    unwanted_ = tuning::unwanted * trust * smallness;
    priced_ = true;
  }

  /// Whether the hardware has devices of this kind.
  [[nodiscard]] bool serves(const Hardware& hardware) const {
    const auto groups = hardware.groups();
    return std::any_of(groups.begin(), groups.end(),
                       [&](const DeviceGroup& group) { return same_name(group.kind, kind()); });
  }

  /// The part of `gain` that is the same for every request, so that the placer can remember it.
  Candidate::Memo baseline(const FreeResources& before, const Scalars& capacity) {
    const EmptyNode empty = when_empty(before.hardware, capacity);
    return {empty.installed, empty.room, value_of(before, empty), empty.discount};
  }

  /// How a placement changes the worth of the node's devices of this kind.
  std::int64_t gain(const Candidate::Memo& baseline, const FreeResources& after,
                    const Scalars& capacity) {
    return value_of(after, {capacity, baseline[0], baseline[1], baseline[3]}) - baseline[2];
  }

  /// Stores the prices, which must have been set. Those of models are not stored: they are worked
  /// out again when each model is next seen.
  static void fields(auto& archive, auto& it) {
    archive(it.scalar_demand_.kind, it.scalars_, it.sizes_, it.rooms_, it.devices_per_unit_,
            it.dependence_, it.stranding_, it.readiness_weight_, it.supply_, it.priced_);
    if (archive.version() >= 2) archive(it.unwanted_);
    const auto is_sound = [](double rate) { return rate >= 0; };
    Reader::expect(it.scalars_ <= max_scalars && std::all_of(it.devices_per_unit_.begin(),
                                                             it.devices_per_unit_.end(), is_sound),
                   "a price is out of range");
  }

 private:
  /// A number of devices for each lane of `RoomPrices`.
  using Counts = RoomPrices::Lanes<std::int32_t>;

  static constexpr std::int64_t mass_unit = 1000;  // a whole device

  /// The demand for one size of request, and how scarce the devices that suit it are.
  struct SizeDemand {
    RequestMix::Demand demand;
    std::int64_t pressure = 0;

    static void fields(auto& archive, auto& it) { archive(it.demand, it.pressure); }
  };

  /// Devices that requests cannot tell apart.
  struct Model {
    DeviceGroup sample;
    std::size_t curve = 0;
    Counts suits_lane = Counts::Zero();  // 1 where the lane's request can use the model
    std::int64_t supply = 0;
    std::int64_t price = 0;
  };

  /// A node with nothing running: its scalars, its healthy devices, and the value of its room.
  struct EmptyNode {
    const Scalars& capacity;
    std::int64_t installed = 0;
    std::int64_t room = 0;
    /// What comes off its model's price, for the requests that insist on the model but can never
    /// fit.
    std::int64_t discount = 0;
  };

  /// Sums of `RemainderCurve::Point` over a node's free devices, in billionths of a device.
  struct FreeDevices {
    std::int64_t free = 0;
    std::int64_t usable = 0;
    std::int64_t worth = 0;
    std::int64_t ready = 0;
    bool any_idle = false;
    Counts idle = Counts::Zero();  // how many idle devices suit each lane's request
  };

  template <class Part, class Whole>
  static double ratio(Part part, Whole whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }
  static std::int64_t whole(double devices) {
    return static_cast<std::int64_t>(devices * tuning::whole);
  }

  [[nodiscard]] double large_room_price() const {
    const bool has_fractions = std::ranges::any_of(sizes_, [](const SizeDemand& it) {
      return it.demand.weight > 0 && it.demand.devices.share != Quantity{1};
    });
    if (has_fractions || nodes_ <= tuning::large_cluster) return tuning::large_room_price;
    const double size = std::min(ratio(nodes_ - tuning::large_cluster, tuning::large_cluster), 1.0);
    return ratio(whole(tuning::large_room_price) + whole(size * tuning::large_room_bonus),
                 tuning::whole);
  }

  /// The devices that a demand takes, times its weight. A request for device memory is converted to
  /// a share of the most plentiful model.
  [[nodiscard]] std::int64_t mass_of(const RequestMix::Demand& demand) const {
    const Model* best = nullptr;
    for (const Model& model : models_) {
      const auto plenty = [](const Model& of) { return std::pair{of.supply, of.sample.type}; };
      if (suits(model.sample, demand.devices) && (best == nullptr || plenty(model) > plenty(*best)))
        best = &model;
    }
    const Quantity share = best != nullptr
                               ? best->sample.in_cards(share_on(best->sample, demand.devices))
                               : demand.devices.share;
    return scale(demand.weight, (share * demand.devices.count).units(), tuning::whole / mass_unit);
  }

  [[nodiscard]] std::int64_t supply_for(const DeviceRequest& request) const {
    std::int64_t supply = 0;
    for (const Model& model : models_) supply += suits(model.sample, request) ? model.supply : 0;
    return supply;
  }

  [[nodiscard]] std::int64_t price_of(const DeviceGroup& group) const {
    std::int64_t pressure = 0;
    for (const SizeDemand& size : sizes_)
      pressure += suits(group, size.demand.devices) ? size.pressure : 0;
    return whole(tuning::model_price *
                 std::min(ratio(pressure, tuning::whole), tuning::max_pressure));
  }

  /// The position of the model's curve. Curves are slow to make, so models share one if the
  /// requests that suit them take the same shares.
  std::size_t curve_for(const DeviceGroup& group) {
    RemainderCurve::Sizes sizes{};
    for (const SizeDemand& size : sizes_) {
      const DeviceRequest& devices = size.demand.devices;
      if (!suits(group, devices)) continue;
      const std::size_t cell =
          std::max<std::size_t>(RemainderCurve::cell_of(share_on(group, devices)), 1);
      sizes[cell] += size.demand.weight * static_cast<std::int64_t>(devices.count);
    }
    for (std::size_t at = 0; at < curves_.size(); ++at) {
      if (curves_[at].first == sizes) return at;
    }
    curves_.emplace_back(sizes, RemainderCurve{sizes});
    return curves_.size() - 1;
  }

  /// The group's model, which is added and priced if it is new; null for another kind of device.
  Model* model_of(const DeviceGroup& group) {
    const auto known = by_type_.find(group.type);
    if (known) return &models_[*known];
    return same_name(group.kind, kind()) ? &add_model(group) : nullptr;
  }

  Model& add_model(const DeviceGroup& group) {
    Model model{.sample = group, .curve = curve_for(group), .price = price_of(group)};
    for (std::size_t lane = 0; lane < rooms_.demands().size(); ++lane) {
      model.suits_lane[RoomPrices::index_of(lane)] =
          suits(group, rooms_.demands()[lane].devices) ? 1 : 0;
    }
    const auto row = static_cast<std::uint32_t>(models_.size());
    by_type_.make_room_for(row);
    models_.push_back(std::move(model));
    by_type_.insert(row, group.type);
    return models_.back();
  }

  /// Sums the node's free devices of this kind, and calls `visit(model, usable)` for each group.
  template <class Visit>
  FreeDevices free_devices_on(const FreeResources& node, Visit visit) {
    FreeDevices devices;
    for (const DeviceGroup& group : node.hardware.groups()) {
      Model* model = model_of(group);
      if (model == nullptr) continue;
      const RemainderCurve& curve = curves_[model->curve].second;
      const DeviceSet chosen = node.placed != nullptr ? node.placed->devices() : DeviceSet{};
      const Quantity taken = node.placed != nullptr ? node.placed->share_taken(group) : 0;
      std::int64_t all_free = 0;
      std::int64_t worth = 0;
      std::int64_t ready = 0;
      std::int64_t usable = 0;
      std::int32_t idle = 0;
      for (const std::size_t device : group.healthy) {
        const Quantity free =
            node.state.free_shares[device] - (chosen.contains(device) ? taken : 0);
        const RemainderCurve::Point& point = curve.at(free);
        all_free += free.units();
        worth += point.worth;
        ready += point.ready;
        usable += point.usable;
        idle += free == 1 ? 1 : 0;
      }
      if (idle > 0) devices.idle += idle * model->suits_lane;
      devices.any_idle = devices.any_idle || idle > 0;
      if (group.part_of_card) [[unlikely]] {
        for (std::int64_t* sum : {&all_free, &worth, &ready, &usable})
          *sum = scale(*sum, group.part_of_card->units(), Quantity::units_per_whole);
      }
      devices.free += all_free;
      devices.worth += worth;
      devices.ready += ready;
      devices.usable += usable;
      visit(*model, usable);
    }
    return devices;
  }

  EmptyNode when_empty(const Hardware& hardware, const Scalars& capacity) {
    Counts healthy = Counts::Zero();
    std::int64_t installed = 0;
    for (const DeviceGroup& group : hardware.groups()) {
      const Model* model = model_of(group);
      if (model == nullptr) continue;
      healthy += static_cast<std::int32_t>(group.healthy.size()) * model->suits_lane;
      installed += group.in_cards(group.healthy.size()).units();
    }
    const Counts room = rooms_.room_in(healthy, capacity);
    const double discount =
        tuning::model_price * rooms_.model_pressure_without(room, healthy.min(1));
    return {capacity, installed, rooms_.value_of(room), whole(discount)};
  }

  std::int64_t value_of(const FreeResources& node, const EmptyNode& empty) {
    std::int64_t premium = 0;
    const FreeDevices devices = free_devices_on(node, [&](const Model& model, std::int64_t usable) {
      if (model.price > empty.discount)
        premium += static_cast<std::int64_t>(ratio(model.price - empty.discount, tuning::whole) *
                                             static_cast<double>(usable));
    });
    if (devices.free == 0) return 0;
    const Counts rooms = devices.any_idle ? rooms_.room_in(devices.idle, node.free) : devices.idle;
    const std::int64_t room = devices.any_idle ? rooms_.value_of(rooms) : 0;
    const std::int64_t unwanted = unwanted_ > 0 ? unwanted_of(devices.free, rooms) : 0;
    const double emptiness = ratio(devices.free, empty.installed);
    const auto room_to_come = static_cast<std::int64_t>(
        tuning::recovery * static_cast<double>(empty.room) * emptiness * emptiness * emptiness);
    const auto looseness =
        whole(tuning::device_tightness * std::sqrt(ratio(devices.free, tuning::whole)));
    const auto readiness = static_cast<std::int64_t>(
        readiness_weight_ * static_cast<double>(devices.ready - devices.worth));
    return devices.worth + readiness + premium + room + room_to_come - unwanted -
           stranded(devices.usable, node.free, empty) - looseness;
  }

  /// The free devices that are likely to stay unused because few requests fit the node.
  [[nodiscard]] std::int64_t unwanted_of(std::int64_t free, const Counts& rooms) const {
    const std::int64_t midpoint = whole(tuning::unwanted_midpoint);
    const double part = ratio(midpoint, midpoint + whole(rooms_.share_served_by(rooms)));
    return static_cast<std::int64_t>(unwanted_ * static_cast<double>(free) * part);
  }

  /// The usable devices that are likely to stay unused for want of scalars. Until a request for
  /// this kind has been seen, the node's own ratio of scalars to devices is taken to be the right
  /// one.
  [[nodiscard]] std::int64_t stranded(std::int64_t usable, const Scalars& free,
                                      const EmptyNode& empty) const {
    std::int64_t lost = 0;
    for (std::size_t at = 0; at < scalars_; ++at) {
      const double dependence = priced_ ? dependence_[at] : 1;
      if (empty.capacity[at] == 0 || dependence == 0) continue;
      const double per_unit =
          priced_ ? devices_per_unit_[at] : ratio(empty.installed, empty.capacity[at]);
      const double served = static_cast<double>(free[at]) * per_unit;
      if (served >= static_cast<double>(usable)) continue;
      const std::int64_t unserved = usable - static_cast<std::int64_t>(served);
      const double shortfall = ratio(unserved, usable);
      const double square = stranding_ * dependence * shortfall * static_cast<double>(unserved);
      lost += static_cast<std::int64_t>(square) -
              static_cast<std::int64_t>(square * tuning::stranding_curve *
                                        ratio(usable - unserved, usable));
    }
    return lost;
  }

  RequestMix::ScalarDemand scalar_demand_;
  std::size_t scalars_ = 0;
  std::vector<SizeDemand> sizes_;
  RoomPrices rooms_;
  RoomPrices::Lanes<std::int64_t> room_supply_ = RoomPrices::Lanes<std::int64_t>::Zero();
  std::vector<Model> models_;
  HashIndex by_type_;
  std::vector<std::pair<RemainderCurve::Sizes, RemainderCurve>> curves_;
  /// For each scalar: the devices that one unit serves, and the part of requests that need it.
  std::array<double, max_scalars> devices_per_unit_{};
  std::array<double, max_scalars> dependence_{};
  double stranding_ = tuning::stranding_when_filling;
  double readiness_weight_ = 0;
  double unwanted_ = 0;
  std::int64_t supply_ = 0;
  std::int64_t nodes_ = 0;  // only while the prices are being set
  bool priced_ = false;
};

}  // namespace accelsched::detail
