#pragma once

#include <utility>

#include <accelsched/scheduling/detail/core.hpp>
#include <accelsched/scheduling/offer_desk.hpp>

namespace accelsched {

ACCELSCHED_INLINE FrameworkId OfferDesk::add_framework(FrameworkSpec spec) {
  return core_->make(detail::calls::AddFramework{std::move(spec)});
}

ACCELSCHED_INLINE bool OfferDesk::remove_framework(FrameworkId id) {
  return core_->make(detail::calls::RemoveFramework{id});
}

ACCELSCHED_INLINE bool OfferDesk::suppress(FrameworkId id) {
  return core_->make(detail::calls::Suppress{id});
}

ACCELSCHED_INLINE bool OfferDesk::revive(FrameworkId id) {
  return core_->make(detail::calls::Revive{id});
}

ACCELSCHED_INLINE bool OfferDesk::declare(Time now, FrameworkId id, const Request& largest,
                                          std::int32_t priority) {
  return core_->make(detail::calls::Declare{now, id, largest, priority});
}

ACCELSCHED_INLINE bool OfferDesk::retract(FrameworkId id) {
  return core_->make(detail::calls::Retract{id});
}

ACCELSCHED_INLINE Outcome<std::vector<Start>> OfferDesk::accept(Time now, OfferId id,
                                                                std::span<const OfferedTask> tasks,
                                                                Duration refuse_for) {
  return core_->make(detail::calls::Accept{now, id, {tasks.begin(), tasks.end()}, refuse_for});
}

ACCELSCHED_INLINE bool OfferDesk::decline(Time now, OfferId id, Duration refuse_for) {
  return core_->make(detail::calls::Decline{now, id, refuse_for});
}

}  // namespace accelsched
