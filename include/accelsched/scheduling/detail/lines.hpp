#pragma once

#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/planner.hpp>
#include <accelsched/scheduling/detail/reclaims.hpp>

namespace accelsched::detail {

/// Where each waiting job is: not yet due, parked because nothing that ends could let it start, in
/// its queue's line, or holding room that is being made for it.
class Lines {
 public:
  Lines(Books& books, Planner& planner, Reclaims& reclaims)
      : books_(books), planner_(planner), reclaims_(reclaims) {}

  [[nodiscard]] const std::set<Ticket>& holders() const { return holders_; }

  /// Throws if the gang names an unknown network level.
  bool is_viable(Work& work) {
    const ChangeLog::Cursor now = books_.timeline.node_changes().now();
    if (work.viable_as_of != now) {
      work.is_viable = books_.bare.find(work, {.least = true}).has_value();
      work.viable_as_of = now;
    }
    return work.is_viable;
  }

  [[nodiscard]] bool could_ever_start(const Job& job) {
    return is_viable(*job.work) &&
           !books_.queues.breach(*job.queue, job.work->demand, Queues::Count::nothing);
  }

  void enter(Job& job) {
    for (Queue* queue = job.queue; queue != nullptr; queue = queue->parent) ++queue->waiting;
    ++books_.counters.waiting;
    file(job);
  }

  void leave(Job& job) {
    unfile(job);
    for (Queue* queue = job.queue; queue != nullptr; queue = queue->parent) --queue->waiting;
    --books_.counters.waiting;
  }

  /// Moves the job to where it now belongs. Any room kept for it is given up.
  void refile(Job& job) {
    unfile(job);
    file(job);
  }

  /// Puts parked jobs back in line if nodes or quotas have changed to suit them.
  void wake_parked(bool quotas_changed) {
    const ChangeLog::Cursor now = books_.timeline.node_changes().now();
    if (std::exchange(woken_as_of_, now) == now && !quotas_changed) return;
    std::vector<Ticket> woken;
    for (Work* work : with_parked_) {
      if (is_viable(*work)) woken.insert(woken.end(), work->parked.begin(), work->parked.end());
    }
    for (const Ticket& ticket : woken) refile(*ticket.job);
  }

  /// The job must be in line. It takes over one `want` of each reclaim that it awaits.
  void hold(Job& job, std::unique_ptr<Hold> hold) {
    unfile(job);
    job.phase = Job::Phase::holding;
    job.hold = std::move(hold);
    holders_.insert(job.ticket);
    set_hold(job, true);
  }

  /// Takes a job's hold off the timeline and its queue's account, or puts it back.
  void set_hold(Job& job, bool on) {
    if (std::exchange(job.hold->is_on, on) == on) return;
    on ? books_.timeline.add(job.hold->booking) : books_.timeline.remove(job.hold->booking);
    books_.queues.book(*job.queue, &Account::promised, job.hold->promised, on ? +1 : -1,
                       books_.now());
    ++books_.loosened;
  }

  /// Gives up the room being made on a node that has changed.
  void drop_holds_on(std::size_t slot) {
    std::vector<JobId> jobs;
    for (const Timeline::Mark& mark : books_.timeline.marks(slot)) {
      if (mark.booking != nullptr) jobs.push_back(mark.booking->job);
    }
    for (const JobId id : jobs) refile(books_.jobs[id.slot]);
  }

 private:
  void file(Job& job) {
    if (job.terms.not_before > books_.now()) {
      job.phase = Job::Phase::deferred;
      books_.set_alarm(job, job.terms.not_before);
    } else if (could_ever_start(job)) {
      job.phase = Job::Phase::in_line;
      job.queue->line.insert(job.ticket);
    } else {
      job.phase = Job::Phase::parked;
      job.work->parked.insert(job.ticket);
      with_parked_.insert(job.work);
    }
  }

  void unfile(Job& job) {
    books_.set_alarm(job, std::nullopt);
    if (job.phase == Job::Phase::in_line) {
      planner_.forget(job);
      job.queue->line.erase(job.ticket);
    } else if (job.phase == Job::Phase::parked) {
      job.work->parked.erase(job.ticket);
      if (job.work->parked.empty()) with_parked_.erase(job.work);
    } else if (job.phase == Job::Phase::holding) {
      set_hold(job, false);
      holders_.erase(job.ticket);
      ++books_.slack;
      for (const ReclaimId id : job.hold->awaits) {
        if (reclaims_.let_go(id)) planner_.forget_all();
      }
      job.hold.reset();
    }
  }

  Books& books_;
  Planner& planner_;
  Reclaims& reclaims_;
  std::set<Ticket> holders_;
  std::set<Work*> with_parked_;  // the order decides nothing
  ChangeLog::Cursor woken_as_of_ = 0;
};

}  // namespace accelsched::detail
