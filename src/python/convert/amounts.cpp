#include "amounts.hpp"

#include <cmath>

#include <datetime.h>

#include "records.hpp"

namespace accelsched::python {
namespace {

PythonClass bytes_class{"Bytes"};
PythonClass resources_class{"Resources"};
PythonClass links_class{"DeviceLinks"};

/// Puts the label before the library's complaint about a value.
template <class Make>
auto labelled(Label label, Make make) {
  try {
    return make();
  } catch (const InvalidInput& error) {
    wrong_value(label, error.what());
  }
}

nb::object as_bytes(const nb::object& count) {
  return call(bytes_class.handle(), nb::make_tuple(count));
}

/// Memory is in bytes by its name. Any other resource is if its amount is a `Bytes`.
Resource resource_from(nb::handle entry, Label owner) {
  auto [name, amount] = from_python<std::pair<std::string, nb::object>>(entry, owner);
  const Label label{name, owner.record};
  if (name == memory_name || name.ends_with("_memory"))
    return {name, from_python<Bytes>(amount, label)};
  return {name, from_python<Amount>(amount, label)};
}

}  // namespace

Quantity Convert<Quantity>::read(nb::handle given, Label label) {
  if (bytes_class.has_instance(given)) wrong_type(label, "a plain number", given);
  const auto value = from_python<double>(given, label);
  const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p53;
  return labelled(label, [&] {
    return is_whole ? Quantity{static_cast<std::int64_t>(value)} : Quantity{value};
  });
}

nb::object Convert<Quantity>::write(const Quantity& value) {
  if (value.units() % Quantity::units_per_whole != 0) return to_python(value.to_double());
  return to_python(value.units() / Quantity::units_per_whole);
}

Bytes Convert<Bytes>::read(nb::handle given, Label label) {
  // `0.3 * GiB` and 16e9 are floats. A bare 0.5 is a size without its unit.
  const double size = PyFloat_Check(given.ptr()) ? PyFloat_AsDouble(given.ptr()) : -1;
  const bool is_float_size = size == 0 || (size >= 1024 && std::isfinite(size));
  if (size > 0 && size < 1024)
    wrong_value(label, "is in bytes; multiply it by a unit, such as GiB");
  const nb::object count = is_float_size ? nb::int_(given) : nb::borrow(given);
  return Bytes{nb::cast<std::int64_t>(whole_number(count, label, 0, INT64_MAX))};
}

nb::object Convert<Bytes>::write(const Bytes& value) { return as_bytes(to_python(value.units())); }

Amount Convert<Amount>::read(nb::handle given, Label label) {
  if (bytes_class.has_instance(given)) return from_python<Bytes>(given, label);
  return from_python<Quantity>(given, label);
}

nb::object Convert<Amount>::write(const Amount& value) {
  if (value.unit() == Unit::bytes) return to_python(Bytes::from_units(value.units()));
  return to_python(Quantity::from_units(value.units()));
}

nb::object Convert<Total>::write(Total value) {
  const double sum = value.to_double();
  if (sum != std::floor(sum)) return to_python(sum);
  const nb::object whole = checked(PyLong_FromDouble(sum));
  return value.unit() == Unit::bytes ? as_bytes(whole) : whole;
}

ResourceVector Convert<ResourceVector>::read(nb::handle given, Label label) {
  ResourceVector resources;
  for (const nb::handle entry : entries_of(given, label))
    resources.set(resource_from(entry, label));
  return resources;
}

nb::object Convert<ResourceVector>::write(const ResourceVector& value) {
  nb::object resources = resources_class.blank();
  value.for_each([&](std::string_view resource, Amount amount) {
    set_entry(resources, to_python(resource), to_python(amount));
  });
  return resources;
}

Quota Convert<Quota>::read(nb::handle given, Label label) {
  Quota quota;
  for (const nb::handle entry : entries_of(given, label))
    quota.push_back(resource_from(entry, label));
  return quota;
}

nb::object Convert<Quota>::write(const Quota& value) {
  nb::object quota = new_mapping();
  for (const Resource& each : value) set_entry(quota, to_python(each.name), to_python(each.amount));
  return quota;
}

ComputeCapability Convert<ComputeCapability>::read(nb::handle given, Label label) {
  const auto version = from_python<std::pair<std::uint16_t, std::uint16_t>>(given, label);
  return {version.first, version.second};
}

nb::object Convert<ComputeCapability>::write(const ComputeCapability& value) {
  return to_python(std::pair{value.major, value.minor});
}

using LinksByPair = std::map<std::pair<std::size_t, std::size_t>, DeviceLink>;
using NumaNodes = std::map<std::size_t, std::uint16_t>;

DeviceLinks Convert<DeviceLinks>::read(nb::handle given, Label label) {
  links_class.expect_instance(given, label);
  DeviceLinks links;
  for (const auto& [ends, link] :
       from_python<LinksByPair>(given.attr("pairs"), {"pairs", name.text}))
    links.connect(ends.first, ends.second, link);
  for (const auto& [device, numa_node] :
       from_python<NumaNodes>(given.attr("numa_nodes"), {"numa_nodes", name.text}))
    links.set_numa_node(device, numa_node);
  return links;
}

nb::object Convert<DeviceLinks>::write(const DeviceLinks& value) {
  LinksByPair pairs;
  NumaNodes numa_nodes;
  for (std::size_t a = 0; a < value.extent(); ++a) {
    if (const auto numa_node = value.numa_node(a)) numa_nodes[a] = *numa_node;
    for (std::size_t b = a + 1; b < value.extent(); ++b) {
      if (value.between(a, b) != DeviceLink{}) pairs[{a, b}] = value.between(a, b);
    }
  }
  nb::object links = links_class.blank();
  set_field(links, nb::str("pairs"), to_python(pairs));
  set_field(links, nb::str("numa_nodes"), to_python(numa_nodes));
  return links;
}

void import_datetime() {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
}

Duration Convert<Duration>::read(nb::handle given, Label label) {
  PyObject* const delta = given.ptr();
  if (!PyDelta_Check(delta)) wrong_type(label, "a timedelta", given);
  return std::chrono::days{PyDateTime_DELTA_GET_DAYS(delta)} +
         std::chrono::seconds{PyDateTime_DELTA_GET_SECONDS(delta)} +
         Duration{PyDateTime_DELTA_GET_MICROSECONDS(delta) / 1000};
}

nb::object Convert<Duration>::write(const Duration& value) {
  constexpr std::chrono::days longest{999'999'999};
  const Duration held = std::clamp<Duration>(value, -longest, longest);
  const auto days = std::chrono::floor<std::chrono::days>(held);
  const auto rest = static_cast<int>((held - days).count());
  return checked(PyDelta_FromDSU(static_cast<int>(days.count()), rest / 1000, rest % 1000 * 1000));
}

Time Convert<Time>::read(nb::handle given, Label label) {
  return Time{from_python<Duration>(given, label)};
}

nb::object Convert<Time>::write(const Time& value) { return to_python(value.time_since_epoch()); }

std::filesystem::path Convert<std::filesystem::path>::read(nb::handle given, Label label) {
  if (!nb::isinstance<nb::str>(given) && !nb::hasattr(given, "__fspath__"))
    wrong_type(label, "a path", given);
  const nb::object text = run_python([&] { return PyOS_FSPath(given.ptr()); });
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(text.ptr(), static_cast<void*>(&encoded)) == 0)
    throw nb::python_error();
  return nb::steal<nb::bytes>(encoded).c_str();
}

}  // namespace accelsched::python
