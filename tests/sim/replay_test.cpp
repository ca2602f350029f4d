#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/scheduling/periodic_defrag.hpp>
#include <accelsched/sim/replay.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;

/// Runs a small job, a large one and one that is too large, on one node of 4 GPUs.
sim::Replay replay_three_jobs(const sim::ReplayOptions& options) {
  const std::vector<NodeSpec> nodes{{.name = "n", .devices = gpus(4)}};
  const std::vector<io::LoggedJob> jobs{{.name = "giant", .duration = 100s, .gpus = 5},
                                        {.name = "small", .duration = 100s, .gpus = 1},
                                        {.name = "large", .duration = 100s, .gpus = 4}};
  return sim::replay(nodes, jobs, options);
}

/// A defragmentation policy that stops every run on the first node, a second after each review.
DefragPlan stop_everything(DefragView& view) {
  DefragPlan plan{.review_at = view.now() + 1s};
  Drain drain{.nodes = {view.cluster().id_at(0)}, .ready_by = view.now() + 1s};
  for (const RunFacts& run : view.runs_on(drain.nodes[0])) drain.evict.push_back(run.job);
  if (!drain.evict.empty()) plan.drains.push_back(drain);
  return plan;
}

struct RefusesWholeNodes : FirstFit {
  static std::optional<Objection> check(const Candidate& candidate) {
    if (candidate.devices().size() < 4) return std::nullopt;
    return Objection{"whole node"};
  }
};

}  // namespace

TEST_CASE("A replay reports a job that can never run, and ends though a policy asks for calls") {
  const sim::Replay replay = replay_three_jobs({.scheduler = {.defrag = PeriodicDefrag{}}});
  CHECK(replay.counters.finished == 2);
  REQUIRE(replay.stuck.size() == 1);
  CHECK(replay.stuck[0].first == 0);
}

TEST_CASE("A replay fails if the scheduler comes to rest while a job could run") {
  CHECK_THROWS_WITH(replay_three_jobs({.policy = RefusesWholeNodes{}}),
                    mentions("came to rest, though job 'large' could run: 1 node"));
}

TEST_CASE("A replay fails if the scheduler keeps asking for calls and starts nothing") {
  CHECK_THROWS_WITH(
      replay_three_jobs({.scheduler = {.defrag = PeriodicDefrag{}}, .policy = RefusesWholeNodes{}}),
      mentions("no progress") && mentions("job 'large' could run"));
}

TEST_CASE("A replay fails if a job is stopped without end") {
  CHECK_THROWS_WITH(
      replay_three_jobs({.scheduler = {.grace = {},
                                       .defrag = &stop_everything,
                                       .disruption = {.max_stops_per_job = UINT32_MAX}}}),
      mentions("no progress") && mentions("job 'small' could run"));
}

}  // namespace accelsched::testing
