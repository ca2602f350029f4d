// A gang that has lost members gets them back before others get anything.

#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("By default the survivors run on for ten minutes, and a spare node joins them") {
  Host host;
  const std::vector<NodeId> nodes = host.add_nodes(4, 8);
  host.submit("gang", gpu_gang(4, 8), Host::forever, {.on_failure = OnFailure::repair});
  host.run_until(100);
  host.scheduler.lose_node(host.now, nodes[3]);
  host.run_until(699);
  CHECK(host.size_of("gang") == 3);
  SECTION("a spare comes") {
    host.add_nodes(1, 8);
    host.run_until(2000);
    CHECK(host.size_of("gang") == 4);
    CHECK(host.stopped.empty());
  }
  SECTION("none does") {
    host.run_until(700);
    CHECK(host["gang"].stops.back().cause == Cause::unrepaired);
  }
}

TEST_CASE("A gang that needs two spares keeps the first from a waiting job") {
  Host host{{.repair_timeout = 1h}};
  const std::vector<NodeId> nodes = host.add_nodes(4, 4);
  host.submit("gang", gpu_gang(4, 4), Host::forever, {.on_failure = OnFailure::repair});
  host.submit("rival", gpu_task(4));
  host.run_until(100);
  for (const NodeId node : {nodes[1], nodes[2]}) host.scheduler.lose_node(host.now, node);
  host.run_until(200);
  host.add_nodes(1, 4);
  host.run_until(300);
  CHECK(host.size_of("gang") == 2);
  CHECK(host.scheduler.why(host["rival"].id).value().held_for == host["gang"].id);
  SECTION("the second comes, and both join at once") {
    host.add_nodes(1, 4);
    host.run_until(10'000);
    CHECK(host["gang"].last_start.members.size() == 2);
    CHECK(host.size_of("gang") == 4);
    CHECK(host.start_of("rival") == -1);
  }
  SECTION("the time runs out, and the spare is let go") {
    host.run_until(10'000);
    CHECK(host.start_of("rival") == 3700);
  }
  SECTION("the gang is cancelled, and the spare is let go") {
    host.scheduler.cancel(host.now, host["gang"].id);
    host.decide();
    CHECK(host.start_of("rival") == 300);
  }
}

TEST_CASE("A gang under repair preempts as it could to start, even past its timeout") {
  SchedulerOptions options = making_room(30s);
  options.repair_timeout = GENERATE(Duration{1h}, Duration{10s});
  Host host{options, ByPriority{}};
  host.add_nodes(3, 8);
  host.submit("serving", gpu_gang(2, 8), Host::forever,
              {.priority = 10, .on_failure = OnFailure::repair});
  host.submit("filler", gpu_task(8));
  host.run_until(100);
  host.scheduler.lose_node(host.now, host["serving"].last_start.members[0].placement.node);
  host.run_until(129);
  CHECK(host.size_of("serving") == 1);
  host.run_until(130);
  CHECK(host.size_of("serving") == 2);
  CHECK(host.stopped == Names{"filler"});
}

TEST_CASE("A gang under repair stops nobody unless that makes it whole") {
  Host host{making_room(30s), ByPriority{}};
  host.add_nodes(4, 8);
  const int filler_priority = GENERATE(0, 10);
  host.submit("serving", gpu_gang(3, 8), Host::forever,
              {.priority = 10, .on_failure = OnFailure::repair});
  host.submit("filler", gpu_task(8), Host::forever, {.priority = filler_priority});
  host.run_until(100);
  const Members members = host["serving"].last_start.members;
  host.scheduler.lose_node(host.now, members[0].placement.node);
  if (filler_priority == 0) host.scheduler.lose_node(host.now, members[1].placement.node);
  host.run_until(2000);
  CHECK(host["filler"].reclaims.empty());
}

TEST_CASE("A spare that is held for a repair goes to a job that could preempt the gang") {
  Host host{making_room(30s), ByPriority{}};
  const std::vector<NodeId> nodes = host.add_nodes(3, 4);
  host.submit("gang", gpu_gang(3, 4), Host::forever, {.on_failure = OnFailure::repair});
  host.run_until(100);
  for (const NodeId node : {nodes[1], nodes[2]}) host.scheduler.lose_node(host.now, node);
  host.add_nodes(1, 4);
  host.run_until(200);
  host.submit("urgent", gpu_task(4), Host::forever, urgent);
  host.decide();
  CHECK(host.start_of("urgent") == 200);
  CHECK(host.evicted.empty());
}

}  // namespace accelsched::testing
