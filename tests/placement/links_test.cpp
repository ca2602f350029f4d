#include <array>
#include <tuple>

#include <accelsched/sim/random.hpp>

#include "support/rig.hpp"

namespace accelsched::testing {
namespace {

NodeSpec paired_node(const char* name) {
  NodeSpec spec{.name = name, .devices = gpus(8)};
  for (const auto& [a, b] : {std::pair{0U, 2U}, {1U, 3U}, {4U, 5U}, {6U, 7U}}) {
    spec.links.connect(a, b, {.nvlinks = 4});
  }
  return spec;
}

/// NVLinks, PCIe closeness and pairs on one NUMA node.
std::array<int, 3> quality_of(const DeviceLinks& links, DeviceSet set) {
  std::array<int, 3> sums{};
  for (const std::size_t a : set) {
    for (const std::size_t b : set) {
      if (a >= b) continue;
      const DeviceLink link = links.between(a, b);
      sums[0] += link.nvlinks;
      sums[1] += static_cast<int>(link.nvlinks > 0 ? PciePath::board : link.pcie);
      sums[2] += links.numa_node(a) == links.numa_node(b) ? 1 : 0;
    }
  }
  return sums;
}

}  // namespace

TEST_CASE("Single tasks share a linked pair, and leave the others for pairs") {
  Rig rig{GENERATE(AnyPolicy{Lookahead{}}, AnyPolicy{BestFit{}}, AnyPolicy{FirstFit{}})};
  rig.cluster.add_node(paired_node("n"));
  const auto devices_for = [&](Quantity amount) {
    return rig.start({.devices = gpu(amount)}).placement.devices();
  };
  CHECK(devices_for(1) == DeviceSet{0});
  CHECK(devices_for(1) == DeviceSet{2});
  CHECK(devices_for(2) == DeviceSet{1, 3});
  CHECK(devices_for(2) == DeviceSet{4, 5});
  CHECK(devices_for(2) == DeviceSet{6, 7});
}

TEST_CASE("A fraction opens the GPU whose partner is taken already") {
  Rig rig;
  rig.occupy(rig.cluster.add_node(paired_node("n")), {}, {6});
  CHECK(rig.start({.devices = gpu(0.5)}).placement.devices() == DeviceSet{7});
}

TEST_CASE("The default policy passes over a tighter node whose free GPUs are not linked") {
  Rig rig;
  rig.occupy(rig.cluster.add_node(paired_node("unlinked")), {}, {2, 3, 4, 5, 6, 7});
  rig.occupy(rig.cluster.add_node(paired_node("linked")), {}, {3, 4, 5, 6, 7});
  CHECK(rig.run({.devices = gpu(2)}) == "linked");
}

TEST_CASE("Up to 8 devices, the choice is the best set, and of those leaves the best behind") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    sim::Random random{seed};
    DeviceLinks links;
    for (std::size_t a = 0; a < 8; ++a) {
      links.set_numa_node(a, static_cast<std::uint16_t>(random.below(2)));
      for (std::size_t b = 0; b < a; ++b) {
        links.connect(a, b,
                      {static_cast<std::uint8_t>(random.below(4) == 0 ? seed % 3 : 0),
                       static_cast<PciePath>(1 + random.below(2))});
      }
    }
    const DeviceSet pool = DeviceSet::from_bits(random.below(256) | random.below(256) | 1U);
    const std::size_t count = 1 + random.below(pool.size());
    const auto merit = [&](DeviceSet set) {
      return std::pair{quality_of(links, set), quality_of(links, pool - set)};
    };
    auto best = merit(pool.first(count));
    for (std::uint64_t bits = 0; bits < 256; ++bits) {
      const DeviceSet set = DeviceSet::from_bits(bits);
      if (pool.includes(set) && set.size() == count) best = std::max(best, merit(set));
    }
    const DeviceSet chosen = best_connected(links, pool, count);
    REQUIRE((pool.includes(chosen) && chosen.size() == count));
    REQUIRE(merit(chosen) == best);
  }
}

TEST_CASE("Among 64 devices, each request gets a whole island however they are numbered") {
  DeviceLinks links;
  for (std::size_t a = 0; a < 64; ++a) {
    for (std::size_t b = a % 8; b < a; b += 8) links.connect(a, b, {.nvlinks = 1});
  }
  DeviceSet pool = DeviceSet::from_bits(UINT64_MAX);
  for (const std::size_t count : {4U, 8U, 4U, 8U, 8U, 8U, 8U, 8U, 8U}) {
    const DeviceSet chosen = best_connected(links, pool, count);
    CHECK(quality_of(links, chosen)[0] == static_cast<int>(count * (count - 1) / 2));
    pool = pool - chosen;
  }
}

TEST_CASE("Links that make no sense are an error") {
  NodeSpec spec{.name = "n", .devices = gpus(2)};
  CHECK_THROWS_WITH(spec.links.connect(1, 1, {}), mentions("itself"));
  CHECK_THROWS_WITH(spec.links.connect(0, 64, {}), mentions("above 63"));
  spec.links.connect(0, 2, {.nvlinks = 1});
  CHECK_THROWS_WITH(Node{spec}, mentions("device 2 that it lacks"));
}

}  // namespace accelsched::testing
