#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/lines.hpp>

namespace accelsched::detail {

/// Starts, resizes and ends runs, keeping the ledger, the timeline and the accounts in step.
class Runs {
 public:
  /// Whether the host has to be told to stop the members.
  enum class Notice : bool { none, stop };

  Runs(Books& books, Lines& lines, Reclaims& reclaims)
      : books_(books), lines_(lines), reclaims_(reclaims) {}

  /// The members must have just been placed.
  void start(Job& job, Members members) {
    lines_.leave(job);
    job.phase = Job::Phase::running;
    ++job.attempts;
    job.run = std::make_unique<Run>(Run{.started = books_.now()});
    for (Queue* queue = job.queue; queue != nullptr; queue = queue->parent) ++queue->running;
    ++books_.counters.running;
    ++books_.counters.started;
    if (may_be_victim(job)) job.queue->victims.insert(job.victim_ticket());
    add(job, std::move(members));
    books_.tell(JobEvent::Kind::started, job);
  }

  void grow(Job& job, Members members) {
    add(job, std::move(members));
    books_.tell(JobEvent::Kind::grew, job);
  }

  /// The limit counts from now. Returns true if that moves the run's expected end.
  bool confirm(Job& job) {
    const bool is_late = job.run->started < books_.now();
    job.queue->victims.erase(job.victim_ticket());
    job.run->started = books_.now();
    job.run->is_confirmed = true;
    if (may_be_victim(job)) job.queue->victims.insert(job.victim_ticket());
    if (is_late) reclaims_.retime(job);
    review(job);
    return is_late && job.span;
  }

  void finish(Job& job) {
    end(job);
    ++books_.counters.finished;
    books_.tell(JobEvent::Kind::finished, job);
    retire(job);
  }

  /// Ends the run, and has the job wait again or be gone.
  void interrupt(Job& job, Cause cause, JobState next, Notice notice) {
    if (notice == Notice::stop) {
      Stop stop{.run = job.run_id(), .cause = cause, .leaves_job = next};
      for (const Holding& holding : job.run->holdings)
        stop.allocations.push_back(holding.allocation);
      books_.decisions.stops.push_back(std::move(stop));
    }
    end(job);
    if (next == JobState::gone) return abandon(job, cause);
    ++books_.counters.requeued;
    books_.tell(JobEvent::Kind::requeued, job, cause);
    lines_.enter(job);
  }

  /// For a job that is neither waiting nor running any more.
  void abandon(Job& job, Cause cause) {
    ++books_.counters.abandoned;
    books_.tell(JobEvent::Kind::abandoned, job, cause);
    retire(job);
  }

  /// Takes members from a run, and treats the job as it asks if they were lost.
  void lose(Job& job, std::vector<AllocationId> lost, Cause cause) {
    const bool gives_up = job.terms.on_failure == OnFailure::give_up ||
                          (cause == Cause::failed && job.count_failure() == JobState::gone);
    if (gives_up || job.terms.on_failure == OnFailure::requeue ||
        lost.size() == job.run->holdings.size()) {
      return interrupt(job, cause, gives_up ? JobState::gone : JobState::waiting, Notice::stop);
    }
    shrink(job, std::move(lost), cause, Notice::stop);
  }

  /// Takes back what an open reclaim names.
  void settle(ReclaimId id, Notice notice) {
    Reclaim reclaim = *reclaims_.find(id);
    Job& job = books_.jobs[reclaim.run.job.slot];
    const std::vector<Holding>& holdings = job.run->holdings;
    const auto is_named = [&](const Holding& holding) {
      return Reclaims::covers(reclaim, holding.allocation);
    };
    if (reclaim.whole || std::all_of(holdings.begin(), holdings.end(), is_named)) {
      return interrupt(job, reclaim.cause, job.state_after_stop(), notice);
    }
    reclaims_.close(id);
    shrink(job, std::move(reclaim.allocations), reclaim.cause, notice);
  }

  /// Files the run as broken or growing, and sets its alarm.
  void review(Job& job) {
    if (!job.work->is_task) review_size(job);
    const Time alarm = std::min({job.run->repair_by.value_or(never),
                                 job.start_deadline(books_.options.start_timeout),
                                 job.limit_deadline(books_.options.enforce_limits)});
    books_.set_alarm(job, alarm != never ? std::optional{alarm} : std::nullopt);
  }

 private:
  [[nodiscard]] bool may_be_victim(const Job& job) const {
    const Preemption& preemption = books_.options.preemption;
    return job.terms.preemptible && (preemption.for_priority || preemption.for_guarantees);
  }

  void review_size(Job& job) {
    const Gang& gang = job.work->gang;
    const std::vector<std::size_t> counts = count_by_role(gang, job.run->members);
    bool is_broken = false;
    bool has_room = false;
    for (std::size_t role = 0; role < counts.size(); ++role) {
      is_broken = is_broken || counts[role] < gang.roles[role].count;
      has_room = has_room || counts[role] < gang.roles[role].most();
    }
    std::optional<Time>& repair_by = job.run->repair_by;
    if (!is_broken) repair_by.reset();
    if (is_broken && !repair_by) repair_by = books_.now() + books_.options.repair_timeout;
    books_.broken.erase(job.ticket);
    books_.growing.erase(job.ticket);
    if (has_room) (is_broken ? books_.broken : books_.growing).insert(job.ticket);
  }

  void add(Job& job, Members members) {
    Run& run = *job.run;
    Start start{.run = job.run_id(), .joins = !run.members.empty()};
    const Terms terms{owner_of(job.id)};
    for (const Member& member : members) {
      const Placement& placement = member.placement;
      // The members were placed together, which `commit` would take for staleness.
      const AllocationId id = *books_.cluster.adopt(placement, terms);
      Usage usage = books_.usage_of(job, {&member, 1});
      books_.queues.book(*job.queue, &Account::used, usage, +1, books_.now());
      books_.timeline.move_in(placement.node.slot, {id, &job, job.expected_end()});
      run.members.push_back(member);
      run.holdings.push_back({id, std::move(usage), books_.now()});
      start.allocations.push_back(id);
    }
    run.changed_in = books_.round;
    start.members = std::move(members);
    books_.decisions.starts.push_back(std::move(start));
    review(job);
  }

  void release(Job& job, std::size_t at) {
    const Holding& holding = job.run->holdings[at];
    books_.timeline.move_out(job.run->members[at].placement.node.slot, holding.allocation);
    books_.cluster.release(holding.allocation);
    books_.queues.book(*job.queue, &Account::used, holding.usage, -1, books_.now());
    if (holding.due)
      books_.queues.book(*job.queue, &Account::leaving, holding.usage, -1, books_.now());
  }

  void shrink(Job& job, std::vector<AllocationId> leaving, Cause cause, Notice notice) {
    Run& run = *job.run;
    std::sort(leaving.begin(), leaving.end());
    Stop stop{.run = job.run_id(), .cause = cause, .leaves_job = JobState::running};
    std::size_t kept = 0;
    for (std::size_t at = 0; at < run.holdings.size(); ++at) {
      if (std::binary_search(leaving.begin(), leaving.end(), run.holdings[at].allocation)) {
        stop.allocations.push_back(run.holdings[at].allocation);
        release(job, at);
      } else if (kept++ != at) {
        run.members[kept - 1] = std::move(run.members[at]);
        run.holdings[kept - 1] = std::move(run.holdings[at]);
      }
    }
    if (stop.allocations.empty()) return;
    run.members.resize(kept);
    run.holdings.resize(kept);
    if (notice == Notice::stop) books_.decisions.stops.push_back(std::move(stop));
    books_.note_windfall();
    books_.tell(JobEvent::Kind::shrank, job, cause);
    review(job);
  }

  void end(Job& job) {
    Run& run = *job.run;
    while (!run.reclaims.empty()) reclaims_.close(run.reclaims.back());
    for (std::size_t at = 0; at < run.holdings.size(); ++at) release(job, at);
    ++books_.loosened;
    if (books_.now() != job.expected_end()) ++books_.slack;
    job.queue->victims.erase(job.victim_ticket());
    books_.broken.erase(job.ticket);
    books_.growing.erase(job.ticket);
    books_.set_alarm(job, std::nullopt);
    for (Queue* queue = job.queue; queue != nullptr; queue = queue->parent) --queue->running;
    --books_.counters.running;
    job.run.reset();
  }

  void retire(Job& job) {
    if (!job.terms.key.empty()) books_.jobs_by_key.erase(job.terms.key);
    --job.work->jobs;
    books_.works.let_go(*job.work);
    books_.jobs.erase(job.id);
  }

  Books& books_;
  Lines& lines_;
  Reclaims& reclaims_;
};

}  // namespace accelsched::detail
