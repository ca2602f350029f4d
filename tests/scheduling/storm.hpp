#pragma once

// A seeded storm of jobs, faults, loans, offers and drains, reported late, twice and out of order.

#include <algorithm>
#include <functional>

#include <accelsched/io/snapshot.hpp>
#include <accelsched/sim/random.hpp>

#include "host_ledger.hpp"
#include "moods.hpp"
#include "support/host.hpp"

namespace accelsched::testing {

using std::chrono::seconds;

struct Weather {
  /// Nothing fails, overruns or overtakes, so every estimate is a promise.
  bool is_calm = false;
  /// The scheduler is replaced by its restored snapshot before and after every so many decisions.
  std::size_t restarts_every = 0;
  /// One in so many calls to the host's policies throws.
  std::uint64_t tantrum_odds = 0;
  Observer* observer = nullptr;
  int steps = 120;
  bool use_caches = true;
};

class Storm {
 public:
  explicit Storm(std::uint64_t seed, Weather weather = {})
      : random_(seed),
        weather_(weather),
        is_calm_(weather.is_calm),
        options_(arbitrary_options()),
        order_(arbitrary_order()),
        scheduler_(options_, order_, MoodyLookahead{{}, sulk()}) {
    for (int node = 0; node < 5; ++node) add_node();
    if (is_calm_) return;
    scheduler_.set_queue(
        {.name = "a", .guarantee = {resource("gpu", 4)}, .lends = random_.below(3) != 0});
    scheduler_.set_queue({.name = "b/x", .weight = 2, .limit = {resource("gpu", 12)}});
    scheduler_.set_queue({.name = "b", .guarantee = {resource("gpu", 6)}});
    for (const char* name : {"a/f", "g"}) {
      frameworks_.push_back(scheduler_.offers().add_framework(
          {.queue = name, .wants_devices = random_.below(4) != 0, .accepts_revocable = true}));
    }
  }

  void run() {
    for (int step = 0; step < weather_.steps; ++step) {
      advance_to(now_ + seconds{random_.below(12)});
      if (random_.below(3) != 0) submit();
      if (!is_calm_ && random_.below(3) == 0) misbehave();
      if (!is_calm_) meddle();
      decide();
      if (step == weather_.steps / 2) midway = io::snapshot_of(scheduler_);
    }
    for (const NodeId node : nodes_) {
      scheduler_.uncordon(node);
      for (std::size_t device = 0; device < 4; ++device) scheduler_.restore_device(node, device);
    }
    for (const FrameworkId framework : frameworks_) scheduler_.offers().remove_framework(framework);
    decide();
    advance_to(now_ + 1000h);

    REQUIRE(ledger_.held().empty());
    REQUIRE(scheduler_.counters().waiting + scheduler_.counters().running == 0);
    REQUIRE(scheduler_.cluster().allocated().is_zero());
    REQUIRE(scheduler_.status("").used.empty());
    REQUIRE(scheduler_.status("").borrowed.empty());
    REQUIRE(scheduler_.drains().empty());
    REQUIRE_FALSE(next_call_);
  }

  [[nodiscard]] const SchedulerCounters& counters() const { return scheduler_.counters(); }
  [[nodiscard]] const Scheduler& scheduler() const { return scheduler_; }
  /// One that has had no calls.
  [[nodiscard]] Scheduler twin(Observer* observer) const {
    SchedulerOptions options = options_;
    options.observer = observer;
    return Scheduler{options, order_};
  }

  std::vector<Decisions> decided;
  std::vector<std::string> explained;
  io::Snapshot midway;
  std::size_t tantrums = 0;
  std::size_t promises_kept = 0;
  std::size_t loans = 0;
  std::size_t accepted_offers = 0;
  std::size_t drained = 0;

 private:
  struct Job {
    Gang gang;
    Duration runs_for{};
    std::optional<Time> promised{};
  };

  std::function<void()> sulk() {
    return [this] {
      if (weather_.tantrum_odds != 0 && moods_.below(weather_.tantrum_odds) == 0) throw Tantrum{};
    };
  }

  template <class Action>
  auto persist(Action action) {
    for (;; ++tantrums) {
      try {
        return action();
      } catch (const Tantrum&) {
        continue;
      }
    }
  }

  void restart_if_due() {
    if (weather_.restarts_every == 0 || decided.size() % weather_.restarts_every != 0) return;
    scheduler_ = io::restore_scheduler(io::snapshot_of(scheduler_), options_, order_);
  }

  SchedulerOptions arbitrary_options() {
    const std::vector backfills{Backfill::easy(), Backfill::conservative(), Backfill{4, 2},
                                Backfill::none(), Backfill::greedy()};
    SchedulerOptions options{.backfill = backfills[random_.below(is_calm_ ? 3 : 5)],
                             .levels = {"rack"},
                             .observer = weather_.observer,
                             .use_caches = weather_.use_caches};
    if (is_calm_) return options;
    options.preemption = {random_.below(3) != 0, random_.below(3) != 0,
                          seconds{random_.below(2) * 20}};
    options.grace = seconds{random_.below(3) * 10};
    options.enforce_limits = random_.below(4) == 0;
    if (random_.below(3) == 0) options.start_timeout = 4s;
    options.enforce_quota_changes = random_.below(2) == 0;
    options.offers.timeout = 20s;
    options.lending = {.estimator = MeasuringEstimator{.warm_up = {}}, .history = 10s};
    if (random_.below(3) == 0) options.lending->estimator = FixedEstimator{0.5};
    Defrag policy = DemandDefrag{{.patience = 10s,
                                  .patience_power = 1,
                                  .lost_work_cost = 0.1,
                                  .requeue_cost = {},
                                  .interval = 15s}};
    if (random_.below(2) == 0) policy = PeriodicDefrag{{.interval = 60s, .nodes_per_hour = 30}};
    options.defrag = MoodyDefrag{policy, sulk(), Time{weather_.steps * 6s}};
    options.lending->estimator = [sulk = sulk(),
                                  estimator = options.lending->estimator](const UseHistory& use) {
      sulk();
      return estimator(use);
    };
    options.lending->controller = [sulk = sulk()](const LoanShortage& shortage) {
      sulk();
      return FewestBorrowers{}(shortage);
    };
    return options;
  }

  AnyOrder arbitrary_order() {
    const std::vector<AnyOrder> orders{Fifo{},     ByPriority{}, ShortestFirst{},
                                       Balanced{}, Fair{},       Fair{.half_life = 60s}};
    return orders[is_calm_ ? 0 : random_.below(orders.size())];
  }

  void add_node() {
    const std::size_t number = names_++;
    nodes_.push_back(scheduler_.add_node({.name = std::to_string(number),
                                          .resources = {cpus(HostLedger::cpus_per_node)},
                                          .devices = gpus(4),
                                          .labels = {{"rack", nodes_.size() < 3 ? "r1" : "r2"}}}));
  }

  void submit() {
    const std::vector asks{gpu(0), gpu(0.3), gpu(0.5), gpu(1), gpu(1), gpu(2)};
    Gang gang =
        gang_of(1 + random_.below(2) * random_.below(4),
                {.resources = {cpus(1 + random_.below(3))}, .devices = random_.one_of(asks)});
    if (random_.below(5) == 0) gang.roles[0].max_count = gang.roles[0].count + 3;
    if (random_.below(5) == 0) gang.roles.push_back({.request = {.devices = gpu(3)}});
    if (random_.below(5) == 0 && gang.roles.size() == 1) gang.required_level = "rack";
    gang.roles[0].equal_per_node = random_.below(6) == 0;

    const seconds runs_for{1 + random_.below(120)};
    JobTerms terms{.limit = runs_for * (1 + random_.below(3))};
    if (!is_calm_) {
      terms.queue = random_.one_of(std::vector<std::string>{"", "a", "b", "b/x"});
      terms.priority = static_cast<int>(random_.below(3));
      terms.on_failure = static_cast<OnFailure>(random_.below(3));
      terms.preemptible = random_.below(6) != 0;
      terms.best_effort = random_.below(3) == 0;
      if (random_.below(4) == 0)
        terms.limit = random_.below(2) == 0 ? std::optional{runs_for / 3} : std::nullopt;
      if (random_.below(10) == 0) terms.not_before = now_ + 30s;
    }
    jobs_[scheduler_.submit_gang(now_, gang, terms)] = {gang, runs_for};
  }

  void misbehave() {
    const std::size_t at = random_.below(nodes_.size());
    const NodeId node = nodes_[at];
    const auto& held = ledger_.held();
    const auto victim =
        std::next(held.begin(), static_cast<std::ptrdiff_t>(random_.below(held.size() + 1)));
    switch (random_.below(10)) {
      case 0:
        send([=, this] { scheduler_.lose_node(now_, node); });
        nodes_[at] = scheduler_.add_node({.name = std::to_string(names_++),
                                          .resources = {cpus(HostLedger::cpus_per_node)},
                                          .devices = gpus(4),
                                          .labels = scheduler_.cluster().node(node).labels()});
        break;
      case 1: scheduler_.fail_device(now_, node, random_.below(4)); break;
      case 2: scheduler_.restore_device(node, random_.below(4)); break;
      case 3: scheduler_.cordon(node); break;
      case 4: scheduler_.uncordon(node); break;
      case 5:
        if (jobs_.empty()) break;
        send([this, job = std::next(jobs_.begin(),
                                    static_cast<std::ptrdiff_t>(random_.below(jobs_.size())))
                              ->first] { scheduler_.cancel(now_, job); });
        break;
      case 6:
        static_cast<void>(scheduler_.reserve(now_, {.queue = "a",
                                                    .count = 1,
                                                    .start = now_ + seconds{random_.below(60)},
                                                    .end = now_ + 100s,
                                                    .lends = true}));
        break;
      case 7:
        if (victim != held.end())
          send([this, id = victim->first] { scheduler_.member_failed(now_, id); });
        break;
      default:
        if (victim != held.end())
          send([this, run = victim->second.run] { end(run, scheduler_.failed(now_, run)); });
    }
  }

  /// What owners, frameworks and operators do.
  void meddle() {
    const FrameworkId framework = random_.one_of(frameworks_);
    const NodeId node = random_.one_of(nodes_);
    switch (random_.below(24)) {
      case 0: scheduler_.offers().suppress(framework); break;
      case 1: scheduler_.offers().revive(framework); break;
      case 2: scheduler_.offers().declare(now_, framework, {.devices = gpu(3)}, 2); break;
      case 3:
        scheduler_.set_queue({.name = "b/x", .limit = {resource("gpu", 11 + random_.below(2))}});
        break;
      case 4:
        static_cast<void>(
            scheduler_.schedule_maintenance(now_, {.nodes = {node},
                                                   .start = now_ + 40s,
                                                   .end = now_ + 70s,
                                                   .enforced = random_.below(2) == 0}));
        break;
      default:
        for (const auto& [id, held] : ledger_.held()) {
          const Quantity part = Quantity::ratio(static_cast<std::int64_t>(random_.below(3)), 2);
          UseSample sample{{cpus(part)}};
          for (const std::size_t device : held.member.placement.devices())
            sample.devices.push_back({device, part});
          if (random_.below(4) == 0) scheduler_.report_use(now_, id, sample);
        }
    }
  }

  void answer(const Offer& offer) {
    const Request request{.resources = {cpus(1)}, .devices = gpu(random_.below(2) == 0 ? 0.5 : 0)};
    const OfferedTask task =
        random_.below(2) == 0 ? OfferedTask{.firm = request} : OfferedTask{.revocable = request};
    if (random_.below(3) != 0)
      return static_cast<void>(scheduler_.offers().decline(now_, offer.id, 60s));
    const auto starts = scheduler_.offers().accept(now_, offer.id, {&task, 1}, 60s);
    if (!starts) return;
    ++accepted_offers;
    jobs_[starts->front().run.job] = {gang_of(1, request), seconds{1 + random_.below(60)}};
    launch(starts->front());
  }

  /// In a storm a message is late, and may come again much later.
  void send(const std::function<void()>& message, Duration after = {}) {
    mail_.emplace(now_ + after + seconds{is_calm_ ? 0 : random_.below(6)}, message);
    if (random_.below(3) == 0) mail_.emplace(now_ + after + seconds{random_.below(200)}, message);
  }

  void end(RunId run, bool was_heeded) {
    if (was_heeded) ledger_.release(run);
  }

  void advance_to(Time until) {
    for (int steps = 0;; ++steps) {
      if (steps > 20'000) FAIL("the scheduler does not come to rest");
      const Time next = std::min(next_call_.value_or(Time::max()),
                                 mail_.empty() ? Time::max() : mail_.begin()->first);
      if (next > until) break;
      now_ = std::max(now_, next);
      while (!mail_.empty() && mail_.begin()->first <= now_)
        mail_.extract(mail_.begin()).mapped()();
      decide();
    }
    now_ = until;
  }

  void decide() {
    restart_if_due();
    const Decisions decisions = persist([&] { return scheduler_.decide(now_); });
    decided.push_back(decisions);
    restart_if_due();
    for (const Stop& stop : decisions.stops) ledger_.release(stop.allocations);
    for (const Start& start : decisions.starts) launch(start);
    for (const Reclaim& reclaim : decisions.reclaims) {
      REQUIRE((reclaim.deadline > now_ || !reclaim.enforced));
      if (reclaim.cause == Cause::defragmentation) ++drained;
      send([this, id = reclaim.id] { scheduler_.answer(now_, id, random_.below(2) == 0); });
      send(
          [this, reclaim] {
            if (scheduler_.vacated(now_, reclaim.id)) ledger_.release(reclaim.allocations);
          },
          seconds{random_.below(25)});
    }
    for (const Offer& offer : decisions.offers) send([this, offer] { answer(offer); });
    next_call_ = decisions.next_call;
    ledger_.check_against(scheduler_);
    check_quota();
    check_jobs();
  }

  void launch(const Start& start) {
    for (const Member& member : start.members) {
      const Placement& placement = member.placement;
      REQUIRE_FALSE(scheduler_.cluster().state(placement.node).cordoned);
      REQUIRE(scheduler_.cluster()
                  .node(placement.node)
                  .hardware()
                  .healthy()
                  .includes(placement.devices()));
    }
    ledger_.enter(start);
    if (start.revocable) ++loans;
    if (start.joins) return;
    const Job& job = jobs_.at(start.run.job);
    if (job.promised) REQUIRE(now_ <= *job.promised);
    if (job.promised) ++promises_kept;
    send([this, run = start.run] { scheduler_.started(now_, run); });
    send([this, run = start.run] { end(run, scheduler_.finished(now_, run)); }, job.runs_for);
  }

  void check_quota() const {
    for (const Resource& used : is_calm_ ? Quota{} : scheduler_.status("b/x").used) {
      if (used.name == "gpu") REQUIRE(used.amount.units() <= Quantity{12}.units());
    }
  }

  void check_jobs() {
    std::erase_if(
        jobs_, [&](const auto& entry) { return scheduler_.state(entry.first) == JobState::gone; });
    std::map<std::pair<JobId, std::size_t>, std::size_t> members;
    for (const auto& entry : ledger_.held())
      ++members[{entry.second.run.job, entry.second.member.role}];
    bool are_whole = true;
    for (auto& [id, job] : jobs_) {
      const bool is_running = scheduler_.state(id) == JobState::running;
      for (std::size_t role = 0; role < job.gang.roles.size(); ++role) {
        const std::size_t count = members[{id, role}];
        const Role& wanted = job.gang.roles[role];
        are_whole = are_whole &&
                    (is_running ? count >= wanted.count && count <= wanted.most() : count == 0);
      }
      if (is_running || random_.below(8) != 0) continue;
      const Wait wait = persist([this, asked = id] { return scheduler_.why(asked).value(); });
      explained.push_back(to_string(wait));
      if (is_calm_ && !job.promised) job.promised = wait.estimated_start;
    }
    REQUIRE(are_whole);
  }

  sim::Random random_;
  sim::Random moods_{1};
  Weather weather_;
  bool is_calm_;
  SchedulerOptions options_;
  AnyOrder order_;
  Scheduler scheduler_;
  Time now_{};
  std::size_t names_ = 0;
  std::vector<NodeId> nodes_;
  std::vector<FrameworkId> frameworks_;
  std::map<JobId, Job> jobs_;
  HostLedger ledger_;
  std::multimap<Time, std::function<void()>> mail_;
  std::optional<Time> next_call_;
};

}  // namespace accelsched::testing
