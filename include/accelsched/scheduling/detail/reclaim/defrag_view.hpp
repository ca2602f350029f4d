#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <accelsched/placement/detail/diagnose.hpp>
#include <accelsched/scheduling/detail/cycle/queue_walk.hpp>
#include <accelsched/scheduling/detail/reclaim/entitlement.hpp>
#include <accelsched/scheduling/detail/reclaim/eviction.hpp>
#include <accelsched/scheduling/detail/reclaim/nominations.hpp>
#include <accelsched/scheduling/detail/reclaim/overshoot.hpp>

namespace accelsched::detail {

/// A scheduler as a defragmentation policy sees it. The rooms that `clearance` finds stay booked,
/// in a `Supposition`, for as long as this lives.
class SchedulerDefragView final : public DefragView {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    Meter& meter;
    const JobTable& jobs;
    FitOracle& oracle;
    const Reclaims& reclaims;
    const Nominations& nominations;
    const Outbox& outbox;
  };

  SchedulerDefragView(Parts parts, std::vector<Drain> drains)
      : parts_(parts), drains_(std::move(drains)), rooms_(parts.timeline, parts.queues) {}

  [[nodiscard]] Time now() const override { return parts_.timeline.now(); }
  [[nodiscard]] const Cluster& cluster() const override { return parts_.timeline.cluster(); }
  [[nodiscard]] std::vector<Drain> drains() const override { return drains_; }

  [[nodiscard]] std::vector<RunFacts> runs_on(NodeId node) const override {
    std::vector<RunFacts> runs;
    if (!parts_.timeline.cluster().contains(node)) return runs;
    std::set<JobId> seen;
    for (const RunningAllocation& each : parts_.timeline.running_on(node.slot)) {
      if (seen.insert(each.job->id).second) runs.push_back(facts_of(parts_, *each.job));
    }
    return runs;
  }

  [[nodiscard]] std::vector<BlockedJob> blocked() const override {
    std::vector<QueuePosition> waiting;
    for (const JobClass* job_class : parts_.jobs.classes_with_queued_jobs()) {
      std::copy_n(job_class->queued.begin(),
                  std::min(job_class->queued.size(), shown_of_each_class),
                  std::back_inserter(waiting));
    }
    std::sort(waiting.begin(), waiting.end());
    // Without backfill, a drain must not let a job pass the first in line.
    if (parts_.options.backfill.depth == 1 && !waiting.empty()) {
      waiting = {std::ranges::min(waiting, [&](const QueuePosition& a, const QueuePosition& b) {
        return is_ahead(*a.job, *b.job, parts_.queues.shares());
      })};
    }
    std::vector<BlockedJob> jobs;
    std::map<const JobClass*, double> nodes_filled;
    const auto add = [&](const Job& job) {
      if (!parts_.nominations.has_quota(job, Counting::present)) return;
      const auto [nodes, is_new] = nodes_filled.try_emplace(job.job_class);
      if (is_new) nodes->second = nodes_filled_by(job);
      jobs.push_back({job.id, size_of(parts_, job.demand()), nodes->second, job.terms.priority,
                      job.waiting_since});
    };
    for (const Drain& drain : drains_) {
      if (drain.for_job) add(parts_.jobs[*drain.for_job]);
    }
    for (const QueuePosition& position : waiting) add(*position.job);
    return jobs;
  }

  [[nodiscard]] std::optional<Clearance> clearance(JobId id, const Price& price,
                                                   std::span<const NodeId> nodes) override {
    const Job* job = parts_.jobs.find(id);
    if (job == nullptr || job->run) throw InvalidInput("a clearance is for a job that is waiting");
    prices_.clear();
    price_ = &price;
    client_ = job;
    std::set<std::size_t> slots;
    for (const NodeId node : nodes) {
      if (parts_.timeline.cluster().contains(node)) slots.insert(node.slot);
    }
    if (!nodes.empty()) return search(*job, slots);
    const std::vector<std::size_t> ranked = cheapest_nodes(*job);
    const std::size_t few = std::min(ranked.size(), few_nodes);
    auto found = search(*job, {ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(few)});
    return found || few == ranked.size() ? std::move(found)
                                         : search(*job, {ranked.begin(), ranked.end()});
  }

  /// A dominant share, counted in the cluster's GPUs, or in its CPUs if it has none.
  static double size_of(const Parts& parts, const Usage& usage) {
    const Totals& all = parts.timeline.cluster().capacity();
    const double whole = (all.gpus().is_zero() ? all.cpus() : all.gpus()).to_double();
    return parts.queues.shares().dominant_share(usage) * (whole > 0 ? whole : 1);
  }

  static RunFacts facts_of(const Parts& parts, const Job& job) {
    const Run& run = *job.run;
    Usage usage;
    for (const MemberAllocation& held : run.allocations) usage.add(held.usage);
    RunFacts facts{job.id,
                   size_of(parts, usage),
                   job.terms.priority,
                   run.started,
                   job.unsaved_at(parts.timeline.now(), run.started),
                   std::nullopt,
                   job.grace(parts.options),
                   job.preemptible_at(parts.options),
                   (job.terms.preemptible || run.is_revocable) && !parts.outbox.has_start_of(run) &&
                       job.times_drained < parts.options.disruption.max_stops_per_job};
    if (job.span && job.expected_end() > parts.timeline.now()) facts.end = job.expected_end();
    return facts;
  }

 private:
  /// How many of the cheapest nodes a search for room begins with.
  static constexpr std::size_t few_nodes = 32;
  static constexpr std::size_t shown_of_each_class = 32;

  [[nodiscard]] double nodes_filled_by(const Job& job) const {
    double nodes = 0;
    for (const Member& member :
         parts_.oracle.idle().find(*job.job_class, {.minimum_only = true}).value_or(Members{})) {
      const Usage node = parts_.meter.capacity_of(
          parts_.timeline.cluster().node(member.placement.node).hardware());
      nodes += parts_.queues.shares().dominant_share(
          parts_.meter.usage_of(job.gang(), {&member, 1}), node);
    }
    return nodes;
  }

  RunFacts facts_with_move(const Job& run) {
    const auto [known, is_new] = can_move_.try_emplace(run.job_class);
    if (is_new)
      known->second = parts_.oracle.present(run.queue, never)
                          .find(*run.job_class, {.minimum_only = true})
                          .has_value();
    RunFacts facts = facts_of(parts_, run);
    facts.can_move = known->second && !run.is_from_offer && !run.terms.held;
    return facts;
  }

  std::optional<double> ask_price_of(const Job& run) {
    if (parts_.reclaims.stops_in_time(*run.run, client_->id)) return 0;
    if (!client_->terms.may_preempt) return std::nullopt;
    const Entitlement rights{*client_, {}, parts_.options, parts_.queues.shares()};
    return rights.is_outranked_by(run) ? std::nullopt : (*price_)(facts_with_move(run));
  }

  std::optional<double> price_of(const Job& run) {
    const auto [known, is_new] = prices_.try_emplace(run.id);
    if (is_new) known->second = ask_price_of(run);
    if (known->second && !(*known->second >= 0))
      throw InvalidInput("a defragmentation policy's price is negative or NaN");
    return known->second;
  }

  [[nodiscard]] bool is_closed_to(const Job& job, std::size_t slot, Time start) const {
    return is_closed(parts_.timeline, slot, {job.queue}, job.end_if_started(start));
  }

  /// The slots of the nodes that could hold some member, the cheapest to empty first.
  std::vector<std::size_t> cheapest_nodes(const Job& job) {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t slot = 0; slot < parts_.timeline.cluster().slot_count(); ++slot) {
      const Node* node = parts_.timeline.cluster().node_at(slot);
      const auto suits_node = [&](const Role& role) {
        return !role.request.fallbacks.empty() ||
               (broken_rule(role.request.labels, *node) == nullptr &&
                !hardware_miss(wish_of(role.request, 0).shape, node->hardware()));
      };
      const std::vector<Role>& roles = job.gang().roles;
      if (node == nullptr || is_closed_to(job, slot, now()) ||
          std::none_of(roles.begin(), roles.end(), suits_node))
        continue;
      double cost = 0;
      for (const RunningAllocation& each : parts_.timeline.running_on(slot))
        cost += price_of(*each.job).value_or(max_price);
      ranked.emplace_back(cost, slot);
    }
    std::sort(ranked.begin(), ranked.end());
    std::vector<std::size_t> slots;
    slots.reserve(ranked.size());
    for (const auto& entry : ranked) slots.push_back(entry.second);
    return slots;
  }

  /// The backfill bookings on those nodes that do not bind the job.
  [[nodiscard]] std::set<const Booking*> bookings_behind(const Job& job,
                                                         const std::set<std::size_t>& slots) const {
    std::set<const Booking*> behind;
    for (const std::size_t slot : slots) {
      for (const Commitment& each : parts_.timeline.commitments_on(slot)) {
        const Job* other = each.booking != nullptr ? parts_.jobs.find(each.booking->job) : nullptr;
        if (other != nullptr && other->phase() == Job::Phase::queued && each.start > now() &&
            is_ahead(job, *other, parts_.queues.shares()))
          behind.insert(each.booking);
      }
    }
    return behind;
  }

  [[nodiscard]] bool would_be_preempted_in_return(const Job& job,
                                                  std::span<const Victim> victims) const {
    Usage more = job.demand();
    if (const Nomination* nomination = parts_.nominations.find(job))
      more.add(nomination->promised, -1);
    return parts_.options.preemption.for_fair_share &&
           overshooting_victim(job, more, victims, parts_.jobs, parts_.queues.shares()) != nullptr;
  }

  /// The room must be clear of bookings for good, since the drain may last, but of reservations
  /// only for as long as the job would run if it evicted now.
  std::optional<Clearance> search(const Job& job, std::set<std::size_t> slots) {
    Duration grace{};
    // Pricing asks the placer about the present, so it comes before anything is marked.
    for (const std::size_t slot : slots) {
      for (const RunningAllocation& each : parts_.timeline.running_on(slot)) {
        if (price_of(*each.job)) grace = std::max(grace, each.job->grace(parts_.options));
      }
    }
    std::erase_if(slots, [&](std::size_t slot) { return is_closed_to(job, slot, now() + grace); });
    NodeMask mask;
    for (const std::size_t slot : slots) mask.allow(parts_.timeline.cluster().id_at(slot));
    Supposition unbooked{parts_.timeline, parts_.queues};
    for (const Booking* booking : bookings_behind(job, slots))
      unbooked.suppose_yielded(*job.queue, *booking, nullptr);
    Matcher& matcher = parts_.oracle.matcher(Window::Kind::what_if);
    matcher.window().aim(job.queue, min_time, never, job.id);
    const auto loss_of = [&](const Job& run) {
      return static_cast<Wide>(std::min(price_of(run).value_or(max_price), max_price) * 1000) + 1;
    };
    const auto permit = [&](const Victim& victim) {
      return price_of(*victim.job) ? std::optional{Cause::defragmentation} : std::nullopt;
    };
    const Eviction::Parts uses{
        {parts_.options, parts_.timeline, parts_.queues, parts_.reclaims, parts_.outbox},
        parts_.meter,
        parts_.oracle};
    auto found =
        Eviction{uses, matcher, {job, *job.job_class}, permit, loss_of}.find_on(slots, mask);
    if (!found || would_be_preempted_in_return(job, found->victims)) return std::nullopt;
    Clearance clearance{std::move(found->members)};
    for (const Victim& victim : found->victims) {
      if (!parts_.reclaims.stops_in_time(*victim.job->run, job.id))
        clearance.in_the_way.push_back(facts_with_move(*victim.job));
    }
    rooms_.book({job.id, now(), never, loads_of(clearance.room)});
    return clearance;
  }

  static constexpr double max_price = 1e24;

  Parts parts_;
  std::vector<Drain> drains_;
  Supposition rooms_;
  // Of the `clearance` under way: its job, its pricing, and the answers so far.
  const Job* client_ = nullptr;
  const Price* price_ = nullptr;
  std::map<JobId, std::optional<double>> prices_;
  /// Whether there is free room for another run of the class.
  std::map<const JobClass*, bool> can_move_;
};

}  // namespace accelsched::detail
