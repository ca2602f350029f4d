#pragma once

#include <optional>
#include <vector>

#include <accelsched/resource/device_request.hpp>
#include <accelsched/resource/labels.hpp>
#include <accelsched/resource/resource_vector.hpp>

namespace accelsched {

/// A second best. It replaces the parts of the request that it sets, and keeps the others.
struct Fallback {
  std::optional<ResourceVector> resources{};
  std::optional<DeviceRequests> devices{};
  std::optional<LabelSelector> labels{};

  friend bool operator==(const Fallback&, const Fallback&) = default;
};

/// What one task needs, all on one node.
struct Request {
  ResourceVector resources{};
  DeviceRequests devices{};
  LabelSelector labels{};
  /// Tried in turn, each only if everything before it fits nowhere. "V100, else any" is
  /// `{.devices = gpu(1).of_model("V100"), .fallbacks = {{.devices = gpu(1)}}}`.
  std::vector<Fallback> fallbacks{};

  friend bool operator==(const Request&, const Request&) = default;
};

namespace detail {

/// The part of a request that decides fit and score. Labels only narrow the search.
struct Shape {
  const ResourceVector& resources;
  const DeviceRequests& devices;

  [[nodiscard]] std::uint64_t hash() const {
    Hasher hasher;
    hash_into(hasher, resources);
    hash_into(hasher, devices);
    return hasher.value();
  }
};

/// A request as first made, or with one fallback applied.
struct Wish {
  Shape shape;
  const LabelSelector& labels;
};

inline std::size_t wish_count(const Request& request) { return 1 + request.fallbacks.size(); }

inline Wish wish_of(const Request& request, std::size_t rank) {
  if (rank == 0) return {{request.resources, request.devices}, request.labels};
  const Fallback& fallback = request.fallbacks[rank - 1];
  return {{fallback.resources ? *fallback.resources : request.resources,
           fallback.devices ? *fallback.devices : request.devices},
          fallback.labels ? *fallback.labels : request.labels};
}

}  // namespace detail
}  // namespace accelsched
