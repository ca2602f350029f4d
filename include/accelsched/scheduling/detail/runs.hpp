#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/lender.hpp>
#include <accelsched/scheduling/detail/lines.hpp>

namespace accelsched::detail {

/// Starts, resizes and ends runs, keeping the ledger, the timeline and the accounts in step.
class Runs {
 public:
  /// Whether the host has to be told to stop the members.
  enum class Notice : bool { none, stop };

  Runs(Books& books, Lines& lines, Reclaims& reclaims, Lender& lender)
      : books_(books), lines_(lines), reclaims_(reclaims), lender_(lender) {}

  /// The members must have just been placed. A revocable run has `from_slack`, for each member.
  void start(Job& job, Members members,
             const std::optional<std::vector<Placement>>& from_slack = {}) {
    lines_.leave(job);
    job.phase = Job::Phase::running;
    ++job.attempts;
    job.run =
        std::make_unique<Run>(Run{.started = books_.now(), .is_revocable = from_slack.has_value()});
    count_as_running(job);
    ++books_.counters.started;
    add(job, std::move(members), from_slack.value_or(std::vector<Placement>{}));
    books_.tell(JobEvent::Kind::started, job);
  }

  /// For a run from a snapshot, whose members are in the ledger and on the timeline.
  void resume(Job& job) {
    count_as_running(job);
    for (const Holding& holding : job.run->holdings)
      books_.book(job, &Account::used, holding.usage, +1);
    reclaims_.retime(job);
    review(job);
  }

  void grow(Job& job, Members members) {
    add(job, std::move(members), {});
    books_.tell(JobEvent::Kind::grew, job);
  }

  /// The limit counts from now. Returns true if that moves the run's expected end.
  bool confirm(Job& job) {
    const bool is_late = job.run->started < books_.now();
    list_as_victim(job, false);
    job.run->started = books_.now();
    job.run->is_confirmed = true;
    list_as_victim(job, true);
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
    if (cause == Cause::defragmentation) ++job.times_drained;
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

  void retire(Job& job) {
    lines_.drop_landing(job);
    if (!job.terms.key.empty()) books_.jobs_by_key.erase(job.terms.key);
    --job.work->jobs;
    books_.works.let_go(*job.work);
    books_.jobs.erase(job.id);
  }

  /// Takes members from a run, and treats the job as it asks if they were lost.
  void lose(Job& job, std::vector<AllocationId> lost, Cause cause) {
    lost = with_peers(job, lost);
    if (job.terms.on_failure == OnFailure::carry_on) job.run->is_winding_down = true;
    const bool gives_up =
        job.terms.on_failure == OnFailure::give_up ||
        (job.terms.on_failure == OnFailure::carry_on && lost.size() == job.run->holdings.size()) ||
        (cause == Cause::failed && job.count_failure() == JobState::gone);
    if (gives_up || job.terms.on_failure == OnFailure::requeue ||
        lost.size() == job.run->holdings.size()) {
      return interrupt(job, cause, gives_up ? JobState::gone : job.state_after_stop(),
                       Notice::stop);
    }
    shrink(job, std::move(lost), cause, Notice::stop);
  }

  /// A member has ended, and nothing is to take its place.
  void dismiss(Job& job, AllocationId member) {
    if (job.run->holdings.size() == 1) return finish(job);
    job.run->is_winding_down = true;
    shrink(job, {member}, std::nullopt, Notice::none);
    for (const ReclaimId id : std::vector<ReclaimId>{job.run->reclaims}) {
      const std::vector<AllocationId>& named = reclaims_.find(id)->allocations;
      const auto is_held = [&](AllocationId each) { return books_.cluster.contains(each); };
      if (std::none_of(named.begin(), named.end(), is_held)) reclaims_.close(id);
    }
  }

  /// Leaves a member with part of what it holds. False if any of that is borrowed or lent.
  bool trim(Job& job, AllocationId id, Placement kept) {
    Run& run = *job.run;
    const auto holding = std::find_if(run.holdings.begin(), run.holdings.end(),
                                      [id](const Holding& each) { return each.allocation == id; });
    Placement& held =
        run.members[static_cast<std::size_t>(holding - run.holdings.begin())].placement;
    const Node& node = books_.cluster.node(held.node);
    expect_part_of(held, kept, node);
    const std::size_t slot = held.node.slot;
    if (run.is_revocable || lender_.has_lent(slot, id)) return false;
    held.resources = std::move(kept.resources);
    held.grants = std::move(kept.grants);
    static_cast<void>(books_.cluster.amend(id, held));  // less than before always fits
    lender_.discharge(slot, id);
    lender_.enrol(job, id);
    const auto book = [&](int sign) {
      books_.book(job, &Account::used, holding->usage, sign);
      if (holding->due) books_.book(job, &Account::leaving, holding->usage, sign);
    };
    book(-1);
    holding->usage = books_.queues.meter.usage_of(held, node.hardware());
    book(+1);
    reclaims_.retime(job);
    books_.note_windfall();
    return true;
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
  static void expect_part_of(const Placement& whole, const Placement& part, const Node& node) {
    NodeState held{.free = whole.resources};
    for (std::size_t device = 0; device < node.hardware().device_count(); ++device) {
      held.free_shares.push_back(whole.share_of(device));
    }
    const auto excess = conflict_on(node, held, part);
    if (!excess) return;
    const Shortfall& of = excess->shortfalls.front();
    throw InvalidInput("a member that holds " + to_string(of.best) + ' ' + of.resource +
                       " cannot keep " + to_string(of.needed));
  }

  /// An even role that loses a member gives up that node, so that it stays even.
  static std::vector<AllocationId> with_peers(const Job& job, std::vector<AllocationId> lost) {
    const Run& run = *job.run;
    std::sort(lost.begin(), lost.end());
    const auto is_lost = [&](std::size_t at) {
      return std::binary_search(lost.begin(), lost.end(), run.holdings[at].allocation);
    };
    std::set<std::pair<std::size_t, NodeId>> given_up;
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      const Member& member = run.members[at];
      if (is_lost(at) && job.work->gang.roles[member.role].is_even())
        given_up.emplace(member.role, member.placement.node);
    }
    std::vector<AllocationId> all;
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      if (is_lost(at) || given_up.contains({run.members[at].role, run.members[at].placement.node}))
        all.push_back(run.holdings[at].allocation);
    }
    return all;
  }

  /// A start that the host has not heard of yet would come after the stop.
  void unsend_start_of(AllocationId id) {
    for (Start& start : books_.decisions.starts) {
      const auto at = std::find(start.allocations.begin(), start.allocations.end(), id);
      if (at == start.allocations.end()) continue;
      start.members.erase(start.members.begin() + (at - start.allocations.begin()));
      start.allocations.erase(at);
    }
    std::erase_if(books_.decisions.starts,
                  [](const Start& start) { return start.members.empty(); });
  }

  void count_as_running(Job& job) {
    for (Queue* queue = job.queue; queue != nullptr; queue = queue->parent) ++queue->running;
    ++books_.counters.running;
    list_as_victim(job, true);
  }

  void list_as_victim(Job& job, bool is_listed) {
    std::set<Ticket>& list = job.run->is_revocable ? books_.revocable : job.queue->victims;
    if (!is_listed) list.erase(job.victim_ticket());
    if (is_listed && (job.terms.preemptible || job.run->is_revocable))
      list.insert(job.victim_ticket());
  }

  void review_size(Job& job) {
    const Gang& gang = job.work->gang;
    const std::vector<std::size_t> counts = count_by_role(gang, job.run->members);
    bool is_broken = false;
    bool has_room = false;
    for (std::size_t role = 0; role < counts.size() && !job.run->is_winding_down; ++role) {
      is_broken = is_broken || counts[role] < gang.roles[role].count;
      has_room = has_room || counts[role] < gang.roles[role].most();
    }
    std::optional<Time>& repair_by = job.run->repair_by;
    if (!is_broken) repair_by.reset();
    if (is_broken && !repair_by) repair_by = books_.now() + books_.options.repair_timeout;
    books_.broken.erase(job.ticket);
    books_.growing.erase(job.ticket);
    if (has_room && !job.run->is_revocable)
      (is_broken ? books_.broken : books_.growing).insert(job.ticket);
  }

  void add(Job& job, Members members, std::span<const Placement> from_slack) {
    Run& run = *job.run;
    Start start{.run = job.run_id(), .joins = !run.members.empty(), .revocable = run.is_revocable};
    for (const Member& member : members) {
      const Placement& placement = member.placement;
      // The members were placed together, which `commit` would take for staleness.
      const AllocationId id =
          run.is_revocable ? lender_.borrow(job, placement, from_slack[start.allocations.size()])
                           : *books_.cluster.adopt(placement, {owner_of(job.id)});
      Usage usage = books_.usage_of(job, {&member, 1});
      books_.book(job, &Account::used, usage, +1);
      books_.timeline.move_in(placement.node.slot, {id, &job, job.expected_end()});
      run.members.push_back(member);
      run.holdings.push_back({id, std::move(usage), books_.now()});
      start.allocations.push_back(id);
      if (!run.is_revocable) lender_.enrol(job, id);
    }
    run.changed_in = books_.round;
    start.members = std::move(members);
    books_.decisions.starts.push_back(std::move(start));
    review(job);
  }

  void release(Job& job, std::size_t at) {
    const Holding& holding = job.run->holdings[at];
    const std::size_t slot = job.run->members[at].placement.node.slot;
    if (job.run->changed_in == books_.round) unsend_start_of(holding.allocation);
    books_.timeline.move_out(slot, holding.allocation);
    books_.cluster.release(holding.allocation);
    lender_.discharge(slot, holding.allocation);
    books_.book(job, &Account::used, holding.usage, -1);
    if (holding.due) books_.book(job, &Account::leaving, holding.usage, -1);
  }

  /// Without a cause, the members leave of their own accord.
  void shrink(Job& job, std::vector<AllocationId> leaving, std::optional<Cause> cause,
              Notice notice) {
    Run& run = *job.run;
    std::sort(leaving.begin(), leaving.end());
    Stop stop{.run = job.run_id(), .leaves_job = JobState::running};
    if (cause) stop.cause = *cause;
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
    list_as_victim(job, false);
    books_.broken.erase(job.ticket);
    books_.growing.erase(job.ticket);
    books_.set_alarm(job, std::nullopt);
    for (Queue* queue = job.queue; queue != nullptr; queue = queue->parent) --queue->running;
    --books_.counters.running;
    job.run.reset();
  }

  Books& books_;
  Lines& lines_;
  Reclaims& reclaims_;
  Lender& lender_;
};

}  // namespace accelsched::detail
