#pragma once

#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/scheduling/detail/matcher.hpp>
#include <accelsched/scheduling/options.hpp>

namespace accelsched::detail {

/// Everything that the parts of a scheduler share.
struct Books {
  Books(SchedulerOptions given_options, AnyOrder given_order, AnyPolicy given_policy)
      : options(std::move(given_options)),
        order(std::move(given_order)),
        policy(std::move(given_policy)) {
    queues.meter.is_in_use = [this](std::size_t of) {
      return queues.count_on(of) || works.mention(queues.meter.name(of));
    };
    if (options.backfill.depth == 0) throw InvalidInput("the backfill depth must be at least 1");
    expect_valid(options.grace, "the grace period");
    expect_valid(options.repair_timeout, "the repair timeout");
    expect_valid(options.start_timeout.value_or(tick), "the start timeout");
    expect_valid(options.preemption.min_run_time, "the minimum run time");
    expect_valid(options.offers.timeout.value_or(tick), "the offer timeout");
    if (!(options.disruption.lost_hours_per_day.value_or(0) >= 0))
      throw InvalidInput("the disruption budget is negative or NaN");
    if (!options.lending) return;
    expect_valid(options.lending->history, "the length of the history of use");
    if (!options.lending->estimator || !options.lending->controller)
      throw InvalidInput("lending needs an estimator and a controller");
  }

  SchedulerOptions options;
  AnyOrder order;
  AnyPolicy policy;
  AnyPolicy indifferent{FirstFit{}};

  Cluster cluster;
  Timeline timeline{cluster};
  Loans loans;

  Matcher bare{timeline, loans, Window::Sight::bare, indifferent, options.levels};

  Queues queues{order.sharing()};
  Works works;
  SlotTable<JobId, Job> jobs;
  std::map<std::string, JobId> jobs_by_key;

  /// Runs that are below their minimum, and those below their maximum.
  std::set<Ticket> broken;
  std::set<Ticket> growing;
  std::set<Ticket> revocable;
  std::set<std::pair<Time, JobId>> alarms;
  /// Those with jobs in line. The order decides nothing.
  std::set<Work*> waiting_works;
  std::uint64_t submissions = 0;

  /// Rises whenever work that did not fit now might.
  std::uint64_t loosened = 1;
  /// Rises whenever a booking might move earlier.
  std::uint64_t slack = 1;
  /// Rises whenever a reservation comes or goes.
  std::uint64_t reservation_changes = 0;
  /// Counts calls to `decide`.
  std::uint64_t round = 1;

  Decisions decisions;
  std::deque<JobEvent> events;
  SchedulerCounters counters;
  /// From the host's code, where it could not be passed on. The next `decide` does that.
  std::exception_ptr held_back_exception;

  [[nodiscard]] Time now() const { return timeline.now(); }

  /// Room has come free before the plans counted on it.
  void note_windfall() {
    ++loosened;
    ++slack;
  }

  void tell(JobEvent::Kind kind, const Job& job, std::optional<Cause> cause = {}) {
    if (options.observer != nullptr && !job.claimant)
      events.push_back({kind, now(), job.run_id(), cause});
  }

  /// Counts an event as ignored unless its subject is live.
  bool heeds(bool is_live) {
    if (!is_live) ++counters.ignored;
    return is_live;
  }

  /// Enters a member's usage as used or as leaving. A revocable run is accounted apart.
  void book(const Job& job, Usage Account::*column, const Usage& usage, int sign) const {
    if (!job.run->is_revocable) return queues.book(*job.queue, column, usage, sign, now());
    if (column == &Account::used) queues.book(*job.queue, &Account::borrowed, usage, sign, now());
  }

  [[nodiscard]] bool may_borrow(const Queue& queue) const {
    return queue.borrows &&
           (queue.parent != nullptr ? may_borrow(*queue.parent) : options.lending.has_value());
  }

  [[nodiscard]] Time safe_until(const Job& job) const {
    if (job.run->is_revocable) return job.run->started;
    return job.run->started + job.terms.min_run_time.value_or(options.preemption.min_run_time);
  }

  /// The narrowest queue around this one that holds a reservation, if any. Queues with the same one
  /// see the same nodes.
  [[nodiscard]] const Queue* viewer_for(const Queue* queue) const {
    const std::vector<const Closure*>& all = timeline.closures();
    if (all.empty()) return nullptr;
    const auto holds = [&](const Closure* closure) { return closure->holder == queue; };
    while (queue != nullptr && std::none_of(all.begin(), all.end(), holds)) queue = queue->parent;
    return queue;
  }

  /// What the queue has free from now until then. Each viewer has an index of its own, or taking
  /// turns between queues would keep changing every reserved node.
  Matcher& present(const Queue* queue, Time until) {
    const Queue* viewer = viewer_for(queue);
    Matcher& matcher =
        present_
            .try_emplace(viewer, timeline, loans, Window::Sight::present, policy, options.levels)
            .first->second;
    matcher.window().aim(viewer, min_time, until);
    return matcher;
  }

  /// The job's fewest members, placed so that what they hold is `accepted`. That depends on the
  /// wish that is met and on the devices, so if the best place is not, every node is looked at.
  template <class Accepted>
  std::optional<Members> find_least(Matcher& matcher, const Job& job, const NodeMask* within,
                                    Accepted accepted) {
    const Matcher::Options least{.within = within, .least = true};
    std::optional<Members> members = matcher.find(*job.work, least);
    if (!members || accepted(usage_of(job, *members))) return members;
    const std::vector<Role>& roles = job.work->gang.roles;
    const auto is_too_much = [&](const Candidate& one) {
      Usage all;
      all.add(queues.meter.usage_of({one.resources(), one.device_requests()}, one.devices(),
                                    one.hardware()),
              static_cast<std::int64_t>(roles.size() == 1 ? roles[0].count : 1));
      return !accepted(all);
    };
    members = matcher.find_without(is_too_much, *job.work, least);
    return members && accepted(usage_of(job, *members)) ? std::move(members) : std::nullopt;
  }

  void set_alarm(Job& job, std::optional<Time> time) {
    if (job.alarm) alarms.erase({*job.alarm, job.id});
    job.alarm = time;
    if (time) alarms.insert({*time, job.id});
  }

  Usage usage_of(const Job& job, std::span<const Member> members) {
    Usage usage;
    for (const Member& member : members) {
      usage.add(queues.meter.usage_of(job.work->gang, member,
                                      cluster.node(member.placement.node).hardware()));
    }
    return usage;
  }

  /// Asks for another call no later than that.
  void call_by(Time time) {
    decisions.next_call = std::min(decisions.next_call.value_or(never), time);
  }

  /// Firm work waits no longer for a borrower than the scheduler's own grace period.
  [[nodiscard]] Duration grace_of(const Job& job) const {
    const Duration asked = job.terms.grace.value_or(options.grace);
    return job.run->is_revocable ? std::min(asked, options.grace) : asked;
  }

 private:
  std::map<const Queue*, Matcher> present_;
};

}  // namespace accelsched::detail
