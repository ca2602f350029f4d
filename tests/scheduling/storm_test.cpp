#include "storm.hpp"

namespace accelsched::testing {
namespace {

constexpr std::uint64_t seeds = 12;

}  // namespace

TEST_CASE("In a storm nothing is over-committed, no gang is partial, and every job ends") {
  SchedulerCounters sums;
  std::array<std::size_t, 3> loans_offers_drains{};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    Storm storm{seed};
    storm.run();
    sums.reclaimed += storm.counters().reclaimed;
    sums.requeued += storm.counters().requeued;
    sums.ignored += storm.counters().ignored;
    loans_offers_drains[0] += storm.loans;
    loans_offers_drains[1] += storm.accepted_offers;
    loans_offers_drains[2] += storm.drained;
  }
  CHECK(std::min({sums.reclaimed, sums.requeued, sums.ignored}) > seeds);
  for (const std::size_t count : loans_offers_drains) CHECK(count > seeds);
}

TEST_CASE("The caches change no decision, no explanation and no snapshot") {
  for (std::uint64_t seed = 0; seed < seeds / 3; ++seed) {
    CAPTURE(seed);
    Storm cached{seed, {.is_calm = seed == 0, .steps = 60}};
    Storm plain{seed, {.is_calm = seed == 0, .steps = 60, .use_caches = false}};
    cached.run();
    plain.run();
    REQUIRE(cached.decided == plain.decided);
    REQUIRE(cached.explained == plain.explained);
    REQUIRE(cached.midway.bytes == plain.midway.bytes);
  }
}

TEST_CASE("Backfill never makes a job start later than it was told") {
  std::size_t promises = 0;
  std::size_t backfills = 0;
  for (std::uint64_t seed = 0; seed < seeds / 2; ++seed) {
    CAPTURE(seed);
    Storm storm{seed, {.is_calm = true}};
    storm.run();
    promises += storm.promises_kept;
    backfills += storm.counters().backfilled;
  }
  CHECK(std::min(promises, backfills) > 2 * seeds);
}

}  // namespace accelsched::testing
