#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("Blocking, greedy, EASY and conservative backfill start the textbook's jobs on time") {
  using Case = std::pair<Backfill, std::vector<int>>;
  const auto [backfill, starts] = GENERATE(
      Case{Backfill::none(), {100, 200, 300, 300}}, Case{Backfill::greedy(), {100, 250, 0, 0}},
      Case{Backfill::easy(), {100, 250, 0, 0}}, Case{Backfill::conservative(), {100, 200, 300, 0}});
  Host host{{.backfill = backfill}};
  host.add_nodes(10, 1);
  host.submit_timed("busy", gpu_gang(6), 100);
  host.submit_timed("A", gpu_gang(8), 100);
  host.submit_timed("B", gpu_gang(10), 100);
  host.submit_timed("C", gpu_gang(2), 250);
  host.submit_timed("D", gpu_gang(2), 50);
  host.run_until(1000);
  CHECK(std::vector{host.start_of("A"), host.start_of("B"), host.start_of("C"),
                    host.start_of("D")} == starts);
}

TEST_CASE("A stream of small jobs does not starve a large one, whatever their limits say") {
  // The jobs run for 600 s. Their limit is right, too long, far too short, or missing.
  const int limit = GENERATE(600, 900, 10, -1);
  const bool books_room = GENERATE(true, false);
  Host host{{.backfill = books_room ? Backfill::easy() : Backfill::greedy()}};
  host.add_nodes(4, 8);
  JobTerms terms;
  if (limit > 0) terms.limit = std::chrono::seconds{limit};
  for (int second = 0; second < 2000; second += 15) {
    host.run_until(second);
    if (second == 480) host.submit("large", gpu_gang(32));
    host.submit("small" + std::to_string(second), gpu_task(1), 600, terms);
  }
  if (books_room) {
    CHECK(host.start_of("large") == 465 + 600);  // when the last job before it ends
  } else {
    CHECK(host.start_of("large") == -1);
  }
}

TEST_CASE("Only jobs that end in time use the GPUs kept for a large one") {
  Host host;
  host.add_nodes(1, 8);
  host.submit_timed("running", gpu_task(4), 600);
  host.submit("large", gpu_task(8));
  host.submit_timed("long", gpu_task(1), 601);
  host.submit("unlimited", gpu_task(1));
  host.submit_timed("short", gpu_task(1), 600);
  host.decide();
  CHECK(host.started == std::vector<std::string>{"running", "short"});
  CHECK(host.why("long") == "the room is kept for an earlier job");
  CHECK(host.scheduler.why(host["long"].id)->behind == host["large"].id);
  CHECK(host.scheduler.counters().backfilled == 1);
  host.run_until(600);
  CHECK(host.start_of("large") == 600);
}

TEST_CASE("A booking takes busy devices, and leaves the idle ones to long jobs") {
  Host host;
  host.add_nodes(1, 8);
  host.submit_timed("first", gpu_task(2), 1);
  host.submit_timed("running", gpu_task(6), 100);
  host.run_until(1);
  host.submit("blocked", gpu_task(6));
  host.submit("long", gpu_task(2));
  host.run_until(100);
  CHECK(host.start_of("long") == 1);
  CHECK(host.start_of("blocked") == 100);
}

TEST_CASE("The timeline counts fractions device by device") {
  Host host;
  host.add_nodes(1, 2);
  host.submit_timed("a", gpu_task(0.6), 100);
  host.submit_timed("b", gpu_task(0.6), 200);
  host.submit("blocked", gpu_task(0.7));
  host.submit("too much", gpu_gang(1, 1));
  host.submit("beside b", gpu_task(0.4));
  host.submit("beside the booking", gpu_task(0.3));
  host.submit("no room", gpu_task(0.1));
  host.run_until(100);
  CHECK(host.start_of("beside b") == 0);
  CHECK(host.start_of("beside the booking") == 0);
  CHECK(host.start_of("no room") == -1);
  CHECK(host.start_of("blocked") == 100);
}

TEST_CASE("A gang that needs one rack is booked on the rack that clears first") {
  Host host{{.levels = {"rack"}}};
  host.add_nodes(2, 1, {{"rack", "a"}});
  host.add_nodes(2, 1, {{"rack", "b"}});
  for (const int runs_for : {10, 500, 20, 300})
    host.submit_timed(std::to_string(runs_for), gpu_task(1), runs_for);
  Gang gang = gpu_gang(2);
  gang.required_level = "rack";
  host.submit("gang", gang);
  host.submit("long", gpu_task(1));
  host.submit("longer", gpu_task(1));
  host.run_until(20);
  CHECK(host.why("gang") ==
        "room for 1 of 2 members in one rack, limited by gpu; expected to start by 300 s");
  CHECK(host.node_of("long") == host.node_of("10"));
  host.run_until(300);
  CHECK(host.start_of("gang") == 300);
}

TEST_CASE("A booking moves up when a job ends early") {
  Host host{{.backfill = Backfill::conservative()}};
  host.add_nodes(1, 1);
  host.submit("early", gpu_task(1), 10, {.limit = 100s});
  host.submit_timed("second", gpu_task(1), 50);
  host.submit_timed("third", gpu_task(1), 50);
  host.decide();
  CHECK(host.scheduler.why(host["third"].id)->estimated_start == Time{150s});
  host.run_until(10);
  CHECK(host.scheduler.why(host["third"].id)->estimated_start == Time{60s});
}

TEST_CASE("Jobs that wait for a drained node hide nothing, and run when it returns") {
  Host host{{.backfill = Backfill::easy(10)}};
  const NodeId drained = host.add_nodes(1, 8, {{"disk", "ssd"}})[0];
  host.add_nodes(1, 2);
  const bool drained_first = GENERATE(true, false);
  if (drained_first) host.scheduler.cordon(drained);
  host.flood("", 1000, gang_of(1, {.devices = gpu(1), .labels = {label("disk", "ssd")}}));
  host.scheduler.cordon(drained);
  host.submit("a", gpu_task(1));
  host.submit("b", gpu_task(1));
  host.decide();
  CHECK(host.started == std::vector<std::string>{"a", "b"});
  CHECK(host.scheduler.why(host["0"].id)->reason == Wait::Reason::unavailable);

  host.scheduler.uncordon(drained);
  host.decide();
  CHECK(host.started.size() == 10);
}

TEST_CASE("The depth bounds how far backfill looks") {
  Host host{{.backfill = Backfill::greedy(2)}};
  host.add_nodes(1, 2);
  host.submit("running", gpu_task(1));
  host.flood("", 2, gpu_task(2));
  host.submit("hidden", gpu_task(1));
  host.decide();
  CHECK(host.why("hidden") == "it fits, and waits its turn");
}

TEST_CASE("Each order has its own idea of who is first") {
  const auto started_under = [](const AnyOrder& order) {
    Host host{{.backfill = Backfill::none()}, order};
    host.add_nodes(1, 1);
    host.submit("unlimited", gpu_task(1), 1);
    host.submit("long", gpu_task(1), 1, {.limit = 1h});
    host.submit("short", gpu_task(1), 1, {.limit = 1min});
    host.submit("urgent", gpu_task(1), 1, {.priority = 1, .limit = 2h});
    host.run_until(10);
    return host.started;
  };
  CHECK(started_under(Fifo{}) == Names{"unlimited", "long", "short", "urgent"});
  CHECK(started_under(ByPriority{}) == Names{"urgent", "unlimited", "long", "short"});
  CHECK(started_under(ShortestFirst{}) == Names{"short", "long", "urgent", "unlimited"});
  CHECK(started_under(Balanced{}) == Names{"urgent", "short", "long", "unlimited"});
}

TEST_CASE("Under the balanced order, a long job is passed only for so long") {
  Host host{{}, Balanced{.max_handicap = 1000s}};
  host.add_nodes(1, 1);
  host.submit_timed("long", gpu_task(1), 100'000);
  for (int second = 0; second < 2000; second += 10) {
    host.submit_timed("short" + std::to_string(second), gpu_task(1), 10);
    host.run_until(second + 9);
    host.now += 1s;
  }
  CHECK(host.start_of("long") > 900);
  CHECK(host.start_of("long") <= 1010);
}

TEST_CASE("An advance reservation keeps its window clear, and its holder starts on time") {
  Host host;
  host.add_nodes(2, 8);
  host.scheduler.set_queue({.name = "demo"});
  host.submit_timed("in the way", gpu_task(8), 5000);
  host.decide();
  const ReservationId id = *host.scheduler.reserve(host.now, {.name = "keynote",
                                                              .queue = "demo",
                                                              .count = 1,
                                                              .each = {.devices = gpu(8)},
                                                              .start = Time{1000s},
                                                              .end = Time{2000s}});
  CHECK(host.scheduler.cluster().node(host.scheduler.nodes_of(id).at(0)).name() !=
        host.node_of("in the way"));

  host.submit_timed("too long", gpu_task(1), 1001);
  host.submit_timed("in time", gpu_task(1), 1000);
  host.submit_timed("demo", gpu_task(8), 500, {.queue = "demo", .not_before = Time{1000s}});
  host.decide();
  CHECK(host.why("too long") ==
        "the room is kept by reservation 'keynote'; expected to start by 2000 s");
  CHECK(host.why("demo") == "it asked not to start yet");
  host.run_until(3000);
  CHECK(host.start_of("in time") == 0);
  CHECK(host.start_of("demo") == 1000);
  CHECK(host.start_of("too long") == 2000);
  CHECK(host.scheduler.nodes_of(id).empty());
}

TEST_CASE("A job that would run into a reservation is asked to leave before it begins") {
  Host host;
  const NodeId node = host.add_nodes(1, 8)[0];
  host.scheduler.set_queue({.name = "demo"});
  host.submit("unlimited", gpu_task(1));
  host.decide();
  REQUIRE(
      host.scheduler.reserve(host.now, {.queue = "demo", .nodes = {node}, .start = Time{1000s}}));
  host.run_until(970);
  REQUIRE(host["unlimited"].reclaims.size() == 1);
  CHECK(host["unlimited"].reclaims[0].cause == Cause::reservation);
  CHECK(host["unlimited"].reclaims[0].deadline == Time{1000s});
  host.run_until(1000);
  CHECK(host.scheduler.state(host["unlimited"].id) == JobState::waiting);
}

TEST_CASE("A standing reservation serves its queue and those below it first, and no other") {
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(2, 1);
  host.scheduler.set_queue({.name = "eng/web"});
  host.scheduler.set_queue({.name = "ops"});
  const ReservationId id =
      *host.scheduler.reserve(host.now, {.name = "eng's", .queue = "eng", .nodes = {nodes[1]}});
  CHECK_FALSE(host.scheduler.reserve(host.now, {.queue = "ops", .nodes = {nodes[1]}}));
  CHECK(host.scheduler.reserve(host.now, {.queue = "ops", .count = 3}).refusal().is_permanent());

  host.submit("web", gpu_task(1), 10, {.queue = "eng/web"});
  host.submit("ops", gpu_task(1), Host::forever, {.queue = "ops"});
  host.submit("more ops", gpu_task(1), Host::forever, {.queue = "ops"});
  host.run_until(100);
  CHECK(host.node_of("web") == "n1");
  CHECK(host.why("more ops") == "the room is kept by reservation 'eng's'");
  host.scheduler.cancel_reservation(id);
  host.decide();
  CHECK(host.start_of("more ops") == 100);
}

TEST_CASE("A job that a standing reservation shuts out holds nobody up") {
  Host host{{.backfill = Backfill::none()}};
  const NodeId node = host.add_nodes(1, 8)[0];
  host.scheduler.set_queue({.name = "vip"});
  REQUIRE(host.scheduler.reserve(host.now, {.queue = "vip", .nodes = {node}}));
  host.submit("outsider", gpu_task(1));
  host.submit("vip", gpu_task(1), Host::forever, {.queue = "vip"});
  host.decide();
  CHECK(host.started == std::vector<std::string>{"vip"});
}

}  // namespace accelsched::testing
