#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/shell.hpp>
#include <accelsched/stage/detail/engine.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

namespace accelsched {

/// Keeps the engine behind the latch, so that no call reaches one that ran out of memory.
class StageScheduler::Impl {
 public:
  using Engine = detail::stages::Engine;

  Impl(StageSchedulerOptions options, AnyPolicy policy)
      : engine_(std::move(options), std::move(policy)) {}

  template <class Change>
  auto change(Change action) {
    return latch_.guard([&] { return action(engine_); });
  }

  [[nodiscard]] const Engine& read() const {
    latch_.expect_not_tripped();
    return engine_;
  }

 private:
  Engine engine_;
  detail::OutOfMemoryLatch latch_{"the stage scheduler ran out of memory in an earlier call"};
};

ACCELSCHED_INLINE StageScheduler::StageScheduler(StageSchedulerOptions options)
    : StageScheduler(std::move(options), BestFit{}) {}

ACCELSCHED_INLINE StageScheduler::StageScheduler(StageSchedulerOptions options, AnyPolicy policy)
    : impl_(std::make_unique<Impl>(std::move(options), std::move(policy))) {}

ACCELSCHED_INLINE StageScheduler::StageScheduler(StageScheduler&& other) noexcept = default;
ACCELSCHED_INLINE StageScheduler& StageScheduler::operator=(StageScheduler&& other) noexcept =
    default;
ACCELSCHED_INLINE StageScheduler::~StageScheduler() = default;

ACCELSCHED_INLINE StageDecisions StageScheduler::decide(Time now) {
  return impl_->change([&](Impl::Engine& engine) { return engine.decide(now); });
}

ACCELSCHED_INLINE StageId StageScheduler::submit(Time now, Stage stage) {
  return submit_graph(now, std::move(stage)).front();
}

ACCELSCHED_INLINE std::vector<StageId> StageScheduler::submit_graph(Time now,
                                                                    const StageGraph& graph) {
  return impl_->change([&](Impl::Engine& engine) { return engine.submit(now, graph); });
}

ACCELSCHED_INLINE bool StageScheduler::cancel(Time now, StageId id) {
  return impl_->change([&](Impl::Engine& engine) { return engine.cancel(now, id); });
}

ACCELSCHED_INLINE bool StageScheduler::release(Time now, StageId id) {
  return impl_->change([&](Impl::Engine& engine) { return engine.release(now, id); });
}

ACCELSCHED_INLINE bool StageScheduler::finished(Time now, TaskId task) {
  return impl_->change([&](Impl::Engine& engine) { return engine.finished(now, task); });
}

ACCELSCHED_INLINE bool StageScheduler::failed(Time now, TaskId task) {
  return impl_->change([&](Impl::Engine& engine) { return engine.failed(now, task); });
}

ACCELSCHED_INLINE bool StageScheduler::interrupted(Time now, TaskId task) {
  return impl_->change([&](Impl::Engine& engine) { return engine.interrupted(now, task); });
}

ACCELSCHED_INLINE bool StageScheduler::fetch_failed(Time now, TaskId reader, TaskId writer) {
  return impl_->change(
      [&](Impl::Engine& engine) { return engine.fetch_failed(now, reader, writer); });
}

ACCELSCHED_INLINE bool StageScheduler::lose_output(Time now, const std::string& host) {
  return impl_->change([&](Impl::Engine& engine) { return engine.lose_output(now, host); });
}

ACCELSCHED_INLINE bool StageScheduler::move_output(Time now, ExecutorId from,
                                                   std::optional<ExecutorId> to) {
  return impl_->change([&](Impl::Engine& engine) { return engine.move_output(now, from, to); });
}

ACCELSCHED_INLINE FleetId StageScheduler::fleet_of(const ResourceProfile& profile) {
  return impl_->change([&](Impl::Engine& engine) { return engine.fleet_of(profile); });
}

ACCELSCHED_INLINE ExecutorId StageScheduler::add_executor(Time now, ExecutorSpec spec) {
  return impl_->change(
      [&](Impl::Engine& engine) { return engine.add_executor(now, std::move(spec)); });
}

ACCELSCHED_INLINE bool StageScheduler::lose_executor(Time now, ExecutorId id) {
  return impl_->change([&](Impl::Engine& engine) { return engine.lose_executor(now, id); });
}

ACCELSCHED_INLINE bool StageScheduler::decommission(Time now, ExecutorId id) {
  return impl_->change([&](Impl::Engine& engine) { return engine.decommission(now, id); });
}

ACCELSCHED_INLINE bool StageScheduler::set_cached(Time now, ExecutorId id, bool has_cached_data) {
  return impl_->change(
      [&](Impl::Engine& engine) { return engine.set_cached(now, id, has_cached_data); });
}

ACCELSCHED_INLINE bool StageScheduler::exclude(Time now, const Exclusion& what) {
  return impl_->change([&](Impl::Engine& engine) { return engine.exclude(now, what); });
}

ACCELSCHED_INLINE bool StageScheduler::readmit(Time now, const Exclusion& what) {
  return impl_->change([&](Impl::Engine& engine) { return engine.readmit(now, what); });
}

ACCELSCHED_INLINE const StageSchedulerOptions& StageScheduler::options() const {
  return impl_->read().options();
}

ACCELSCHED_INLINE const Cluster& StageScheduler::executors() const {
  return impl_->read().cluster();
}

ACCELSCHED_INLINE std::vector<Exclusion> StageScheduler::exclusions() const {
  return impl_->read().exclusions();
}

ACCELSCHED_INLINE std::optional<StageStatus> StageScheduler::status(StageId id) {
  return impl_->change([&](Impl::Engine& engine) { return engine.status(id); });
}

namespace detail::stages {

ACCELSCHED_INLINE void LinkPort::set_draining(StageScheduler& scheduler, Time now, ExecutorId id,
                                              bool is_draining) {
  scheduler.impl_->change([&](Engine& engine) { engine.set_draining(now, id, is_draining); });
}

ACCELSCHED_INLINE bool LinkPort::has_ordinary_backlog(const StageScheduler& scheduler,
                                                      FleetId fleet) {
  return scheduler.impl_->read().has_ordinary_backlog(fleet);
}

ACCELSCHED_INLINE std::optional<FleetId> LinkPort::stalled_on(const StageScheduler& scheduler) {
  return scheduler.impl_->read().stalled_on();
}

ACCELSCHED_INLINE bool LinkPort::break_deadlock(StageScheduler& scheduler, Time now,
                                                bool has_rivals) {
  return scheduler.impl_->change(
      [&](Engine& engine) { return engine.break_deadlock(now, has_rivals); });
}

}  // namespace detail::stages
}  // namespace accelsched
