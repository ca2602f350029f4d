#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/engine.hpp>

namespace accelsched {

/// The calls of two-level scheduling, from `Scheduler::offers`. Offers and their rescinding come
/// with the scheduler's `Decisions`. As there, a call about something that is over returns false.
class OfferDesk {
 public:
  FrameworkId add_framework(FrameworkSpec spec) { return engine_->frameworks.add(std::move(spec)); }

  /// Its offers are rescinded, and its tasks run on.
  bool remove_framework(FrameworkId id) { return with(id, &detail::Frameworks::remove); }

  /// No more offers until `revive`, which also lifts the framework's refusals.
  bool suppress(FrameworkId id) { return with(id, &detail::Frameworks::suppress); }
  bool revive(FrameworkId id) { return with(id, &detail::Frameworks::revive); }

  /// Declares the largest request that the framework has waiting. It queues like a job, so that
  /// room is booked, preempted or drained for it, and when it could start the framework is offered
  /// that room, once. A new declaration replaces the last.
  bool declare(Time now, FrameworkId id, const Request& largest, std::int32_t priority = 0) {
    detail::expect_valid(now, "the time");
    return with(id, [&](detail::Frameworks& desk, detail::Framework& framework) {
      desk.claim(now, framework, largest, priority);
    });
  }
  bool retract(FrameworkId id) { return with(id, &detail::Frameworks::drop_claim); }

  /// Starts all the tasks, or none and leaves the offer open. What they leave of it is declined. An
  /// offer that is no longer open is refused as `stale`.
  Outcome<std::vector<Start>> accept(Time now, OfferId id, std::span<const OfferedTask> tasks,
                                     Duration refuse_for = default_refusal) {
    if (!is_open(now, id, refuse_for)) return detail::refusal_by(Rule::stale);
    return engine_->frameworks.accept(id, tasks, refuse_for);
  }

  /// For that long, the framework is offered this node only if there is more on it.
  bool decline(Time now, OfferId id, Duration refuse_for = default_refusal) {
    if (!is_open(now, id, refuse_for)) return false;
    engine_->frameworks.decline(id, refuse_for);
    return true;
  }

 private:
  friend class Scheduler;
  explicit OfferDesk(detail::Engine& engine) : engine_(&engine) {}

  bool is_open(Time now, OfferId id, Duration refuse_for) {
    detail::expect_valid(refuse_for, "the time to refuse for");
    engine_->books.advance_to(now);
    return engine_->books.heeds(engine_->offer_book.find(id) != nullptr);
  }

  template <class Action>
  bool with(FrameworkId id, Action action) {
    detail::Framework* framework = engine_->offer_book.frameworks.find(id);
    if (framework != nullptr) std::invoke(action, engine_->frameworks, *framework);
    return engine_->books.heeds(framework != nullptr);
  }

  detail::Engine* engine_;
};

}  // namespace accelsched
