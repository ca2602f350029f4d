#pragma once

#include <utility>

#include <accelsched/placement/detail/gang/gang_engine.hpp>
#include <accelsched/placement/detail/gang/gang_search.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE GangEngine::GangEngine(const AnyClusterView& view,
                                         std::vector<std::string> levels, std::size_t max_cached,
                                         std::size_t max_steps, bool indexed)
    : index_(std::make_unique<GangIndex>(view, std::move(levels), max_cached)),
      max_steps_(max_steps),
      indexed_(indexed) {
  if (max_steps == 0) throw InvalidInput("max_search_steps must be at least 1");
}

ACCELSCHED_INLINE GangEngine::~GangEngine() = default;

ACCELSCHED_INLINE Outcome<Members> GangEngine::grow(const Call& call) {
  GangSearch search = open(call);
  if (auto found = search.find()) return std::move(*found);
  return search.explain();
}

ACCELSCHED_INLINE std::optional<Members> GangEngine::try_grow(const Call& call) {
  return open(call).find();
}

ACCELSCHED_INLINE void GangEngine::catch_up() { index_->catch_up(); }

ACCELSCHED_INLINE void GangEngine::node_changed(std::size_t slot) { index_->node_changed(slot); }

ACCELSCHED_INLINE void GangEngine::follow_epoch(std::uint64_t epoch) {
  if (std::exchange(epoch_, epoch) != epoch) index_->forget_rooms();
}

ACCELSCHED_INLINE void GangEngine::invalidate() { index_->invalidate(); }

ACCELSCHED_INLINE GangSearch GangEngine::open(const Call& call) {
  index_->open(call.within, !indexed_);
  return {*index_, call.gang, call.running, call.at_most, max_steps_};
}

}  // namespace accelsched::detail
