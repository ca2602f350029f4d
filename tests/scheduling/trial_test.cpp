#include <sstream>

#include <accelsched/io/recorder.hpp>
#include <accelsched/io/snapshot.hpp>
#include <accelsched/sim/playback.hpp>

#include "stories.hpp"

namespace accelsched::testing {
namespace {

const SchedulerOptions on_trial{.backfill = Backfill::trial(), .grace = {}};

/// One node of 8 GPUs, half of which are busy for 100 s, and a job that waits for all of them.
void block_a_large_job(Host& host) {
  host.add_nodes(1, 8);
  host.submit("busy", gpu_task(4), 100);
  host.submit("large", gpu_task(8), 50);
}

}  // namespace

TEST_CASE("Jobs without limits pass a blocked one on trial, and do not delay it") {
  Host host{on_trial};
  block_a_large_job(host);
  host.submit("short", gpu_task(2), 40);
  host.submit("long", gpu_task(2), 500);
  host.decide();
  CHECK_FALSE(host["busy"].last_start.on_trial);
  CHECK(host["long"].last_start.on_trial);
  CHECK(host.scheduler.status(host["long"].id).is_on_trial);

  host.run_until(1000);
  CHECK(host.start_of("large") == 100);
  CHECK(host["short"].starts == std::vector{0});
  CHECK(host["long"].starts == std::vector{0, 150});
  CHECK(host["long"].stops.at(0).cause == Cause::trial);
  CHECK_FALSE(host["long"].last_start.on_trial);
}

TEST_CASE("Only the youngest runs on trial make way, and only once that is enough") {
  Host host{{.backfill = Backfill::trial(), .grace = 10s}};
  host.add_nodes(1, 8);
  host.submit("busy", gpu_task(4), 100);
  host.submit("large", gpu_task(6));
  host.submit("older", gpu_task(2));
  host.run_until(20);
  host.submit("younger", gpu_task(2));
  host.run_until(99);
  CHECK(host.evicted.empty());
  host.run_until(200);
  CHECK(host.stopped == Names{"younger"});
  CHECK(host["younger"].reclaims.at(0).for_job == host["large"].id);
  CHECK(host.start_of("large") == 110);
}

TEST_CASE("Of two runs on trial, that of the lower priority makes way, though it loses more") {
  Host host{on_trial, ByPriority{}};
  host.add_nodes(1, 8);
  host.submit("busy", gpu_task(2), 100, {.priority = 3});
  host.submit("large", gpu_task(8), 50, {.priority = 3});
  host.submit("small", gpu_task(1), 500, {.priority = 2});
  host.submit("lowly", gpu_task(4), 500);
  host.run_until(10);
  host.submit("urgent", gpu_task(2), 20, {.priority = 4});
  host.run_until(20);
  CHECK(host.start_of("urgent") == 10);
  CHECK(host.stopped == Names{"lowly"});
}

TEST_CASE("A job that may not be stopped, or asks to be left alone, is never on trial") {
  const JobTerms terms = GENERATE(JobTerms{.preemptible = false}, JobTerms{.min_run_time = 5s});
  Host host{on_trial};
  block_a_large_job(host);
  host.submit("careful", gpu_task(1), 10, terms);
  host.run_until(1000);
  CHECK(host["careful"].starts == std::vector{150});
}

TEST_CASE("A job whose limit has it gone in time passes firmly, as under EASY") {
  Host host{on_trial};
  host.add_nodes(1, 8);
  host.submit_timed("busy", gpu_task(4), 100);
  host.submit("large", gpu_task(8));
  host.submit_timed("in time", gpu_task(1), 100);
  host.submit("hopeful", gpu_task(1), 20, {.limit = 1h});
  host.decide();
  CHECK_FALSE(host["in time"].last_start.on_trial);
  CHECK(host["hopeful"].last_start.on_trial);
  CHECK(host.scheduler.why(host["large"].id)->estimated_start == Time{100s});
}

TEST_CASE("After three stops on trial, a job waits its turn") {
  Host host{on_trial};
  host.add_nodes(1, 8);
  for (const char* round : {"1", "2", "3", "4", "5"}) {
    host.submit(std::string("half") + round, gpu_task(5), 100);
    host.submit(std::string("whole") + round, gpu_task(8), 100);
  }
  host.submit("long", gpu_task(1), 5000);
  host.run_until(650);
  CHECK(host.why("long") == "the room is kept for an earlier job");
  host.run_until(2000);
  CHECK(host["long"].starts == std::vector{0, 200, 400, 1000});
  CHECK(host.start_of("whole5") == 900);
}

TEST_CASE("A trial is over when the run's turn has come, and a later job cannot stop it") {
  Host host{on_trial};
  host.add_nodes(1, 8);
  host.submit("busy", gpu_task(4), 10);
  host.submit("large", gpu_task(6), 10);
  host.submit("long", gpu_task(2), 500);
  host.submit("whole", gpu_task(8));
  host.run_until(15);
  CHECK_FALSE(host.scheduler.status(host["long"].id).is_on_trial);
  host.run_until(1000);
  CHECK(host.stopped.empty());
  CHECK(host.start_of("whole") == 500);
}

TEST_CASE("Away from the booked nodes, a trial is over after the trial period") {
  const bool is_decided_in_between = GENERATE(false, true);
  Host host{on_trial};
  host.add_nodes(2, 8);
  host.submit("long", gpu_task(5), 1000);
  host.submit("short", gpu_task(4), 100);
  host.decide();
  host.submit("large", gpu_task(8));
  host.submit("later", gpu_task(4), 5000);
  host.decide();
  REQUIRE(host.node_of("later") == host.node_of("short"));
  if (is_decided_in_between) {
    host.run_until(50);
    host.decide();
  }
  host.run_until(2000);
  CHECK(host.start_of("large") == (is_decided_in_between ? 1000 : 100));
}

TEST_CASE("A job that may take the booked room by its priority needs no trial") {
  Host host{{.backfill = Backfill::trial(), .preemption = {.for_priority = true}, .grace = {}}};
  block_a_large_job(host);
  host.submit("urgent", gpu_task(2), 500, urgent);
  host.run_until(1000);
  CHECK_FALSE(host["urgent"].last_start.on_trial);
  CHECK(host.stopped.empty());
}

TEST_CASE("A run on trial is still on trial after a restart, and in a replay") {
  std::ostringstream log;
  io::Recorder recorder{log};
  SchedulerOptions options = on_trial;
  options.backfill.trials = 2;
  options.observer = &recorder;
  Host host{options};
  block_a_large_job(host);
  host.submit("long", gpu_task(2), 500);
  host.decide();
  Scheduler restored =
      io::restore_for_replay(io::snapshot_of(host.scheduler), on_trial, Fifo{}, DefaultPolicy{});
  restored.finished(Time{100s}, host["busy"].last_start.run);
  CHECK(restored.decide(Time{100s}).stops.at(0).cause == Cause::trial);

  host.run_until(200);
  CHECK_THAT(log.str(), mentions(R"("backfill": "trial", "backfill_trials": 2)"));
  CHECK_THAT(log.str(), mentions(R"("on_trial": true)"));
  CHECK_FALSE(sim::play_log({"log", log.str()}).difference);
}

TEST_CASE("Trials without a booking to protect are refused") {
  CHECK_THROWS_WITH((Scheduler{{.backfill = {.reservations = 0, .trials = 3}}}),
                    mentions("needs at least one booking"));
}

}  // namespace accelsched::testing
