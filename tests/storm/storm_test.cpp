#include "storm.hpp"

#include <algorithm>
#include <cstdlib>

#include <accelsched/sim/playback.hpp>

#include "best_victims.hpp"
#include "shrink.hpp"
#include "support/catch.hpp"

namespace accelsched::storm {
namespace {

/// ACCELSCHED_STORM_SEEDS replaces the usual number, for a build with sanitizers or a longer
/// search.
std::uint64_t seeds(std::uint64_t usual) {
  const char* given = std::getenv("ACCELSCHED_STORM_SEEDS");
  return given != nullptr ? std::stoull(given) : usual;
}

}  // namespace

TEST_CASE("In a storm the scheduler is safe and keeps its promises, with caches or without") {
  Verdicts verdicts;
  for (std::uint64_t seed = 0; seed < seeds(500); ++seed) {
    if (const std::optional<Fault> fault = find_fault(scenario_for(seed), verdicts))
      FAIL_CHECK("seed " << seed << ": " << to_string(*fault));
  }
  for (std::size_t at = 0; at < oracle_names.size(); ++at) {
    CAPTURE(oracle_names[at]);
    CHECK(verdicts.applied[at] > 0);
  }
}

TEST_CASE("It keeps them too for a busy host, for gangs in segments, and for runs on trial") {
  const std::uint64_t first = GENERATE(first_busy_host_seed, first_level_seed, first_trial_seed);
  Verdicts verdicts;
  for (std::uint64_t seed = first; seed < first + seeds(250); ++seed) {
    const std::optional<Fault> fault = find_fault(scenario_for(seed), verdicts);
    CAPTURE(seed);
    CHECK((fault ? to_string(*fault) : "").empty());
  }
}

// Each of these seeds mixes features in a way that the first 500 do not.
TEST_CASE("The scheduler keeps its promises in rare storms too") {
  const std::uint64_t seed = GENERATE(
      1170U, 1437U, 2246U, 3084U, 3905U, 5570U, 7288U, 9779U, 12419U, 12971U, 13289U, 13979U,
      14574U, 14844U, 16152U, 18784U, 19374U, 22199U, 25865U, 4683U, 12359U, 16996U, 19761U, 20129U,
      21661U, 25788U, 27373U, 29113U, 29636U, 31094U, 31826U, 36772U, 38307U, 39205U, 40052U,
      40311U, 41042U, 48459U, 51866U, 53228U, 54681U, 55424U, 57868U, 58458U, 64836U, 66219U,
      67116U, 69192U, 71204U, 73510U, 75099U, 67468U, 77435U, 78604U, 79340U, 81587U, 83555U,
      89326U, 98636U, 35665U, 59635U, 75975U, 1004822U, 1008466U, 1009465U, 1012910U, 1013730U,
      1017048U, 1018893U, 1020799U, 1021911U, 1025428U, 1040873U, 3007916U);
  CAPTURE(seed);
  Verdicts verdicts;
  const std::optional<Fault> fault = find_fault(scenario_for(seed), verdicts);
  CHECK((fault ? to_string(*fault) : "").empty());
}

TEST_CASE("The oracles notice a scheduler that does not keep to the storm's settings") {
  const auto notices = [](Oracle oracle, void (*sabotage)(SchedulerOptions&)) {
    Verdicts verdicts;
    verdicts.muted.set().reset(index_of(oracle));
    for (std::uint64_t seed = 0; seed < 500; ++seed) {
      if (const auto fault = play(scenario_for(seed), {.sabotage = sabotage}, &verdicts).fault)
        return fault->oracle == oracle;
    }
    return false;
  };
  CHECK(notices(Oracle::backfill, [](auto& it) { it.backfill = Backfill::none(); }));
  CHECK(notices(Oracle::strict_order, [](auto& it) { it.backfill = Backfill::easy(); }));
  CHECK(notices(Oracle::booking, [](auto& it) { it.backfill = Backfill::greedy(); }));
  CHECK(notices(Oracle::not_delayed, [](auto& it) { it.backfill = Backfill::greedy(); }));
  CHECK(notices(Oracle::borrows, [](auto& it) { it.lending.reset(); }));
  CHECK(notices(Oracle::right, [](auto& it) { it.preemption.for_priority = true; }));
  CHECK(notices(Oracle::preempts, [](auto& it) { it.preemption.for_priority = false; }));
  CHECK(notices(Oracle::deadlines, [](auto& it) { it.grace /= 2; }));
  CHECK(notices(Oracle::repair_time, [](auto& it) { it.repair_timeout = {}; }));
}

TEST_CASE("A storm with a preemption shrinks to the events that it takes, and its log replays") {
  const auto preempts = [](const Scenario& scenario) {
    return std::ranges::any_of(play(scenario).decided, [](const Decisions& made) {
      return std::ranges::count(made.reclaims, Cause::priority, &Reclaim::cause) > 0;
    });
  };
  std::uint64_t seed = 0;
  while (!preempts(scenario_for(seed))) ++seed;
  const Scenario small = shrink(scenario_for(seed), preempts);

  CHECK(preempts(small));
  for (std::size_t at = 0; at < small.events.size(); ++at) {
    Scenario smaller = small;
    smaller.events.erase(smaller.events.begin() + static_cast<std::ptrdiff_t>(at));
    CHECK_FALSE(preempts(smaller));
  }
  const std::string log = log_of(small);
  CHECK_THAT(log, mentions(R"("for_job": "j)"));
  const sim::Playback playback = sim::play_log({"storm", log});
  CHECK(playback.matched == play(small).decided.size());
  CHECK_FALSE(playback.difference);
}

TEST_CASE("Victims have the least priority possible, none is spare, and they lose little work") {
  const auto preemptor = GENERATE(Preemptor::task, Preemptor::gang, Preemptor::gang_in_one_rack);
  const bool has_mixed_priorities = GENERATE(false, true);
  CAPTURE(preemptor, has_mixed_priorities);
  const VictimFigures figures = compare_victims(preemptor, has_mixed_priorities, 100);
  CHECK(figures.missed == 0);
  CHECK(figures.too_urgent == 0);
  CHECK(figures.with_a_spare == 0);
  CHECK(figures.mean_ratio < 1.1);
}

}  // namespace accelsched::storm
