#include "lent.hpp"

#include <accelsched/placement/policy.hpp>

#include "bind.hpp"
#include "module.hpp"

namespace accelsched::python {

template <>
struct Convert<Hardware> {
  static constexpr auto name = const_name("Hardware");
  static nb::object write(const Hardware& value) {
    static PythonClass hardware{"Hardware"};
    nb::object record = hardware.blank();
    const std::vector groups(value.groups().begin(), value.groups().end());
    set_field(record, nb::str("capacity"), to_python(value.capacity()));
    set_field(record, nb::str("groups"), to_python(groups));
    set_field(record, nb::str("links"), to_python(value.links()));
    set_field(record, nb::str("taints"), to_python(value.taints()));
    return record;
  }
};

namespace {

struct CensusRow {
  Hardware hardware;
  NodeState state;
  std::size_t nodes;
};

/// `look` is a member of `Shown`, or a function of it.
template <class Shown, class Look>
auto getter(Look look) {
  using Value = std::remove_cvref_t<std::invoke_result_t<Look, const Shown&>>;
  return [look](Lent<Shown>& lent) -> Result<Value> {
    return {
        lent.use([&](const Shown& shown) { return to_python<Value>(std::invoke(look, shown)); })};
  };
}

void bind_candidate(nb::module_& module) {
  nb::class_<Lent<Candidate>> type{
      module, "Candidate",
      "One way to place a request: a node, and devices on it.\n\n"
      "It is valid only during the call to `score` or `check` that gets it."};
  const auto add = [&](const char* name, auto look, const char* doc) {
    type.def_prop_ro(name, getter<Candidate>(look), doc);
  };
  add("cpus_left", &Candidate::cpus_left, "The CPUs that would be free afterwards.");
  add("memory_left", &Candidate::memory_left, "The bytes of memory that would be free afterwards.");
  add(
      "devices_left", [](const Candidate& it) { return it.devices_left(); },
      "The shares that would be free on all healthy devices, added up.");
  add("devices", &Candidate::devices, "The positions of the devices that it takes.");
  add("connectedness", &Candidate::connectedness,
      "From 0 to 1: how well those devices are linked.");
  add("resources", &Candidate::resources, "The CPUs, memory and named resources that it takes.");
  add("device_requests", &Candidate::device_requests, "What the request asks of devices.");
  add("hardware", &Candidate::hardware, "What the node has.");
  add("state", &Candidate::state, "What is free on the node now.");
  add("state_after", &Candidate::state_after, "What would be free afterwards.");
  add("node", &Candidate::node, "The node itself, for a policy with `indexable = False`.");
  add("node_id", &Candidate::node_id, "The node's id, for a policy with `indexable = False`.");
  type.def("__repr__", [](Lent<Candidate>& lent) {
    if (!lent.is_valid()) return nb::str("<Candidate, no longer valid>");
    return lent.use([](const Candidate& it) {
      return nb::str("<Candidate: devices {}, leaving {} devices and {} CPUs>")
          .format(to_python(it.devices()), to_python(it.devices_left()), to_python(it.cpus_left()));
    });
  });
}

void bind_device_choice(nb::module_& module) {
  const auto get = [](auto look) { return getter<DeviceChoice>(look); };
  nb::class_<Lent<DeviceChoice>>{
      module, "DeviceChoice",
      "Asks `pick_devices` for `request.count` of `eligible`. It is valid only during that call."}
      .def_prop_ro("request", get([](const DeviceChoice& it) { return it.request; }),
                   "What is asked of one kind of device.")
      .def_prop_ro("hardware", get([](const DeviceChoice& it) { return it.hardware; }),
                   "What the node has.")
      .def_prop_ro("state", get([](const DeviceChoice& it) { return it.state; }),
                   "What is free on the node.")
      .def_prop_ro("eligible", get(&DeviceChoice::eligible),
                   "The positions of the devices that suit the request and have room.")
      .def("first", get(&DeviceChoice::first), "The devices with the lowest positions.")
      .def("fullest", get(&DeviceChoice::fullest), "The devices with the least free.")
      .def("emptiest", get(&DeviceChoice::emptiest), "The devices with the most free.");
}

std::vector<CensusRow> rows_of(const Census& census) {
  std::vector<CensusRow> rows;
  census.for_each([&](const Hardware& hardware, const NodeState& state, std::size_t nodes) {
    rows.push_back({hardware, state, nodes});
  });
  return rows;
}

}  // namespace

template <>
struct Convert<CensusRow> {
  static constexpr auto name = const_name("tuple[Hardware, NodeState, int]");
  static nb::object write(const CensusRow& row) {
    return nb::make_tuple(to_python(row.hardware), to_python(row.state), row.nodes);
  }
};

void bind_policy_arguments(nb::module_& module) {
  bind_candidate(module);
  bind_device_choice(module);
  nb::class_<Lent<Census>>{
      module, "Census",
      "The whole cluster, for a policy that learns. It is valid only during `observe`."}
      .def_prop_ro("slot_count", getter<Census>(&Census::slot_count),
                   "An upper bound on the number of nodes.")
      .def("nodes", getter<Census>(rows_of),
           "Each hardware and state, with how many nodes have them. Ask once an epoch at most.");
}

}  // namespace accelsched::python
