#pragma once

// How a snapshot holds the public value types that have no description, because they are not plain
// aggregates. The others follow from description/values.hpp.

#include <accelsched/scheduling/detail/stored.hpp>

#include "../description/values.hpp"

namespace accelsched::detail {

/// Stores an enumeration by number, and refuses to load one above `Last`.
template <auto Last>
struct StoredUpTo {
  using Enum = decltype(Last);
  using Number = std::underlying_type_t<Enum>;

  static void save(Writer& out, Enum value) { out(static_cast<Number>(value)); }
  static void load(Reader& in, Enum& value) {
    value = static_cast<Enum>(in.take<Number>());
    Reader::expect(value <= Last, "a choice is out of range");
  }
};

template <EnumWithWords Enum>
struct Stored<Enum> : StoredUpTo<static_cast<Enum>(enumerator_count<Enum> - 1)> {};

template <>
struct Stored<OwnerId> : StoredUpTo<OwnerId{UINT64_MAX}> {};

template <>
struct Stored<Duration> {
  static void save(Writer& out, Duration duration) { out(duration.count()); }
  static void load(Reader& in, Duration& duration) {
    duration = Duration{in.take<Duration::rep>()};
    expect_valid(duration, "a duration");
  }
};

template <>
struct Stored<Amount> {
  static void save(Writer& out, Amount amount) { out(amount.unit(), amount.units()); }
  static void load(Reader& in, Amount& amount) {
    const auto unit = in.take<Unit>();
    amount = Amount::from_units(in.take<std::int64_t>(), unit);
  }
};

template <>
struct Stored<ResourceVector> {
  static void save(Writer& out, const ResourceVector& all) {
    out(all.cpus(), all.memory(), std::vector<Resource>{all.named().begin(), all.named().end()});
  }
  static void load(Reader& in, ResourceVector& all) {
    all = {cpus(in.take<Quantity>()), memory(in.take<Bytes>())};
    for (const Resource& named : in.take<std::vector<Resource>>()) all.set(named);
  }
};

template <>
struct Stored<DeviceSet> {
  static void save(Writer& out, DeviceSet set) { out(set.bits()); }
  static void load(Reader& in, DeviceSet& set) {
    set = DeviceSet::from_bits(in.take<std::uint64_t>());
  }
};

template <>
struct Stored<DeviceRequests> {
  static void save(Writer& out, const DeviceRequests& all) {
    out(std::vector<DeviceRequest>{all.begin(), all.end()});
  }
  static void load(Reader& in, DeviceRequests& all) {
    for (DeviceRequest& request : in.take<std::vector<DeviceRequest>>())
      all.add(std::move(request));
  }
};

template <class Part>
struct Stored<Replacement<Part>> {
  static void save(Writer& out, const Replacement<Part>& part) {
    out(part == std::nullopt ? std::optional<Part>{} : std::optional<Part>{std::in_place, part});
  }
  static void load(Reader& in, Replacement<Part>& part) {
    if (auto given = in.take<std::optional<Part>>()) part = std::move(*given);
  }
};

template <>
struct Stored<DeviceLinks> {
  static void save(Writer& out, const DeviceLinks& links) {
    out(links.extent());
    for (std::size_t a = 0; a < links.extent(); ++a) {
      out(links.numa_node(a));
      for (std::size_t b = 0; b < a; ++b) out(links.between(a, b));
    }
  }
  static void load(Reader& in, DeviceLinks& links) {
    for (std::size_t a = 0, extent = in.take_length(); a < extent; ++a) {
      if (const auto node = in.take<std::optional<std::uint16_t>>()) links.set_numa_node(a, *node);
      for (std::size_t b = 0; b < a; ++b) links.connect(a, b, in.take<DeviceLink>());
    }
  }
};

}  // namespace accelsched::detail
