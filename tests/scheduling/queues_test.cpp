#include "support/host.hpp"

namespace accelsched::testing {
namespace {

Quota of_gpus(Quantity amount) { return {resource("gpu", amount)}; }

}  // namespace

TEST_CASE("The DRF paper's example ends with equal dominant shares") {
  Host host{{}, Fair{}};
  host.scheduler.add_node({.name = "n", .resources = {cpus(9), memory(18_GiB)}});
  for (const char* name : {"A", "B"}) host.scheduler.set_queue({.name = name});
  host.flood("A", 10, gang_of(1, {.resources = {cpus(1), memory(4_GiB)}}));
  host.flood("B", 10, gang_of(1, {.resources = {cpus(3), memory(1_GiB)}}));
  host.decide();
  CHECK(host.started == std::vector<std::string>{"A0", "B10", "A1", "B11", "A2"});
  CHECK(host.scheduler.status("A").share == host.scheduler.status("B").share);
  CHECK(host.scheduler.status("A").used == Quota{cpus(3), memory(12_GiB)});
}

TEST_CASE("Queues share by weight, and level by level") {
  Host host{{}, Fair{}};
  host.add_nodes(12, 1);
  using Shares = std::map<std::string, std::pair<int, std::size_t>>;  // weight, and GPUs won
  const Shares shares = GENERATE(Shares{{"a", {2, 8}}, {"b", {1, 4}}},
                                 Shares{{"eng/a", {1, 3}}, {"eng/b", {1, 3}}, {"ops", {1, 6}}},
                                 Shares{{"", {1, 12}}, {"a", {1, 6}}});
  for (const auto& [name, share] : shares) {
    host.scheduler.set_queue({.name = name, .weight = share.first});
    host.flood(name, 12, gpu_task(1));
  }
  host.decide();
  for (const auto& [name, share] : shares) CHECK(host.running_in(name) == share.second);
}

TEST_CASE("Shares are compared again after every start") {
  Host host{{}, Fair{}};
  host.add_nodes(1, 4);
  for (const char* name : {"A", "B"}) host.scheduler.set_queue({.name = name});
  host.flood("A", 2, gpu_task(1));
  host.decide();
  host.flood("A", 1, gpu_task(1));
  host.flood("B", 2, gpu_task(1));
  host.decide();
  CHECK(host.running_in("A") == 2);
  CHECK(host.running_in("B") == 2);
}

TEST_CASE("Guarantees are met first, and the rest goes by weight as far as it is wanted") {
  Host host{{}, Fair{}};
  host.add_nodes(2, 8);
  host.scheduler.set_queue({.name = "A", .guarantee = of_gpus(4)});
  host.scheduler.set_queue({.name = "B", .weight = 3, .guarantee = of_gpus(4)});
  const int b_wants = GENERATE(16, 7);
  host.flood("A", 16, gpu_task(1));
  host.flood("B", b_wants, gpu_task(1));
  host.decide();
  CHECK(host.running_in("A") == (b_wants == 16 ? 6 : 9));
  CHECK(host.running_in("B") == (b_wants == 16 ? 10 : 7));
}

TEST_CASE("With a history, the team that had nothing goes first, and its lead fades") {
  constexpr int day = 86'400;
  const bool remembers = GENERATE(true, false);
  Host host{{}, remembers ? Fair{.half_life = 24h} : Fair{}};
  host.add_nodes(2, 8);
  for (const char* name : {"A", "B"}) host.scheduler.set_queue({.name = name});
  host.submit("six days", gpu_gang(16), 6 * day, {.queue = "A"});
  host.run_until(6 * day);
  host.submit("A", gpu_gang(16), Host::forever, {.queue = "A"});
  host.submit("B", gpu_gang(16), Host::forever, {.queue = "B"});
  host.decide();
  CHECK(host.started.back() == (remembers ? "B" : "A"));
  if (!remembers) return;
  CHECK_THAT(host.scheduler.status("A").past_share, close_to(63.0 / 64));
  host.run_until(8 * day);
  host.decide();
  CHECK_THAT(host.scheduler.status("A").past_share, close_to(63.0 / 256));
}

TEST_CASE("Past shares of three quarters and one quarter turn into 4 and 12 GPUs") {
  Host host{{}, Fair{.half_life = 1s}};
  host.add_nodes(2, 8);
  for (const char* name : {"A", "B"}) host.scheduler.set_queue({.name = name});
  host.submit("past A", gpu_gang(12), 100, {.queue = "A"});
  host.submit("past B", gpu_gang(4), 100, {.queue = "B"});
  host.run_until(100);
  host.flood("A", 16, gpu_task(1));
  host.flood("B", 16, gpu_task(1));
  host.decide();
  CHECK(host.running_in("A") == 4);
  CHECK(host.running_in("B") == 12);
}

TEST_CASE("A queue full of blocked jobs does not hide another queue's") {
  Host host{{.backfill = Backfill::greedy(10)}, Fair{}};
  host.add_nodes(1, 2);
  for (const char* name : {"A", "B"}) host.scheduler.set_queue({.name = name});
  host.flood("B", 1, gpu_task(1));
  host.decide();
  host.flood("A", 50, gpu_task(2));
  host.flood("B", 1, gpu_task(1));
  host.decide();
  CHECK(host.running_in("B") == 2);
}

TEST_CASE("A quota is met exactly, and returns to exactly zero") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = of_gpus(0.3)});
  for (int round = 1; round <= 20; ++round) {
    host.submit("first", gpu_task(0.1), 5, {.queue = "q"});
    host.submit("second", gpu_task(0.2), 5, {.queue = "q"});
    host.submit("further", gpu_task(0.01), 5, {.queue = "q"});
    host.decide();
    REQUIRE(host.running_in("q") == 2);
    REQUIRE(host.why("further") == "the limit of queue 'q' leaves 0 of 0.01 gpu");
    host.run_until(10 * round);
    REQUIRE(host.scheduler.status("q").used.empty());
  }
}

TEST_CASE("Device memory counts against a quota, however it was asked for") {
  Host host{{.backfill = Backfill::greedy()}};
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = {resource("gpu_memory", 52_GiB)}});
  host.submit("by share", gpu_task(0.5), Host::forever, {.queue = "q"});
  host.submit("a quarter", gpu_task(0.25), Host::forever, {.queue = "q"});
  host.submit("by size", gang_of(1, {.devices = gpu(12_GiB)}), Host::forever, {.queue = "q"});
  host.decide();
  CHECK(host.started == std::vector<std::string>{"by share", "by size"});
  CHECK(host.why("a quarter") == "the limit of queue 'q' leaves 0 B of 20 GiB gpu_memory");
}

TEST_CASE(
    "A parent's limit binds its children together, and small jobs do not starve a large one of "
    "it") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "eng", .limit = of_gpus(2)});
  for (const char* name : {"eng/a", "eng/b"}) host.scheduler.set_queue({.name = name});
  host.submit("running", gpu_task(1), 100, {.queue = "eng/a"});
  host.submit("large", gpu_task(2), 100, {.queue = "eng/b"});
  host.submit("small", gpu_task(1), 500, {.queue = "eng/a"});
  host.submit("no GPU", gang_of(1, {.resources = {cpus(1)}}), 500, {.queue = "eng/a"});
  host.run_until(200);
  CHECK(host.start_of("no GPU") == 0);
  CHECK(host.start_of("large") == 100);
  CHECK(host.start_of("small") == 200);
}

TEST_CASE(
    "A guarantee that is not lent stays idle, and a queue that does not borrow keeps to its own") {
  Host host;
  host.add_nodes(1, 10);
  host.scheduler.set_queue(
      {.name = "q", .guarantee = of_gpus(4), .borrows = false, .lends = false});
  host.scheduler.set_queue({.name = "x"});
  host.flood("x", 10, gpu_task(1));
  host.decide();
  CHECK(host.running_in("x") == 6);
  CHECK(host.why("x9") == "the guarantee of queue 'q' leaves 0 of 1 gpu");

  host.add_nodes(1, 10);
  host.flood("q", 10, gpu_task(1));
  host.decide();
  CHECK(host.running_in("q") == 4);
}

TEST_CASE("An elastic job is held to its quota, and grows when that is raised") {
  Host host;
  host.add_nodes(1, 8);
  host.scheduler.set_queue({.name = "q", .limit = of_gpus(3)});
  host.submit("elastic", {.roles = {{.request = {.devices = gpu(1)}, .count = 2, .max_count = 6}}},
              Host::forever, {.queue = "q"});
  host.submit("too large", gpu_task(4), Host::forever, {.queue = "q"});
  host.decide();
  CHECK(host.size_of("elastic") == 3);
  CHECK(host.why("too large") == "never: the limit of queue 'q' leaves 3 of 4 gpu");
  host.scheduler.set_queue({.name = "q"});
  host.decide();
  CHECK(host.size_of("too large") == 1);
  CHECK(host.size_of("elastic") == 4);
  CHECK(host["elastic"].last_start.joins);
}

TEST_CASE("A queue that makes no sense is an error, and is not made") {
  Scheduler scheduler;
  CHECK_THROWS_WITH(scheduler.set_queue({.name = "a//b"}), mentions("empty part"));
  CHECK_THROWS_WITH(scheduler.set_queue({.name = "a", .weight = 0}), mentions("weight of zero"));
  CHECK_THROWS_WITH(
      scheduler.set_queue({.name = "a", .guarantee = of_gpus(2), .limit = of_gpus(1)}),
      mentions("more gpu than its limit"));
  CHECK_THROWS_WITH(scheduler.set_queue({.name = "a", .limit = {resource("gpu", 1_GiB)}}),
                    mentions("in bytes"));
  CHECK_THROWS_WITH(scheduler.status("a"), mentions("no queue 'a'"));
}

}  // namespace accelsched::testing
