#include <accelsched/io/safeguard.hpp>
#include <accelsched/scheduling/detail/core.hpp>

#include "storm.hpp"
#include "support/failing_memory.hpp"

namespace accelsched::testing {
namespace {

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
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    Storm storm{seed, {.tantrum_odds = 60, .steps = 60}};
    storm.run();
    CHECK(storm.tantrums > 10);
  }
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
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    CAPTURE(seed);
    CallList list;
    Storm storm{seed, {.observer = &list, .steps = 30}};
    storm.run();

    io::Safeguard safeguard;
    Scheduler scheduler = storm.twin(&safeguard);
    sim::Random random{seed};
    std::vector<Decisions> decided;
    decided.reserve(storm.decided.size());
    std::size_t recoveries = 0;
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
    CHECK(recoveries > 5);
    REQUIRE(decided == storm.decided);
  }
}

}  // namespace accelsched::testing
