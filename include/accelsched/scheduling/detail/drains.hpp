#pragma once

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include <accelsched/scheduling/detail/defrag_view.hpp>
#include <accelsched/scheduling/detail/lines.hpp>
#include <accelsched/scheduling/detail/offer_book.hpp>

namespace accelsched::detail {

/// Asks the defragmentation policy for its plan, holds that to the budget, and carries it out. A
/// drain for a job is that job's `Hold`; one of whole nodes is a `Closure`.
class Drains {
 public:
  Drains(Books& books, Lines& lines, Planner& planner, Reclaims& reclaims, OfferBook& offers)
      : books_(books), lines_(lines), planner_(planner), reclaims_(reclaims), offers_(offers) {}

  [[nodiscard]] std::vector<Drain> under_way() const {
    std::vector<Drain> drains;
    for (const Entry& entry : entries_) {
      if (!is_over(entry)) drains.push_back(entry.drain);
    }
    return drains;
  }

  /// What the policy would have done now, within the budget.
  DefragPlan plan(Defrag& policy) { return resolve(policy).plan; }

  /// Ends the drains that have done their work or lost their purpose.
  void tidy() {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const bool ends = is_over(*entry);
      is_due_ = is_due_ || ends;
      entry = ends ? call_off(entry) : std::next(entry);
    }
  }

  void review() {
    if (!books_.options.defrag) return;
    tidy();
    if (is_due_ || (review_at_ ? *review_at_ <= books_.now() : !books_.waiting_works.empty())) {
      Resolved resolved = resolve(books_.options.defrag);
      is_due_ = false;
      review_at_ = resolved.plan.review_at;
      if (review_at_) review_at_ = std::max(*review_at_, books_.now() + tick);
      apply(std::move(resolved));
    }
    if (review_at_) books_.call_by(*review_at_);
  }

  /// Before the node changes or goes.
  void forget_node(std::size_t slot) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      entry = entry->closure.slots.contains(slot) ? call_off(entry) : std::next(entry);
    }
  }

 private:
  template <class>
  friend struct Stored;

  struct Entry {
    Drain drain;
    Closure closure{};
    std::vector<ReclaimId> reclaims{};
  };
  using Position = std::list<Entry>::iterator;

  struct Resolved {
    DefragPlan plan;
    std::map<JobId, Booking> landings{};
  };

  [[nodiscard]] Job* draining_job(const Drain& drain) const {
    Job* job = books_.jobs.find(drain.for_job.value_or(JobId{}));
    return job != nullptr && job->hold && job->hold->is_drain ? job : nullptr;
  }

  [[nodiscard]] bool is_over(const Entry& entry) const {
    if (entry.drain.for_job) return draining_job(entry.drain) == nullptr;
    return std::all_of(entry.closure.slots.begin(), entry.closure.slots.end(),
                       [&](std::size_t slot) { return books_.timeline.tenants(slot).empty(); });
  }

  static bool is_same(const Drain& a, const Drain& b) {
    return a.for_job == b.for_job && (a.for_job || a.nodes == b.nodes);
  }

  Position call_off(Position entry) {
    if (Job* job = draining_job(entry->drain)) {
      lines_.refile(*job);
      books_.call_by(books_.now());  // the pass is over, and has not seen this room
    }
    if (!entry->drain.for_job) {
      lines_.withdraw(entry->reclaims);
      books_.timeline.remove(entry->closure);
      books_.note_windfall();
    }
    return entries_.erase(entry);
  }

  /// In size times seconds.
  [[nodiscard]] std::optional<double> allowance() const {
    const std::optional<double> hours = books_.options.disruption.lost_hours_per_day;
    if (!hours) return std::nullopt;
    const double repaid = *hours / 24 * seconds_in(books_.now() - owed_as_of_);
    return *hours * 3600 - std::max(owed_ - repaid, 0.0);
  }

  Resolved resolve(Defrag& policy) {
    if (!matcher_)
      matcher_.emplace(books_.timeline, books_.loans, Window::Sight::what_if, books_.policy,
                       books_.options.levels);
    Resolved resolved;
    {
      SchedulerDefragView view{books_, reclaims_, *matcher_, under_way()};
      resolved.plan = policy(view);
    }
    if (resolved.plan.review_at) expect_valid(*resolved.plan.review_at, "a review's time");
    std::set<NodeId> nodes;
    std::vector<Drain> kept;
    PassingBookings rooms{books_.timeline};
    for (Drain& drain : resolved.plan.drains) {
      complete(drain);
      std::set<NodeId> with_it = nodes;
      with_it.insert(drain.nodes.begin(), drain.nodes.end());
      const auto is_repeat = [&](const Drain& other) { return is_same(other, drain); };
      if (with_it.size() > books_.options.disruption.max_draining_nodes ||
          std::any_of(kept.begin(), kept.end(), is_repeat) || shuts_out_a_preemptor(drain))
        continue;
      nodes = std::move(with_it);
      rooms.add({{}, books_.now(), never, loads_in(drain)});
      kept.push_back(std::move(drain));
    }
    resolved.plan.drains = std::move(kept);
    std::optional<double> left = allowance();
    for (Drain& drain : resolved.plan.drains) settle_victims(drain, left, rooms, resolved.landings);
    return resolved;
  }

  /// Its victims would have been stopped for nothing.
  [[nodiscard]] bool shuts_out_a_preemptor(const Drain& drain) const {
    const auto is_shut_out = [&](const Ticket& holder) {
      const Hold& hold = *holder.job->hold;
      const auto is_held = [&](NodeId node) { return hold.booking.loads.contains(node.slot); };
      return !hold.is_drain && std::any_of(drain.nodes.begin(), drain.nodes.end(), is_held);
    };
    return !drain.for_job &&
           std::any_of(lines_.holders().begin(), lines_.holders().end(), is_shut_out);
  }

  /// Checks a policy's drain, and fills in its nodes.
  void complete(Drain& drain) const {
    expect_valid(drain.ready_by, "a drain's time");
    drain.ready_by = std::max(drain.ready_by, books_.now());
    if (drain.for_job) {
      const Job* job = books_.jobs.find(*drain.for_job);
      if (job == nullptr || (job->phase != Job::Phase::in_line && draining_job(drain) == nullptr)) {
        throw InvalidInput("a drain is for a job that is not blocked");
      }
      drain.nodes.clear();
      for (const Member& member : drain.room) {
        expect_well_formed(member.placement, books_.cluster.node(member.placement.node));
        drain.nodes.push_back(member.placement.node);
      }
    }
    std::sort(drain.nodes.begin(), drain.nodes.end());
    drain.nodes.erase(std::unique(drain.nodes.begin(), drain.nodes.end()), drain.nodes.end());
    if (drain.nodes.empty()) throw InvalidInput("a drain needs nodes, or room for its job");
    for (const NodeId node : drain.nodes)
      static_cast<void>(books_.cluster.node(node));  // throws if it has gone
  }

  [[nodiscard]] Loads loads_in(const Drain& drain) const {
    if (drain.for_job) return loads_of(drain.room);
    Loads loads;
    for (const NodeId node : drain.nodes) {
      const Hardware& hardware = books_.cluster.node(node).hardware();
      loads[node.slot].add(Placement{node, hardware.capacity(), {{hardware.healthy()}}});
    }
    return loads;
  }

  [[nodiscard]] Time deadline_for(const Job& job, const Drain& drain) const {
    // The host must hear of a start before it hears of the stop.
    const Duration least = job.run->changed_in == books_.round ? tick : Duration{};
    return std::max(drain.ready_by, books_.now() + std::max(books_.grace_of(job), least));
  }

  /// Sorts the runs to be stopped into those that move, those that are evicted and those that stay.
  void settle_victims(Drain& drain, std::optional<double>& left, PassingBookings& rooms,
                      std::map<JobId, Booking>& landings) {
    std::vector<JobId> named = std::exchange(drain.evict, {});
    named.insert(named.end(), drain.move.begin(), drain.move.end());
    drain.move.clear();
    drain.lost = 0;
    std::map<JobId, Booking> found;
    for (const JobId id : std::set<JobId>(named.begin(), named.end())) {
      const Job* job = books_.jobs.find(id);
      if (job == nullptr || !job->run || reclaims_.covers_whole(*job->run)) continue;
      const RunFacts facts = SchedulerDefragView::facts_of(books_, *job);
      if (!facts.preemptible) {
        drain.wait.push_back(id);
        continue;
      }
      const Time deadline = deadline_for(*job, drain);
      drain.lost += facts.size * seconds_in(job->unsaved_at(deadline, facts.started));
      Matcher& matcher = books_.present(job->queue, job->end_if_started(deadline));
      // Room is not kept idle for longer than it takes the job to stop.
      const bool may_move =
          !job->is_from_offer && deadline <= books_.now() + std::max(facts.grace, tick);
      const auto room = may_move ? matcher.find(*job->work, {.least = true}) : std::nullopt;
      (room ? drain.move : drain.evict).push_back(id);
      if (!room) continue;
      found[id] = {id, books_.now(), job->end_if_started(deadline), loads_of(*room)};
      rooms.add(found[id]);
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
    landings.merge(found);
  }

  void apply(Resolved resolved) {
    std::vector<Drain>& drains = resolved.plan.drains;
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const auto is_it = [&](const Drain& drain) { return is_same(drain, entry->drain); };
      if (std::any_of(drains.begin(), drains.end(), is_it)) {
        ++entry;
      } else {
        entry = call_off(entry);
        books_.call_by(books_.now());
      }
    }
    for (Drain& drain : drains) {
      const auto known = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
        return is_same(entry.drain, drain);
      });
      Entry& entry = known != entries_.end() ? *known : begin(drain);
      entry.drain = std::move(drain);
      carry_out(entry);
    }
    for (auto& [id, booking] : resolved.landings)
      lines_.keep_landing(books_.jobs[id.slot], std::move(booking));
  }

  Entry& begin(const Drain& drain) {
    Entry& entry = entries_.emplace_back();
    if (drain.for_job) return entry;
    entry.closure = {"defragmentation", books_.now(), never};
    planner_.forget_all();
    for (const NodeId node : drain.nodes) {
      entry.closure.slots.insert(node.slot);
      offers_.rescind_on(node.slot);
    }
    books_.timeline.add(entry.closure);
    return entry;
  }

  void carry_out(Entry& entry) {
    const Drain& drain = entry.drain;
    Job* job = drain.for_job ? &books_.jobs[drain.for_job->slot] : nullptr;
    if (job != nullptr) {
      Booking booking{job->id, drain.ready_by, never, loads_of(drain.room)};
      lines_.hold_for_drain(*job, std::move(booking));
    }
    if (const auto left = allowance()) {
      owed_ = *books_.options.disruption.lost_hours_per_day * 3600 - *left + drain.lost;
      owed_as_of_ = books_.now();
    }
    for (const std::vector<JobId>* list : {&drain.evict, &drain.move}) {
      for (const JobId id : *list) {
        Job& victim = books_.jobs[id.slot];
        (job != nullptr ? job->hold->awaits : entry.reclaims)
            .push_back(reclaims_.demand(victim, {.cause = Cause::defragmentation,
                                                 .deadline = deadline_for(victim, drain),
                                                 .for_job = drain.for_job}));
      }
    }
  }

  Books& books_;
  Lines& lines_;
  Planner& planner_;
  Reclaims& reclaims_;
  OfferBook& offers_;
  std::optional<Matcher> matcher_;
  std::list<Entry> entries_;
  std::optional<Time> review_at_;
  bool is_due_ = true;
  /// The part of the budget that is spent.
  double owed_ = 0;
  Time owed_as_of_ = min_time;
};

}  // namespace accelsched::detail
