#pragma once

// The types that Python has in another form than a record: amounts, times, sets, links and paths.

#include <filesystem>

#include <accelsched/cluster/node_state.hpp>
#include <accelsched/resource/request.hpp>
#include <accelsched/resource/totals.hpp>
#include <accelsched/scheduling/queue.hpp>
#include <accelsched/scheduling/time.hpp>
#include <accelsched/stage/executor.hpp>

#include "record.hpp"

namespace accelsched::python {

/// Must be called before a time is converted.
void import_datetime();

ACCELSCHED_CONVERT(Quantity, "float");
template <>
struct Convert<Bytes> {
  static constexpr auto name = const_name("int");
  static constexpr auto accepted = const_name("float");
  static Bytes read(nb::handle given, Label label);
  static nb::object write(const Bytes& value);
};

ACCELSCHED_CONVERT(Amount, "float");
ACCELSCHED_CONVERT(ResourceVector, "Resources");
ACCELSCHED_CONVERT(Quota, "Mapping[str, float]");
ACCELSCHED_CONVERT(ComputeCapability, "tuple[int, int]");
ACCELSCHED_CONVERT(DeviceLinks, "DeviceLinks");
ACCELSCHED_CONVERT(Duration, "timedelta");
ACCELSCHED_CONVERT(Time, "timedelta");

template <>
struct Convert<Total> {
  static constexpr auto name = const_name("float");
  static nb::object write(Total value);
};

template <>
struct Convert<std::filesystem::path> {
  static constexpr auto name = const_name("StrPath");
  static std::filesystem::path read(nb::handle given, Label label);
};

template <>
struct Convert<DeviceSet> : ConvertList<DeviceSet, std::size_t> {};

template <class Number>
requires std::same_as<Number, OwnerId> || std::same_as<Number, FleetId>
struct Convert<Number> {
  using Whole = std::underlying_type_t<Number>;
  static constexpr auto name = const_name("int");
  static Number read(nb::handle given, Label label) {
    return Number{from_python<Whole>(given, label)};
  }
  static nb::object write(Number value) { return to_python(static_cast<Whole>(value)); }
};

}  // namespace accelsched::python
