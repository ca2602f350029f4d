#pragma once

#include <algorithm>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/link/executor_requests.hpp>
#include <accelsched/stage/detail/link/stall_board.hpp>
#include <accelsched/stage/detail/link/translate.hpp>
#include <accelsched/stage/executor_link.hpp>

namespace accelsched {

/// Pairs each executor with its allocation in the scheduler, and keeps the two in step.
class ExecutorLink::Impl {
 public:
  Impl(Scheduler& scheduler, StageScheduler& application, JobTerms terms)
      : scheduler_(&scheduler),
        application_(&application),
        terms_(std::move(terms)),
        requests_(scheduler, terms_),
        stalls_(scheduler) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  /// Nobody has said that the executors have stopped, so their jobs are cancelled, which has the
  /// scheduler's host kill them.
  ~Impl() {
    if (detail::is_moved_from(*scheduler_)) return;
    try {
      stalls_.post({});
      for (const auto& [executor, lease] : leases_) {
        if (scheduler_->state(lease.run.job) != JobState::gone)
          scheduler_->cancel(now_, lease.run.job);
      }
      requests_.withdraw_all(now_);
      if (!Port::is_moved_from(*application_)) close(now_);
    } catch (const std::exception&) {
      // A scheduler that takes no calls reports the cause at its host's next one.
    }
  }

  JobId submit_driver(Time now) {
    return driver_ = scheduler_->submit(now, application_->options().driver, terms_);
  }

  void pass_up(Time now, const StageDecisions& decisions) {
    now_ = now;
    is_settled_ = true;
    for (const ExecutorDemand& demand : decisions.demands) requests_.set_demand(demand);
    for (const ExecutorShrink& shrink : decisions.shrinks) {
      const auto lease = leases_.find(shrink.executor);
      if (lease != leases_.end()) lease->second.pending_shrink = shrink;
    }
    reconcile(now);
    for (const ExecutorShrink& shrink : decisions.shrinks) review(now, shrink.executor);
    requests_.submit_all(
        now, [&](FleetId fleet) { return Port::has_ordinary_backlog(*application_, fleet); });
  }

  std::vector<Grant> pass_down(Time now, const Decisions& decisions) {
    now_ = now;
    reconcile(now);
    std::vector<Grant> grants;
    for (const Start& start : decisions.starts) {
      if (requests_.has(start.run.job)) add_executors(now, start, grants);
    }
    for (const Reclaim& reclaim : decisions.reclaims) {
      for (const AllocationId allocation : reclaim.allocations) {
        const auto found = executors_.find(allocation);
        if (found == executors_.end()) continue;
        draining_.emplace(reclaim.id, found->second);
        is_settled_ = false;
      }
    }
    update_drains(now);
    watch_for_deadlock(now);
    return grants;
  }

  [[nodiscard]] bool is_settled() const { return is_settled_; }

  void close(Time now) {
    stalls_.post({});
    requests_.withdraw_all(now);
    while (!leases_.empty()) end(now, leases_.begin());
    draining_.clear();
  }

 private:
  using Port = detail::stages::LinkPort;

  /// What an executor is in the scheduler.
  struct Lease {
    AllocationId allocation{};
    RunId run{};
    std::size_t node_slot = 0;
    /// A shrink that the scheduler has yet to accept. It refuses while the allocation's unused
    /// part is lent to another job.
    std::optional<ExecutorShrink> pending_shrink{};
  };
  using Leases = std::map<ExecutorId, Lease>;

  void add_executors(Time now, const Start& start, std::vector<Grant>& grants) {
    is_settled_ = false;
    const auto is_held = [&](AllocationId id) { return scheduler_->cluster().contains(id); };
    if (!std::all_of(start.allocations.begin(), start.allocations.end(), is_held)) {
      scheduler_->cancel(now,
                         start.run.job);  // part of it has gone already, so it is asked for afresh
      return;
    }
    const ExecutorDemand& demand = requests_.note_started(start.run.job);
    scheduler_->started(now, start.run);
    for (std::size_t at = 0; at < start.members.size(); ++at) {
      const Placement& placement = start.members[at].placement;
      ExecutorSpec spec =
          detail::stages::executor_on(scheduler_->cluster().node(placement.node), placement);
      spec.name = unused_name();
      spec.fleet = demand.fleet;
      spec.resources -= demand.overhead;
      const ExecutorId executor = application_->add_executor(now, std::move(spec));
      leases_.emplace(executor, Lease{start.allocations[at], start.run, placement.node.slot});
      executors_.emplace(start.allocations[at], executor);
      on_node_[placement.node.slot].push_back(executor);
      grants.push_back({executor, start.allocations[at]});
    }
  }

  /// The next number that names no executor. The host, or another link, may have added some too.
  std::string unused_name() {
    std::string name = std::to_string(++named_);
    while (application_->executors().find_node(name)) name = std::to_string(++named_);
    return name;
  }

  /// Reviews the executors that have changed on either side. It reads the two clusters' change
  /// logs, since not every end comes with a decision.
  void reconcile(Time now) {
    std::vector<ExecutorId> changed;
    nodes_seen_ = scheduler_->cluster().visit_changes(nodes_seen_, [&](std::size_t slot) {
      const auto there = on_node_.find(slot);
      if (there == on_node_.end()) return;
      changed.insert(changed.end(), there->second.begin(), there->second.end());
    });
    executors_seen_ = application_->executors().visit_changes(executors_seen_, [&](auto slot) {
      for (auto lease = leases_.lower_bound({static_cast<std::uint32_t>(slot), 0});
           lease != leases_.end() && lease->first.slot == slot; ++lease) {
        if (!is_alive(lease->first)) changed.push_back(lease->first);
      }
    });
    for (const ExecutorId executor : changed) review(now, executor);
  }

  [[nodiscard]] bool is_alive(ExecutorId executor) const {
    return application_->executors().contains(as_node(executor));
  }

  /// Ends the lease if either side has let go of the executor, and otherwise retries its shrink.
  void review(Time now, ExecutorId executor) {
    const auto found = leases_.find(executor);
    if (found == leases_.end()) return;
    Lease& lease = found->second;
    if (!is_alive(executor) || !scheduler_->cluster().contains(lease.allocation)) {
      return end(now, found);
    }
    if (!lease.pending_shrink || !scheduler_->trim(now, lease.allocation, kept_of(lease))) return;
    lease.pending_shrink.reset();
    is_settled_ = false;
  }

  [[nodiscard]] Placement kept_of(const Lease& lease) const {
    return detail::stages::placement_after(
        *lease.pending_shrink,
        application_->executors().node(as_node(lease.pending_shrink->executor)),
        *scheduler_->cluster().node_at(lease.node_slot));
  }

  void end(Time now, Leases::iterator found) {
    is_settled_ = false;
    const auto& [executor, lease] = *found;
    if (scheduler_->cluster().contains(lease.allocation)) {
      scheduler_->member_finished(now, lease.allocation);
    }
    // A run that was stopped is requeued, and may even have started again.
    const JobId job = lease.run.job;
    if (scheduler_->state(job) != JobState::gone && scheduler_->run_of(job) != lease.run) {
      scheduler_->cancel(now, job);
    }
    application_->lose_executor(now, executor);
    executors_.erase(lease.allocation);
    std::erase(on_node_[lease.node_slot], executor);
    leases_.erase(found);
  }

  /// Drains the executors that are being reclaimed, and stops once a reclaim is over: if it was
  /// withdrawn or declined, the executor is still there.
  void update_drains(Time now) {
    std::erase_if(draining_, [&](const auto& entry) {
      if (scheduler_->reclaim(entry.first) != nullptr) return false;
      Port::set_draining(*application_, now, entry.second, false);
      is_settled_ = false;
      return true;
    });
    for (const auto& entry : draining_) Port::set_draining(*application_, now, entry.second, true);
  }

  /// Executors that hold output stay until it has been read, and can be just what keeps the
  /// readers' executors, or another application's, from starting.
  void watch_for_deadlock(Time now) {
    const std::optional<FleetId> fleet =
        is_settled_ ? Port::stalled_on(*application_) : std::nullopt;
    const std::optional<JobId> request = fleet ? requests_.first_for(*fleet) : std::nullopt;
    if (!request) return static_cast<void>(stalls_.post({}));
    std::set<JobId> jobs;
    for (const auto& entry : leases_) jobs.insert(entry.second.run.job);
    if (scheduler_->state(driver_) == JobState::running) jobs.insert(driver_);
    // The links before this one have yet to see what it posts.
    if (stalls_.post(std::move(jobs)) && stalls_.has_others()) is_settled_ = false;
    if (leases_.empty() || !stalls_.is_deadlocked(*request, terms_.queue)) return;
    if (!Port::break_deadlock(*application_, now, stalls_.has_others())) return;
    stalls_.post({});
    is_settled_ = false;
  }

  Scheduler* scheduler_;
  StageScheduler* application_;
  JobTerms terms_;
  detail::stages::ExecutorRequests requests_;
  detail::stages::StallBoard stalls_;
  JobId driver_{};
  bool is_settled_ = true;
  /// The time of the last round.
  Time now_{};
  /// The last number that an executor was named by.
  std::uint64_t named_ = 0;
  Leases leases_;
  std::map<AllocationId, ExecutorId> executors_;
  /// By the slot of the scheduler's node.
  std::map<std::size_t, std::vector<ExecutorId>> on_node_;
  std::multimap<ReclaimId, ExecutorId> draining_;
  Cluster::Cursor nodes_seen_ = 0;
  Cluster::Cursor executors_seen_ = 0;
};

ACCELSCHED_INLINE ExecutorLink::ExecutorLink(Scheduler& scheduler, StageScheduler& application,
                                             JobTerms terms)
    : impl_(std::make_unique<Impl>(scheduler, application, std::move(terms))) {}

ACCELSCHED_INLINE ExecutorLink::ExecutorLink(ExecutorLink&& other) noexcept = default;
ACCELSCHED_INLINE ExecutorLink& ExecutorLink::operator=(ExecutorLink&& other) noexcept = default;
ACCELSCHED_INLINE ExecutorLink::~ExecutorLink() = default;

ACCELSCHED_INLINE JobId ExecutorLink::submit_driver(Time now) { return impl_->submit_driver(now); }

ACCELSCHED_INLINE void ExecutorLink::pass_up(Time now, const StageDecisions& decisions) {
  impl_->pass_up(now, decisions);
}

ACCELSCHED_INLINE std::vector<ExecutorLink::Grant> ExecutorLink::pass_down(
    Time now, const Decisions& decisions) {
  return impl_->pass_down(now, decisions);
}

ACCELSCHED_INLINE bool ExecutorLink::is_settled() const { return impl_->is_settled(); }

ACCELSCHED_INLINE void ExecutorLink::close(Time now) { impl_->close(now); }

}  // namespace accelsched
