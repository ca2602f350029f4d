#include <map>

#include "support/rig.hpp"

namespace accelsched::testing {
namespace {

/// Three nodes of 32 cores and 4 GPUs: one idle, one low on cores, one low on GPUs.
void add_uneven_nodes(Rig& rig) {
  const auto add = [&](const char* name) {
    return rig.cluster.add_node({.name = name, .resources = {cpus(32)}, .devices = gpus(4)});
  };
  add("idle");
  rig.occupy(add("few cores"), {cpus(24)});
  rig.occupy(add("few gpus"), {}, {0, 1, 2});
}

struct MostCoresLeft {
  static Score score(const Candidate& candidate) { return candidate.cpus_left().units(); }
};

struct NoIdleNodes {
  static std::optional<Objection> check(const Candidate& candidate) {
    if (candidate.state() != NodeState::idle(candidate.hardware())) return std::nullopt;
    return Objection{.filter = "power saving"};
  }
};

}  // namespace

TEST_CASE("Each policy has its own idea of the best node") {
  const auto choice_of = [](const AnyPolicy& policy, const Request& request) {
    Rig rig{policy};
    add_uneven_nodes(rig);
    return rig.run(request);
  };
  const Request core_heavy{.resources = {cpus(8)}, .devices = gpu(0.1)};
  const Request gpu_heavy{.resources = {cpus(1)}, .devices = gpu(1)};

  CHECK(choice_of(FirstFit{}, core_heavy) == "idle");
  CHECK(choice_of(Spread{}, core_heavy) == "idle");
  // 32/128 + 1/8 is less than 8/128 + 4/8.
  CHECK(choice_of(BestFit{}, core_heavy) == "few gpus");
  CHECK(choice_of(BestFit{{.cpus = 8, .devices = 8}}, core_heavy) == "few cores");
  CHECK(choice_of(DotProduct{}, core_heavy) == "few cores");
  CHECK(choice_of(DotProduct{}, gpu_heavy) == "few gpus");
}

TEST_CASE("Each policy has its own idea of the best device") {
  const auto choice_of = [](const AnyPolicy& policy) {
    Rig rig{policy};
    const NodeId node = rig.cluster.add_node({.name = "a", .devices = gpus(4)});
    rig.occupy(node, {}, {0}, 0.25);
    rig.occupy(node, {}, {2}, 0.5);
    rig.occupy(node, {}, {3}, 0.9);
    return rig.place({.devices = gpu(0.25)})->devices();
  };
  CHECK(choice_of(FirstFit{}) == DeviceSet{0});
  CHECK(choice_of(Spread{}) == DeviceSet{1});
  CHECK(choice_of(BestFit{}) == DeviceSet{2});
  CHECK(choice_of(MostCoresLeft{}) == DeviceSet{0});  // indifferent, so the lowest
}

TEST_CASE("Random placement is even, and repeats for a seed") {
  const auto draws = [](std::uint64_t seed) {
    Rig rig{RandomFit{seed}};
    for (const char* name : {"a", "b"}) rig.cluster.add_node({.name = name, .devices = gpus(2)});
    std::map<std::pair<NodeId, std::uint64_t>, int> counts;
    for (int draw = 0; draw < 2000; ++draw) {
      const Placement placement = *rig.place({.devices = gpu(1)});
      ++counts[{placement.node, placement.devices().bits()}];
    }
    return counts;
  };
  const auto counts = draws(1);
  CHECK(counts == draws(1));
  CHECK(counts != draws(2));
  CHECK(counts.size() == 4);
  for (const auto& [where, count] : counts) CHECK((count > 420 && count < 580));
}

TEST_CASE("Weights decide between composed policies") {
  const auto choice_with = [](std::int32_t best_fit_weight) {
    Rig rig{WeightedSum{Weighted{1, MostCoresLeft{}},
                        Weighted{-best_fit_weight, BestFit{{.cpus = 0}}}}};
    add_uneven_nodes(rig);
    rig.cluster.lose_node(rig.cluster.find_node("idle").value());
    return rig.run({.resources = {cpus(1)}});
  };
  // 24 cores against 3/8 of a node: the balance tips at a weight of 64.
  CHECK(choice_with(63) == "few gpus");
  CHECK(choice_with(65) == "few cores");
}

TEST_CASE("Filters compose, and the refusal names the one that objected") {
  Rig rig{filtered(FirstFit{}, NoIdleNodes{}, IdleDeviceReserve{.per_device = {cpus(2)}})};
  add_uneven_nodes(rig);
  CHECK(rig.run({.resources = {cpus(1)}}) == "few gpus");
  CHECK(rig.run({.resources = {cpus(30)}}) ==
        "1 node ruled out by power saving, "
        "1 node ruled out by the idle-device reserve for cpus (at best 29 of 30), "
        "1 node short of cpus (at best 8 of 30)");
}

TEST_CASE("The reserve keeps memory too, and GPU work may spend it") {
  Rig rig{filtered(FirstFit{}, IdleDeviceReserve{.per_device = {memory(16_GiB)}})};
  rig.cluster.add_node({.name = "a", .resources = {memory(40_GiB)}, .devices = gpus(2)});
  CHECK_THAT(rig.run({.resources = {memory(9_GiB)}}), mentions("memory (at best 8 GiB of 9 GiB)"));
  CHECK(rig.run({.resources = {memory(40_GiB)}, .devices = gpu(1)}) == "a");
}

TEST_CASE("A filter can keep one device out of use") {
  struct NotTheDisplay {
    static std::optional<Objection> check(const Candidate& candidate) {
      if (!candidate.devices().contains(0)) return std::nullopt;
      return Objection{.filter = "the display"};
    }
  };
  Rig rig{filtered(DefaultPolicy{}, NotTheDisplay{})};
  rig.cluster.add_node({.name = "a", .devices = gpus(8)});
  CHECK(rig.start({.devices = gpu(2)}).placement.devices() == DeviceSet{1, 2});
  CHECK(rig.fill_with({.devices = gpu(0.5)}) == 10);
}

TEST_CASE("When a filter objects to the picked device, the others are tried") {
  struct WholeDevicesOnly {
    static std::optional<Objection> check(const Candidate& candidate) {
      if (candidate.state().free_share_of(candidate.devices()) == 1) return std::nullopt;
      return Objection{.filter = "no sharing"};
    }
  };
  Rig rig{filtered(BestFit{}, WholeDevicesOnly{})};
  rig.cluster.add_node({.name = "a", .devices = gpus(3)});
  CHECK(rig.fill_with({.devices = gpu(0.25)}) == 3);
}

}  // namespace accelsched::testing
