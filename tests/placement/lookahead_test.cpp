#include <accelsched/bench/cases.hpp>
#include <accelsched/sim/policies.hpp>

#include "support/rig.hpp"

namespace accelsched::testing {
namespace {

Lookahead expecting(std::initializer_list<std::pair<std::size_t, Request>> mix) {
  std::vector<Request> prior;
  for (const auto& [tasks, request] : mix) prior.insert(prior.end(), tasks, request);
  return Lookahead{{.prior = prior}};
}

/// Two devices, with 0.5 and 0.7 free. A task of 0.2 can leave a half on one or 0.3 on the other.
NodeId add_half_used_node(Rig& rig) {
  const NodeId node = rig.cluster.add_node({.name = "a", .devices = gpus(2)});
  rig.occupy(node, {}, {0}, 0.5);
  rig.occupy(node, {}, {1}, 0.3);
  return node;
}

}  // namespace

TEST_CASE("Small tasks do not break the only large gap") {
  Rig rig;
  std::vector<int> gaps{1, 1, 2};
  std::rotate(gaps.begin(), gaps.begin() + GENERATE(0, 1, 2), gaps.end());
  const int installed = GENERATE(2, 4, 8);
  for (const int gap : gaps) {
    const NodeId node = rig.cluster.add_node({.name = std::to_string(rig.cluster.node_count()),
                                              .resources = {cpus(64)},
                                              .devices = gpus(installed)});
    const DeviceSet all = rig.cluster.node(node).hardware().healthy();
    rig.occupy(node, {cpus(8 * (installed - gap))},
               all.first(static_cast<std::size_t>(installed - gap)));
  }
  CHECK(rig.cluster.commit(*rig.place({.resources = {cpus(8)}, .devices = gpu(1)})));
  CHECK(rig.cluster.commit(*rig.place({.resources = {cpus(8)}, .devices = gpu(1)})));
  CHECK(rig.place({.resources = {cpus(16)}, .devices = gpu(2)}));
}

TEST_CASE("A fraction goes where it leaves a remainder that is in demand") {
  const auto device_for = [](const Lookahead& policy) {
    Rig rig{policy};
    add_half_used_node(rig);
    return rig.place({.devices = gpu(0.2)})->devices();
  };
  CHECK(device_for(expecting({{100, {.devices = gpu(0.5)}}})) == DeviceSet{1});
  CHECK(device_for(expecting({{100, {.devices = gpu(0.7)}}, {100, {.devices = gpu(0.3)}}})) ==
        DeviceSet{0});
}

TEST_CASE("What was learned fades as the mix changes") {
  Rig rig{Lookahead{{.half_life = 50, .epoch_length = 10}}};
  add_half_used_node(rig);
  const auto device_after = [&](std::initializer_list<double> shares) {
    for (int round = 0; round < 500; ++round) {
      for (const double share : shares) REQUIRE(rig.place({.devices = gpu(share)}));
    }
    return rig.place({.devices = gpu(0.2)}, {.learn = false})->devices();
  };
  CHECK(device_after({0.5}) == DeviceSet{1});
  CHECK(device_after({0.7, 0.3}) == DeviceSet{0});
  CHECK(device_after({0.5}) == DeviceSet{1});
}

TEST_CASE("Work without devices keeps off the scalars that devices need") {
  const auto [kind, scalar] =
      GENERATE(table<std::string, std::string>({{"gpu", "cpus"}, {"fpga", "licences"}}));
  const auto some = [name = scalar](int amount) { return ResourceVector{resource(name, amount)}; };
  Rig rig{expecting({{100, {some(8), device(kind, 1)}}})};
  rig.cluster.add_node({.name = "tight", .resources = some(32), .devices = devices(kind, 4)});
  rig.cluster.add_node({.name = "rich", .resources = some(96), .devices = devices(kind, 2)});

  for (int task = 0; task < 10; ++task) CHECK(rig.run({.resources = some(8)}) == "rich");
  CHECK(rig.fill_with({some(8), device(kind, 1)}) == 6);
}

TEST_CASE("A scarce model is kept for those who need it") {
  Rig rig{expecting({{70, {.devices = gpu(1)}}, {30, {.devices = gpu(1).of_model("rare")}}})};
  rig.cluster.add_node({.name = "rare", .devices = gpus(2, "rare")});
  rig.cluster.add_node({.name = "common", .devices = gpus(8, "common")});
  for (int task = 0; task < 6; ++task) CHECK(rig.run({.devices = gpu(1)}) == "common");
}

TEST_CASE("Large devices are kept for requests that need their memory") {
  Rig rig{expecting({{70, {.devices = gpu(1)}}, {30, {.devices = gpu(60_GiB)}}})};
  rig.cluster.add_node({.name = "mixed", .devices = gpus(2, "", 80_GiB) + gpus(62, "", 24_GiB)});
  for (int task = 0; task < 40; ++task)
    CHECK(rig.start({.devices = gpu(1)}).placement.share_of(0) == 0);
  CHECK(rig.fill_with({.devices = gpu(60_GiB)}) == 2);
}

TEST_CASE("The only node that can take a large request is kept whole") {
  const Request small{.resources = {cpus(4)}, .devices = gpu(1)};
  const Request large{.resources = {cpus(120)}, .devices = gpu(8)};
  Rig rig{expecting({{95, small}, {5, large}})};
  rig.cluster.add_node({.name = "many cores", .resources = {cpus(128)}, .devices = gpus(8)});
  rig.cluster.add_node({.name = "few cores", .resources = {cpus(96)}, .devices = gpus(16)});
  for (int task = 0; task < 16; ++task) CHECK(rig.run(small) == "few cores");
  CHECK(rig.run(large) == "many cores");
}

TEST_CASE("Without devices, the fuller node wins") {
  Rig rig;
  rig.cluster.add_node({.name = "large", .resources = {cpus(64)}});
  rig.cluster.add_node({.name = "small", .resources = {cpus(8)}});
  for (int task = 0; task < 8; ++task) CHECK(rig.run({.resources = {cpus(1)}}) == "small");
  CHECK(rig.run({.resources = {cpus(64)}}) == "large");
}

TEST_CASE("Extreme amounts score without overflow") {
  Rig rig;
  const Bytes most{INT64_MAX};
  rig.cluster.add_node({.name = "vast",
                        .resources = {cpus(9'000'000'000), memory(most)},
                        .devices = gpus(64, "", most)});
  for (int round = 0; round < 20; ++round) {
    CHECK(rig.place({.resources = {cpus(1e-9), memory(1_B)}, .devices = gpu(1e-9)}));
    CHECK(rig.place({.devices = gpu(1_B)}));
    if (round < 10) continue;
    CHECK(rig.place({.resources = {cpus(9'000'000'000), memory(most)}, .devices = gpu(64)}));
    CHECK_FALSE(rig.place({.devices = gpu(most)}));
  }
}

TEST_CASE("The first placements do not depend on the tasks that follow") {
  const sim::Workload whole = sim::synthetic_workload({.nodes = 30});
  sim::Workload start = whole;
  start.tasks.resize(whole.tasks.size() / 2);
  const auto placements_of = [](const sim::Workload& workload) {
    return sim::pack(workload, sim::make_policy(sim::policy_names().front(), workload)).placements;
  };
  const auto early = placements_of(start);
  CHECK(std::equal(early.begin(), early.end(), placements_of(whole).begin()));
}

TEST_CASE("The default policy allocates more than fgd and best-fit, filling and under churn") {
  const sim::Workload workload = sim::synthetic_workload();
  const auto allocated_by = [&](const char* policy) {
    bench::Trial<AnyPolicy> run{workload, 120, sim::make_policy(policy, workload), {}};
    const double filled = run.fill().allocated_percent;
    return std::pair{filled, run.churn(6 * run.turnover()).allocated_percent};
  };
  const auto ours = allocated_by("lookahead");
  const auto theirs = allocated_by(GENERATE("fgd", "best-fit"));
  CHECK(ours.first > theirs.first);
  CHECK(ours.second > theirs.second);
}

}  // namespace accelsched::testing
