#include "support/catch.hpp"
#include "support/inventories.hpp"

namespace accelsched::testing {
namespace {

using probe::Changes;

probe::Gpu found(const char* uuid) { return {.uuid = uuid, .model = "A30", .memory = 24_GiB}; }

/// Three GPUs and an FPGA, with work on the last GPU.
struct RunningNode {
  probe::Inventory inventory{.gpus = {found("a"), found("b"), found("c")},
                             .links = {{.a = 1, .b = 2, .nvlinks = 4}}};
  Cluster cluster;
  NodeId id = cluster.add_node(probe::fill_in({.name = "n",
                                               .resources = {cpus(8)},
                                               .devices = devices("fpga", 1),
                                               .labels = {{"rack", "r"}}},
                                              inventory));
  AllocationId work = *cluster.adopt({.node = id, .grants = {{.devices = {2}, .share = 1}}});

  Changes refresh(probe::RefreshOptions options = {}) {
    return probe::refresh(cluster, id, inventory, options);
  }
  [[nodiscard]] NodeSpec spec() const { return cluster.node(id).spec(); }
  [[nodiscard]] std::string device_of_work() const {
    return spec().devices[*cluster.allocation(work).placement.devices().begin()].address;
  }
};

}  // namespace

TEST_CASE_METHOD(RunningNode, "A refresh that finds nothing new leaves plans valid") {
  const auto revision = cluster.revision_at(id.slot);
  inventory.gpus[0].free_memory = 1_GiB;
  std::swap(inventory.gpus[1], inventory.gpus[2]);
  CHECK(refresh() == Changes{});
  CHECK(cluster.revision_at(id.slot) == revision);
  CHECK(healthy_addresses(spec()) == Strings{"a", "b", "c", "0"});
}

TEST_CASE_METHOD(RunningNode, "An idle GPU that is lost goes, and work and links follow the rest") {
  inventory = {.gpus = {found("b"), found("c"), found("d")}};
  CHECK(refresh() == Changes{.added = {"d"}, .lost = {"a"}});
  CHECK(healthy_addresses(spec()) == Strings{"b", "c", "0", "d"});
  CHECK(device_of_work() == "c");
  CHECK(spec().links.between(0, 1).nvlinks == 4);
  CHECK(spec().labels == Labels{{"rack", "r"}});
  CHECK(spec().resources == ResourceVector{cpus(8)});
}

TEST_CASE_METHOD(RunningNode, "A busy GPU that is lost keeps its work until the host lets go") {
  inventory.gpus[2] = {.index = 2, .health = Health::failed};
  CHECK(refresh() == Changes{.lost = {"c"}, .affected = {work}});
  CHECK(healthy_addresses(spec()) == Strings{"a", "b", "0"});
  CHECK(refresh() == Changes{});
  CHECK(device_of_work() == "c");
  SECTION("and then it goes") {
    cluster.release(work);
    CHECK(refresh() == Changes{.lost = {"c"}});
    CHECK(spec().devices.size() == 3);
  }
  SECTION("or it comes back") {
    inventory.gpus[2] = found("c");
    CHECK(refresh() == Changes{.recovered = {"c"}});
    CHECK(healthy_addresses(spec()) == Strings{"a", "b", "c", "0"});
  }
}

TEST_CASE_METHOD(RunningNode, "A GPU that fails stays what it was, and may recover") {
  inventory.gpus[2] = {.uuid = "c", .health = Health::failed};
  CHECK(refresh() == Changes{.failed = {"c"}, .affected = {work}});
  CHECK(spec().devices[2] ==
        Device{.address = "c", .model = "A30", .memory = 24_GiB, .health = Health::failed});
  inventory.gpus[2] = found("c");
  CHECK(refresh({.restore_devices = false}) == Changes{});
  CHECK(refresh() == Changes{.recovered = {"c"}});
  CHECK(device_of_work() == "c");
}

TEST_CASE_METHOD(RunningNode, "A refresh that makes no sense changes nothing") {
  const NodeSpec before = spec();
  inventory.gpus = {found("a"), found("x"), found("x")};
  CHECK_THROWS_WITH(refresh(), mentions("two gpu devices at address 'x'"));
  inventory.gpus.assign(65, {});
  CHECK_THROWS_WITH(refresh(), mentions("at most 64 devices"));
  CHECK(spec() == before);
  cluster.lose_node(id);
  CHECK(refresh() == Changes{});
}

}  // namespace accelsched::testing
