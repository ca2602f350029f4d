#include <accelsched/placement/policies/spread.hpp>
#include <accelsched/sim/random.hpp>

#include "driver.hpp"
#include "placement/fuse.hpp"

namespace accelsched::test {
namespace {

/// The same scores, from a policy that the scheduler may neither index nor remember answers of.
template <class Inner>
struct Scanned : Inner {
  static bool indexable() { return false; }
};

enum class Caches : bool { off, on };

/// An application to which anything may happen.
class Ordeal {
 public:
  /// With the policy's fuse, any `decide` before the wind-down may be cut short.
  Ordeal(std::uint64_t seed, AnyPolicy policy, Caches caches, testing::Fuse* fuse = nullptr)
      : random_(seed), driver_(options(caches), std::move(policy)), fuse_(fuse) {}

  /// Every decision, in words.
  Strings run() {
    for (int step = 0; step < 150; ++step) {
      act();
      if (fuse_ == nullptr) {
        decide();
      } else if (fuse_->blows_after(random_.below(60), [this] { decide(); })) {
        ++interruptions;
      }
    }
    wind_down();
    return log_;
  }

  std::size_t interruptions = 0;

 private:
  bool one_in(std::uint64_t count) { return random_.below(count) == 0; }
  std::string some_host() { return 'h' + std::to_string(random_.below(4)); }

  StageSchedulerOptions options(Caches caches) {
    StageSchedulerOptions made{.profile = {cores_and(4, gpu(2))},
                               .reuse = one_in(2) ? Reuse::exact : Reuse::compatible,
                               .pools = {{"p0", PoolOrder::fair, 2, 1}},
                               .use_caches = caches == Caches::on};
    made.has_shuffle_service = has_shuffle_service_ = one_in(4);
    if (one_in(2)) made.speculation = {.quantile = 0.5, .multiplier = 1.5};
    if (one_in(3)) return made;
    DynamicAllocation rules{.grain = one_in(2) ? Grain::fine : Grain::coarse,
                            .min_executors = floor_ = random_.below(2),
                            .max_executors = cap_ = 5 + random_.below(10),
                            .ramp = one_in(2) ? Ramp::doubling : Ramp::straight,
                            .idle_timeout = 5s};
    if (one_in(3)) rules.shuffle_timeout = 20s;
    made.supply = rules;
    return made;
  }

  [[nodiscard]] bool is_given() const { return cap_ == SIZE_MAX; }

  static ResourceProfile large() { return {cores_and(8, gpu(4)), cores_and(2, gpu(2))}; }

  void submit() {
    const std::vector profiles{task_only(1), task_only(1, gpu(0.3)), task_only(2, gpu(1)), large()};
    std::vector<Stage> stages(1 + random_.below(3));
    for (std::size_t at = 0; at < stages.size(); ++at) {
      Stage& stage = stages[at] = {.name = std::to_string(at),
                                   .tasks = random_.below(10),
                                   .profile = profiles[random_.below(profiles.size())],
                                   .barrier = one_in(4),
                                   .pool = 'p' + std::to_string(random_.below(2)),
                                   .retained = one_in(8)};
      if (!retained_.empty() && one_in(3))
        stage.inputs = {retained_[random_.below(retained_.size())]};
      if (at != 0) stage.after = {std::to_string(random_.below(at))};
      if (one_in(3)) stage.preferences.assign(stage.tasks, {{.host = some_host()}});
    }
    const std::vector<StageId> ids = driver_.submit_all(stages);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      Stage& stage = stages_[ids[at]] = stages[at];
      if (at != 0) stage.inputs.push_back(ids[std::stoul(stage.after[0])]);
      if (stage.retained) retained_.push_back(ids[at]);
    }
  }

  void release_one() {
    REQUIRE(driver_.scheduler.release(driver_.now, retained_.back()));
    retained_.pop_back();
  }

  ExecutorId some_executor() {
    const Cluster& executors = driver_.scheduler.executors();
    return executors.node_count() == 0
               ? ExecutorId{}
               : as_executor(executors.id_at(random_.below(executors.slot_count())));
  }

  void disturb_executors() {
    StageScheduler& scheduler = driver_.scheduler;
    const ExecutorId id = some_executor();
    if (one_in(60)) scheduler.lose_output(driver_.now, some_host());
    if (one_in(30))
      scheduler.move_output(driver_.now, id,
                            one_in(2) ? std::optional{some_executor()} : std::nullopt);
    if (one_in(60)) scheduler.decommission(driver_.now, id);
    if (one_in(25) && scheduler.executors().contains(as_node(id))) driver_.lose(id);
  }

  /// False if an earlier report of this round has had the task killed.
  bool report_end(TaskId task) {
    StageScheduler& scheduler = driver_.scheduler;
    const std::vector<StageId>& inputs = stages_.at(task.stage).inputs;
    if (!inputs.empty() && stages_.at(inputs[0]).tasks != 0 && one_in(10)) {
      const auto index = static_cast<std::uint32_t>(random_.below(stages_.at(inputs[0]).tasks));
      return scheduler.fetch_failed(driver_.now, task, {inputs[0], index});
    }
    return one_in(10) ? scheduler.failed(driver_.now, task) : scheduler.finished(driver_.now, task);
  }

  /// Whether the stage fits under the cap beside the least that its inputs could hold.
  [[nodiscard]] bool can_finish(const Stage& stage) const {
    const auto is_large = [](const Stage& it) { return it.profile == large(); };
    const auto executors_for = [](const Stage& it) {
      const std::size_t slots =
          slots_of({it.profile->executor.value_or(cores_and(4, gpu(2))), it.profile->task}).count;
      return it.barrier ? (it.tasks + slots - 1) / slots : std::min<std::size_t>(it.tasks, 1);
    };
    std::size_t others = is_large(stage) ? floor_ : 0;
    for (const StageId id : stage.inputs) {
      const Stage& input = stages_.at(id);
      if (!has_shuffle_service_ && is_large(input) != is_large(stage))
        others = std::max(others, executors_for(input));
    }
    return executors_for(stage) + others <= cap_;
  }

  void add(FleetId fleet) { driver_.add({.host = some_host(), .fleet = fleet}); }

  void supply(std::uint64_t chance) {
    for (auto& [fleet, demand] : driver_.demands) {
      for (; demand.missing != 0 && one_in(chance); --demand.missing) add(fleet);
    }
  }

  void act() {
    driver_.now += Duration{random_.below(2000)};
    if (one_in(8)) submit();
    if (is_given() && one_in(10)) add(one_in(2) ? FleetId{} : driver_.scheduler.fleet_of(large()));
    supply(2);
    disturb_executors();
    if (!retained_.empty() && one_in(30)) release_one();
    if (!stages_.empty() && one_in(40))
      driver_.scheduler.cancel(driver_.now, stages_.rbegin()->first);
    for (const auto& [task, launch] : std::map{driver_.running}) {
      if (one_in(4) && report_end(task)) driver_.running.erase(task);
    }
  }

  StageDecisions decide() {
    StageDecisions decisions = driver_.scheduler.decide(driver_.now);
    // A task may be killed, and its executor lost, between two calls.
    for (const TaskKill& kill : decisions.kills) driver_.running.erase(kill.task);
    std::map<StageId, std::size_t> started;
    for (const Launch& launch : decisions.launches) {
      REQUIRE(driver_.running.emplace(launch.task, launch).second);
      ++started[launch.task.stage];
      expect_twins_apart(launch);
    }
    for (const auto& [id, count] : started) {
      if (stages_.at(id).barrier) REQUIRE(count == stages_.at(id).tasks);
    }
    for (const StageEnd& end : decisions.ends) {
      REQUIRE(driver_.ends.emplace(end.stage, end).second);
      CAPTURE(end.message);
      if (end.result == Result::timed_out || end.result == Result::impossible)
        REQUIRE_FALSE(can_finish(stages_.at(end.stage)));
    }
    for (const ExecutorDemand& demand : decisions.demands) driver_.demands[demand.fleet] = demand;
    REQUIRE(decisions.next_call.value_or(Time::max()) > driver_.now);
    expect_ledger_to_match();
    record(decisions);
    return decisions;
  }

  void expect_twins_apart(const Launch& launch) {
    for (const auto& [task, other] : driver_.running) {
      if (task.stage != launch.task.stage || task.index != launch.task.index || task == launch.task)
        continue;
      REQUIRE_FALSE(stages_.at(task.stage).barrier);
      REQUIRE(launch.is_speculative);
      REQUIRE(other.node.labels().at("host") != launch.node.labels().at("host"));
    }
  }

  void record(const StageDecisions& decisions) {
    using std::to_string;
    const auto name_of = [](TaskId id) {
      return to_string(id.stage.slot) + '.' + to_string(id.index);
    };
    for (const TaskKill& kill : decisions.kills) log_.push_back("kill " + name_of(kill.task));
    for (const Launch& launch : decisions.launches) {
      log_.push_back("launch " + name_of(launch.task) + " on " + launch.node.name() + ':' +
                     to_string(launch.devices));
    }
    for (const StageEnd& end : decisions.ends) {
      log_.push_back("end " + to_string(end.stage.slot) + ' ' + end.message);
    }
    for (const ExecutorShrink& shrink : decisions.shrinks) {
      log_.push_back("shrink " + to_string(shrink.executor.slot) + " to " +
                     to_string(shrink.resources));
    }
    for (const ExecutorRelease& release : decisions.releases)
      log_.push_back("release " + release.name);
    for (const ExecutorDemand& demand : decisions.demands) {
      log_.push_back("demand " + to_string(demand.missing) + " of " + to_string(demand.target));
    }
    if (decisions.next_call) {
      log_.push_back("call at " + to_string(decisions.next_call->time_since_epoch().count()));
    }
  }

  void expect_ledger_to_match() {
    std::size_t targets = 0;
    for (const auto& entry : driver_.demands) targets += entry.second.target;
    std::size_t running = 0;
    for (const auto& entry : stages_) {
      const StageStatus status = driver_.scheduler.status(entry.first).value();
      running += status.running + status.speculative;
    }
    const auto is_there = [&](const auto& each) {
      return driver_.scheduler.executors().contains(as_node(each.second.executor));
    };
    REQUIRE(targets <= cap_);
    REQUIRE(running == driver_.running.size());
    REQUIRE(std::all_of(driver_.running.begin(), driver_.running.end(), is_there));
  }

  /// With a willing cluster and no more bad luck, every stage that can finish does, and nothing is
  /// left held.
  void wind_down() {
    for (int added = 0; is_given() && added < 5; ++added) {
      add({});
      add(driver_.scheduler.fleet_of(large()));
    }
    for (int step = 0;; ++step) {
      REQUIRE(step < 2000);
      const auto next_call = decide().next_call;
      const std::size_t before = driver_.executor_count();
      supply(1);
      if (driver_.running.empty() && driver_.executor_count() == before) {
        if (!next_call && retained_.empty()) break;
        next_call ? static_cast<void>(driver_.now = *next_call) : release_one();
      }
      for (const auto& entry : std::exchange(driver_.running, {})) {
        driver_.scheduler.finished(driver_.now, entry.first);
      }
    }
    REQUIRE(driver_.ends.size() == stages_.size());
    for (const auto& entry : stages_)
      REQUIRE(driver_.scheduler.status(entry.first)->result == driver_.ends.at(entry.first).result);
    REQUIRE(driver_.scheduler.executors().allocation_count() == 0);
    if (!is_given()) REQUIRE(driver_.executor_count() <= 1);
  }

  sim::Random random_;
  std::size_t cap_ = SIZE_MAX;
  std::size_t floor_ = 0;
  bool has_shuffle_service_ = false;
  Driver driver_;
  testing::Fuse* fuse_;
  std::map<StageId, Stage> stages_;
  std::vector<StageId> retained_;
  Strings log_;
};

TEST_CASE("Whatever happens, every graph that can finish does, and the caches change no decision") {
  const auto seed =
      GENERATE(range<std::uint64_t>(0, 24), 122U, 141U, 469U, 822U, 1125U, 1626U, 1814U);
  CAPTURE(seed);
  const bool packs = seed % 3 != 0;
  const AnyPolicy policy = packs ? AnyPolicy{BestFit{}} : Spread{};
  const Strings cached = Ordeal{seed, policy, Caches::on}.run();
  CHECK(cached == Ordeal{seed, policy, Caches::off}.run());
  const AnyPolicy scanned = packs ? AnyPolicy{Scanned<BestFit>{}} : Scanned<Spread>{};
  CHECK(cached == Ordeal{seed, scanned, Caches::on}.run());
  CHECK(std::any_of(cached.begin(), cached.end(),
                    [](const std::string& line) { return line.starts_with("launch"); }));
}

TEST_CASE("Without caches, the policy is asked about every executor for every task") {
  struct Counting {
    std::size_t* scores;
    Score score(const Candidate& candidate) const {
      ++*scores;
      return BestFit{}.score(candidate);
    }
  };
  const auto scores_with = [](Caches caches) {
    std::size_t scores = 0;
    Driver driver{{.use_caches = caches == Caches::on}, Counting{&scores}};
    for (int added = 0; added < 20; ++added) driver.add(16, 0);
    driver.submit({.tasks = 10});
    REQUIRE(driver.decide().launches.size() == 10);
    return scores;
  };
  CHECK(scores_with(Caches::off) >= 200);  // 20 executors for each of 10 tasks
  CHECK(scores_with(Caches::on) < 30);
}

TEST_CASE("Whatever happens between calls in which the policy throws, every stage ends") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 12));
  CAPTURE(seed);
  testing::Fuse fuse;
  Ordeal ordeal{seed, testing::Fused<BestFit>{&fuse}, Caches::on, &fuse};
  ordeal.run();
  CHECK(ordeal.interruptions > 5);
}

}  // namespace
}  // namespace accelsched::test
