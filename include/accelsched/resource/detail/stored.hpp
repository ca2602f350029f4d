#pragma once

// The stored form of the values that policies learn from.

#include <accelsched/detail/archive.hpp>
#include <accelsched/resource/device_request.hpp>

namespace accelsched::detail {

template <class Type>
requires std::is_base_of_v<Counted<Type>, Type>
struct Stored<Type> {
  static void save(auto& out, Type amount) { out(amount.units()); }
  static void load(Reader& in, Type& amount) { amount = Type::from_units(in.take<std::int64_t>()); }
};

template <>
struct Stored<DeviceRequest> {
  static void fields(auto& archive, auto& it) {
    archive(it.kind, it.count, it.share, it.memory, it.models, it.min_memory,
            it.min_capability.major, it.min_capability.minor);
    Reader::expect(it.count >= 1 && it.count <= max_devices_per_node && it.share <= 1,
                   "a request for devices is out of range");
  }
};

}  // namespace accelsched::detail
