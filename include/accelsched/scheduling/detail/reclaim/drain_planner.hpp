#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reclaim/defrag_view.hpp>
#include <accelsched/scheduling/detail/reclaim/nominations.hpp>

namespace accelsched::detail {

/// A defragmentation policy's plan, as far as it may be carried out.
struct CheckedPlan {
  DefragPlan plan;
  /// Where each run that is to move will start again.
  std::map<JobId, Booking> targets{};
};

/// Asks a defragmentation policy for its plan, checks that, and holds it to the `DisruptionBudget`.
/// It changes nothing.
class DrainPlanner {
 public:
  using Parts = SchedulerDefragView::Parts;

  explicit DrainPlanner(Parts parts) : parts_(parts) {}

  /// `allowance` is the work that may be lost, in size times seconds; unset if there is no limit.
  CheckedPlan plan(const Defrag& policy, std::vector<Drain> under_way,
                   std::optional<double> allowance) {
    CheckedPlan checked{ask(policy, std::move(under_way))};
    if (checked.plan.review_at) expect_valid(*checked.plan.review_at, "a review's time");
    std::set<NodeId> nodes;
    std::vector<Drain> kept;
    Supposition rooms{parts_.timeline, parts_.queues};  // so that no run is moved into a drain
    for (Drain& drain : checked.plan.drains) {
      complete(drain);
      std::set<NodeId> with_it = nodes;
      with_it.insert(drain.nodes.begin(), drain.nodes.end());
      const auto is_repeat = [&](const Drain& other) { return is_same(other, drain); };
      if (with_it.size() > parts_.options.disruption.max_draining_nodes ||
          std::ranges::any_of(kept, is_repeat) || shuts_out_a_preemptor(drain))
        continue;
      nodes = std::move(with_it);
      rooms.book({{}, now(), never, loads_in(drain)});
      kept.push_back(std::move(drain));
    }
    checked.plan.drains = std::move(kept);
    for (Drain& drain : checked.plan.drains)
      settle_victims(drain, allowance, rooms, checked.targets);
    return checked;
  }

  /// Whether two drains are for the same job, or of the same whole nodes.
  static bool is_same(const Drain& a, const Drain& b) {
    return a.for_job == b.for_job && (a.for_job || a.nodes == b.nodes);
  }

  /// By when a run that the drain stops must be gone.
  [[nodiscard]] Time deadline_for(const Job& job, const Drain& drain) const {
    return std::max(drain.ready_by, now() + job.grace(parts_.options));
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  DefragPlan ask(const Defrag& policy, std::vector<Drain> under_way) {
    SchedulerDefragView view{parts_, std::move(under_way)};
    return policy(view);
  }

  /// Whether a drain of whole nodes would close room that a preemption is clearing, whose victims
  /// would then have been stopped for nothing.
  [[nodiscard]] bool shuts_out_a_preemptor(const Drain& drain) const {
    const auto is_shut_out = [&](const Job* job) {
      const Nomination& nomination = *parts_.nominations.find(*job);
      const auto is_kept = [&](NodeId node) {
        return nomination.booking.loads.contains(node.slot);
      };
      return nomination.kind != Nomination::Kind::drain &&
             std::ranges::any_of(drain.nodes, is_kept);
    };
    return !drain.for_job && std::ranges::any_of(parts_.nominations.jobs(), is_shut_out);
  }

  /// Checks a policy's drain, and fills in its nodes.
  void complete(Drain& drain) const {
    expect_valid(drain.ready_by, "a drain's time");
    drain.ready_by = std::max(drain.ready_by, now());
    if (drain.for_job) {
      const Job* job = parts_.jobs.find(*drain.for_job);
      if (job == nullptr ||
          (job->phase() != Job::Phase::queued && !parts_.nominations.has_drain(*job))) {
        throw InvalidInput("a drain is for a job that is not blocked");
      }
      drain.nodes.clear();
      for (const Member& member : drain.room) {
        expect_well_formed(member.placement, parts_.timeline.cluster().node(member.placement.node));
        drain.nodes.push_back(member.placement.node);
      }
    }
    std::sort(drain.nodes.begin(), drain.nodes.end());
    drain.nodes.erase(std::unique(drain.nodes.begin(), drain.nodes.end()), drain.nodes.end());
    if (drain.nodes.empty()) throw InvalidInput("a drain needs nodes, or room for its job");
    for (const NodeId node : drain.nodes)
      static_cast<void>(parts_.timeline.cluster().node(node));  // throws if it has gone
  }

  [[nodiscard]] Loads loads_in(const Drain& drain) const {
    if (drain.for_job) return loads_of(drain.room);
    Loads loads;
    for (const NodeId node : drain.nodes)
      loads[node.slot] = load_of_whole(parts_.timeline.cluster(), node);
    return loads;
  }

  /// Sorts the runs that the policy would stop into those that move, those that are evicted, and
  /// those that must be waited for. What they lose is taken from the budget that is `left`.
  void settle_victims(Drain& drain, std::optional<double>& left, Supposition& rooms,
                      std::map<JobId, Booking>& targets) {
    std::vector<JobId> named = std::exchange(drain.evict, {});
    named.insert(named.end(), drain.move.begin(), drain.move.end());
    drain.move.clear();
    drain.lost = 0;
    std::map<JobId, Booking> found;
    for (const JobId id : std::set<JobId>(named.begin(), named.end())) {
      const Job* job = parts_.jobs.find(id);
      if (job == nullptr || !job->run || parts_.reclaims.stops_in_time(*job->run, drain.for_job))
        continue;
      const RunFacts facts = SchedulerDefragView::facts_of(parts_, *job);
      if (!facts.preemptible) {
        drain.wait.push_back(id);
        continue;
      }
      const Time deadline = deadline_for(*job, drain);
      drain.lost += facts.size * seconds_in(job->unsaved_at(deadline, facts.started));
      Matcher& matcher = parts_.oracle.present(job->queue, job->end_if_started(deadline));
      // A target stays idle until the run has stopped, so one is kept only if that is within its
      // grace.
      const bool may_move = !job->is_from_offer && deadline <= now() + std::max(facts.grace, tick);
      const auto room =
          may_move ? matcher.find(*job->job_class, {.minimum_only = true}) : std::nullopt;
      (room ? drain.move : drain.evict).push_back(id);
      if (!room) continue;
      found[id] = {id, now(), job->end_if_started(deadline), loads_of(*room)};
      rooms.book(found[id]);
    }
    if ((drain.must_move && !drain.evict.empty()) || (left && drain.lost > *left)) {
      for (std::vector<JobId>* list : {&drain.evict, &drain.move}) {
        drain.wait.insert(drain.wait.end(), list->begin(), list->end());
        list->clear();
      }
      drain.lost = 0;
      return;
    }
    if (left) *left -= drain.lost;
    targets.merge(found);
  }

  Parts parts_;
};

}  // namespace accelsched::detail
