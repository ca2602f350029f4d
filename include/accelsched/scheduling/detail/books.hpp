#pragma once

#include <deque>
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
    if (options.backfill.depth == 0) throw InvalidInput("the backfill depth must be at least 1");
    expect_valid(options.grace, "the grace period");
    expect_valid(options.repair_timeout, "the repair timeout");
    expect_valid(options.start_timeout.value_or(tick), "the start timeout");
    expect_valid(options.preemption.min_run_time, "the minimum run time");
  }

  SchedulerOptions options;
  AnyOrder order;
  AnyPolicy policy;
  AnyPolicy indifferent{FirstFit{}};

  Cluster cluster;
  Timeline timeline{cluster};
  Matcher present{timeline, Window::Sight::present, policy, options.levels};
  Matcher bare{timeline, Window::Sight::bare, indifferent, options.levels};

  Queues queues{order.sharing()};
  Works works;
  SlotTable<JobId, Job> jobs;
  std::map<std::string, JobId> jobs_by_key;

  /// Runs that are below their minimum, and those below their maximum.
  std::set<Ticket> broken;
  std::set<Ticket> growing;
  std::set<std::pair<Time, JobId>> alarms;

  /// Rises whenever work that did not fit now might.
  std::uint64_t loosened = 1;
  /// Rises whenever a booking might move earlier.
  std::uint64_t slack = 1;
  /// Counts calls to `decide`.
  std::uint64_t round = 1;

  Decisions decisions;
  std::deque<JobEvent> events;
  Counters counters;

  [[nodiscard]] Time now() const { return timeline.now(); }

  void advance_to(Time time) {
    expect_valid(time, "the time");
    timeline.advance_to(time);
  }

  /// Room has come free before the plans counted on it.
  void note_windfall() {
    ++loosened;
    ++slack;
  }

  void tell(JobEvent::Kind kind, const Job& job, std::optional<Cause> cause = {}) {
    if (options.observer != nullptr) events.push_back({kind, now(), job.run_id(), cause});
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

  [[nodiscard]] Duration grace_of(const Job& job) const {
    return job.terms.grace.value_or(options.grace);
  }
};

}  // namespace accelsched::detail
