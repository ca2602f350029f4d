#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <accelsched/scheduling/detail/eviction.hpp>

namespace accelsched::detail {

/// A scheduler as a defragmentation policy sees it.
class SchedulerDefragView final : public DefragView {
 public:
  /// The matcher's sight is `what_if`.
  SchedulerDefragView(Books& books, const Reclaims& reclaims, Matcher& matcher,
                      std::vector<Drain> drains)
      : books_(books),
        reclaims_(reclaims),
        matcher_(matcher),
        drains_(std::move(drains)),
        found_(books.timeline) {}

  [[nodiscard]] Time now() const override { return books_.now(); }
  [[nodiscard]] const Cluster& cluster() const override { return books_.cluster; }
  [[nodiscard]] std::vector<Drain> drains() const override { return drains_; }

  [[nodiscard]] std::vector<RunFacts> runs_on(NodeId node) const override {
    std::vector<RunFacts> runs;
    if (!books_.cluster.contains(node)) return runs;
    std::set<JobId> seen;
    for (const Tenant& tenant : books_.timeline.tenants(node.slot)) {
      if (seen.insert(tenant.job->id).second) runs.push_back(facts_of(books_, *tenant.job));
    }
    return runs;
  }

  [[nodiscard]] std::vector<BlockedJob> blocked() const override {
    std::vector<Ticket> waiting;
    for (const Work* work : books_.waiting_works) {
      std::copy_n(work->in_line.begin(), std::min(work->in_line.size(), shown_of_each_work),
                  std::back_inserter(waiting));
    }
    std::sort(waiting.begin(), waiting.end());
    std::vector<BlockedJob> jobs;
    std::map<const Work*, double> nodes_filled;
    const auto add = [&](const Job& job) {
      if (books_.queues.breach(*job.queue, job.work->demand, Queues::Count::present)) return;
      const auto [nodes, is_new] = nodes_filled.try_emplace(job.work);
      if (is_new) nodes->second = nodes_filled_by(job);
      jobs.push_back({job.id, size_of(books_, job.work->demand), nodes->second, job.terms.priority,
                      job.waiting_since});
    };
    for (const Drain& drain : drains_) {
      if (drain.for_job) add(books_.jobs[drain.for_job->slot]);
    }
    for (const Ticket& ticket : waiting) add(*ticket.job);
    return jobs;
  }

  [[nodiscard]] std::optional<Clearance> clearance(JobId id, const Price& price,
                                                   std::span<const NodeId> nodes) override {
    const Job* job = books_.jobs.find(id);
    if (job == nullptr || job->run) throw InvalidInput("a clearance is for a job that is waiting");
    prices_.clear();
    price_ = &price;
    std::set<std::size_t> slots;
    for (const NodeId node : nodes) {
      if (books_.cluster.contains(node)) slots.insert(node.slot);
    }
    if (!nodes.empty()) return search(*job, slots);
    const std::vector<std::size_t> ranked = cheapest_nodes(*job);
    const std::size_t few = std::min(ranked.size(), few_nodes);
    auto found = search(*job, {ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(few)});
    return found || few == ranked.size() ? std::move(found)
                                         : search(*job, {ranked.begin(), ranked.end()});
  }

  static double size_of(const Books& books, const Usage& usage) {
    const Totals& all = books.cluster.capacity();
    const double whole = (all.gpus().is_zero() ? all.cpus() : all.gpus()).to_double();
    return books.queues.dominant_share(usage) * (whole > 0 ? whole : 1);
  }

  static RunFacts facts_of(const Books& books, const Job& job) {
    const Run& run = *job.run;
    Usage usage;
    for (const Holding& holding : run.holdings) usage.add(holding.usage);
    RunFacts facts{job.id,
                   size_of(books, usage),
                   job.terms.priority,
                   run.started,
                   job.unsaved_at(books.now(), run.started),
                   std::nullopt,
                   books.grace_of(job),
                   books.safe_until(job),
                   (job.terms.preemptible || run.is_revocable) &&
                       job.times_drained < books.options.disruption.max_stops_per_job};
    if (job.span && job.expected_end() > books.now()) facts.end = job.expected_end();
    return facts;
  }

 private:
  static constexpr std::size_t few_nodes = 32;
  static constexpr std::size_t shown_of_each_work = 32;

  [[nodiscard]] double nodes_filled_by(const Job& job) const {
    double nodes = 0;
    for (const Member& member : books_.bare.find(*job.work, {.least = true}).value_or(Members{})) {
      const Usage node =
          books_.queues.meter.capacity_of(books_.cluster.node(member.placement.node).hardware());
      nodes += books_.queues.dominant_share(books_.usage_of(job, {&member, 1}), node);
    }
    return nodes;
  }

  RunFacts facts_with_move(const Job& run) {
    const auto [known, is_new] = can_move_.try_emplace(run.work);
    if (is_new)
      known->second = books_.present(run.queue, never).find(*run.work, {.least = true}).has_value();
    RunFacts facts = facts_of(books_, run);
    facts.can_move = known->second && !run.is_from_offer;
    return facts;
  }

  std::optional<double> price_of(const Job& run) {
    const auto [known, is_new] = prices_.try_emplace(run.id);
    if (is_new) known->second = (*price_)(facts_with_move(run));
    if (known->second && !(*known->second >= 0))
      throw InvalidInput("a defragmentation policy's price is negative or NaN");
    return known->second;
  }

  /// The nodes that could hold some member, by what emptying them would cost.
  std::vector<std::size_t> cheapest_nodes(const Job& job) {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t slot = 0; slot < books_.cluster.slot_count(); ++slot) {
      const Node* node = books_.cluster.node_at(slot);
      const auto suits_node = [&](const Role& role) {
        return !role.request.fallbacks.empty() ||
               (broken_rule(role.request.labels, node->labels()) == nullptr &&
                !hardware_miss(wish_of(role.request, 0).shape, node->hardware()));
      };
      const std::vector<Role>& roles = job.work->gang.roles;
      if (node == nullptr || std::none_of(roles.begin(), roles.end(), suits_node)) continue;
      double cost = 0;
      for (const Tenant& tenant : books_.timeline.tenants(slot))
        cost += price_of(*tenant.job).value_or(max_price);
      ranked.emplace_back(cost, slot);
    }
    std::sort(ranked.begin(), ranked.end());
    std::vector<std::size_t> slots;
    slots.reserve(ranked.size());
    for (const auto& entry : ranked) slots.push_back(entry.second);
    return slots;
  }

  std::optional<Clearance> search(const Job& job, const std::set<std::size_t>& slots) {
    NodeMask mask;
    for (const std::size_t slot : slots) mask.allow(books_.cluster.id_at(slot));
    // Pricing asks the placer about the present, so it comes before anything is marked.
    for (const std::size_t slot : slots) {
      for (const Tenant& tenant : books_.timeline.tenants(slot)) price_of(*tenant.job);
    }
    matcher_.window().aim(job.queue, min_time, never, job.id);
    const auto loss_of = [&](const Job& run) {
      return static_cast<Wide>(std::min(*price_of(run), max_price) * 1000) + 1;
    };
    const auto permit = [&](const Job& run) { return price_of(run).has_value(); };
    Victims victims{books_, reclaims_, loss_of};
    auto found = Eviction{books_, victims, matcher_, job, permit}.run_on(slots, mask);
    victims.unmark_all();
    if (!found) return std::nullopt;
    Clearance clearance{std::move(found->members)};
    for (const Victim* victim : found->victims)
      clearance.in_the_way.push_back(facts_with_move(*victim->job));
    found_.add({job.id, now(), never, loads_of(clearance.room)});
    return clearance;
  }

  static constexpr double max_price = 1e24;

  Books& books_;
  const Reclaims& reclaims_;
  Matcher& matcher_;
  std::vector<Drain> drains_;
  PassingBookings found_;
  const Price* price_ = nullptr;
  std::map<JobId, std::optional<double>> prices_;
  std::map<const Work*, bool> can_move_;
};

}  // namespace accelsched::detail
