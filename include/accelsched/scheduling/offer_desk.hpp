#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reception.hpp>

namespace accelsched {

/// The calls of two-level scheduling, from `Scheduler::offers`. Offers and their rescinding come
/// with the scheduler's `Decisions`. As there, a call about something that is over returns false.
class OfferDesk {
 public:
  FrameworkId add_framework(FrameworkSpec spec) {
    return reception_->make(detail::calls::AddFramework{std::move(spec)});
  }

  /// Its offers are rescinded, and its tasks run on.
  bool remove_framework(FrameworkId id) {
    return reception_->make(detail::calls::RemoveFramework{id});
  }

  /// No more offers until `revive`, which also lifts the framework's refusals.
  bool suppress(FrameworkId id) { return reception_->make(detail::calls::Suppress{id}); }
  bool revive(FrameworkId id) { return reception_->make(detail::calls::Revive{id}); }

  /// Declares the largest request that the framework has waiting. It queues like a job, so that
  /// room is booked, preempted or drained for it, and when it could start the framework is offered
  /// that room, once. A new declaration replaces the last.
  bool declare(Time now, FrameworkId id, const Request& largest, std::int32_t priority = 0) {
    return reception_->make(detail::calls::Declare{now, id, largest, priority});
  }
  bool retract(FrameworkId id) { return reception_->make(detail::calls::Retract{id}); }

  /// Starts all the tasks, or none and leaves the offer open. What they leave of it is declined. An
  /// offer that is no longer open is refused as `stale`.
  Outcome<std::vector<Start>> accept(Time now, OfferId id, std::span<const OfferedTask> tasks,
                                     Duration refuse_for = default_refuse_for) {
    return reception_->make(
        detail::calls::Accept{now, id, {tasks.begin(), tasks.end()}, refuse_for});
  }

  /// For that long, the framework is offered this node only if there is more on it.
  bool decline(Time now, OfferId id, Duration refuse_for = default_refuse_for) {
    return reception_->make(detail::calls::Decline{now, id, refuse_for});
  }

 private:
  friend class Scheduler;
  explicit OfferDesk(detail::Reception& reception) : reception_(&reception) {}

  detail::Reception* reception_;
};

}  // namespace accelsched
