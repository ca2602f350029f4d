#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/candidate.hpp>
#include <accelsched/placement/policies/detail/room_prices.hpp>

namespace accelsched::detail {

/// `std::sqrt`, without the cost of compiling <cmath>.
inline double square_root(double value) { return __builtin_sqrt(value); }

/// What is free on a node, with or without a candidate placed on it.
struct Remains {
  const Hardware& hardware;
  const NodeState& state;
  const Scalars& free;
  const Candidate* placed = nullptr;
};

/// Supply and demand for one kind of device during one epoch, and so what free devices are worth.
template <class = Deferred>
class BasicMarket {
 public:
  BasicMarket() : BasicMarket({}, {}) {}
  BasicMarket(const RequestMix& mix, std::string_view kind)
      : appetite_{std::string(kind)}, scalars_(2 + mix.named().size()), rooms_(mix, kind) {
    for (const RequestMix::Appetite& appetite : mix.appetites()) {
      if (appetite.kind == kind) appetite_ = appetite;
    }
    for (const RequestMix::Demand& demand : mix.sizes()) {
      if (demand.devices.kind == kind && demand.weight > 0) bids_.push_back({demand});
    }
  }

  [[nodiscard]] const std::string& kind() const { return appetite_.kind; }

  /// Call for every node, and then call `set_prices`.
  void count_supply(const Remains& node, std::int64_t nodes) {
    const Stock stock =
        stock_on(node, [&](Model& model, std::int64_t usable) { model.supply += nodes * usable; });
    if (!stock.any_idle) return;
    const auto room = rooms_.room_in(stock.idle, node.free);
    for (std::size_t lane = 0; lane < room.size(); ++lane) room_supply_[lane] += nodes * room[lane];
  }

  /// `before` is the last epoch's market, if any, and `arrived` the requests since, as a part of
  /// the weight of the whole mix.
  void set_prices(const BasicMarket* before, double arrived) {
    for (const Model& model : models_) supply_ += model.supply;
    std::int64_t demand = 0;
    for (const Bid& bid : bids_) demand += mass_of(bid.demand);
    if (demand == 0) return;
    // How much faster than the rest of the free devices a part of them is being used up.
    const auto pressure = [&](const RequestMix::Demand& part, std::int64_t part_supply) {
      return std::min(ratio(mass_of(part), demand) * ratio(supply_, part_supply + tuning::whole),
                      tuning::max_pressure);
    };

    for (Bid& bid : bids_) {
      std::int64_t suitable = 0;
      for (const Model& model : models_)
        suitable += suits(model.sample, bid.demand.devices) ? model.supply : 0;
      if (suitable < supply_) bid.pressure = whole(pressure(bid.demand, suitable));
    }
    for (Model& model : models_) model.price = price_of(model.sample);
    for (std::size_t lane = 0; lane < rooms_.demands().size(); ++lane) {
      const RequestMix::Demand& bulky = rooms_.demands()[lane];
      const auto devices = room_supply_[lane] * static_cast<std::int64_t>(bulky.devices.count);
      rooms_.set_pressure(lane, pressure(bulky, devices * tuning::whole));
    }
    for (std::size_t at = 0; at < scalars_; ++at) {
      if (appetite_.amounts[at] == 0) continue;
      devices_per_unit_[at] = ratio(demand, appetite_.amounts[at]) * tuning::whole / mass_unit;
      dependence_[at] = ratio(appetite_.askers[at], appetite_.weight);
    }
    if (before != nullptr && before->supply_ > 0) {
      const double asked = arrived * ratio(demand, mass_unit * RequestMix::fresh) * tuning::whole;
      const double filling = std::clamp(ratio(before->supply_ - supply_, asked), 0.0, 1.0);
      haste_ = tuning::haste_when_steady * ratio(tuning::whole - whole(filling), tuning::whole);
      const double range = tuning::stranding_when_filling - tuning::stranding_when_steady;
      stranding_ =
          ratio(whole(tuning::stranding_when_steady) + whole(filling * range), tuning::whole);
    }
    priced_ = true;
  }

  [[nodiscard]] bool serves(const Hardware& hardware) const {
    const auto groups = hardware.groups();
    return std::any_of(groups.begin(), groups.end(),
                       [&](const DeviceGroup& group) { return same_name(group.kind, kind()); });
  }

  /// The part of `gain` that is the same for every request.
  Candidate::Memo baseline(const Remains& before, const Scalars& capacity) {
    const Frame frame = frame_of(before.hardware, capacity);
    return {frame.installed, frame.room, value_of(before, frame)};
  }

  /// How a placement changes the worth of the node's devices of this kind.
  std::int64_t gain(const Candidate::Memo& baseline, const Remains& after,
                    const Scalars& capacity) {
    return value_of(after, {capacity, baseline[0], baseline[1]}) - baseline[2];
  }

  /// Once it is priced. Models are priced again on sight.
  static void fields(auto& archive, auto& it) {
    archive(it.appetite_.kind, it.scalars_, it.bids_, it.rooms_, it.devices_per_unit_,
            it.dependence_, it.stranding_, it.haste_, it.supply_, it.priced_);
    const auto is_sound = [](double rate) { return rate >= 0; };
    Reader::expect(it.scalars_ <= max_scalars && std::all_of(it.devices_per_unit_.begin(),
                                                             it.devices_per_unit_.end(), is_sound),
                   "a price is out of range");
  }

 private:
  static constexpr std::int64_t mass_unit = 1000;  // a whole device

  struct Bid {
    RequestMix::Demand demand;
    std::int64_t pressure = 0;

    static void fields(auto& archive, auto& it) { archive(it.demand, it.pressure); }
  };

  /// Devices that requests cannot tell apart.
  struct Model {
    DeviceGroup sample;
    std::size_t curve = 0;
    RoomPrices::Lanes<std::int32_t> suits_lane{};  // all bits, or none
    std::int64_t supply = 0;
    double price = 0;
  };

  /// A node when it is empty.
  struct Frame {
    const Scalars& capacity;
    std::int64_t installed = 0;
    std::int64_t room = 0;
  };

  /// A node's free devices, in billionths but for the idle ones.
  struct Stock {
    std::int64_t free = 0;
    std::int64_t usable = 0;
    std::int64_t worth = 0;
    std::int64_t ready = 0;
    bool any_idle = false;
    RoomPrices::Lanes<std::int32_t> idle{};  // those that suit each lane's request
  };

  static void add_suitable(RoomPrices::Lanes<std::int32_t>& counts, const Model& model,
                           std::int32_t devices) {
    for (std::size_t lane = 0; lane < counts.size(); ++lane)
      counts[lane] += devices & model.suits_lane[lane];
  }

  template <class Part, class Whole>
  static double ratio(Part part, Whole whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }
  static std::int64_t whole(double devices) {
    return static_cast<std::int64_t>(devices * tuning::whole);
  }

  /// The devices that a demand takes, times its weight. Memory is taken on the most plentiful
  /// model.
  [[nodiscard]] std::int64_t mass_of(const RequestMix::Demand& demand) const {
    const Model* best = nullptr;
    for (const Model& model : models_) {
      const auto plenty = [](const Model& of) { return std::pair{of.supply, of.sample.type}; };
      if (suits(model.sample, demand.devices) && (best == nullptr || plenty(model) > plenty(*best)))
        best = &model;
    }
    const Quantity share =
        best != nullptr ? share_on(best->sample, demand.devices) : demand.devices.share;
    return scale(demand.weight, (share * demand.devices.count).units(), tuning::whole / mass_unit);
  }

  [[nodiscard]] double price_of(const DeviceGroup& group) const {
    std::int64_t pressure = 0;
    for (const Bid& bid : bids_) pressure += suits(group, bid.demand.devices) ? bid.pressure : 0;
    return tuning::model_price * std::min(ratio(pressure, tuning::whole), tuning::max_pressure);
  }

  /// Models that see the same fractions share a curve, which is slow to make.
  std::size_t curve_for(const DeviceGroup& group) {
    RemainderCurve::Sizes sizes{};
    for (const Bid& bid : bids_) {
      const DeviceRequest& devices = bid.demand.devices;
      if (!suits(group, devices)) continue;
      const std::size_t cell =
          std::max<std::size_t>(RemainderCurve::cell_of(share_on(group, devices)), 1);
      sizes[cell] += bid.demand.weight * static_cast<std::int64_t>(devices.count);
    }
    for (std::size_t at = 0; at < curves_.size(); ++at) {
      if (curves_[at].first == sizes) return at;
    }
    curves_.emplace_back(sizes, RemainderCurve{sizes});
    return curves_.size() - 1;
  }

  /// Null for another kind of device. A model that joins in mid-epoch is priced on sight.
  Model* model_of(const DeviceGroup& group) {
    const auto known = by_type_.find(group.type);
    if (known) return &models_[*known];
    return same_name(group.kind, kind()) ? &add_model(group) : nullptr;
  }

  Model& add_model(const DeviceGroup& group) {
    Model model{.sample = group, .curve = curve_for(group), .price = price_of(group)};
    for (std::size_t lane = 0; lane < rooms_.demands().size(); ++lane) {
      model.suits_lane[lane] = suits(group, rooms_.demands()[lane].devices) ? ~0 : 0;
    }
    const auto row = static_cast<std::uint32_t>(models_.size());
    by_type_.make_room_for(row);
    models_.push_back(std::move(model));
    by_type_.insert(row, group.type);
    return models_.back();
  }

  /// Also calls `visit(model, usable)` for each group of the node.
  template <class Visit>
  Stock stock_on(const Remains& node, Visit visit) {
    Stock stock;
    for (const DeviceGroup& group : node.hardware.groups()) {
      Model* model = model_of(group);
      if (model == nullptr) continue;
      const RemainderCurve& curve = curves_[model->curve].second;
      const DeviceSet chosen = node.placed != nullptr ? node.placed->devices() : DeviceSet{};
      const Quantity taken = node.placed != nullptr ? node.placed->share_taken(group) : 0;
      std::int64_t usable = 0;
      std::int32_t idle = 0;
      for (const std::size_t device : group.healthy) {
        const Quantity free =
            node.state.free_shares[device] - (chosen.contains(device) ? taken : 0);
        const RemainderCurve::Point& point = curve.at(free);
        stock.free += free.units();
        stock.worth += point.worth;
        stock.ready += point.ready;
        usable += point.usable;
        idle += free == 1 ? 1 : 0;
      }
      if (idle > 0) add_suitable(stock.idle, *model, idle);
      stock.any_idle = stock.any_idle || idle > 0;
      stock.usable += usable;
      visit(*model, usable);
    }
    return stock;
  }

  Frame frame_of(const Hardware& hardware, const Scalars& capacity) {
    RoomPrices::Lanes<std::int32_t> healthy{};
    std::int64_t installed = 0;
    for (const DeviceGroup& group : hardware.groups()) {
      const Model* model = model_of(group);
      if (model == nullptr) continue;
      add_suitable(healthy, *model, static_cast<std::int32_t>(group.healthy.size()));
      installed += static_cast<std::int64_t>(group.healthy.size()) * tuning::whole;
    }
    return {capacity, installed, rooms_.value_of(rooms_.room_in(healthy, capacity))};
  }

  std::int64_t value_of(const Remains& node, const Frame& frame) {
    std::int64_t premium = 0;
    const Stock stock = stock_on(node, [&](const Model& model, std::int64_t usable) {
      premium += static_cast<std::int64_t>(model.price * static_cast<double>(usable));
    });
    if (stock.free == 0) return 0;
    const std::int64_t room =
        stock.any_idle ? rooms_.value_of(rooms_.room_in(stock.idle, node.free)) : 0;
    const double emptiness = ratio(stock.free, frame.installed);
    const auto room_to_come = static_cast<std::int64_t>(
        tuning::recovery * static_cast<double>(frame.room) * emptiness * emptiness * emptiness);
    const auto looseness =
        whole(tuning::device_tightness * square_root(ratio(stock.free, tuning::whole)));
    const auto readiness =
        static_cast<std::int64_t>(haste_ * static_cast<double>(stock.ready - stock.worth));
    return stock.worth + readiness + premium + room + room_to_come -
           stranded(stock.usable, node.free, frame) - looseness;
  }

  /// The usable devices likely to go unused for want of scalars. Until a request for this kind has
  /// been seen, the node is taken to have been built with the right amount for each device.
  [[nodiscard]] std::int64_t stranded(std::int64_t usable, const Scalars& free,
                                      const Frame& frame) const {
    std::int64_t lost = 0;
    for (std::size_t at = 0; at < scalars_; ++at) {
      const double dependence = priced_ ? dependence_[at] : 1;
      if (frame.capacity[at] == 0 || dependence == 0) continue;
      const double per_unit =
          priced_ ? devices_per_unit_[at] : ratio(frame.installed, frame.capacity[at]);
      const double served = static_cast<double>(free[at]) * per_unit;
      if (served >= static_cast<double>(usable)) continue;
      const std::int64_t unserved = usable - static_cast<std::int64_t>(served);
      lost += static_cast<std::int64_t>(stranding_ * dependence * ratio(unserved, usable) *
                                        static_cast<double>(unserved));
    }
    return lost;
  }

  RequestMix::Appetite appetite_;
  std::size_t scalars_ = 0;
  std::vector<Bid> bids_;
  RoomPrices rooms_;
  RoomPrices::Lanes<std::int64_t> room_supply_{};
  std::vector<Model> models_;
  HashIndex by_type_;
  std::vector<std::pair<RemainderCurve::Sizes, RemainderCurve>> curves_;
  /// For each scalar: the devices that one unit serves, and the part of requests that need it.
  std::array<double, max_scalars> devices_per_unit_{};
  std::array<double, max_scalars> dependence_{};
  double stranding_ = tuning::stranding_when_filling;
  double haste_ = 0;
  std::int64_t supply_ = 0;
  bool priced_ = false;
};
using Market = BasicMarket<>;

}  // namespace accelsched::detail
