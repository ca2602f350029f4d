#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <accelsched/detail/hash.hpp>
#include <accelsched/resource/device.hpp>

namespace accelsched {

inline constexpr std::size_t max_device_kinds_per_request = 8;

/// Asks for `count` distinct devices of one kind on one node, and for part or all of each.
///
/// A device is one pool: the part taken is the larger of `share` and `memory`.
struct DeviceRequest {
  std::string kind{gpu_kind};
  std::size_t count = 1;
  /// Of each device, from 0 to 1.
  Quantity share = 1;
  /// Of each device, rounded up to whole MiB.
  Bytes memory{};
  /// Any one of these will do. If empty, so will any model.
  std::vector<std::string> models{};
  /// The least that a device must have in all, whatever part of it is taken.
  Bytes min_memory{};
  ComputeCapability min_capability{};

  /// The same part of each of several devices: `gpu(0.5).on_each_of(2)`.
  [[nodiscard]] DeviceRequest on_each_of(std::size_t device_count) const {
    return with(&DeviceRequest::count, count == 0 ? count : device_count);
  }
  [[nodiscard]] DeviceRequest of_model(std::string model) const {
    return of_models({std::move(model)});
  }
  [[nodiscard]] DeviceRequest of_models(std::vector<std::string> any_of) const {
    return with(&DeviceRequest::models, std::move(any_of));
  }
  [[nodiscard]] DeviceRequest at_least(Bytes device_memory) const {
    return with(&DeviceRequest::min_memory, device_memory);
  }
  [[nodiscard]] DeviceRequest at_least(ComputeCapability capability) const {
    return with(&DeviceRequest::min_capability, capability);
  }

  friend bool operator==(const DeviceRequest&, const DeviceRequest&) = default;

 private:
  template <class Field>
  [[nodiscard]] DeviceRequest with(Field DeviceRequest::*field, Field value) const {
    DeviceRequest changed = *this;
    changed.*field = std::move(value);
    return changed;
  }
};

/// Whole devices, or a fraction of one.
inline DeviceRequest device(std::string_view kind, Quantity amount) {
  if (amount > 0 && amount < 1) return {.kind = std::string(kind), .share = amount};
  if (amount.units() % Quantity::units_per_whole != 0) {
    throw InvalidInput("cannot ask for " + to_string(amount) + " " + std::string(kind) +
                       ": a fraction lives on one device; use on_each_of() for several");
  }
  return {.kind = std::string(kind),
          .count = static_cast<std::size_t>(amount.units() / Quantity::units_per_whole)};
}

/// That much of one device's memory, and the same share of the device.
inline DeviceRequest device(std::string_view kind, Bytes memory) {
  return {.kind = std::string(kind), .share = 0, .memory = memory};
}

inline DeviceRequest gpu(Quantity amount) { return device(gpu_kind, amount); }
inline DeviceRequest gpu(Bytes memory) { return device(gpu_kind, memory); }

/// A ratio, rounded down: three of `gpu(1, 3)` fill a device.
template <std::integral Numerator, std::integral Denominator>
DeviceRequest gpu(Numerator numerator, Denominator denominator) {
  return gpu(Quantity::ratio(numerator, denominator));
}

/// What a task asks of devices: at most one valid `DeviceRequest` for each kind.
class DeviceRequests {
 public:
  DeviceRequests() = default;
  DeviceRequests(DeviceRequest request) { add(std::move(request)); }
  DeviceRequests(std::initializer_list<DeviceRequest> requests) {
    for (const DeviceRequest& request : requests) add(request);
  }

  /// A request for no devices, such as `gpu(0)`, adds nothing.
  void add(DeviceRequest request) {
    if (request.count == 0) return;
    const auto reject = [&](const char* cause) {
      throw InvalidInput("the request for '" + request.kind + "' devices " + cause);
    };
    if (request.kind.empty()) reject("names no kind");
    if (request.count > max_devices_per_node) reject("needs more than a node's limit of 64");
    if (request.share > 1) reject("takes a share above 1 of each");
    if (request.share.is_zero() && request.memory.is_zero()) reject("takes no share or memory");
    if (find(request.kind) != nullptr) reject("is listed twice");
    if (size() == max_device_kinds_per_request) reject("is one more than the limit of 8 kinds");
    std::vector<std::string>
        models;  // in order and without repeats, so that equal asks compare equal
    for (std::string& model : request.models) {
      const auto at = std::lower_bound(models.begin(), models.end(), model);
      if (at == models.end() || *at != model) models.insert(at, std::move(model));
    }
    request.models = std::move(models);
    requests_.push_back(std::move(request));
  }

  /// The request for that kind, or null.
  [[nodiscard]] const DeviceRequest* find(std::string_view kind) const {
    for (const DeviceRequest& request : requests_) {
      if (request.kind == kind) return &request;
    }
    return nullptr;
  }

  [[nodiscard]] bool empty() const { return requests_.empty(); }
  [[nodiscard]] std::size_t size() const { return requests_.size(); }
  [[nodiscard]] const DeviceRequest& operator[](std::size_t at) const { return requests_[at]; }
  [[nodiscard]] const DeviceRequest* begin() const { return requests_.data(); }
  [[nodiscard]] const DeviceRequest* end() const { return begin() + size(); }

  friend bool operator==(const DeviceRequests&, const DeviceRequests&) = default;

 private:
  boost::container::small_vector<DeviceRequest, 1> requests_;
};

namespace detail {

inline void hash_into(Hasher& hasher, const DeviceRequests& requests) {
  for (const DeviceRequest& request : requests) {
    hasher.add(request.kind).add(std::uint64_t{request.count}).add(request.share.units());
    hasher.add(request.memory.units()).add(request.min_memory.units());
    for (const std::string& model : request.models) hasher.add(model);
  }
}

}  // namespace detail
}  // namespace accelsched
