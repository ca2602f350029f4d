#pragma once

#include <list>
#include <map>
#include <utility>

#include <accelsched/scheduling/detail/jobs/charging.hpp>
#include <accelsched/scheduling/detail/jobs/job.hpp>
#include <accelsched/scheduling/detail/timeline/timeline.hpp>

namespace accelsched::detail {

/// Tentative changes to the timeline and the queues' accounts, for asking "what if?". The
/// destructor undoes them all, and needs no memory. No run that they name may change meanwhile.
class Supposition {
 public:
  Supposition(Timeline& timeline, QueueTree& queues) : timeline_(timeline), queues_(queues) {}
  Supposition(const Supposition&) = delete;
  Supposition& operator=(const Supposition&) = delete;

  ~Supposition() {
    for (const Booking& booking : bookings_) timeline_.unbook(booking);
    while (!yielded_.empty()) suppose_kept(*yielded_.begin()->first);
    for (auto& [id, change] : changes_) {
      if ((change.departures > 0) != change.before.is_leaving)
        charge_as_leaving(change, change.before.is_leaving ? +1 : -1);
      timeline_.set_end(change.slot(), id, change.before.end, change.before.is_leaving);
    }
  }

  /// Supposes that this room is kept.
  void book(Booking booking) { timeline_.book(bookings_.emplace_back(std::move(booking))); }

  /// Supposes that a running member never ends.
  void suppose_endless(const Job& job, std::size_t member) {
    const Change& change = change_of(job, member);
    timeline_.set_end(change.slot(), change.before.id, never, change.before.is_leaving);
  }

  /// Supposes that a running member has not been asked back at all.
  void suppose_unasked(const Job& job, std::size_t member) {
    Change& change = change_of(job, member);
    change.end = job.planned_end();
    if (std::exchange(change.departures, 0) > 0) charge_as_leaving(change, -1);
    timeline_.set_end(change.slot(), change.before.id, change.end, false);
  }

  /// Supposes that kept room is given up, and any quota that the queue was `promised` with it.
  void suppose_yielded(const Queue& queue, const Booking& booking, const Usage* promised) {
    yielded_.emplace(&booking, Promise{&queue, promised});
    timeline_.set_yielded(booking, true);
    if (promised != nullptr) queues_.charge(queue, &Account::promised, *promised, -1);
  }

  void suppose_kept(const Booking& booking) {
    const auto [queue, promised] = yielded_.extract(&booking).mapped();
    timeline_.set_yielded(booking, false);
    if (promised != nullptr) queues_.charge(*queue, &Account::promised, *promised, +1);
  }

  /// Supposes that a running member has been asked back. Calls nest: it is leaving until each has
  /// been matched by `suppose_staying`, as has its real reclaim if it has one.
  void suppose_leaving(const Job& job, std::size_t member) {
    Change& change = change_of(job, member);
    if (change.departures == 0) show_as_leaving(change, true);
    ++change.departures;
  }

  void suppose_staying(const Job& job, std::size_t member) {
    Change& change = change_of(job, member);
    if (--change.departures == 0) show_as_leaving(change, false);
  }

 private:
  struct Promise {
    const Queue* queue;
    const Usage* usage;
  };

  struct Change {
    const Job* job = nullptr;
    std::size_t member = 0;
    RunningAllocation before{};
    int departures = 0;
    Time end = before.end;

    [[nodiscard]] std::size_t slot() const { return job->run->slot_of(member); }
  };

  Change& change_of(const Job& job, std::size_t member) {
    const AllocationId id = job.run->allocations[member].id;
    const auto [entry, is_new] = changes_.try_emplace(id);
    if (is_new) {
      const RunningAllocation& before = timeline_.running(job.run->slot_of(member), id);
      entry->second = {&job, member, before, before.is_leaving ? 1 : 0};
    }
    return entry->second;
  }

  void show_as_leaving(const Change& change, bool is_leaving) {
    charge_as_leaving(change, is_leaving ? +1 : -1);
    timeline_.set_end(change.slot(), change.before.id, change.end, is_leaving);
  }

  void charge_as_leaving(const Change& change, int sign) {
    const Job& job = *change.job;
    charge_member(queues_, job, &Account::leaving, job.run->allocations[change.member].usage, sign);
  }

  Timeline& timeline_;
  QueueTree& queues_;
  std::list<Booking> bookings_;
  std::map<const Booking*, Promise> yielded_;
  std::map<AllocationId, Change> changes_;
};

}  // namespace accelsched::detail
