#include <cstddef>
#include <string>
#include <vector>

#include "stories.hpp"

namespace accelsched::testing {

TEST_CASE("A job starts once all that it is to run after have succeeded") {
  Host host;
  host.add_nodes(1, 8);
  const JobId quick = host.submit("quick", gpu_task(1), 10).id;
  const JobId slow = host.submit("slow", gpu_task(1), 50).id;
  const JobId last = host.submit("last", gpu_task(1), 10, {.after = {quick, slow, quick}}).id;
  host.run_until(20);
  CHECK(host.scheduler.why(last).value().reason == Wait::Reason::dependency);
  CHECK(host.scheduler.why(last).value().behind == slow);
  host.run_until(100);
  CHECK(host.start_of("last") == 50);

  host.submit("afterthought", gpu_task(1), 10, {.after = {quick}});
  host.decide();
  CHECK(host.start_of("afterthought") == 100);
}

TEST_CASE("When a job is given up, so are all that depend on it, but not while it has retries") {
  Scheduler scheduler;
  scheduler.add_node({.name = "n"});
  const JobId first = scheduler.submit({}, {}, {.max_retries = 1});
  const JobId second = scheduler.submit({}, {}, {.after = {first}});
  const JobId third = scheduler.submit({}, {}, {.after = {first, second}});
  scheduler.failed({}, scheduler.decide({}).starts.at(0).run);
  const Decisions retry = scheduler.decide({});
  CHECK(retry.abandoned.empty());

  scheduler.failed({}, retry.starts.at(0).run);
  CHECK(scheduler.decide({}).abandoned == std::vector{second, third});
  CHECK(scheduler.status(first).ending.value().cause == Cause::failed);
  CHECK(scheduler.status(third).ending.value().cause == Cause::dependency);

  const JobId late = scheduler.submit({}, {}, {.after = {first}});
  CHECK(scheduler.decide({}).abandoned == std::vector{late});
  CHECK(scheduler.counters().abandoned == 4);
}

TEST_CASE("A dependency on a job whose end is not known is refused") {
  Scheduler scheduler;
  CHECK_THROWS_WITH(scheduler.submit({}, {}, {.after = {JobId{}}}),
                    mentions("'after' names a job that never was"));
  const JobId old = scheduler.submit({}, {});
  scheduler.cancel({}, old);
  for (std::size_t count = 0; count < remembered_endings; ++count)
    scheduler.cancel({}, scheduler.submit({}, {}));
  CHECK_THROWS_WITH(scheduler.submit({}, {}, {.after = {old}}),
                    mentions("ended over 10,000 jobs ago"));
}

TEST_CASE("A job that may not preempt goes first, and stops nobody") {
  Host host{making_room(), ByPriority{}};
  host.add_nodes(1, 8);
  host.submit("running", gpu_task(8), 100);
  host.submit("earlier", gpu_task(8), 100);
  host.run_until(10);
  host.submit("polite", gpu_task(8), 100, {.priority = 10, .may_preempt = false});
  host.run_until(500);
  CHECK(host.started == Names{"running", "polite", "earlier"});
  CHECK(host.evicted.empty());
}

TEST_CASE(
    "With ageing, a job of low priority gets its turn in a stream of urgent ones, and keeps it") {
  SchedulerOptions options = making_room();
  const bool ages = GENERATE(false, true);
  if (ages) options.ageing = 100s;
  Host host{options, ByPriority{}};
  host.add_nodes(1, 8);
  host.submit("lowly", gpu_task(8), 200);
  for (int time = 0; time < 1000; time += 50) {
    host.submit("urgent" + std::to_string(time), gpu_task(8), 60, {.priority = 3});
    host.run_until(time + 50);
  }
  CHECK(host["lowly"].starts == (ages ? std::vector{360} : std::vector<int>{}));
  CHECK(host.evicted.empty());
}

TEST_CASE("Multifactor weighs a job's size and priority against the time that another has waited") {
  const Multifactor order{.size_weight = 500, .max_age = 100s, .full_size = 8};
  const auto lead_of = [&](double devices, std::int32_t priority) {
    return Duration{-order.key({.priority = priority, .devices = devices})[0]};
  };
  CHECK(lead_of(4, 0) == 25s);
  CHECK(lead_of(64, 0) == 50s);
  CHECK(lead_of(0, -2) == -200s);
}

TEST_CASE("Under Multifactor, the queue that has used least goes first") {
  const bool shares = GENERATE(true, false);
  Host host{{}, shares ? Multifactor{} : Multifactor{.half_life = std::nullopt}};
  host.add_nodes(1, 1);
  for (const char* queue : {"heavy", "light"}) host.scheduler.set_queue({.name = queue});
  host.submit("first", gpu_task(1), 3600, {.queue = "heavy"});
  host.submit("second", gpu_task(1), 10, {.queue = "heavy"});
  host.run_until(60);
  host.submit("newcomer", gpu_task(1), 10, {.queue = "light"});
  host.run_until(4000);
  CHECK(host.start_of("newcomer") == (shares ? 3600 : 3610));
}

}  // namespace accelsched::testing
