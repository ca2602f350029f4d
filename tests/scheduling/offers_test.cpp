#include <accelsched/io/mesos.hpp>

#include "support/host.hpp"

namespace accelsched::testing {
namespace {

/// A master with Mesos's words for resources.
class Master {
 public:
  explicit Master(SchedulerOptions options = {}) : scheduler(std::move(options)) {}

  NodeId add_agent(const char* text) {
    return scheduler.add_node(io::mesos_node_of(std::to_string(scheduler.cluster().node_count()),
                                                io::parse_mesos_resources(text).entries));
  }

  FrameworkId add(const FrameworkSpec& spec) {
    const FrameworkId id = desk.add_framework(spec);
    names_[id] = spec.queue;
    return id;
  }

  /// Decides, and lists the new offers.
  std::string at(int seconds) {
    now = Time{std::chrono::seconds{seconds}};
    last = scheduler.decide(now);
    std::string text;
    for (const Offer& each : last.offers) {
      offer = each;
      text += (text.empty() ? "" : " | ") + names_.at(each.framework) + ' ' +
              io::format_mesos_resources(
                  io::mesos_resources_of(each, scheduler.cluster().node(each.node)));
    }
    return text;
  }

  /// On the latest offer.
  Outcome<std::vector<Start>> launch(const char* text, Duration refuse_for = {},
                                     std::optional<Duration> limit = {}) {
    OfferedTask task = io::mesos_task_of(io::parse_mesos_resources(text).entries);
    task.terms.limit = limit;
    return desk.accept(now, offer.id, {&task, 1}, refuse_for);
  }

  Scheduler scheduler;
  OfferDesk desk = scheduler.offers();
  Time now{};
  Decisions last;
  Offer offer;

 private:
  std::map<FrameworkId, std::string> names_;
};

SchedulerOptions measuring() {
  return {.lending =
              Lending{.estimator = MeasuringEstimator{.margin = 0, .warm_up = {}}, .history = {}}};
}

}  // namespace

TEST_CASE("An offer of firm and revocable CPUs launches a task on either kind, never on both") {
  Master master{measuring()};
  master.add_agent("cpus:4; mem:512");
  master.add({.queue = "f", .accepts_revocable = true});
  master.at(0);
  master.scheduler.report_use(master.now, master.launch("cpus:3.5")->at(0).allocations[0],
                              {{cpus(1.61)}});
  REQUIRE(master.at(1) == "f cpus:0.5; mem:512; cpus{REV}:1.89");

  CHECK_THROWS_WITH(master.launch("cpus:0.5; cpus{REV}:1"),
                    mentions("both firm and revocable cpus"));
  CHECK(to_string(master.launch("cpus:1").refusal()) == "1 node short of cpus (at best 0.5 of 1)");
  SECTION("firm") { CHECK_FALSE(master.launch("cpus:0.5; mem:128")->at(0).revocable); }
  SECTION("revocable") { CHECK(master.launch("cpus{REV}:1.89; mem:128")->at(0).revocable); }
  CHECK(master.launch("mem:1").refusal().shortfalls[0].rule == Rule::stale);
}

TEST_CASE("A smaller estimate rescinds the offer of slack, and kills nothing") {
  std::int64_t estimate = Quantity{4}.units();
  Master master{{.lending = Lending{.estimator = [&](const UseHistory&) { return estimate; }}}};
  const NodeId agent = master.add_agent("cpus:8");
  master.add({.queue = "f", .accepts_revocable = true});
  master.at(0);
  const AllocationId owner = master.launch("cpus:8")->at(0).allocations[0];
  CHECK(master.at(1) == "f cpus{REV}:4");
  const Start borrower = master.launch("cpus{REV}:3")->at(0);
  CHECK(master.at(2) == "f cpus{REV}:1");

  estimate = 0;
  master.scheduler.report_use(master.now, owner, {{cpus(4)}});
  CHECK(master.at(3).empty());
  CHECK(master.last.rescinded == std::vector{master.offer.id});
  CHECK(master.last.reclaims.empty());
  CHECK(master.scheduler.slack_on(agent).lent.resources.cpus() == 3);
  CHECK(master.scheduler.cluster().allocated().cpus() == Quantity{8});

  master.scheduler.report_use(master.now, owner, {{cpus(6)}});
  master.at(100);
  CHECK(master.scheduler.state(borrower.run.job) == JobState::gone);
}

TEST_CASE("A framework that wants no GPU is not offered what the idle ones need") {
  const bool keeps_less = GENERATE(false, true);
  SchedulerOptions options;
  if (keeps_less) options.offers.kept_per_idle_device = {cpus(1)};
  Master master{options};
  master.add_agent("cpus:8; mem:1024; gpus:2");
  master.add({.queue = "F1", .wants_devices = false});
  CHECK(master.at(0) == (keeps_less ? "F1 cpus:6; mem:1024" : ""));
  master.add({.queue = "F2"});
  CHECK(master.at(1) == (keeps_less ? "F2 cpus:2; gpus:2" : "F2 cpus:8; mem:1024; gpus:2"));
  CHECK(master.launch("gpus:0.5"));
}

TEST_CASE("An offer leaves out another queue's idle guarantee, and keeps to its own limit") {
  Master master;
  master.add_agent("cpus:10");
  master.scheduler.set_queue({.name = "q", .guarantee = {cpus(4)}, .lends = false});
  master.add({.queue = "x"});
  CHECK(master.at(0) == "x cpus:6");
  master.scheduler.set_queue({.name = "x", .limit = {cpus(3)}});
  CHECK(master.at(1) == "x cpus:3");
  CHECK(master.last.rescinded.size() == 1);
}

TEST_CASE(
    "A declined offer is not repeated for a while, unless it grows or the framework revives") {
  Master master;
  master.add_agent("cpus:3");
  const FrameworkId framework = master.add({.queue = "f"});
  master.at(0);
  const Start task = master.launch("cpus:1")->at(0);
  REQUIRE(master.at(0) == "f cpus:2");
  CHECK(master.desk.decline(master.now, master.offer.id));
  CHECK_FALSE(master.desk.decline(master.now, master.offer.id));
  CHECK(master.at(2).empty());
  CHECK(master.last.next_call == Time{5s});
  SECTION("time passes") { CHECK(master.at(5) == "f cpus:2"); }
  SECTION("it grows") {
    master.scheduler.finished(master.now, task.run);
    CHECK(master.at(2) == "f cpus:3");
  }
  SECTION("it is suppressed, and revived") {
    master.desk.suppress(framework);
    CHECK(master.at(10).empty());
    master.desk.revive(framework);
    CHECK(master.at(10) == "f cpus:2");
  }
  SECTION("it revives at once") {
    master.desk.revive(framework);
    CHECK(master.at(2) == "f cpus:2");
    CHECK(master.last.next_call == master.offer.expires);  // and not the end of the refusal
  }
}

TEST_CASE("Offers go in fair order, and count toward a share until they are answered") {
  Master master;
  for (int agent = 0; agent < 6; ++agent) master.add_agent("cpus:1");
  for (const char* name : {"eng/a", "eng/b", "ops"}) master.add({.queue = name});
  CHECK(master.at(0) ==
        "eng/a cpus:1 | ops cpus:1 | eng/b cpus:1 | ops cpus:1 | eng/a cpus:1 | ops cpus:1");
}

TEST_CASE("An offer is rescinded when it times out or its agent is lost") {
  Master master;
  const NodeId agent = master.add_agent("cpus:1");
  for (const char* name : {"deaf", "next"}) master.add({.queue = name});
  master.at(0);
  const OfferId first = master.offer.id;
  CHECK(master.at(60) == "next cpus:1");
  CHECK(master.last.rescinded == std::vector{first});
  master.scheduler.lose_node(master.now, agent);
  master.at(61);
  CHECK(master.last.rescinded == std::vector{master.offer.id});
}

TEST_CASE("Scraps are kept until they add up to a framework's declared request") {
  Master master;
  master.add_agent("cpus:3");
  master.add({.queue = "flood"});
  std::vector<Start> tasks;
  while (!master.at(0).empty()) tasks.push_back(master.launch("cpus:1")->at(0));
  master.desk.declare(master.now,
                      master.add({.queue = "large", .min_offer = {.resources = {cpus(3)}}}),
                      {.resources = {cpus(3)}});
  std::string offers;
  for (const Start& task : tasks) {
    master.scheduler.finished(master.now, task.run);
    offers += master.at(10) + '/';
  }
  CHECK(offers == "//large cpus:3/");
  CHECK(master.scheduler.counters().waiting == 0);
}

TEST_CASE("An inverse offer for maintenance goes to those who are there, and may be declined") {
  Master master;
  const NodeId agent = master.add_agent("cpus:2");
  master.add({.queue = "F1"});
  master.at(0);
  const Start task = master.launch("cpus:1", 1h)->at(0);
  master.add({.queue = "F2"});
  REQUIRE(master.scheduler.schedule_maintenance(
      master.now, {.nodes = {agent}, .start = Time{100s}, .enforced = false}));
  CHECK(master.at(1) == "F2 cpus:1");
  REQUIRE(master.last.reclaims.size() == 1);
  const Reclaim inverse = master.last.reclaims[0];
  CHECK((inverse.run == task.run && inverse.cause == Cause::maintenance &&
         inverse.deadline == Time{100s} && !inverse.enforced));

  CHECK(master.offer.closes == Time{100s});
  CHECK_FALSE(master.launch("cpus:1"));
  CHECK(master.launch("cpus:0.5", {}, 99s));

  CHECK(master.scheduler.answer(master.now, inverse.id, false));
  master.at(100);
  CHECK(master.at(1000).empty());
  CHECK(master.scheduler.state(task.run.job) == JobState::running);
}

TEST_CASE("A framework that makes no sense is an error") {
  Master master;
  master.add({.queue = "f"});
  CHECK_THROWS_WITH(master.add({.queue = "f"}), mentions("has a framework already"));
  CHECK_THROWS_WITH(master.add({}), mentions("needs a queue"));
  CHECK_FALSE(master.desk.revive({}));
}

}  // namespace accelsched::testing
