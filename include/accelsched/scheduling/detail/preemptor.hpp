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
    costly_failures_ = 0;
  }

  [[nodiscard]] bool is_on() const {
    return books_.options.preemption.for_priority || books_.options.preemption.for_guarantees ||
           !books_.revocable.empty();
  }

  /// Returns true if the job now holds room.
  bool try_for(Job& job) {
    if (!is_on()) return false;
    const Time marks_met = books_.timeline.last_start_before(job.end_if_started(books_.now()));
    const Key key{job.work->serial, job.queue->number, job.terms.priority, job.terms.best_effort,
                  marks_met};
    if (const auto failure = failures_.find(key); failure != failures_.end()) {
      if (failure->second.until > books_.now() && failure->second.as_of != version())
        books_.call_by(failure->second.until);
      if (failure->second.ripens) books_.call_by(*failure->second.ripens);
      return false;
    }
    if (costly_failures_ >= max_costly_failures_a_pass) {
      books_.call_by(books_.now() + tick);
      return false;
    }
    // The newest runs of the lowest priority lose the least, so the others are rarely looked at.
    examined_ = 0;
    ripens_.reset();
    const std::vector<Job*> few = candidates(job, few_runs);
    if ((!few.empty() || !lines_.holders().empty()) && search(job, few)) return true;
    if (few.size() >= few_runs && search(job, candidates(job, SIZE_MAX))) return true;

    const bool is_costly = examined_ > cheap_to_examine;
    if (is_costly) ++costly_failures_;
    if (ripens_) books_.call_by(*ripens_);
    const Time until =
        is_costly ? std::min(books_.now() + rest, ripens_.value_or(never)) : books_.now();
    failures_[key] = {until, version(), ripens_};
    return false;
  }

 private:
  template <class>
  friend struct Stored;

  static constexpr std::size_t few_runs = 256;
  // A search that has looked at many runs in vain is not made again for a while, so that hopeless
  // jobs neither slow every event nor keep others from their turn.
  static constexpr std::size_t cheap_to_examine = 64;
  static constexpr std::size_t max_costly_failures_a_pass = 16;
  static constexpr Duration rest = std::chrono::seconds{10};

  /// The work, the queue, the priority, whether it is best-effort, and the marks that it meets.
  using Key = std::tuple<std::uint64_t, std::size_t, std::int32_t, bool, Time>;
  struct Failure {
    Time until;
    std::uint64_t as_of = 0;
    std::optional<Time> ripens;

    static void fields(auto& archive, auto& it) { archive(it.until, it.as_of, it.ripens); }
  };

  [[nodiscard]] std::uint64_t version() const {
    return books_.slack + books_.counters.started + books_.counters.finished +
           books_.counters.submitted;
  }

  [[nodiscard]] std::optional<Cause> cause_against(const Job& job, const Job& victim) const {
    // Best-effort jobs leave each other alone, or they would take turns at it.
    if (victim.run->is_revocable)
      return job.terms.best_effort ? std::nullopt : std::optional{Cause::revoked};
    const auto ground =
        victim.terms.preemptible ? ground_against(books_, job, *victim.queue) : std::nullopt;
    return ground == Cause::priority && victim.terms.priority >= job.terms.priority ? std::nullopt
                                                                                    : ground;
  }

  /// As `cause_against`, for a run that is old enough.
  std::optional<Cause> ground_for(const Job& job, const Job& victim) {
    ++examined_;
    const std::optional<Cause> ground = cause_against(job, victim);
    if (!ground) return std::nullopt;
    const Time ripe = std::max(books_.safe_until(victim), books_.now());
    if (ripe == books_.now() && victim.run->changed_in != books_.round) return ground;
    ripens_ = std::min(ripens_.value_or(never), ripe);
    return std::nullopt;
  }

  /// Up to `most` from each queue.
  std::vector<Job*> candidates(const Job& job, std::size_t most) {
    std::vector<Job*> found;
    for (auto at = books_.revocable.begin();
         at != books_.revocable.end() && found.size() < most && !job.terms.best_effort; ++at) {
      if (ground_for(job, *at->job)) found.push_back(at->job);
    }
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
      matcher_.emplace(books_.timeline, books_.loans, Window::Sight::after_reclaims, books_.policy,
                       books_.options.levels);
    Duration longest_grace{};
    for (const Job* run : runs) longest_grace = std::max(longest_grace, books_.grace_of(*run));
    matcher_->window().aim(job.queue, min_time, job.end_if_started(books_.now() + longest_grace));

    Victims victims{books_, reclaims_};
    const auto permit = [&](const Job& victim) { return ground_for(job, victim).has_value(); };
    // A job that got more than its guarantee would be the next victim, and so on for ever.
    std::set<const Queue*> owing;
    for (const Job* run : runs) {
      if (cause_against(job, *run) == Cause::guarantee)
        owing.insert(common_ancestor(*job.queue, *run->queue));
    }
    const auto accept = [&](const Usage& usage) {
      return std::all_of(owing.begin(), owing.end(),
                         [&](const Queue* top) { return is_owed(*job.queue, top, usage); });
    };
    const auto found = Eviction{books_, victims, *matcher_, job, permit}.run(runs, accept);
    victims.unmark_all();
    if (!found) return false;

    auto hold = std::make_unique<Hold>();
    hold->booking = {job.id, books_.now(), never, loads_of(found->members)};
    hold->promised = books_.usage_of(job, found->members);
    hold->ready_by = books_.now();
    hold->is_capped = !owing.empty();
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
    std::map<JobId, Reclaim> reclaims = reclaims_of(books_, victims);
    for (auto& [id, reclaim] : reclaims) {
      reclaim.cause = cause_against(job, books_.jobs[id.slot]).value_or(Cause::priority);
      reclaim.for_job = job.id;
    }
    return reclaims;
  }

  /// Those that are open already, whose room the job may be counting on.
  [[nodiscard]] std::set<ReclaimId> reclaims_on(const Loads& loads) const {
    std::set<ReclaimId> found;
    for (const auto& entry : loads) {
      for (const Tenant& tenant : books_.timeline.tenants(entry.first)) {
        for (const ReclaimId id : tenant.job->run->reclaims) {
          if (reclaims_.find(id)->enforced &&
              Reclaims::covers(*reclaims_.find(id), tenant.allocation))
            found.insert(id);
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
  std::size_t costly_failures_ = 0;
  // Of the search under way: how many runs it has looked at, and when the next is old enough.
  std::size_t examined_ = 0;
  std::optional<Time> ripens_;
};

}  // namespace accelsched::detail
