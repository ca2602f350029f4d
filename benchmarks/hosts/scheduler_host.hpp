#pragma once

#include <array>
#include <chrono>
#include <deque>

#include <accelsched/scheduling/scheduler.hpp>

#include "host.hpp"

namespace accelsched::benchmarks {

/// A small, busy cluster with every feature of the scheduler on.
class SchedulerHost : public Host {
 public:
  using Seconds = std::chrono::seconds;

  explicit SchedulerHost(std::uint64_t seed) : Host(seed) {
    while (nodes_.size() < 6) nodes_.push_back(scheduler_.add_node(some_node(new_name())));
    scheduler_.set_queue({.name = "a", .guarantee = {resource("gpu", 4)}});
    scheduler_.set_queue({.name = "b", .guarantee = {resource("gpu", 6)}});
    set_limit();
    for (std::size_t at = 0; at < frameworks_.size(); ++at) add_framework(at);
  }

  void step() {
    now_ += Seconds{1 + below(8)};
    for (int tries = 0; tries < 2; ++tries) {
      if (scheduler_.counters().waiting < 5) submit();
    }
    while (runs_.size() > 6 + below(12)) end(take_any(runs_));
    if (one_in(8)) change_a_node();
    if (one_in(4)) administer();
    for (int reports = 0; reports < 6 && !runs_.empty(); ++reports) report_use();
    for (const Offer& offer : std::exchange(offers_, {})) answer(offer);
    for (const ReclaimId id : std::exchange(reclaims_, {})) answer(id);
    decide();
  }

  [[nodiscard]] const Scheduler& scheduler() const { return scheduler_; }

  static SchedulerOptions options() {
    return {
        .backfill = {8, 2},
        .preemption = {.for_priority = true, .for_guarantees = true},
        .levels = {"rack"},
        .grace = Seconds{10},
        .enforce_limits = true,
        .start_timeout = Seconds{20},
        .repair_timeout = Seconds{20},
        .enforce_quota_changes = true,
        .lending = Lending{.estimator = MeasuringEstimator{.warm_up = {}}, .history = Seconds{20}},
        .offers = {.timeout = Seconds{20}},
        .defrag = DemandDefrag{{.patience = Seconds{10},
                                .patience_power = 1,
                                .lost_work_cost = 0.1,
                                .requeue_cost = {},
                                .interval = Seconds{30}}}};
  }
  static Fair order() { return Fair{.half_life = Seconds{600}}; }

 private:
  void set_limit() {
    counted(scheduler_).set_queue({.name = "b/x", .limit = {resource("gpu", 6 + below(6))}});
  }

  void add_framework(std::size_t at) {
    frameworks_.at(at) = counted(scheduler_)
                             .offers()
                             .add_framework({.queue = at == 0 ? "a/f" : "g",
                                             .wants_devices = !one_in(4),
                                             .accepts_revocable = true});
  }

  void submit() {
    Gang gang = gang_of(one_in(4) ? 2 + below(3) : 1, some_request());
    if (one_in(10)) gang.roles[0].max_count = gang.roles[0].count + 2;
    if (one_in(10)) gang.roles.push_back({.name = new_name(), .request = {.devices = gpu(3)}});
    if (one_in(10)) gang.required_level = "rack";
    JobTerms terms{.queue = std::array{"", "a", "b", "b/x"}.at(below(4)),
                   .priority = static_cast<int>(below(3)),
                   .on_failure = static_cast<OnFailure>(below(4)),
                   .preemptible = !one_in(6),
                   .best_effort = one_in(3),
                   .key = new_name()};
    if (!one_in(4)) terms.limit = Seconds{20 + below(200)};
    if (one_in(10)) terms.not_before = now_ + Seconds{30};
    jobs_.push_back(counted(scheduler_).submit_gang(now_, std::move(gang), std::move(terms)));
    // Some jobs can never start, and some never end.
    for (; jobs_.size() > 64; jobs_.pop_front()) {
      if (scheduler_.state(jobs_.front()) != JobState::gone)
        counted(scheduler_).cancel(now_, jobs_.front());
    }
  }

  void end(const Start& start) {
    switch (below(16)) {
      case 0: counted(scheduler_).failed(now_, start.run); return;
      case 1: counted(scheduler_).member_failed(now_, start.allocations.front()); break;
      case 2: counted(scheduler_).member_finished(now_, start.allocations.front()); break;
      default: break;
    }
    if (!one_in(8) || start.members.size() == 1) counted(scheduler_).finished(now_, start.run);
  }

  void change_a_node() {
    NodeId& node = nodes_[below(nodes_.size())];
    switch (below(8)) {
      case 0: counted(scheduler_).fail_device(now_, node, below(4)); break;
      case 1: counted(scheduler_).restore_device(node, below(4)); break;
      case 2: counted(scheduler_).cordon(node); break;
      case 3: counted(scheduler_).uncordon(node); break;
      case 4:
        static_cast<void>(
            counted(scheduler_)
                .resize_node(now_, node, some_node(scheduler_.cluster().node(node).name())));
        break;
      default:
        counted(scheduler_).lose_node(now_, node);
        node = counted(scheduler_).add_node(some_node(new_name()));
        tally("nodes");
    }
  }

  void administer() {
    const std::size_t at = below(frameworks_.size());
    const FrameworkId framework = frameworks_.at(at);
    const Time start = now_ + Seconds{below(60)};
    switch (below(12)) {
      case 0: counted(scheduler_).offers().suppress(framework); break;
      case 1: counted(scheduler_).offers().revive(framework); break;
      case 2: counted(scheduler_).offers().declare(now_, framework, some_request(), 2); break;
      case 3:
        counted(scheduler_).offers().remove_framework(framework);
        add_framework(at);
        break;
      case 4: set_limit(); break;
      case 5:
        reserved(counted(scheduler_)
                     .reserve(now_, {.name = new_name(),
                                     .queue = "a",
                                     .count = 1,
                                     .start = start,
                                     .end = start + Seconds{60},
                                     .lends = true}));
        break;
      case 6:
        reserved(counted(scheduler_)
                     .schedule_maintenance(now_, {new_name(),
                                                  {nodes_[below(nodes_.size())]},
                                                  start,
                                                  start + Seconds{30},
                                                  one_in(2)}));
        break;
      default:
        if (!jobs_.empty() && scheduler_.why(jobs_[below(jobs_.size())])) tally("explanations");
    }
  }

  void reserved(const Outcome<ReservationId>& outcome) {
    if (!outcome) return;
    tally("reservations");
    if (one_in(4)) counted(scheduler_).cancel_reservation(*outcome);
  }

  void report_use() {
    const Start& start = runs_[below(runs_.size())];
    const Quantity part = Quantity::ratio(static_cast<std::int64_t>(below(3)), 4);
    UseSample sample{{cpus(part)}};
    for (const std::size_t device : start.members.front().placement.devices()) {
      sample.devices.push_back({device, part});
    }
    counted(scheduler_).report_use(now_, start.allocations.front(), std::move(sample));
  }

  void answer(const Offer& offer) {
    if (one_in(16)) return;
    if (one_in(3)) {
      const OfferedTask task =
          one_in(2) ? OfferedTask{.firm = some_request()} : OfferedTask{.revocable = {{cpus(1)}}};
      if (const auto starts = counted(scheduler_).offers().accept(now_, offer.id, {&task, 1})) {
        tally("offers");
        jobs_.push_back(starts->front().run.job);
        return launch(starts->front());
      }
    }
    counted(scheduler_).offers().decline(now_, offer.id, Seconds{one_in(20) ? 1'000'000 : 60});
  }

  void answer(ReclaimId id) {
    if (one_in(4)) counted(scheduler_).answer(now_, id, one_in(2));
    if (!one_in(4)) counted(scheduler_).vacated(now_, id);
  }

  void launch(const Start& start) {
    for (const Member& member : start.members)
      record(member.placement.node.slot, member.placement.devices());
    tally(start.revocable ? "loans" : "starts");
    if (start.joins) return;
    if (!one_in(50)) counted(scheduler_).started(now_, start.run);
    runs_.push_back(start);
  }

  void decide() {
    Decisions decisions = counted(scheduler_).decide(now_);
    std::erase_if(
        runs_, [&](const Start& start) { return scheduler_.run_of(start.run.job) != start.run; });
    for (const Start& start : decisions.starts) launch(start);
    for (const Reclaim& reclaim : decisions.reclaims) {
      tally(std::string(to_string(reclaim.cause)));
      reclaims_.push_back(reclaim.id);
    }
    offers_ = std::move(decisions.offers);
  }

  Scheduler scheduler_{options(), order()};
  Time now_{};
  std::vector<NodeId> nodes_;
  std::array<FrameworkId, 2> frameworks_{};
  std::deque<JobId> jobs_;
  std::vector<Start> runs_;
  std::vector<Offer> offers_;
  std::vector<ReclaimId> reclaims_;
};

}  // namespace accelsched::benchmarks
