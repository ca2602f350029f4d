#include "records.hpp"

namespace accelsched::python {

Supply Convert<Supply>::read(nb::handle given, Label label) {
  if (given.is_none()) return GivenExecutors{};
  return std::visit([](auto supply) -> Supply { return supply; },
                    from_python<std::variant<UpfrontAllocation, DynamicAllocation>>(given, label));
}

nb::object Convert<Supply>::write(const Supply& value) {
  if (const auto* upfront = std::get_if<UpfrontAllocation>(&value)) return to_python(*upfront);
  if (const auto* dynamic = std::get_if<DynamicAllocation>(&value)) return to_python(*dynamic);
  return nb::none();
}

nb::object Convert<std::vector<Launch>>::write(const std::vector<Launch>& launches) {
  static const nb::handle barrier = interned("barrier");
  std::map<const BarrierPeers*, nb::object> peers{{nullptr, nb::none()}};
  nb::list written;
  for (const Launch& launch : launches) {
    nb::object& shared = peers[launch.barrier.get()];
    if (!shared.is_valid()) shared = to_python(*launch.barrier);
    const nb::object record = to_python(launch);
    set_field(record, barrier, shared);
    written.append(record);
  }
  return nb::tuple(written);
}

}  // namespace accelsched::python
