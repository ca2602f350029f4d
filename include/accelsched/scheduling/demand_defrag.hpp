#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/defrag.hpp>
#include <accelsched/scheduling/detail/stored.hpp>

namespace accelsched {

struct DemandDefragOptions {
  /// How long a job that needs up to one node waits before anything is drained for it.
  Duration patience = std::chrono::hours{14};
  /// A job of n nodes waits n to this power times as long, since its room costs others far more.
  std::uint8_t patience_power = 5;
  /// Jobs that need no more than this part of a node find room by themselves.
  Quantity small_job = 0.5;
  /// How many jobs may have a drain at once.
  std::size_t max_jobs = 16;
  /// What lost work costs, where the same room lying idle for as long costs 1. Lower evicts
  /// sooner.
  Quantity lost_work_cost = 0.02;
  /// The extra loss, as running time, of a job that has to queue again rather than move.
  Duration requeue_cost = std::chrono::minutes{5};
  /// Whether it stops only jobs that have somewhere to go.
  bool must_move = false;
  Duration interval = std::chrono::minutes{10};
};

/// Drains only for large jobs that have waited long, and only the room that they need.
///
/// It weighs room that lies idle while it waits against work that is lost if it evicts. Where
/// limits say when runs will end, it picks the cheapest moment. Where they do not, it waits until
/// the idle room has cost as much as evicting would, and then evicts.
class DemandDefrag {
 public:
  explicit DemandDefrag(DemandDefragOptions options = {}) : options_(options) {
    detail::expect_valid(options.patience, "the patience");
    detail::expect_valid(options.requeue_cost, "the cost of a requeue");
    detail::expect_valid(options.interval, "the defragmentation interval");
    if (options.interval == Duration{}) throw InvalidInput("the defragmentation interval is zero");
  }

  DefragPlan operator()(DefragView& view) {
    const Time now = view.now();
    std::map<JobId, Tab> tabs;
    DefragPlan plan;
    std::size_t failures = 0;
    for (const BlockedJob& job : view.blocked()) {
      plan.review_at = std::min(plan.review_at.value_or(Time::max()), now + options_.interval);
      if (plan.drains.size() >= options_.max_jobs || failures > options_.max_jobs) break;
      const auto known = tabs_.find(job.job);
      if (known == tabs_.end() && !is_due(job, now)) continue;
      Tab tab = known != tabs_.end() ? known->second : Tab{};
      tab.spent += tab.idle * detail::seconds_in(now - std::exchange(tab.as_of, now));
      std::optional<Drain> drain = drain_for(view, job, tab);
      if (!drain) {
        ++failures;
        continue;
      }
      if (drain->ready_by > now) plan.review_at = std::min(*plan.review_at, drain->ready_by);
      plan.drains.push_back(std::move(*drain));
      tabs[job.job] = std::move(tab);
    }
    tabs_ = std::move(tabs);
    return plan;
  }

  [[nodiscard]] std::string save() const { return detail::save_learned(title, tabs_); }
  void restore(std::string_view state) { detail::restore_learned(title, state, tabs_); }

 private:
  static constexpr std::string_view title = "demand defrag 1";

  /// What waiting has cost one drain so far.
  struct Tab {
    std::vector<NodeId> nodes{};
    Time as_of{};
    double idle = 0;
    double spent = 0;

    static void fields(auto& archive, auto& it) { archive(it.nodes, it.as_of, it.idle, it.spent); }
  };

  [[nodiscard]] bool is_due(const BlockedJob& job, Time now) const {
    double patience = detail::seconds_in(options_.patience);
    for (int power = 0; power < options_.patience_power && patience > 0; ++power)
      patience *= std::max(job.nodes, 1.0);
    return job.nodes > options_.small_job.to_double() &&
           detail::seconds_in(now - job.waiting_since) >= patience;
  }

  /// Only a smaller job is stopped, so that no two jobs can take turns at evicting each other.
  [[nodiscard]] std::optional<double> eviction_cost(const BlockedJob& job, const RunFacts& run,
                                                    Time now, Time at) const {
    if (!run.preemptible || run.size >= job.size || run.priority > job.priority ||
        run.safe_until > at || (options_.must_move && !run.can_move)) {
      return std::nullopt;
    }
    const Duration lost =
        run.unsaved + (at - now) + (run.can_move ? Duration{} : options_.requeue_cost);
    return options_.lost_work_cost.to_double() * run.size * detail::seconds_in(lost);
  }

  std::optional<Drain> drain_for(DefragView& view, const BlockedJob& job, Tab& tab) const {
    const Time now = view.now();
    const auto price = [&](const RunFacts& run) -> std::optional<double> {
      const std::optional<double> evicting = eviction_cost(job, run, now, now);
      if (!run.end && evicting) return evicting;
      // With nothing else to go by, a run lasts as long again.
      const double waiting =
          job.size *
          detail::seconds_in(run.end ? *run.end - now : now - run.started + options_.interval);
      return std::min(waiting, evicting.value_or(waiting));
    };
    std::optional<Clearance> found = view.clearance(job.job, price, tab.nodes);
    if (!found && !tab.nodes.empty()) found = view.clearance(job.job, price, {});
    if (!found) return std::nullopt;

    tab.nodes.clear();
    for (const Member& member : found->room) tab.nodes.push_back(member.placement.node);
    tab.idle = job.size;
    for (const RunFacts& run : found->in_the_way) tab.idle = std::max(tab.idle - run.size, 0.0);

    Drain drain{
        .for_job = job.job, .room = std::move(found->room), .must_move = options_.must_move};
    drain.ready_by = moment_for(job, found->in_the_way, tab, now);
    for (const RunFacts& run : found->in_the_way)
      (drain.ready_by == now ? drain.evict : drain.wait).push_back(run.job);
    return drain;
  }

  /// When to evict whatever is left in the way.
  [[nodiscard]] Time moment_for(const BlockedJob& job, const std::vector<RunFacts>& runs,
                                const Tab& tab, Time now) const {
    std::vector<Time> moments{now};
    for (const RunFacts& run : runs) {
      if (run.end) moments.push_back(*run.end);
    }
    std::sort(moments.begin(), moments.end());
    std::optional<std::pair<double, Time>> best;
    for (const Time moment : moments) {
      std::optional<double> cost = job.size * detail::seconds_in(moment - now);
      for (auto run = runs.begin(); cost && run != runs.end(); ++run) {
        if (run->end && *run->end <= moment) continue;
        const std::optional<double> evicting = eviction_cost(job, *run, now, moment);
        cost = evicting ? std::optional{*cost + *evicting} : std::nullopt;
      }
      if (cost && (!best || *cost < best->first)) best = {*cost, moment};
    }
    if (!best) return now + options_.interval;
    if (best->second > now) return best->second;
    // Runs without a limit may end by themselves. Moving ones that have lost nothing is free.
    double unknown = 0;
    for (const RunFacts& run : runs)
      unknown += run.end ? 0 : eviction_cost(job, run, now, now).value_or(0);
    return tab.spent >= unknown ? now : now + options_.interval;
  }

  DemandDefragOptions options_;
  std::map<JobId, Tab> tabs_;
};

}  // namespace accelsched
