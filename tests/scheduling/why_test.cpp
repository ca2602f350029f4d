// What `why` says is true, and its estimates are kept.

#include "stories.hpp"

namespace accelsched::testing {
namespace {

Wait wait_of(Host& host, const std::string& name) {
  return host.scheduler.why(host[name].id).value();
}

}  // namespace

TEST_CASE("A job is said to be behind another only if that one is ahead of it") {
  Host host{{.backfill = Backfill::conservative()}};
  host.add_nodes(1, 8);
  host.submit_timed("running", gpu_task(4), 100);
  host.submit_timed("first", gpu_task(8), 100);
  host.submit_timed("second", gpu_task(4), 200);
  host.submit_timed("third", gpu_task(4), 200);
  host.decide();
  CHECK_FALSE(wait_of(host, "first").behind);
  CHECK(wait_of(host, "second").behind == host["first"].id);
  CHECK(wait_of(host, "third").behind == host["first"].id);
}

TEST_CASE("Room that is held for a later, urgent job is not said to be for an earlier one") {
  Host host{making_room(300s)};
  host.add_nodes(1, 8);
  host.submit("quick", gpu_task(4)).leaves_after = 5;
  host.submit("slow", gpu_task(4));
  host.submit("earlier", gpu_task(4));
  host.run_until(100);
  host.submit("urgent", gpu_task(8), Host::forever, urgent);
  host.run_until(200);
  const Wait wait = wait_of(host, "earlier");
  CHECK(wait.reason == Wait::Reason::reservation);
  CHECK(wait.held_for == host["urgent"].id);
  CHECK_FALSE(wait.behind);
  CHECK_THAT(to_string(wait), !mentions("earlier"));
}

TEST_CASE("A job says so when its room is on offer to a framework") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.offers().add_framework({.queue = "analytics"});
  host.decide();
  host.submit("job", gpu_task(8));
  const Wait wait = wait_of(host, "job");
  CHECK(wait.is_on_offer);
  CHECK_FALSE(wait.behind);
}

TEST_CASE("With exact limits, conservative backfill keeps every estimate") {
  Host host{{.backfill = Backfill::conservative()}};
  host.add_nodes(2, 8);
  std::map<std::string, Time> promised;
  for (int job = 0; job < 24; ++job) {
    const std::string name = std::to_string(job);
    host.submit_timed(name, job % 5 == 0 ? gpu_gang(2, 8) : gpu_task(1 + job * 3 % 8),
                      50 + job * 37 % 200);
    host.run_until(job);
    if (const auto wait = host.scheduler.why(host[name].id))
      promised[name] = wait->estimated_start.value();
  }
  host.run_until(10'000);
  REQUIRE(promised.size() == 23);
  for (const auto& [name, time] : promised) {
    CAPTURE(name);
    CHECK(Time{std::chrono::seconds{host[name].starts.at(0)}} <= time);
  }
}

TEST_CASE("Under EASY the first in line keeps its estimate, and a job with no booking has none") {
  Host host;
  host.add_nodes(2, 8);
  host.submit("ends early", gpu_task(8), 50, {.limit = 500s});
  host.submit_timed("runs its time", gpu_task(8), 400);
  host.submit_timed("first", gpu_gang(2, 8), 100);
  host.submit_timed("second", gpu_task(8), 1000);
  host.decide();
  CHECK(wait_of(host, "first").estimated_start == Time{500s});
  CHECK_FALSE(wait_of(host, "second").estimated_start);
  host.run_until(1000);
  CHECK(host.start_of("first") == 400);
}

}  // namespace accelsched::testing
