#include <sstream>

#include <accelsched/io/recorder.hpp>
#include <accelsched/scheduling/scheduler.hpp>

#include "io/log/events.hpp"
#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

/// The header that a recorder writes for a scheduler with these settings.
std::string recorded_header(AnyOrder order, SchedulerOptions options = {}) {
  std::stringstream log;
  io::Recorder recorder{log};
  options.observer = &recorder;
  Scheduler{std::move(options), std::move(order)}.add_node({.name = "a"});
  std::string line;
  std::getline(log, line);
  return line;
}

std::string logged_name_of(AnyOrder order) {
  return io::log::read_header(recorded_header(std::move(order))).order;
}

/// Differs from `Fifo` only for jobs of exactly 13 members.
struct AlmostFifo {
  static OrderKey key(const JobFacts& job) { return {job.members == 13 ? 1 : 0}; }
};

}  // namespace

TEST_CASE("An order is logged by name only if the header can rebuild it") {
  CHECK(logged_name_of(Fifo{}) == "fifo");
  CHECK(logged_name_of(ByPriority{}) == "priority");
  CHECK(logged_name_of(ShortestFirst{}) == "sjf");
  CHECK(logged_name_of(Balanced{}) == "balanced");
  CHECK(logged_name_of(Fair{.history_weight = 2}) == "fair");

  CHECK(logged_name_of(AlmostFifo{}) == "custom");
  CHECK(logged_name_of(Balanced{.scale = 5}) == "custom");
  CHECK(logged_name_of(Balanced{.max_handicap = Duration{1}}) == "custom");
  CHECK(logged_name_of(Fair{.within_queue = Fifo{}}) == "custom");
}

TEST_CASE("AnyOrder gives back the order that it holds, and no other type") {
  const AnyOrder order = Balanced{.scale = 9};
  REQUIRE(order.target<Balanced>() != nullptr);
  CHECK(order.target<Balanced>()->scale == 9);
  CHECK(order.target<Fifo>() == nullptr);
}

TEST_CASE("A header mentions the caches only when they are off") {
  CHECK_THAT(recorded_header(Fifo{}), !mentions("use_caches"));
  const std::string header = recorded_header(Fifo{}, {.use_caches = false});
  CHECK_THAT(header, mentions(R"("use_caches": false})"));
  CHECK_FALSE(io::log::read_header(header).options.use_caches);
}

TEST_CASE("A name is escaped in a log as version 1 spells it") {
  const detail::calls::AddNode call{{.name = "\"\\n\n\t\x7f\xc3\xa9\xff\xf0\x9f\x98\x80"}};
  CHECK(io::log::EventWriter{call, {}}.finish({}) ==
        "{\"event\": \"add_node\", \"node\": "
        "\"\\u0022\\u005cn\\u000a\\u0009\\u007f\\u00e9\\uefff\\ud83d\\ude00\"}");
}

}  // namespace accelsched::testing
