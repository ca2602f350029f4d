#include <accelsched/placement/policies/fgd.hpp>

#include "support/rig.hpp"

namespace accelsched::testing {
namespace {

std::vector<Request> mix(std::initializer_list<std::pair<std::size_t, Request>> parts) {
  std::vector<Request> workload;
  for (const auto& [tasks, request] : parts) workload.insert(workload.end(), tasks, request);
  return workload;
}

/// Passes on an `Fgd`'s scores, and keeps the last one.
struct Watched {
  Fgd fgd;
  Score* last;
  Score score(const Candidate& candidate) { return *last = fgd.score(candidate); }
};

}  // namespace

TEST_CASE("FGD's fragmentation is the free GPU that a typical task cannot use") {
  const Node node{{.name = "a", .resources = {cpus(8)}, .devices = gpus(3, "T4")}};
  const NodeState state{.free = {cpus(4)}, .free_shares = {1, 0.5, 0.25}};
  const auto seen_by = [&](const std::vector<Request>& workload) {
    return Fgd{workload}.fragmentation(node.hardware(), state);
  };
  CHECK_THAT(seen_by({{.devices = gpu(0.25)}}), close_to(0));
  CHECK_THAT(seen_by({{.devices = gpu(0.5)}}), close_to(0.25));
  CHECK_THAT(seen_by({{.resources = {cpus(4), memory(1_TiB)}, .devices = gpu(1)}}), close_to(0.75));
  CHECK_THAT(seen_by({{.devices = gpu(2)}}), close_to(1.75));
  CHECK_THAT(seen_by({{.resources = {cpus(5)}, .devices = gpu(0.25)}}), close_to(1.75));
  CHECK_THAT(seen_by({{.devices = gpu(0.25).of_model("V100")}}), close_to(1.75));
  CHECK_THAT(seen_by({{.resources = {cpus(1)}}}), close_to(1.75));
  CHECK_THAT(seen_by({}), close_to(0));

  // The rarest 5% are dropped, and the rest rescaled.
  CHECK_THAT(seen_by(mix({{57, {.devices = gpu(0.5)}}, {38, {.devices = gpu(1)}}, {5, {}}})),
             close_to(0.6 * 0.25 + 0.4 * 0.75));
}

TEST_CASE("FGD's score is the rounded-down sigmoid of the drop in fragmentation") {
  Score last = 0;
  Rig rig{Watched{Fgd{mix({{1, {.devices = gpu(1)}}})}, &last}};
  rig.cluster.add_node({.name = "a", .devices = gpus(1)});
  const auto score_of = [&](double share) {
    REQUIRE(rig.place({.devices = gpu(share)}));
    return last;
  };
  CHECK(score_of(1) == 50);     // no change
  CHECK(score_of(0.25) == 32);  // 100 / (1 + e^0.75) = 32.08
  rig.start({.devices = gpu(0.25)});
  CHECK(score_of(0.5) == 62);  // 100 / (1 + e^-0.5) = 62.25
}

TEST_CASE("FGD puts a fraction where it leaves a useful remainder") {
  Rig rig{Fgd{mix({{1, {.devices = gpu(0.5)}}})}};
  const NodeId node = rig.cluster.add_node({.name = "a", .devices = gpus(2)});
  rig.occupy(node, {}, {0}, 0.5);
  rig.occupy(node, {}, {1}, 0.3);
  CHECK(rig.place({.devices = gpu(0.2)})->devices() == DeviceSet{1});
}

TEST_CASE("FGD breaks ties by a node order that its seed fixes") {
  const auto winner = [](std::uint64_t seed) {
    Rig rig{Fgd{{}, {.seed = seed}}};
    for (int node = 0; node < 100; ++node) rig.cluster.add_node({.name = std::to_string(node)});
    const std::string first = rig.run({});
    CHECK(rig.run({}) == first);
    return rig.run({});
  };
  CHECK(winner(1) == winner(1));
  CHECK(winner(1) != winner(2));
}

}  // namespace accelsched::testing
