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

  /// Whether it fits the nodes that no standing reservation keeps from the viewer, once everything
  /// has ended. Throws if the gang names an unknown network level.
  bool is_viable(Work& work, const Queue* viewer) {
    Work::Lore& lore = work.lore_for(viewer);
    if (lore.viable_as_of == version()) return lore.is_viable;
    std::optional<NodeMask> mask;
    for (const Closure* closure : books_.timeline.closures()) {
      if (!closure->is_standing || !Viewpoint{viewer}.is_shut_out_by(*closure)) continue;
      if (!mask) mask = NodeMask::all_but();
      for (const std::size_t slot : closure->slots) mask->forbid(books_.cluster.id_at(slot));
    }
    lore.is_viable =
        books_.bare.find(work, {.within = mask ? &*mask : nullptr, .least = true}).has_value();
    lore.viable_as_of = version();
    return lore.is_viable;
  }

  bool is_viable(const Job& job) {
    return is_viable(*job.work, books_.viewer_for(job.queue)) ||
           (job.terms.best_effort && books_.may_borrow(*job.queue) &&
            books_.bare.find(*job.work, {.least = true}));
  }

  /// Whether its quota would let it start somewhere if nothing else ran.
  bool suits_quota(const Job& job) {
    const auto is_within = [&](const Usage& usage) {
      return !books_.queues.breach(*job.queue, usage, Queues::Count::nothing);
    };
    return !books_.queues.binds(*job.queue) ||
           (is_within(job.work->demand) && books_.find_least(books_.bare, job, nullptr, is_within));
  }

  void enter(Job& job) {
    job.waiting_since = books_.now();
    job.phase = phase_of(job);
    resume(job);
  }

  /// For a job whose phase is set, as is that of one from a snapshot.
  void resume(Job& job) {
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
    job.phase = phase_of(job);
    file(job);
  }

  /// Puts parked jobs back in line if nodes or quotas have changed to suit them.
  void wake_parked(bool quotas_changed) {
    if (std::exchange(woken_as_of_, version()) == version() && !quotas_changed) return;
    std::vector<Ticket> woken;
    for (Work* work : with_parked_) {
      if (!books_.bare.find(*work, {.least = true})) continue;
      woken.insert(woken.end(), work->parked.begin(), work->parked.end());
    }
    for (const Ticket& ticket : woken) refile(*ticket.job);
  }

  /// The job must be in line. It takes over one `want` of each reclaim that it awaits.
  void hold(Job& job, std::unique_ptr<Hold> hold) {
    unfile(job);
    job.phase = Job::Phase::holding;
    job.hold = std::move(hold);
    file(job);
  }

  /// The job is in line, or has a drain already.
  void hold_for_drain(Job& job, Booking booking) {
    if (!job.hold) hold(job, std::make_unique<Hold>());
    set_hold(job, false);
    job.hold->is_drain = true;
    job.hold->ready_by = booking.start;
    job.hold->booking = std::move(booking);
    set_hold(job, true);
  }

  [[nodiscard]] const std::set<Ticket>& movers() const { return movers_; }

  void keep_landing(Job& job, Booking booking) {
    drop_landing(job);
    job.landing = std::make_unique<Booking>(std::move(booking));
    books_.timeline.add(*job.landing);
    movers_.insert(job.ticket);
  }

  void drop_landing(Job& job) {
    if (!job.landing) return;
    books_.timeline.remove(*job.landing);
    job.landing.reset();
    movers_.erase(job.ticket);
    books_.note_windfall();
  }

  /// Takes a job's hold off the timeline and its queue's account, or puts it back.
  void set_hold(Job& job, bool on) {
    if (std::exchange(job.hold->is_on, on) == on) return;
    on ? books_.timeline.add(job.hold->booking) : books_.timeline.remove(job.hold->booking);
    books_.queues.book(*job.queue, &Account::promised, job.hold->promised, on ? +1 : -1,
                       books_.now());
    ++books_.loosened;
  }

  /// Lets go of reclaims. The bookings may have counted on any that nothing else needs.
  void withdraw(std::span<const ReclaimId> reclaims) {
    for (const ReclaimId id : reclaims) {
      if (reclaims_.let_go(id)) planner_.forget_all();
    }
  }

  /// Gives up the room being made on a node that has changed.
  void drop_holds_on(std::size_t slot) {
    std::vector<JobId> jobs;
    for (const Timeline::Mark& mark : books_.timeline.marks(slot)) {
      if (mark.booking != nullptr) jobs.push_back(mark.booking->job);
    }
    for (const JobId id : jobs) {
      Job* job = books_.jobs.find(id);
      if (job != nullptr) drop_landing(*job);
      if (job != nullptr && job->hold) refile(*job);
    }
  }

 private:
  template <class>
  friend struct Stored;

  [[nodiscard]] std::uint64_t version() const {
    return books_.timeline.node_changes().now() + books_.reservation_changes;
  }

  Job::Phase phase_of(const Job& job) {
    if (job.terms.not_before > books_.now()) return Job::Phase::deferred;
    return is_viable(job) && suits_quota(job) ? Job::Phase::in_line : Job::Phase::parked;
  }

  void file(Job& job) {
    if (job.phase == Job::Phase::deferred) {
      books_.set_alarm(job, job.terms.not_before);
    } else if (job.phase == Job::Phase::in_line) {
      job.queue->line.insert(job.ticket);
      job.work->in_line.insert(job.ticket);
      books_.waiting_works.insert(job.work);
    } else if (job.phase == Job::Phase::parked) {
      job.work->parked.insert(job.ticket);
      with_parked_.insert(job.work);
    } else {
      holders_.insert(job.ticket);
      set_hold(job, true);
    }
  }

  void unfile(Job& job) {
    books_.set_alarm(job, std::nullopt);
    if (job.phase == Job::Phase::in_line) {
      planner_.forget(job);
      job.queue->line.erase(job.ticket);
      job.work->in_line.erase(job.ticket);
      if (job.work->in_line.empty()) books_.waiting_works.erase(job.work);
    } else if (job.phase == Job::Phase::parked) {
      job.work->parked.erase(job.ticket);
      if (job.work->parked.empty()) with_parked_.erase(job.work);
    } else if (job.phase == Job::Phase::holding) {
      set_hold(job, false);
      holders_.erase(job.ticket);
      ++books_.slack;
      withdraw(job.hold->awaits);
      job.hold.reset();
    }
  }

  Books& books_;
  Planner& planner_;
  Reclaims& reclaims_;
  std::set<Ticket> holders_;
  std::set<Ticket> movers_;
  std::set<Work*> with_parked_;  // the order decides nothing
  std::uint64_t woken_as_of_ = 0;
};

}  // namespace accelsched::detail
