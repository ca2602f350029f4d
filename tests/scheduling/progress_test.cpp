// Every job that can run does, and room does not idle while a job that delays nobody waits.

#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("A later job's booking does not block the first in line") {
  Host host{{.backfill = Backfill::conservative()}};
  host.add_nodes(4, 8);
  host.submit("long", gpu_task(8), 1000);
  host.submit("long and small", gpu_task(1), 1000);
  host.run_until(3);
  host.submit("short", gpu_task(8), 100);
  host.run_until(4);
  host.submit("first gang", gpu_gang(2, 8), 100);
  host.run_until(8);
  host.submit("second gang", gpu_gang(2, 8), 100);
  host.run_until(2000);
  CHECK(host.start_of("first gang") == 103);
  CHECK(host.start_of("second gang") == 203);
}

TEST_CASE("After an overrun the booked jobs start in order, and do not wait for each other") {
  Host host{{.backfill = GENERATE(Backfill::conservative(), Backfill{500, 2}, Backfill::easy())}};
  host.add_nodes(1, 2);
  host.submit("overruns", gpu_task(1), 20, {.limit = 10s});
  host.run_until(1);
  for (const char* name : {"first", "second"}) host.submit_timed(name, gpu_task(2), 30);
  host.run_until(100);
  CHECK(host.start_of("first") == 20);
  CHECK(host.start_of("second") == 50);
}

TEST_CASE("Under EASY, each pool's first blocked job has a booking of its own") {
  Host host;
  host.add_nodes(2, 8, {{"old", ""}});
  host.add_nodes(1, 8, {{"new", ""}});
  host.submit_timed("long", only_on("old", gpu_task(8)), 20'000);
  host.submit_timed("half", only_on("new", gpu_task(4)), 200);
  host.submit_timed("gang", only_on("old", gpu_gang(2, 8)), 100);
  host.submit_timed("large", only_on("new", gpu_task(8)), 100);
  for (int second = 100; second <= 1000; second += 100) {
    host.run_until(second);
    host.submit_timed("small " + std::to_string(second), only_on("new", gpu_task(4)), 190);
  }
  CHECK(host.start_of("large") == 200);
}

TEST_CASE("Under EASY, a pool may also be a GPU model, or a standing reservation") {
  Host host;
  host.add_nodes(2, 8);
  const NodeId apart = host.scheduler.add_node({.name = "h", .devices = gpus(8, "H100")});
  host.scheduler.set_queue({.name = "team"});
  const auto of_model = [](const char* model, std::size_t members, int each) {
    return gang_of(members, {.devices = gpu(each).of_model(model)});
  };
  host.submit_timed("long", of_model("A100", 1, 8), 20'000);
  host.submit_timed("half", of_model("H100", 1, 4), 200, {.queue = "team"});
  SECTION("a model") { host.submit_timed("gang", of_model("A100", 2, 8), 100); }
  SECTION("a reservation") {
    REQUIRE(host.scheduler.reserve(host.now, {.queue = "team", .nodes = {apart}}));
    host.submit_timed("gang", gpu_gang(2, 8), 100);
  }
  host.submit_timed("large", of_model("H100", 1, 8), 100, {.queue = "team"});
  host.submit_timed("small", of_model("H100", 1, 4), 300, {.queue = "team"});
  host.run_until(1000);
  CHECK(host.start_of("large") == 200);
}

TEST_CASE("Under EASY, a second blocked job of the same pool has no booking") {
  Host host;
  host.add_nodes(1, 8);
  host.submit_timed("running", gpu_task(6), 100);
  host.submit_timed("first", gpu_task(6), 100);
  host.submit_timed("second", gpu_task(8), 100);
  host.submit_timed("long", gpu_task(2), 1000);
  host.run_until(2000);
  CHECK(host.start_of("long") == 0);
  CHECK(host.start_of("first") == 100);
}

TEST_CASE("A job that only a node closed for good could hold blocks nobody") {
  Host host{{.backfill = GENERATE(Backfill::none(), Backfill::easy(2))}};
  const NodeId big = host.add_nodes(1, 8)[0];
  host.add_nodes(1, 2);
  const ReservationId window =
      *host.scheduler.schedule_maintenance(host.now, {.nodes = {big}, .start = Time{10s}});
  const int submitted_at = GENERATE(5, 20);
  host.run_until(submitted_at);
  for (const char* name : {"wide", "also wide"}) host.submit(name, gpu_task(8), 100);
  host.submit("one", gpu_task(1), 100);
  host.run_until(1000);
  CHECK(host.start_of("one") == submitted_at);
  host.scheduler.cancel_reservation(window);
  host.decide();
  CHECK(host.start_of("wide") == 1000);
}

TEST_CASE("A job that ends before a window without an end still uses the node") {
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(1, 8);
  REQUIRE(host.scheduler.schedule_maintenance(host.now, {.nodes = nodes, .start = Time{100s}}));
  host.submit_timed("too long", gpu_task(8), 101);
  host.submit_timed("in time", gpu_task(8), 100);
  host.run_until(1000);
  CHECK(host.started == Names{"in time"});
}

TEST_CASE("Without backfill, only a job that is blocked for room holds the others up") {
  Host host{{.backfill = Backfill::none()}};
  host.add_nodes(1, 4);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 1)}});
  host.submit("running", gpu_task(1), Host::forever, {.queue = "q"});
  int expected_start = 0;
  SECTION("over its quota") { host.submit("ahead", gpu_task(1), 10, {.queue = "q"}); }
  SECTION("not due") { host.submit("ahead", gpu_task(4), 10, {.not_before = Time{1h}}); }
  SECTION("too large") { host.submit("ahead", gpu_task(5), 10); }
  SECTION("its node is cordoned") {
    host.scheduler.cordon(host.add_nodes(1, 8)[0]);
    host.submit("ahead", gpu_task(8), 10);
  }
  SECTION("blocked") {
    host.submit("ahead", gpu_task(4), 10);
    expected_start = -1;
  }
  host.submit_timed("behind", gpu_task(1), 10);
  host.run_until(100);
  CHECK(host.start_of("behind") == expected_start);
}

TEST_CASE("A long job that only too large a card could take does not block a short one") {
  Host host;
  const NodeId small = host.scheduler.add_node({.name = "t4", .devices = gpus(1, "T4", 16_GiB)});
  host.add_nodes(1, 1);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu_memory", 40_GiB)}});
  REQUIRE(host.scheduler.schedule_maintenance(
      host.now, {.nodes = {small}, .start = Time{3600s}, .end = Time{7200s}}));
  host.submit_timed("long", gpu_task(1), 18'000, {.queue = "q"});
  host.submit_timed("short", gpu_task(1), 600, {.queue = "q"});
  host.run_until(10'000);
  CHECK(host.start_of("short") == 0);
  CHECK(host.start_of("long") == 7200);
}

TEST_CASE("Quota that an earlier job awaits is lent to a job that will have ended by then") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu", 4)}});
  host.submit_timed("running", gpu_task(2), 100, {.queue = "q"});
  host.submit_timed("large", gpu_task(4), 100, {.queue = "q"});
  host.submit_timed("too long", gpu_task(1), 101, {.queue = "q"});
  host.submit_timed("short", gpu_task(1), 100, {.queue = "q"});
  host.run_until(1000);
  CHECK(host.start_of("short") == 0);
  CHECK(host.start_of("large") == 100);
  CHECK(host.start_of("too long") == 200);
}

TEST_CASE("Conservative backfill delays no blocked job, however far down the queue") {
  Host host{{.backfill = Backfill::conservative()}};
  host.add_nodes(1, 8);
  host.submit_timed("running", gpu_task(7), 10);
  for (int job = 0; job < 50; ++job) host.submit_timed(std::to_string(job), gpu_task(7), 10);
  host.submit_timed("whole node", gpu_task(8), 10);
  host.submit_timed("too long", gpu_task(1), 511);
  host.submit_timed("just in time", gpu_task(1), 510);
  host.run_until(1000);
  CHECK(host.start_of("just in time") == 0);
  CHECK(host.start_of("whole node") == 510);
}

TEST_CASE("One decide does all that can be done, so a second finds nothing") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 8);
  host.add_nodes(1, 2);
  host.submit("spans both nodes", gpu_gang(5, 2));
  host.run_until(10);
  host.submit("urgent", gpu_task(8), Host::forever, urgent);
  host.submit_timed("takes what is left", gpu_task(2), 100);
  host.decide();
  CHECK(host.start_of("urgent") == 10);
  CHECK(host.start_of("takes what is left") == 10);
  const Decisions again = host.scheduler.decide(host.now);
  CHECK(again == Decisions{.next_call = again.next_call});
}

}  // namespace accelsched::testing
