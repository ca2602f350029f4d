#include <accelsched/placement/environment.hpp>

#include "cluster.hpp"
#include "module.hpp"

namespace accelsched::python {
namespace {

/// Plain dictionaries, since a launcher adds variables of its own.
struct Environments {
  std::vector<Environment> by_rank;
};

template <auto EnvironmentOf>
Environments environments_of(const std::vector<Rank>& ranks, const EnvironmentOptions& options) {
  Environments all;
  for (std::size_t at = 0; at < ranks.size(); ++at)
    all.by_rank.push_back(EnvironmentOf(ranks, at, options));
  return all;
}

}  // namespace

template <>
struct Convert<Environments> {
  static constexpr auto name = const_name("list[dict[str, str]]");
  static nb::object write(const Environments& value) {
    nb::list all;
    for (const Environment& one : value.by_rank)
      all.append(checked(PyDict_Copy(to_python(one).ptr())));
    return all;
  }
};

void bind_ranks(nb::module_& module) {
  module.def(
      "assign_ranks",
      [](ViewObject& cluster, Argument<Gang> gang, Argument<Members> members,
         Argument<std::vector<AllocationId>> allocations) {
        const auto assign = [](const Cluster& view, const Gang& asked, const Members& placed,
                               const std::vector<AllocationId>& held) {
          return assign_ranks(view, asked, placed, held);
        };
        return binding::run<std::vector<Rank>, const Cluster&>(
            cluster, assign,
            std::tuple{gang.read("gang"), members.read("members"),
                       allocations.read("allocations")});
      },
      "cluster"_a, "gang"_a, "members"_a, "allocations"_a = nb::tuple(),
      "The ranks of a gang's members, in order. `allocations[i]` is what `members[i]` holds.");
  function(
      module, "ranks_of_hosts",
      [](const std::vector<std::pair<std::string, std::size_t>>& hosts, std::size_t least,
         std::size_t most) {
        std::vector<HostSlots> slots;
        slots.reserve(hosts.size());
        for (const auto& [host, count] : hosts) slots.push_back({host, count});
        return assign_ranks(slots, {least, most});
      },
      "Ranks for hosts with so many processes each, numbered as Horovod does.", "hosts"_a,
      nb::kw_only(), "least"_a = 0, "most"_a = max_gang_size);
  function(module, "shrink", &shrink,
           "The positions in `members` to remove so that the gang is `count` smaller.", "gang"_a,
           "members"_a, "count"_a);
  function(module, "torchrun_environments", &environments_of<torchrun_environment>,
           "For each rank, the variables that torchrun would set.", AsFields{}, "ranks"_a);
  function(
      module, "horovod_environments", &environments_of<horovod_environment>,
      "For each rank, the variables that horovodrun would set. Gloo needs `address` and `port`.",
      AsFields{}, "ranks"_a);
}

}  // namespace accelsched::python
