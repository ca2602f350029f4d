#include <functional>

#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/policies/fgd.hpp>

#include "fuse.hpp"
#include "support/arbitrary.hpp"
#include "support/failing_memory.hpp"
#include "support/rig.hpp"

namespace accelsched::testing {
namespace {

/// Runs the action with a fault at the given step, and says whether it got that far.
using Fault = std::function<bool(std::size_t, const std::function<void()>&)>;

bool lack_of_memory(std::size_t allowed, const std::function<void()>& action) {
  return runs_out_after(allowed, std::cref(action));
}

Fault blowing(Fuse& fuse) {
  return [&](std::size_t allowed, const auto& action) { return fuse.blows_after(allowed, action); };
}

/// A few nodes and requests, the same each time for a seed.
struct Scene {
  explicit Scene(std::uint64_t seed) : random(seed) {
    for (int node = 0; node < 6; ++node) add_node();
    for (Request& request : requests) request = arbitrary_request(random);
  }

  void add_node() { cluster.add_node(arbitrary_node(random, std::to_string(names++))); }

  /// Gives a placer that has seen the cluster something to catch up with.
  void move_on() {
    cluster.lose_node(cluster.id_at(random.below(6)));
    add_node();
    add_node();
  }

  sim::Random random;
  int names = 0;
  Cluster cluster;
  std::array<Request, 3> requests;
};

/// Returns how many places there were for the fault.
std::size_t strike_placer(const AnyPolicy& policy, const Fault& fault, std::uint64_t seed) {
  for (std::size_t step = 0;; ++step) {
    CAPTURE(seed, step);
    Scene scene{seed};
    AnyPlacer placer{scene.cluster, policy};
    REQUIRE(scene.cluster.commit(placer.place_many(scene.requests[0], 2).plan));
    static_cast<void>(placer.place(scene.requests[1]));
    scene.move_on();
    const Request too_large{.resources = {cpus(99)}};
    if (!fault(step, [&] {
          placer.node_changed(0);
          static_cast<void>(placer.place_many(scene.requests[2], 3));
          static_cast<void>(placer.place(scene.requests[0]));
          static_cast<void>(placer.place(too_large));
        })) {
      return step;
    }

    // Going through the stored form shows that the policy's own tables still agree with it.
    AnyPolicy learned = policy;
    hooks::restore(learned, placer.policy().save());
    AnyPlacer plain{scene.cluster, learned, {.search = Search::scan}};
    for (const Request& request : {scene.requests[2], scene.requests[0], too_large}) {
      const auto placed = placer.place(request);
      REQUIRE(placed == plain.place(request));
      if (placed) REQUIRE(scene.cluster.commit(*placed));
    }
    REQUIRE(placer.policy().save() == plain.policy().save());
  }
}

std::size_t strike_gang_placer(Fuse& fuse, const Fault& fault, std::uint64_t seed) {
  for (std::size_t step = 0;; ++step) {
    CAPTURE(seed, step);
    Scene scene{seed};
    const Fused<BestFit> filter{&fuse};
    GangPlacer placer{scene.cluster, {.levels = {"zone"}}, filter};
    GangPlacer plain{scene.cluster, {.levels = {"zone"}, .search = Search::scan}, filter};
    Gang gang = gang_of(2, {.devices = gpu(1)});
    static_cast<void>(placer.try_place(gang));
    scene.move_on();
    gang.roles.push_back(
        {.request = seed % 2 == 0 ? Request{.devices = gpu(2)} : Request{{cpus(99)}}});
    gang.one_gpu_model = seed == 2;
    if (!fault(step, [&] { static_cast<void>(placer.place(gang)); })) return step;
    REQUIRE(placer.place(gang) == plain.place(gang));
  }
}

}  // namespace

TEST_CASE("Wherever its policy throws, a placer goes on to decide as a plain scan does") {
  Fuse fuse;
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    CHECK(strike_placer(Fused<Lookahead>{&fuse}, blowing(fuse), seed) > 20);
  }
}

TEST_CASE("Wherever memory runs out, a placer goes on to decide as a plain scan does") {
  const std::vector<Request> workload{{.devices = gpu(0.5)}, {.devices = gpu(2)}};
  std::uint64_t seed = 0;
  for (const AnyPolicy& policy : std::vector<AnyPolicy>{Lookahead{}, Lookahead{{.epoch_length = 1}},
                                                        BestFit{}, Fgd{workload}, RandomFit{}}) {
    CHECK(strike_placer(policy, lack_of_memory, seed++) > 2);
  }
}

TEST_CASE("Wherever its filter throws or memory runs out, a gang placer goes on as a scan does") {
  Fuse fuse;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    CHECK(strike_gang_placer(fuse, blowing(fuse), seed) > 2);
    CHECK(strike_gang_placer(fuse, lack_of_memory, seed) > 20);
  }
}

}  // namespace accelsched::testing
