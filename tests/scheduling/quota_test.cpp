// What a job holds depends on where it goes, and a quota must not be the way to starve one.

#include "support/host.hpp"

namespace accelsched::testing {
namespace {

const JobTerms in_q{.queue = "q"};

Gang four_or_two() { return gang_of(1, {.devices = gpu(4), .fallbacks = {{.devices = gpu(2)}}}); }

}  // namespace

TEST_CASE("A job takes the fallback, the card or the size that its quota allows") {
  Host host;
  host.add_nodes(1, 8);
  SECTION("fallback") {
    host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 2)}});
    host.submit("job", four_or_two(), Host::forever, in_q);
    host.decide();
    CHECK(host["job"].last_start.members.at(0).placement.wish == 1);
  }
  SECTION("card") {
    host.scheduler.add_node({.name = "small cards", .devices = gpus(16, "T4", 16_GiB)});
    host.scheduler.set_queue({.name = "q", .limit = {resource("gpu_memory", 40_GiB)}});
    host.submit("job", gpu_task(1), Host::forever, in_q);
    host.decide();
    CHECK(host.node_of("job") == "small cards");
  }
  SECTION("size") {
    host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 4)}});
    host.submit("job",
                {.roles = {{.request = {.devices = gpu(1)},
                            .count = 2,
                            .max_count = 8,
                            .equal_per_node = true}}},
                Host::forever, in_q);
    host.decide();
    CHECK(host.size_of("job") == 2);
  }
}

TEST_CASE("A job that no card lets within its quota holds nobody up") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu_memory", 320_GiB)}});
  host.submit("job", gpu_task(8), Host::forever, in_q);
  host.submit("next", gpu_task(1));
  host.decide();
  CHECK(host.why("job") == "never: the limit of queue 'q' leaves 320 GiB of 640 GiB gpu_memory");
  CHECK(host.start_of("next") == 0);
}

TEST_CASE("A job that preempts for a guarantee starts within it, so there is no loop") {
  Host host{{.preemption = {.for_guarantees = true}}};
  host.add_nodes(1, 4);
  for (const char* name : {"a", "b"}) {
    host.scheduler.set_queue({.name = name, .guarantee = {resource("gpu", 2)}});
    host.submit(name, four_or_two(), Host::forever, {.queue = name});
    host.decide();
  }
  host.run_until(10'000);
  CHECK(host.evicted == std::vector<std::string>{"a"});
  CHECK(host.running_in("") == 2);
}

TEST_CASE("A guarantee that is kept idle does not let small jobs starve a large one") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .guarantee = {resource("gpu", 1)}, .lends = false});
  for (int second = 0; second < 1000; second += 10) {
    host.run_until(second);
    if (second == 70) host.submit("large", gpu_task(6));
    host.submit_timed(std::to_string(second), gpu_task(1), 100);
  }
  CHECK(host.start_of("large") == 150);
}

TEST_CASE("Backfill leaves a booked job its quota") {
  Host host;
  host.add_nodes(1, 8);
  host.add_nodes(1, 2);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 8)}});
  host.submit_timed("other queue", gpu_task(8), 100);
  host.submit("booked", gpu_task(8), Host::forever, in_q);
  host.submit_timed("long", gpu_task(1), 1000, in_q);
  host.submit_timed("short", gpu_task(1), 100, in_q);
  host.decide();
  CHECK(host.why("long") == "its quota is kept for an earlier job");
  host.run_until(100);
  CHECK(host.start_of("short") == 0);
  CHECK(host.start_of("booked") == 100);
}

TEST_CASE("Once a limit is lifted, no job is told that its quota is kept for another") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 2)}});
  host.submit("first", gpu_task(1), Host::forever, in_q);
  host.submit("pair", gpu_task(2), Host::forever, in_q);
  host.submit("last", gpu_task(1), Host::forever, in_q);
  host.decide();
  CHECK(host.why("last") == "its quota is kept for an earlier job");
  host.scheduler.set_queue({.name = "q"});
  CHECK(host.why("last") == "it fits, and waits its turn");
}

TEST_CASE("An elastic job does not grow into quota that another waits for") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 3)}});
  host.submit("first", gpu_task(1), 10, in_q);
  host.submit("second", gpu_task(1), 20, in_q);
  host.submit("elastic", {.roles = {{.request = {.devices = gpu(1)}, .max_count = 8}}},
              Host::forever, in_q);
  host.submit("pair", gpu_task(2), Host::forever, in_q);
  host.run_until(100);
  CHECK(host.start_of("pair") == 20);
}

TEST_CASE("A unit that nothing counts on any more is forgotten") {
  Scheduler scheduler;
  const NodeSpec node{.name = "n", .resources = {resource("scratch", 1_TiB)}};
  const JobId job = scheduler.submit({}, {.resources = {resource("scratch", 1)}});
  CHECK_THROWS_WITH(scheduler.add_node(node), mentions("in bytes"));
  scheduler.cancel({}, job);
  CHECK(scheduler.cluster().contains(scheduler.add_node(node)));
}

}  // namespace accelsched::testing
