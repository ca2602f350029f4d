#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <accelsched/cluster/outcome.hpp>
#include <accelsched/detail/config.hpp>
#include <accelsched/scheduling/decisions.hpp>

namespace accelsched {

namespace detail {
class SchedulerCore;
}

/// The calls of two-level scheduling, from `Scheduler::offers`. Offers and their rescinding come
/// with the scheduler's `Decisions`. As there, a call about something that is over returns false.
class OfferDesk {
 public:
  /// Registers a framework. Throws `InvalidInput` if its queue has one already.
  FrameworkId add_framework(FrameworkSpec spec);

  /// The framework's offers are rescinded, and its tasks run on.
  bool remove_framework(FrameworkId id);

  /// The framework gets no more offers until `revive`, and its declaration is retracted.
  bool suppress(FrameworkId id);
  /// The framework gets offers again, including those that it has declined.
  bool revive(FrameworkId id);

  /// Declares the largest request that the framework has waiting. It queues like a job, so that
  /// room is booked, preempted or drained for it, and when it could start the framework is offered
  /// that room, once. A new declaration replaces the last.
  bool declare(Time now, FrameworkId id, const Request& largest, std::int32_t priority = 0);
  /// Takes back the framework's declaration.
  bool retract(FrameworkId id);

  /// Starts all the tasks, or none and leaves the offer open. What they leave of it is declined. An
  /// offer that is no longer open is refused as `stale`.
  Outcome<std::vector<Start>> accept(Time now, OfferId id, std::span<const OfferedTask> tasks,
                                     Duration refuse_for = default_refuse_for);

  /// Gives the offer back. For `refuse_for`, the framework is offered this node again only if there
  /// is more on it.
  bool decline(Time now, OfferId id, Duration refuse_for = default_refuse_for);

 private:
  friend class Scheduler;
  explicit OfferDesk(detail::SchedulerCore& core) : core_(&core) {}

  detail::SchedulerCore* core_;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/scheduling/offer_desk.ipp>
#endif
