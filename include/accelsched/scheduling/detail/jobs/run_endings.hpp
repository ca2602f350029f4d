#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/jobs/dependencies.hpp>
#include <accelsched/scheduling/detail/jobs/stops.hpp>

namespace accelsched::detail {

/// Decides what becomes of a job when its run ends or loses members: whether it goes on, waits
/// again or is gone. `JobTerms::on_failure` and `max_retries` take effect here.
class RunEndings {
 public:
  struct Parts {
    const Clock& clock;
    const Cluster& cluster;
    JobTable& jobs;
    Dependencies& dependencies;
    PendingJobs& pending;
    RunningJobs& running;
    Stops& stops;
    Reclaims& reclaims;
    Migrations& migrations;
    Outbox& outbox;
  };

  explicit RunEndings(Parts parts) : parts_(parts) {}

  /// The run has succeeded. If it has been told to stop for good, that stands.
  void finish(Job& job) {
    if (job.is_stopping_for_good()) return stop(job, job.run->stopping->cause, Notice::none);
    parts_.running.end(job);
    parts_.outbox.emit(JobEvent::Kind::finished, job);
    parts_.migrations.drop_target(job);
    const std::set<JobId> dependants = parts_.dependencies.end(job, {now()});
    parts_.jobs.erase_finished(job);
    for (const JobId id : dependants) {
      Job& next = parts_.jobs[id];
      if (--next.unmet_dependencies == 0) parts_.pending.enqueue(next);
    }
  }

  /// The job is gone, whether it was waiting or running.
  void cancel(Job& job) {
    if (job.run) return interrupt(job, Cause::cancelled, JobState::gone, Notice::stop);
    parts_.pending.dequeue(job);
    abandon(job, Cause::cancelled);
  }

  /// For a new job that is to run after one that has failed already.
  void abandon_dependant(Job& job) {
    parts_.pending.dequeue(job);
    parts_.outbox.send_abandoned(job.id);
    abandon(job, Cause::dependency);
  }

  /// The whole run has failed. That uses up one retry, unless it had been asked to leave: a process
  /// that is told to stop often exits with an error.
  void fail(Job& job, Cause cause, Notice notice) {
    if (job.run->stopping) return stop(job, cause, Notice::none);
    note_failed_nodes(job, job.run->members);
    if (const Reclaim* asked = cause == Cause::failed ? whole_reclaim_of(job) : nullptr)
      return stop(job, asked->cause, notice);
    interrupt(job, cause, count_failure(job), notice);
  }

  /// The whole run stops through no fault of its own.
  void stop(Job& job, Cause cause, Notice notice, std::span<const AllocationId> dead = {}) {
    interrupt(job, cause, job.state_after_stop(), notice, dead);
  }

  /// Members have failed, or are lost with their node or device.
  void lose_members(Job& job, std::vector<AllocationId> lost, Cause cause) {
    // A process may outlive its device.
    const std::vector<AllocationId> dead =
        cause == Cause::device_failed ? std::vector<AllocationId>{} : lost;
    if (job.run->stopping || job.is_foreign || has_succeeded(job))
      return forget_members(job, dead, cause);
    if (cause != Cause::node_lost) note_failed_nodes(job, members_of(*job.run, lost));
    const bool was_asked_to_leave = cause == Cause::failed && is_reclaimed(job, lost.front());
    lost = with_node_peers(job, lost);
    const OnFailure wish = job.terms.on_failure;
    const bool loses_all = parts_.stops.would_leave_none(job, lost);
    if (wish == OnFailure::carry_on) RunningJobs::wind_down(job);
    if (was_asked_to_leave) return let_leave(job, std::move(lost), dead);
    const bool gives_up = wish == OnFailure::give_up ||
                          (wish == OnFailure::carry_on && loses_all) ||
                          (cause == Cause::failed && count_failure(job) == JobState::gone);
    if (gives_up) return interrupt(job, cause, JobState::gone, Notice::stop, dead);
    if (wish == OnFailure::requeue || loses_all) return stop(job, cause, Notice::stop, dead);
    parts_.stops.stop_members(job, std::move(lost), cause, dead);
  }

  /// One member has succeeded, and nothing is to take its place.
  void finish_member(Job& job, AllocationId member) {
    if (job.run->stopping) return forget_members(job, {member}, job.run->stopping->cause);
    if (job.run->allocations.size() == 1) return finish(job);
    RunningJobs::wind_down(job);
    parts_.stops.remove(job, {member}, std::nullopt);
  }

  /// The host could not launch these members of the run; if there are none, any of them.
  void take_back(Job& job, std::vector<AllocationId> members) {
    Run& run = *job.run;
    if (members.empty()) {
      for (const MemberAllocation& held : run.allocations) members.push_back(held.id);
    }
    std::ranges::sort(members);
    members.erase(std::unique(members.begin(), members.end()), members.end());
    if (run.stopping || job.is_foreign || has_succeeded(job))
      return forget_members(job, members, Cause::taken_back);
    note_failed_nodes(job, members_of(run, members));
    pause(job);
    if (members.size() == run.members.size()) return stop(job, Cause::taken_back, Notice::none);
    std::vector<AllocationId> leaving = with_node_peers(job, members);
    const bool goes_on =
        job.terms.on_failure == OnFailure::repair || keeps_minimum_without(job, leaving);
    if (!goes_on || parts_.stops.would_leave_none(job, leaving))
      return stop(job, Cause::taken_back, Notice::stop, members);
    parts_.stops.stop_members(job, std::move(leaving), Cause::taken_back, members);
  }

  /// Takes back what an open reclaim names.
  void carry_out(ReclaimId id, Notice notice) {
    Reclaim reclaim = *parts_.reclaims.find(id);
    Job& job = parts_.jobs[reclaim.run.job];
    if (notice == Notice::none) {
      const std::vector<AllocationId> gone = members_still_in(job, reclaim);
      if (reclaim.whole || gone.size() == job.run->members.size())
        return has_succeeded(job) ? finish(job) : stop(job, reclaim.cause, notice);
      if (!job.run->stopping && !has_succeeded(job) && parts_.stops.would_leave_none(job, gone))
        return stop(job, reclaim.cause, Notice::stop, gone);
      parts_.stops.remove(job, std::move(reclaim.allocations), reclaim.cause);
      return;
    }
    if (!job.run->stopping && !has_succeeded(job)) {
      reclaim.whole || parts_.stops.would_leave_none(job, reclaim.allocations)
          ? stop(job, reclaim.cause, notice)
          : parts_.stops.stop_members(job, std::move(reclaim.allocations), reclaim.cause, {});
    }
    if (parts_.reclaims.find(id) != nullptr) parts_.reclaims.note_stopping(id);
  }

  /// The whole run stops, and leaves the job in that state.
  void interrupt(Job& job, Cause cause, JobState next, Notice notice,
                 std::span<const AllocationId> dead = {}) {
    if (notice == Notice::stop) {
      if (!parts_.stops.stop_run(job, cause, next, dead)) return;
    } else if (job.run->stopping) {
      cause = job.run->stopping->cause;
      next = job.run->stopping->next;
    }
    parts_.running.end(job);
    if (next == JobState::gone) return abandon(job, cause);
    count_stop(job, cause);
    if (cause != Cause::taken_back) job.times_taken_back = 0;
    parts_.outbox.emit(JobEvent::Kind::requeued, job, cause);
    parts_.pending.enqueue(job);
  }

 private:
  [[nodiscard]] Time now() const { return parts_.clock.now(); }

  /// Whether its last live member has finished, and it waits only for stopped ones to be confirmed.
  [[nodiscard]] bool has_succeeded(const Job& job) const {
    return job.run->is_winding_down && !job.run->stopping && parts_.stops.would_leave_none(job, {});
  }

  static std::vector<AllocationId> members_still_in(const Job& job, const Reclaim& reclaim) {
    std::vector<AllocationId> ids;
    for (const MemberAllocation& held : job.run->allocations) {
      if (Reclaims::names(reclaim, held.id)) ids.push_back(held.id);
    }
    return ids;
  }

  /// For members whose going has no consequence: they have been told to stop, or are not ours.
  void forget_members(Job& job, std::vector<AllocationId> gone, Cause cause) {
    if (gone.size() == job.run->members.size())
      return has_succeeded(job) ? finish(job) : stop(job, cause, Notice::none);
    parts_.stops.remove(job, std::move(gone), cause);
  }

  /// The first start that is taken back is tried again at once. After that the pause doubles, or a
  /// host that can start the job nowhere would be asked to without end.
  void pause(Job& job) const {
    constexpr Duration shortest = std::chrono::seconds{1};
    constexpr std::uint32_t most_doublings = 8;
    job.times_taken_back = std::min(job.times_taken_back + 1, most_doublings + 2);
    if (job.times_taken_back > 1)
      job.paused_until = now() + shortest * (std::int64_t{1} << (job.times_taken_back - 2));
  }

  static bool keeps_minimum_without(const Job& job, std::span<const AllocationId> leaving) {
    std::vector<AllocationId> staying;
    for (const MemberAllocation& held : job.run->allocations) {
      if (std::ranges::find(leaving, held.id) == leaving.end()) staying.push_back(held.id);
    }
    const std::vector<std::size_t> counts =
        count_in_whole_segments(job.gang(), members_of(*job.run, staying));
    return std::ranges::equal(job.gang().roles, counts, std::less_equal{}, &Role::count);
  }

  /// The oldest open reclaim of the whole run, or null.
  [[nodiscard]] const Reclaim* whole_reclaim_of(const Job& job) const {
    for (const ReclaimId id : job.run->reclaims) {
      if (const Reclaim* open = parts_.reclaims.find(id); open->whole) return open;
    }
    return nullptr;
  }

  [[nodiscard]] bool is_reclaimed(const Job& job, AllocationId member) const {
    return std::ranges::any_of(job.run->reclaims, [&](ReclaimId id) {
      const Reclaim& open = *parts_.reclaims.find(id);
      return open.whole || Reclaims::names(open, member);
    });
  }

  /// Members that were asked to leave have failed, which is not held against the job.
  void let_leave(Job& job, std::vector<AllocationId> leaving, std::span<const AllocationId> dead) {
    const Reclaim* whole = whole_reclaim_of(job);
    const OnFailure wish = job.terms.on_failure;
    const bool can_go_on =
        whole == nullptr || wish == OnFailure::repair || wish == OnFailure::carry_on;
    if (can_go_on && !parts_.stops.would_leave_none(job, leaving))
      return parts_.stops.stop_members(job, std::move(leaving), Cause::failed, dead);
    if (whole != nullptr) count_stop(job, whole->cause);
    stop(job, Cause::failed, Notice::stop, dead);
  }

  static void count_stop(Job& job, Cause cause) {
    if (cause == Cause::defragmentation) ++job.times_drained;
    if (cause == Cause::trial) ++job.times_stopped_on_trial;
    if (cause == Cause::priority || cause == Cause::guarantee || cause == Cause::fair_share ||
        cause == Cause::revoked || cause == Cause::trial)
      ++job.times_preempted;
  }

  static Members members_of(const Run& run, std::span<const AllocationId> ids) {
    const std::set<AllocationId> wanted(ids.begin(), ids.end());
    Members members;
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      if (wanted.contains(run.allocations[at].id)) members.push_back(run.members[at]);
    }
    return members;
  }

  void note_failed_nodes(Job& job, std::span<const Member> members) const {
    std::set<NodeId> nodes;
    for (const Member& member : members) nodes.insert(member.placement.node);
    std::erase_if(job.failed_nodes, [&](NodeId node) {
      return nodes.contains(node) || !parts_.cluster.contains(node);
    });
    job.failed_nodes.insert(job.failed_nodes.end(), nodes.begin(), nodes.end());
  }

  /// Uses up one retry, and returns the state that this leaves the job in.
  static JobState count_failure(Job& job) {
    const bool is_last =
        ++job.failures > job.terms.max_retries || job.terms.on_failure == OnFailure::give_up;
    return is_last ? JobState::gone : job.state_after_stop();
  }

  /// The job must be `in_transit`. Every job that depends on it, however indirectly, goes too.
  void abandon(Job& first, Cause cause) {
    std::vector<JobId> doomed{first.id};
    for (std::size_t at = 0; at < doomed.size(); ++at) {
      Job* job = parts_.jobs.find(doomed[at]);
      if (job == nullptr) continue;
      if (at != 0) {
        cause = Cause::dependency;
        parts_.pending.dequeue(*job);
        parts_.outbox.send_abandoned(job->id);
      }
      parts_.outbox.emit(JobEvent::Kind::abandoned, *job, cause);
      parts_.migrations.drop_target(*job);
      const std::set<JobId> dependants = parts_.dependencies.end(*job, {now(), cause});
      doomed.insert(doomed.end(), dependants.begin(), dependants.end());
      parts_.jobs.erase(*job);
    }
  }

  /// A role with the same number of members on each node cannot keep fewer on one. So losing one of
  /// its members also stops its other members on that node.
  static std::vector<AllocationId> with_node_peers(const Job& job, std::vector<AllocationId> lost) {
    const Run& run = *job.run;
    std::sort(lost.begin(), lost.end());
    const auto is_lost = [&](std::size_t at) {
      return std::binary_search(lost.begin(), lost.end(), run.allocations[at].id);
    };
    std::set<std::pair<std::size_t, NodeId>> given_up;
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      const Member& member = run.members[at];
      if (is_lost(at) && job.gang().roles[member.role].is_even())
        given_up.emplace(member.role, member.placement.node);
    }
    std::vector<AllocationId> all;
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      if (is_lost(at) || given_up.contains({run.members[at].role, run.members[at].placement.node}))
        all.push_back(run.allocations[at].id);
    }
    return all;
  }

  Parts parts_;
};

}  // namespace accelsched::detail
