#include <accelsched/sim/policies.hpp>

#include "support/arbitrary.hpp"
#include "support/rig.hpp"

namespace accelsched::testing {

TEST_CASE("A batch places as many as fit, says why it stopped, and holds nothing") {
  Cluster cluster;
  for (const char* name : {"a", "b"}) cluster.add_node({.name = name, .devices = gpus(2)});
  AnyPlacer placer{cluster, DefaultPolicy{}};

  CHECK_FALSE(placer.place_many({.devices = gpu(0.5)}, 8).refusal);
  CHECK(placer.place_many({.devices = gpu(0.5)}, 0).plan.placements.empty());
  const Batch batch = placer.place_many({.devices = gpu(0.4)}, SIZE_MAX);
  CHECK(batch.plan.placements.size() == 8);
  CHECK(to_string(batch.refusal.value()) ==
        "2 nodes with no single gpu that has room (at best 0.2 of 0.4)");
  CHECK(placer.place({.devices = gpu(2)}));
  CHECK(cluster.commit(batch.plan));
  CHECK_FALSE(placer.place({.devices = gpu(0.4)}));
}

TEST_CASE("A batch decides as single calls to the full scan do") {
  const std::string name = GENERATE(from_range(sim::policy_names()));
  const auto seed = GENERATE(range<std::uint64_t>(1, 4));
  CAPTURE(name, seed);
  sim::Random random{seed};
  const AnyPolicy policy = sim::make_policy(name, sim::synthetic_workload({.nodes = 20}), seed);
  Cluster cluster;
  NodeMask mask;
  for (int node = 0; node < 40; ++node) {
    const NodeId id = cluster.add_node(arbitrary_node(random, std::to_string(node)));
    if (random.below(2) == 0) mask.allow(id);
  }
  AnyPlacer batched{cluster, policy};
  Overlay draft{cluster};
  Placer single{draft, policy, {.search = Search::scan}};

  std::vector<AllocationId> running;
  for (int round = 0; round < 80; ++round) {
    const Request request = arbitrary_request(random);
    const std::size_t count = 1 + random.below(20);
    const PlaceOptions options{.within = random.below(4) == 0 ? &mask : nullptr};
    std::optional<Refusal> refusal;
    for (std::size_t task = 0; task < count && !refusal; ++task) {
      const auto placed = single.place(request, options);
      placed ? draft.add(*placed) : void(refusal = placed.refusal());
    }
    const Batch batch = batched.place_many(request, count, options);
    REQUIRE(batch.plan == draft.plan());
    REQUIRE(batch.refusal == refusal);
    draft.rollback();
    for (const AllocationId id : *cluster.commit(batch.plan)) running.push_back(id);
    for (int ended = 0; ended < 12 && !running.empty(); ++ended)
      cluster.release(random.one_of(running));
  }
}

}  // namespace accelsched::testing
