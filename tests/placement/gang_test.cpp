#include <accelsched/placement/policies/idle_device_reserve.hpp>

#include "support/gang_rig.hpp"

namespace accelsched::testing {
namespace {

const Request one_gpu{.devices = gpu(1)};

Gang spaced(Gang gang, Spacing spacing) {
  gang.spacing = spacing;
  return gang;
}

Gang inside(Gang gang, const char* required, const char* preferred = "") {
  gang.required_level = required;
  gang.preferred_level = preferred;
  return gang;
}

}  // namespace

TEST_CASE("A barrier stage that can never fit is told so at once") {
  GangRig rig;
  rig.add_nodes({1, 0}, 1);
  const auto placed = rig.place(gang_of(3, {.resources = {cpus(1)}, .devices = gpu(1)}));
  CHECK(placed.refusal().is_permanent());
  CHECK(rig.describe(placed) == "never on this cluster: room for 2 of 3 members, limited by gpu");
}

TEST_CASE("Of two gangs that cannot both fit, one starts whole and the other holds nothing") {
  GangRig rig;
  rig.add_nodes({4, 4}, 4);
  const Gang gang = gang_of(6, one_gpu);
  const Members rival = *rig.place(gang);
  rig.start(gang);
  CHECK_FALSE(rig.cluster.commit(plan_of(rival)));
  CHECK(rig.layout(gang) == "room for 2 of 6 members, limited by gpu");
  CHECK(rig.cluster.allocated().gpus() == Quantity{6});

  for (const AllocationId id : rig.last_ids) rig.cluster.release(id);
  CHECK(rig.layout(gang) == "n0:4 n1:2");
}

TEST_CASE("A gang of unequal members finds the only fit, in whatever order it is listed") {
  const int small_node = GENERATE(0, 1, 2);
  const int small_role = GENERATE(0, 1, 2);
  GangRig rig;
  Gang gang;
  for (int at = 0; at < 3; ++at) {
    const int size = at == small_node ? 4 : 8;
    rig.add_nodes({size}, size);
    gang.roles.push_back({.request = {.devices = gpu(at == small_role ? 4 : 8)}});
  }
  for (const Member& member : rig.start(gang)) {
    CHECK(member.placement.devices().size() ==
          rig.cluster.node(member.placement.node).hardware().device_count());
  }
}

TEST_CASE("Neighbouring members share a node") {
  GangRig rig;
  rig.add_nodes({8, 8, 8, 8, 8, 8, 8, 8}, 8);
  CHECK(rig.layout(gang_of(64, one_gpu)) == "n0:8 n1:8 n2:8 n3:8 n4:8 n5:8 n6:8 n7:8");
}

TEST_CASE("A gang stays inside one rack, which the placer picks") {
  GangRig rig{{"rack"}};
  for (const char* rack : {"a", "b"}) {
    rig.add_nodes(std::vector(10, 4), 4, {{"rack", rack}});
    rig.add_nodes(std::vector(8, 0), 4, {{"rack", rack}});
  }
  const Gang gang = gang_of(16, {.devices = gpu(4)});
  CHECK(rig.layout(inside(gang, "rack")) ==
        "room for 10 of 16 members in one rack, limited by gpu");
  CHECK(rig.place(inside(gang, "", "rack"))->size() == 16);
  CHECK(rig.place(inside(gang_of(19, {.devices = gpu(4)}), "rack")).refusal().is_permanent());
}

TEST_CASE("Slurm's switch tree: the tightest leaf that holds the job, or else the root") {
  GangRig rig{{"leaf"}};
  rig.add_nodes({1, 1}, 1, {{"leaf", "two"}});
  rig.add_nodes({1, 1, 1, 1}, 1, {{"leaf", "four"}});
  rig.add_nodes({1, 1, 1, 1, 1, 1}, 1, {{"leaf", "six"}});
  CHECK(rig.layout(gang_of(4, one_gpu)) == "n2:1 n3:1 n4:1 n5:1");
  CHECK(rig.layout(gang_of(5, one_gpu)) == "n6:1 n7:1 n8:1 n9:1 n10:1");
  CHECK(rig.layout(gang_of(7, one_gpu)) == "n6:1 n7:1 n8:1 n9:1 n10:1 n11:1 n0:1");
}

TEST_CASE("KAI's topology: a required zone and a preferred rack") {
  GangRig rig{{"zone", "rack"}};
  const std::vector<int> free{3, 1, 1, 2, 2, 2};
  for (std::size_t at = 0; at < free.size(); ++at) {
    rig.add_nodes({free[at]}, 4, {{"zone", at < 3 ? "X" : "Y"}, {"rack", std::to_string(at % 3)}});
  }
  CHECK(rig.layout(inside(gang_of(4, one_gpu), "zone", "rack")) == "n0:3 n1:1");
  CHECK(rig.layout(inside(gang_of(4, one_gpu), "rack")) ==
        "room for 3 of 4 members in one rack, limited by gpu");
}

TEST_CASE("Kueue's best fit: the roomiest nodes, and the tightest for the rest") {
  GangRig rig;
  rig.add_nodes({4, 4, 3, 1}, 4);
  CHECK(rig.layout(gang_of(9, one_gpu)) == "n0:4 n1:4 n3:1");
}

TEST_CASE("Ray's four strategies") {
  GangRig rig;
  rig.add_nodes({4, 4}, 4);
  const Gang two = gang_of(2, {.devices = gpu(2)});
  CHECK(rig.layout(spaced(two, Spacing::pack)) == "n0:2");
  CHECK(rig.layout(spaced(two, Spacing::strict_pack)) == "n0:2");
  CHECK(rig.layout(spaced(two, Spacing::spread)) == "n0:1 n1:1");
  CHECK(rig.layout(spaced(two, Spacing::strict_spread)) == "n0:1 n1:1");

  const Gang three = gang_of(3, {.devices = gpu(2)});
  CHECK(rig.layout(spaced(three, Spacing::pack)) == "n0:2 n1:1");
  CHECK(rig.layout(spaced(three, Spacing::spread)) == "n0:1 n1:2");
  CHECK(rig.layout(spaced(three, Spacing::strict_pack)) ==
        "never on this cluster: room for 2 of 3 members on one node, limited by gpu");
  CHECK(rig.layout(spaced(three, Spacing::strict_spread)) ==
        "never on this cluster: room for 2 of 3 members on separate nodes, limited by nodes");
}

TEST_CASE("A gang leaves idle nodes whole when as few used ones will do") {
  GangRig rig;
  rig.add_nodes({8, 8, 5, 5}, 8);
  CHECK(rig.layout(gang_of(10, one_gpu)) == "n2:5 n3:5");
  CHECK(rig.layout(gang_of(3, one_gpu)) == "n2:3");
}

TEST_CASE("Few racks come before few nodes, unless a wider level is preferred") {
  GangRig rig{{"zone", "rack"}};
  rig.add_nodes({2, 2, 2, 2}, 4, {{"zone", "z"}, {"rack", "a"}});
  rig.add_nodes({4}, 4, {{"zone", "z"}, {"rack", "b"}});
  rig.add_nodes({4}, 4, {{"zone", "z"}, {"rack", "c"}});
  CHECK(rig.layout(gang_of(8, one_gpu)) == "n0:2 n1:2 n2:2 n3:2");
  CHECK(rig.layout(inside(gang_of(8, one_gpu), "", "zone")) == "n4:4 n5:4");
}

TEST_CASE("Nodes without a rack label are not taken to share a rack") {
  GangRig rig{{"rack"}};
  rig.add_nodes({4, 4}, 4);
  CHECK(rig.layout(inside(gang_of(4, one_gpu), "rack")) == "n0:4");
  CHECK(rig.place(inside(gang_of(5, one_gpu), "rack")).refusal().is_permanent());
}

TEST_CASE("Of equal racks a gang takes the first by name, whenever they joined") {
  GangRig rig{{"rack"}};
  for (const char* rack : {"d", "b"}) rig.add_nodes({2}, 2, {{"rack", rack}});
  CHECK(rig.layout(gang_of(2, one_gpu)) == "n1:2");

  for (const char* rack : {"e", "c", "a"}) rig.add_nodes({2}, 2, {{"rack", rack}});
  CHECK(rig.layout(gang_of(2, one_gpu)) == "n4:2");
  CHECK(rig.layout(gang_of(8, one_gpu)) == "n4:2 n1:2 n3:2 n0:2");

  for (char last = 'z'; last >= 'a'; --last) rig.add_nodes({2}, 2, {{"rack", {'a', last}}});
  CHECK(rig.layout(gang_of(6, one_gpu)) == "n4:2 n30:2 n29:2");
}

TEST_CASE("Workers come in equal numbers on request") {
  GangRig rig;
  rig.add_nodes({8, 5, 4, 3}, 8);
  Gang gang = gang_of(12, one_gpu);
  CHECK(rig.layout(gang) == "n0:8 n2:4");
  gang.roles[0].equal_per_node = true;
  CHECK(rig.layout(gang) == "n0:4 n1:4 n2:4");
  gang.roles[0].per_node = 3;
  CHECK(rig.layout(gang) == "n0:3 n1:3 n2:3 n3:3");
}

TEST_CASE("A gang has one GPU model throughout on request") {
  GangRig rig;
  for (const char* name : {"a1", "a2"})
    rig.cluster.add_node({.name = name, .devices = gpus(2, "A100")});
  rig.cluster.add_node({.name = "h", .devices = gpus(3, "H100")});
  Gang gang = gang_of(4, one_gpu);
  gang.one_gpu_model = true;
  CHECK(rig.layout(gang) == "a1:2 a2:2");
  gang.roles[0].count = 3;
  CHECK(rig.layout(gang) == "h:3");
  gang.roles[0].count = 5;
  CHECK(rig.layout(gang) ==
        "never on this cluster: room for 4 of 5 members with one GPU model, limited by gpu");
}

TEST_CASE("A gang falls back as a whole") {
  GangRig rig;
  rig.cluster.add_node({.name = "h", .devices = gpus(1, "H100")});
  rig.cluster.add_node({.name = "t", .devices = gpus(2, "T4")});
  const Members members = rig.start(gang_of(
      2, {.devices = gpu(1).of_model("H100"), .fallbacks = {{.devices = gpu(1).of_model("T4")}}}));
  CHECK(rig.describe(members) == "t:2");
  CHECK(members.front().placement.wish == 1);
}

TEST_CASE("A chief, workers and parameter servers share the fewest nodes, the chief's first") {
  GangRig rig{{"rack"}};
  rig.add_nodes({8}, 8, {{"rack", "a"}});
  rig.add_nodes({8, 3}, 8, {{"rack", "b"}});
  const Gang gang{.roles = {{.name = "chief", .request = one_gpu},
                            {.name = "worker", .request = {.devices = gpu(2)}, .count = 5},
                            {.name = "ps", .request = {.resources = {cpus(8)}}, .count = 2}}};
  const Members members = rig.start(gang);
  CHECK(rig.describe(members) == "n2:2 n1:6");
  CHECK(members.front().role == 0);
}

TEST_CASE("A search that gives up does not call the gang impossible") {
  Cluster cluster;
  for (const char* name : {"a", "b"}) cluster.add_node({.name = name, .resources = {cpus(10)}});
  // Only 4 + 3 + 3 on each node will do, and the greedy start puts the two fours together.
  const Gang gang{.roles = {{.request = {.resources = {cpus(4)}}, .count = 2},
                            {.request = {.resources = {cpus(3)}}, .count = 4}}};
  CHECK(GangPlacer{cluster}.place(gang)->size() == 6);
  const Refusal refusal = GangPlacer{cluster, {.max_search_steps = 3}}.place(gang).refusal();
  CHECK_FALSE(refusal.is_permanent());
  CHECK(to_string(refusal) == "gave up the search for room for 6 members together");
}

TEST_CASE("An elastic gang starts with what there is, or not at all") {
  Gang gang = gang_of(4, one_gpu);
  gang.roles[0].max_count = 6;
  GangRig rig;
  rig.add_nodes({3}, 4);
  CHECK_FALSE(rig.place(gang));
  rig.add_nodes({2}, 4);
  CHECK(rig.layout(gang) == "n0:3 n1:2");
  rig.add_nodes({2}, 4);
  CHECK(rig.place(gang)->size() == 6);
}

TEST_CASE("A gang grows near itself, shrinks from its newest end, and replaces what it loses") {
  GangRig rig{{"rack"}};
  rig.add_nodes({2}, 2, {{"rack", "b"}});
  Gang gang = gang_of(2, one_gpu);
  gang.roles[0].max_count = 4;
  Members members = rig.start(gang);
  CHECK(rig.grow(gang, members)->empty());

  rig.add_nodes({2}, 2, {{"rack", "a"}});
  rig.add_nodes({4}, 4, {{"rack", "b"}});
  CHECK(rig.describe(rig.grow(gang, members, {.at_most = 1})) == "n2:1");
  const Members added = *rig.grow(gang, members);
  CHECK(rig.describe(added) == "n2:2");
  REQUIRE(rig.cluster.commit(plan_of(added)));
  members.insert(members.end(), added.begin(), added.end());
  CHECK(shrink(gang, members, 1) == std::vector<std::size_t>{3});
  CHECK(shrink(gang, members, 9) == std::vector<std::size_t>{3, 2});

  rig.cluster.lose_node(members.front().placement.node);
  CHECK_THROWS_WITH(rig.grow(gang, members), mentions("node has gone"));
  CHECK(rig.describe(rig.grow(gang, added)) == "n2:2");
}

TEST_CASE("A lost member is replaced inside the required rack, or not at all") {
  GangRig rig{{"rack"}};
  rig.add_nodes({1, 1}, 1, {{"rack", "a"}});
  rig.add_nodes({1}, 1, {{"rack", "b"}});
  const Gang gang = inside(gang_of(2, one_gpu), "rack");
  Members members = rig.start(gang);
  rig.cluster.lose_node(members.back().placement.node);
  members.pop_back();
  CHECK(rig.describe(rig.grow(gang, members)) ==
        "room for 0 of 1 members in one rack, limited by gpu");
  rig.add_nodes({1}, 1, {{"rack", "a"}});
  CHECK(rig.describe(rig.grow(gang, members)) == "n3:1");
}

TEST_CASE("An even role grows and shrinks by whole nodes") {
  GangRig rig;
  rig.add_nodes({2, 2}, 2);
  Gang gang{.roles = {{.request = one_gpu, .count = 2, .max_count = 8, .equal_per_node = true}}};
  const Members members = rig.start(gang);
  rig.add_nodes({1, 3}, 4);
  CHECK(rig.describe(rig.grow(gang, members)) == "n3:2");
  CHECK(shrink(gang, members, 1) == std::vector<std::size_t>{3, 2});
}

TEST_CASE("A gang's GPUs on a node are a linked set") {
  GangRig rig;
  NodeSpec spec{.name = "n", .devices = gpus(4)};
  spec.links.connect(1, 3, {.nvlinks = 2});
  rig.cluster.add_node(spec);
  const Members members = rig.start(gang_of(2, one_gpu));
  CHECK((members[0].placement.devices() | members[1].placement.devices()) == DeviceSet{1, 3});
}

TEST_CASE("A gang keeps to a mask and a filter") {
  GangRig rig;
  rig.add_nodes({4, 4, 4}, 4);
  const NodeMask mask = NodeMask::all_but({*rig.cluster.find_node("n0")});
  CHECK(rig.describe(rig.place(gang_of(6, one_gpu), {.within = &mask})) == "n1:4 n2:2");

  GangPlacer placer{rig.cluster, {}, IdleDeviceReserve{.per_device = {cpus(12)}}};
  CHECK(rig.describe(placer.place(gang_of(6, {.resources = {cpus(8)}}))) == "n0:2 n1:2 n2:2");
  CHECK_FALSE(placer.place(gang_of(7, {.resources = {cpus(8)}})).refusal().is_permanent());
}

TEST_CASE("A gang whose member fits nowhere hears why") {
  GangRig rig;
  rig.add_nodes({4, 4}, 4);
  CHECK(rig.layout({.roles = {{.name = "worker", .request = {.devices = gpu(8)}, .count = 2}}}) ==
        "never on this cluster: no room for 2 'worker' members; "
        "2 nodes too small in gpu (at best 4 of 8)");
}

TEST_CASE("A gang that makes no sense is an error") {
  GangRig rig{{"rack"}};
  CHECK_THROWS_WITH(rig.place({}), mentions("at least one member"));
  CHECK_THROWS_WITH(rig.place(gang_of(1'000'000'000, one_gpu)), mentions("over a million"));
  CHECK_THROWS_WITH(rig.place({.roles = {{.count = 4, .max_count = 2}}}), mentions("max_count"));
  CHECK_THROWS_WITH(rig.place({.roles = {{.count = 4, .per_node = 3}}}), mentions("per_node"));
  CHECK_THROWS_WITH(rig.place(inside(gang_of(1, one_gpu), "row")), mentions("'row' is not one"));
  CHECK_THROWS_WITH(rig.grow(gang_of(1, one_gpu), {{.role = 1}}), mentions("no role 1"));
  CHECK_THROWS_WITH(GangRig({"rack", "rack"}), mentions("listed twice"));
}

TEST_CASE("A chief takes no node of its own when it fits beside its workers") {
  GangRig rig;
  rig.add_nodes({1, 8, 8}, 8);
  CHECK(rig.layout({.roles = {{.request = one_gpu}, {.request = one_gpu, .count = 15}}}) ==
        "n2:8 n1:8");
}

TEST_CASE("Every gang stays in one fabric, whatever wider level it requires") {
  GangRig rig{{"zone", std::string(fabric_level), "rack"}};
  rig.add_nodes({2, 2}, 2, {{"zone", "z"}, {"switch_fabric", "a"}, {"rack", "1"}});
  rig.add_nodes({2}, 2, {{"zone", "z"}, {"switch_fabric", "b"}, {"rack", "2"}});
  rig.add_nodes({3}, 3);
  Gang gang = gang_of(5, {.devices = gpu(1)});
  gang.required_level = GENERATE("", "zone");
  gang.spacing = GENERATE(Spacing::pack, Spacing::spread);
  CHECK_THAT(rig.layout(gang), mentions("4 of 5 members in one switch_fabric"));
  gang.roles[0].count = 4;
  CHECK(rig.layout(gang) == "n0:2 n1:2");
  CHECK(rig.layout(gang_of(1, {.devices = gpu(3)})) == "n3:1");
}

}  // namespace accelsched::testing
