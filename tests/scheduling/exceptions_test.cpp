#include <accelsched/io/safeguard.hpp>
#include <accelsched/scheduling/detail/core.hpp>
#include <accelsched/sim/random.hpp>

#include "storm/moods.hpp"
#include "storm/specs.hpp"
#include "storm/storm.hpp"
#include "support/failing_memory.hpp"
#include "support/host.hpp"

namespace accelsched::testing {
namespace {

using storm::Tantrum;

struct CallList : detail::CallListener {
  CallList() : CallListener(nullptr) {}
  void before(const detail::SchedulerCore& /*core*/, const detail::calls::Any& call) override {
    calls.push_back(call);
  }
  void after(const detail::SchedulerCore& /*core*/, const detail::calls::Any& /*call*/,
             const detail::Reply& /*reply*/) noexcept override {}

  std::vector<detail::calls::Any> calls;
};

struct Choosy {
  static OrderKey key(const JobFacts& job) {
    return job.priority < 0 ? throw Tantrum{} : OrderKey{};
  }
};

}  // namespace

TEST_CASE("Policies that throw in a storm lose no job and over-commit nothing") {
  storm::Verdicts verdicts;
  std::size_t tantrums = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const storm::Transcript played =
        storm::play(storm::scenario_for(seed), {.restarts = false, .tantrum_odds = 40}, &verdicts);
    if (played.fault) FAIL(to_string(*played.fault));
    tantrums += played.tantrums;
  }
  CHECK(tantrums > 40);
}

TEST_CASE("A call that is rejected leaves the scheduler as it was, its time too") {
  Host host{{}, Choosy{}};
  host.add_nodes(1, 2);
  OfferDesk desk = host.scheduler.offers();
  desk.add_framework({.queue = "f"});
  const OfferId offer = host.scheduler.decide({}).offers.at(0).id;
  const std::string before = io::snapshot_of(host.scheduler).bytes;

  const Time later{1h};
  const std::vector<OfferedTask> tasks{{.firm = {.devices = gpu(1)}},
                                       {.firm = {.devices = gpu(1)}, .terms = {.priority = -1}}};
  CHECK_THROWS_AS(desk.accept(later, offer, tasks), Tantrum);
  CHECK_THROWS_AS(host.scheduler.submit(later, {}, {.priority = -1}), Tantrum);
  CHECK_THROWS_AS(host.scheduler.reserve(later, {}), InvalidInput);
  CHECK(io::snapshot_of(host.scheduler).bytes == before);
}

TEST_CASE("An estimator that throws lends nothing, and the next decision passes that on") {
  Host host{{.lending =
                 Lending{.estimator = [](const UseHistory&) -> std::int64_t { throw Tantrum{}; }}}};
  const NodeId node = host.add_nodes(1, 1)[0];
  host.submit("owner", gpu_task(1));
  CHECK_THROWS_AS(host.decide(), Tantrum);
  host.decide();
  CHECK(host.started == std::vector<std::string>{"owner"});
  CHECK(host.scheduler.slack_on(node).unlent.grants.empty());
}

TEST_CASE("A scheduler that ran out of memory says so, and answers nothing else") {
  Host host;
  host.add_nodes(1, 1);
  host.submit("a", gpu_task(1));
  REQUIRE(runs_out_after(3, [&] { static_cast<void>(host.scheduler.decide({})); }));
  CHECK_THROWS_WITH(host.decide(), mentions("ran out of memory"));
  CHECK_THROWS_WITH(io::snapshot_of(host.scheduler), mentions("ran out of memory"));
}

TEST_CASE("With a safeguard, running out of memory anywhere in a storm changes no decision") {
  std::size_t recoveries = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    CallList list;
    const storm::Scenario scenario = storm::scenario_for(seed);
    const storm::Transcript played = storm::play(scenario, {.restarts = false, .observer = &list});

    io::Safeguard safeguard;
    SchedulerOptions options = options_of(scenario.settings);
    options.observer = &safeguard;
    Scheduler scheduler{options, order_of(scenario.settings), policy_of(scenario.settings)};
    sim::Random random{seed};
    std::vector<Decisions> decided;
    decided.reserve(played.decided.size());
    for (const detail::calls::Any& any : list.calls) {
      const auto make = [&](const auto& call) {
        auto result = detail::core_of(scheduler).make(call);
        if constexpr (std::is_same_v<decltype(result), Decisions>)
          decided.push_back(std::move(result));
      };
      const bool is_tried = !decided.empty() && random.below(8) == 0;
      const std::size_t allowed = is_tried ? random.below(1 + random.below(100)) : SIZE_MAX;
      if (!runs_out_after(allowed, [&] { std::visit(make, any); })) continue;
      ++recoveries;
      scheduler = safeguard.recover();
      std::visit(make, any);
    }
    REQUIRE(decided == played.decided);
  }
  CHECK(recoveries > 10);
}

}  // namespace accelsched::testing
