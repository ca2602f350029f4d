#pragma once

#include <algorithm>
#include <utility>

#include <accelsched/scheduling/demand_defrag.hpp>
#include <accelsched/scheduling/detail/stored.hpp>

namespace accelsched {

ACCELSCHED_INLINE DemandDefrag::DemandDefrag(DemandDefragOptions options) : options_(options) {
  detail::expect_valid(options.patience, "the patience");
  detail::expect_valid(options.requeue_cost, "the cost of a requeue");
  detail::expect_valid(options.interval, "the defragmentation interval");
  if (options.interval == Duration{}) throw InvalidInput("the defragmentation interval is zero");
}

ACCELSCHED_INLINE DefragPlan DemandDefrag::operator()(DefragView& view) {
  const Time now = view.now();
  std::map<JobId, IdleCost> idle_costs;
  DefragPlan plan;
  std::size_t failures = 0;
  for (const BlockedJob& job : view.blocked()) {
    plan.review_at = std::min(plan.review_at.value_or(Time::max()), now + options_.interval);
    if (plan.drains.size() >= options_.max_jobs || failures > options_.max_jobs) break;
    const auto known = idle_costs_.find(job.job);
    if (known == idle_costs_.end() && !is_due(job, now)) continue;
    IdleCost waited = known != idle_costs_.end() ? known->second : IdleCost{};
    waited.spent += waited.idle * detail::seconds_in(now - std::exchange(waited.as_of, now));
    std::optional<Drain> drain = drain_for(view, job, waited);
    if (!drain) {
      ++failures;
      continue;
    }
    if (drain->ready_by > now) plan.review_at = std::min(*plan.review_at, drain->ready_by);
    plan.drains.push_back(std::move(*drain));
    idle_costs[job.job] = std::move(waited);
  }
  idle_costs_ = std::move(idle_costs);
  return plan;
}

ACCELSCHED_INLINE std::string DemandDefrag::save() const {
  return detail::save_learned(title, idle_costs_);
}

ACCELSCHED_INLINE void DemandDefrag::restore(std::string_view state) {
  detail::restore_learned(title, state, idle_costs_);
}

ACCELSCHED_INLINE bool DemandDefrag::is_due(const BlockedJob& job, Time now) const {
  double patience = detail::seconds_in(options_.patience);
  for (int power = 0; power < options_.patience_power && patience > 0; ++power)
    patience *= std::max(job.nodes, 1.0);
  return job.nodes > options_.small_job.to_double() &&
         detail::seconds_in(now - job.waiting_since) >= patience;
}

ACCELSCHED_INLINE std::optional<double> DemandDefrag::eviction_cost(const BlockedJob& job,
                                                                    const RunFacts& run, Time now,
                                                                    Time at) const {
  if (!run.preemptible || run.size >= job.size || run.priority > job.priority ||
      run.safe_until > at || (options_.must_move && !run.can_move)) {
    return std::nullopt;
  }
  const Duration lost =
      run.unsaved + (at - now) + (run.can_move ? Duration{} : options_.requeue_cost);
  return options_.lost_work_cost.to_double() * run.size * detail::seconds_in(lost);
}

ACCELSCHED_INLINE std::optional<Drain> DemandDefrag::drain_for(DefragView& view,
                                                               const BlockedJob& job,
                                                               IdleCost& waited) const {
  const Time now = view.now();
  const auto price = [&](const RunFacts& run) -> std::optional<double> {
    const std::optional<double> evicting = eviction_cost(job, run, now, now);
    if (!run.end && evicting) return evicting;
    // A run without a limit is taken to last as long again as it has run.
    const double waiting =
        job.size *
        detail::seconds_in(run.end ? *run.end - now : now - run.started + options_.interval);
    return std::min(waiting, evicting.value_or(waiting));
  };
  std::optional<Clearance> found = view.clearance(job.job, price, waited.nodes);
  if (!found && !waited.nodes.empty()) found = view.clearance(job.job, price, {});
  if (!found) return std::nullopt;

  waited.nodes.clear();
  for (const Member& member : found->room) waited.nodes.push_back(member.placement.node);
  waited.idle = job.size;
  for (const RunFacts& run : found->in_the_way) waited.idle = std::max(waited.idle - run.size, 0.0);

  Drain drain{.for_job = job.job, .room = std::move(found->room), .must_move = options_.must_move};
  drain.ready_by = moment_for(job, found->in_the_way, waited, now);
  for (const RunFacts& run : found->in_the_way)
    (drain.ready_by == now ? drain.evict : drain.wait).push_back(run.job);
  return drain;
}

ACCELSCHED_INLINE Time DemandDefrag::moment_for(const BlockedJob& job,
                                                const std::vector<RunFacts>& runs,
                                                const IdleCost& waited, Time now) const {
  std::vector<Time> moments{now};
  for (const RunFacts& run : runs) {
    if (run.end) moments.push_back(*run.end);
  }
  std::sort(moments.begin(), moments.end());
  std::optional<std::pair<double, Time>> best;
  for (const Time moment : moments) {
    double cost = job.size * detail::seconds_in(moment - now);
    bool is_possible = true;
    for (auto run = runs.begin(); is_possible && run != runs.end(); ++run) {
      if (run->end && *run->end <= moment) continue;
      const std::optional<double> evicting = eviction_cost(job, *run, now, moment);
      is_possible = evicting.has_value();
      cost += evicting.value_or(0);
    }
    if (is_possible && (!best || cost < best->first)) best = {cost, moment};
  }
  if (!best) return now + options_.interval;
  if (best->second > now) return best->second;
  // Runs without a limit may end by themselves, so they are evicted only once waiting has cost as
  // much as that would.
  double unknown = 0;
  for (const RunFacts& run : runs)
    unknown += run.end ? 0 : eviction_cost(job, run, now, now).value_or(0);
  return waited.spent >= unknown ? now : now + options_.interval;
}

}  // namespace accelsched
