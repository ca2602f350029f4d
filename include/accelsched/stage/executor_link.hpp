#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/scheduling/scheduler.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

namespace accelsched {

/// Gets an application's executors from a `Scheduler`, which other applications may share:
///
///     link.pass_up(now, application.decide(now));
///     link.pass_down(now, scheduler.decide(now));
///
/// Each executor is a job, and those that a barrier stage needs together are one gang. Both
/// schedulers must outlive the link.
class ExecutorLink {
 public:
  /// An executor that the host is to start. The application counts on it already.
  struct Grant {
    ExecutorId executor{};
    AllocationId allocation{};
  };

  /// `terms` are for every executor. One that is stopped is not requeued, but asked for afresh.
  ExecutorLink(Scheduler& scheduler, StageScheduler& application, JobTerms terms = {})
      : scheduler_(&scheduler), application_(&application), terms_(std::move(terms)) {
    if (!terms_.key.empty()) throw InvalidInput("executors cannot share a job key");
    terms_.on_failure = OnFailure::carry_on;
    terms_.max_retries = UINT32_MAX;
  }

  /// Asks for the application's driver, under the same terms. The job is the caller's to finish.
  JobId submit_driver(Time now) {
    return scheduler_->submit(now, application_->options().driver, terms_);
  }

  /// Tells the scheduler what the application gives back and asks for.
  void pass_up(Time now, const StageDecisions& decisions) {
    for (const ExecutorShrink& shrink : decisions.shrinks) trim(now, shrink);
    for (const ExecutorRelease& release : decisions.releases) {
      if (const auto allocation = allocations_.extract(release.executor)) {
        executors_.erase(allocation.mapped());
        scheduler_->member_finished(now, allocation.mapped());
      }
    }
    for (const ExecutorDemand& demand : decisions.demands) ask(now, demand);
  }

  /// Tells the application what it has gained and lost, and skips what concerns others. An executor
  /// that is asked back takes no new task.
  std::vector<Grant> pass_down(Time now, const Decisions& decisions) {
    for (const Stop& stop : decisions.stops) lose(now, stop);
    std::vector<Grant> grants;
    for (const Start& start : decisions.starts) welcome(now, start, grants);
    for (const Reclaim& reclaim : decisions.reclaims) {
      for (const AllocationId allocation : reclaim.allocations) {
        const auto found = executors_.find(allocation);
        if (found != executors_.end()) draining_.emplace(reclaim.id, found->second);
      }
    }
    update_drains(now);
    return grants;
  }

  /// Gives everything back, when the application is over.
  void close(Time now) {
    for (const auto& [job, request] : std::exchange(asked_, {})) scheduler_->cancel(now, job);
    for (const auto& [allocation, executor] : std::exchange(executors_, {})) {
      scheduler_->member_finished(now, allocation);
      application_->lose_executor(now, executor);
    }
    allocations_.clear();
    draining_.clear();
    waiting_.clear();
  }

 private:
  /// A fleet's jobs that have yet to start.
  struct Waiting {
    ResourceVector overhead{};
    JobId gang{};
    std::size_t gang_size = 0;
    /// The newest last.
    std::deque<JobId> singles{};
  };

  void ask(Time now, const ExecutorDemand& demand) {
    Waiting& waiting = waiting_[demand.fleet];
    waiting.overhead = demand.overhead;
    const auto submit = [&](std::size_t count) {
      const JobId job = scheduler_->submit_gang(now, gang_of(count, demand.container), terms_);
      asked_.emplace(job, demand.fleet);
      return job;
    };
    const auto withdraw = [&](JobId job) {
      asked_.erase(job);
      scheduler_->cancel(now, job);
    };
    const std::size_t gang_size = demand.together > 1 ? demand.together : 0;
    if (gang_size != waiting.gang_size) {
      if (waiting.gang_size != 0) withdraw(waiting.gang);
      if (gang_size != 0) waiting.gang = submit(gang_size);
      waiting.gang_size = gang_size;
    }
    std::deque<JobId>& singles = waiting.singles;
    for (; singles.size() > demand.missing - gang_size; singles.pop_back())
      withdraw(singles.back());
    while (singles.size() < demand.missing - gang_size) singles.push_back(submit(1));
  }

  void welcome(Time now, const Start& start, std::vector<Grant>& grants) {
    const auto asked = asked_.extract(start.run.job);
    if (!asked) return;
    Waiting& waiting = waiting_[asked.mapped()];
    if (start.run.job == waiting.gang) {
      waiting.gang_size = 0;
    } else {
      waiting.singles.erase(
          std::find(waiting.singles.begin(), waiting.singles.end(), start.run.job));
    }
    scheduler_->started(now, start.run);
    for (std::size_t at = 0; at < start.members.size(); ++at) {
      ExecutorSpec spec = spec_for(start.members[at].placement);
      spec.fleet = asked.mapped();
      spec.resources -= waiting.overhead;
      const ExecutorId executor = application_->add_executor(now, std::move(spec));
      executors_.emplace(start.allocations[at], executor);
      allocations_.emplace(executor, start.allocations[at]);
      grants.push_back({executor, start.allocations[at]});
    }
  }

  ExecutorSpec spec_for(const Placement& placement) {
    const Node& node = scheduler_->cluster().node(placement.node);
    ExecutorSpec spec{.name = std::to_string(++named_),
                      .host = node.name(),
                      .resources = placement.resources,
                      .labels = node.labels()};
    if (const auto rack = spec.labels.find("rack"); rack != spec.labels.end())
      spec.rack = rack->second;
    const DeviceLinks& links = node.hardware().links();
    const DeviceSet granted = placement.devices();
    const std::vector<std::size_t> positions(granted.begin(), DeviceSet::end());
    for (std::size_t a = 0; a < positions.size(); ++a) {
      spec.devices.push_back(node.device(positions[a]));
      if (positions[a] >= links.extent()) continue;
      if (const auto numa_node = links.numa_node(positions[a]))
        spec.links.set_numa_node(a, *numa_node);
      for (std::size_t b = 0; b < a; ++b) {
        spec.links.connect(a, b, links.between(positions[a], positions[b]));
      }
    }
    return spec;
  }

  void trim(Time now, const ExecutorShrink& shrink) {
    const auto found = allocations_.find(shrink.executor);
    const Cluster& cluster = scheduler_->cluster();
    if (found == allocations_.end() || !cluster.contains(found->second) ||
        !application_->executors().contains(as_node(shrink.executor))) {
      return;
    }
    const Node& executor = application_->executors().node(as_node(shrink.executor));
    const Node& node = cluster.node(cluster.allocation(found->second).placement.node);
    Placement kept{.resources = shrink.resources};
    for (std::size_t at = 0; at < shrink.shares.size(); ++at) {
      if (shrink.shares[at].is_zero()) continue;
      const Device device = executor.device(at);
      kept.grants.push_back({{*node.find_device(device.kind, device.address)}, shrink.shares[at]});
    }
    scheduler_->trim(now, found->second, std::move(kept));
  }

  void lose(Time now, const Stop& stop) {
    bool is_ours = false;
    for (const AllocationId allocation : stop.allocations) {
      const auto executor = executors_.extract(allocation);
      if (!executor) continue;
      allocations_.erase(executor.mapped());
      application_->lose_executor(now, executor.mapped());
      is_ours = true;
    }
    if (is_ours && stop.leaves_job == JobState::waiting) scheduler_->cancel(now, stop.run.job);
  }

  /// A reclaim may end without the executor, if it is withdrawn or declined.
  void update_drains(Time now) {
    std::erase_if(draining_, [&](const auto& entry) {
      if (scheduler_->reclaim(entry.first) != nullptr) return false;
      application_->set_draining(now, entry.second, false);
      return true;
    });
    for (const auto& entry : draining_) application_->set_draining(now, entry.second, true);
  }

  Scheduler* scheduler_;
  StageScheduler* application_;
  JobTerms terms_;
  std::uint64_t named_ = 0;
  std::map<FleetId, Waiting> waiting_;
  std::map<JobId, FleetId> asked_;
  std::map<AllocationId, ExecutorId> executors_;
  std::map<ExecutorId, AllocationId> allocations_;
  std::multimap<ReclaimId, ExecutorId> draining_;
};

}  // namespace accelsched
