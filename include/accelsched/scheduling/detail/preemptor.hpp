#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include <accelsched/scheduling/detail/entitlement.hpp>
#include <accelsched/scheduling/detail/eviction.hpp>
#include <accelsched/scheduling/detail/lines.hpp>

namespace accelsched::detail {

/// Makes room for blocked jobs that are entitled to it, and holds that room for them.
class Preemptor {
 public:
  Preemptor(Books& books, Lines& lines, Planner& planner, Reclaims& reclaims)
      : books_(books), lines_(lines), planner_(planner), reclaims_(reclaims) {}

  void begin_pass() {
    std::erase_if(failures_,
                  [&](const auto& failure) { return failure.second.until <= books_.now(); });
    failed_searches_ = 0;
  }

  [[nodiscard]] bool is_on() const {
    return books_.options.preemption.for_priority || books_.options.preemption.for_guarantees;
  }

  /// Returns true if the job now holds room.
  bool try_for(Job& job) {
    if (!is_on() || failed_searches_ >= max_failures_a_pass) return false;
    const Key key{job.work->hash, job.queue->number, job.terms.priority, job.span};
    if (const auto failure = failures_.find(key); failure != failures_.end()) {
      const bool is_news = failure->second.as_of != books_.timeline.tenant_changes().now();
      if (is_news && failure->second.until > books_.now()) books_.call_by(failure->second.until);
      return false;
    }
    // The newest runs of the lowest priority lose the least, so the others are rarely looked at.
    const std::vector<Job*> few = candidates(job, few_runs);
    if (few.empty() && lines_.holders().empty()) return false;
    if (search(job, few)) return true;
    Time until = books_.now();
    if (few.size() >= few_runs) {
      if (search(job, candidates(job, SIZE_MAX))) return true;
      until += rest_after_full_search;
    }
    ++failed_searches_;
    failures_[key] = {until, books_.timeline.tenant_changes().now()};
    return false;
  }

 private:
  static constexpr std::size_t few_runs = 256;
  static constexpr std::size_t max_failures_a_pass = 16;
  static constexpr Duration rest_after_full_search = std::chrono::seconds{10};

  using Key = std::tuple<std::uint64_t, std::size_t, std::int32_t, std::optional<Duration>>;
  struct Failure {
    Time until;
    ChangeLog::Cursor as_of;
  };

  std::optional<Cause> ground_for(const Job& job, const Job& victim) {
    if (!victim.terms.preemptible) return std::nullopt;
    const auto ground = ground_against(books_, job, *victim.queue);
    if (ground == Cause::priority && victim.terms.priority >= job.terms.priority)
      return std::nullopt;
    if (!ground) return std::nullopt;
    const Time ripe =
        std::max(victim.run->started + books_.options.preemption.min_run_time, books_.now());
    if (ripe == books_.now() && victim.run->changed_in != books_.round) return ground;
    books_.call_by(ripe);
    return std::nullopt;
  }

  /// Up to `most` from each queue.
  std::vector<Job*> candidates(const Job& job, std::size_t most) {
    std::vector<Job*> found;
    for (const auto& [name, queue] : books_.queues.all()) {
      const auto ground = queue.victims.empty() ? std::nullopt : ground_against(books_, job, queue);
      if (!ground) continue;
      const std::size_t before = found.size();
      for (auto at = queue.victims.begin();
           at != queue.victims.end() && found.size() - before < most; ++at) {
        if (ground == Cause::priority && at->job->terms.priority >= job.terms.priority) break;
        if (ground_for(job, *at->job)) found.push_back(at->job);
      }
    }
    return found;
  }

  bool search(Job& job, const std::vector<Job*>& runs) {
    if (!matcher_)
      matcher_.emplace(books_.timeline, Window::Sight::after_reclaims, books_.policy,
                       books_.options.levels);
    Duration longest_grace{};
    for (const Job* run : runs) longest_grace = std::max(longest_grace, books_.grace_of(*run));
    matcher_->window().aim(job.queue, dawn, job.end_if_started(books_.now() + longest_grace));

    Victims victims{books_, reclaims_};
    const auto permit = [&](const Job& victim) { return ground_for(job, victim).has_value(); };
    const auto found = Eviction{books_, victims, *matcher_, job, permit}.run(runs);
    victims.unmark_all();
    if (!found) return false;

    auto hold = std::make_unique<Hold>();
    hold->booking = {job.id, books_.now(), never, loads_of(found->members)};
    hold->promised = books_.usage_of(job, found->members);
    hold->ready_by = books_.now();
    std::set<ReclaimId> awaited = reclaims_on(hold->booking.loads);
    for (auto& [id, reclaim] : reclaims_for(job, found->victims)) {
      awaited.insert(reclaims_.open(books_.jobs[id.slot], std::move(reclaim)));
    }
    if (awaited.empty()) return false;
    for (const ReclaimId id : awaited) {
      reclaims_.want(id);
      hold->awaits.push_back(id);
      hold->ready_by = std::max(hold->ready_by, reclaims_.find(id)->deadline);
    }
    hold->booking.end = job.end_if_started(hold->ready_by);
    planner_.drop_rest();
    lines_.hold(job, std::move(hold));
    return true;
  }

  /// One for each run. All are made before any is opened, since opening one changes the grounds.
  std::map<JobId, Reclaim> reclaims_for(const Job& job, const std::vector<Victim*>& victims) {
    std::map<JobId, Reclaim> reclaims;
    for (const Victim* victim : victims) {
      const Job& owner = *victim->job;
      Reclaim& reclaim = reclaims[owner.id];
      reclaim.whole = victim->whole;
      reclaim.cause = ground_against(books_, job, *owner.queue).value_or(Cause::priority);
      reclaim.deadline = books_.now() + books_.grace_of(owner);
      reclaim.for_job = job.id;
      for (const std::size_t at : victim->members)
        reclaim.allocations.push_back(owner.run->holdings[at].allocation);
    }
    return reclaims;
  }

  /// Those that are open already, whose room the job may be counting on.
  [[nodiscard]] std::set<ReclaimId> reclaims_on(const Loads& loads) const {
    std::set<ReclaimId> found;
    for (const auto& entry : loads) {
      for (const Tenant& tenant : books_.timeline.tenants(entry.first)) {
        for (const ReclaimId id : tenant.job->run->reclaims) {
          if (Reclaims::covers(*reclaims_.find(id), tenant.allocation)) found.insert(id);
        }
      }
    }
    return found;
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Reclaims& reclaims_;
  std::optional<Matcher> matcher_;  // made when first needed: it indexes every node
  std::map<Key, Failure> failures_;
  std::size_t failed_searches_ = 0;
};

}  // namespace accelsched::detail
