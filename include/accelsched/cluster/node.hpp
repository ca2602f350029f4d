#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <accelsched/cluster/hardware.hpp>
#include <accelsched/detail/deferred.hpp>
#include <accelsched/resource/labels.hpp>

namespace accelsched {

/// A node, as its owner writes it down.
struct NodeSpec {
  std::string name{};
  ResourceVector resources{};
  std::vector<Device> devices{};
  /// Network levels are labels too: `{{"zone", "a"}, {"rack", "r7"}}`.
  Labels labels{};
  DeviceLinks links{};

  friend bool operator==(const NodeSpec&, const NodeSpec&) = default;
};

/// A checked `NodeSpec`. It is immutable and cheap to copy; to change a node, make another.
class Node {
 public:
  template <class = detail::Deferred>
  explicit Node(NodeSpec spec) {
    check(spec);
    std::vector<std::string> addresses = addresses_of(spec);
    data_ = std::make_shared<const Data>(
        Data{Hardware{std::move(spec.resources), spec.devices, std::move(spec.links)},
             std::move(spec.name), std::move(spec.labels), std::move(addresses)});
  }

  [[nodiscard]] const std::string& name() const { return data_->name; }
  [[nodiscard]] const Labels& labels() const { return data_->labels; }
  [[nodiscard]] const Hardware& hardware() const { return data_->hardware; }

  [[nodiscard]] Device device(std::size_t position) const {
    const DeviceGroup& group = hardware().group_of(position);
    const Health health = group.healthy.contains(position) ? Health::healthy : Health::failed;
    return {group.kind,   data_->addresses[position], group.model,
            group.memory, group.capability,           health};
  }

  /// The position of the device with that address.
  [[nodiscard]] std::optional<std::size_t> find_device(std::string_view kind,
                                                       std::string_view address) const {
    for (std::size_t position = 0; position < data_->addresses.size(); ++position) {
      if (data_->addresses[position] == address && hardware().group_of(position).kind == kind) {
        return position;
      }
    }
    return std::nullopt;
  }

  /// The description again, with every address filled in.
  [[nodiscard]] NodeSpec spec() const {
    NodeSpec spec{.name = name(),
                  .resources = hardware().capacity(),
                  .labels = labels(),
                  .links = hardware().links()};
    for (std::size_t position = 0; position < hardware().device_count(); ++position) {
      spec.devices.push_back(device(position));
    }
    return spec;
  }

  /// Whether one is a copy of the other. Costs one comparison.
  [[nodiscard]] bool is(const Node& other) const { return data_ == other.data_; }

 private:
  struct Data {
    Hardware hardware;
    std::string name;
    Labels labels;
    std::vector<std::string> addresses;
  };

  template <class = detail::Deferred>
  static void check(const NodeSpec& spec) {
    if (spec.name.empty()) throw InvalidInput("a node needs a name");
    const auto reject = [&](const std::string& cause) {
      throw InvalidInput("node '" + spec.name + "' " + cause);
    };
    if (spec.devices.size() > max_devices_per_node) reject("has more than 64 devices");
    if (spec.links.extent() > spec.devices.size()) {
      reject("has links for a device " + std::to_string(spec.links.extent() - 1) +
             " that it lacks");
    }
    for (const Device& device : spec.devices) {
      if (device.kind.empty()) reject("has a device without a kind");
      if (device.kind == cpus_name || device.kind == memory_name ||
          spec.resources.units_of(device.kind) != 0) {
        reject("has '" + device.kind + "' both as a resource and as a kind of device");
      }
    }
  }

  template <class = detail::Deferred>
  static std::vector<std::string> addresses_of(const NodeSpec& spec) {
    std::vector<std::string> addresses;
    addresses.reserve(spec.devices.size());
    for (const Device& device : spec.devices) {
      std::vector<std::string_view> taken;
      for (std::size_t earlier = 0; earlier < addresses.size(); ++earlier) {
        if (spec.devices[earlier].kind == device.kind) taken.emplace_back(addresses[earlier]);
      }
      std::string address = device.address.empty() ? std::to_string(taken.size()) : device.address;
      if (std::find(taken.begin(), taken.end(), address) != taken.end()) {
        throw InvalidInput("node '" + spec.name + "' has two " + device.kind +
                           " devices at address '" + address + "'");
      }
      addresses.push_back(std::move(address));
    }
    return addresses;
  }

  std::shared_ptr<const Data> data_;
};

}  // namespace accelsched
