#pragma once

#include <memory>

#include <accelsched/io/snapshot.hpp>
#include <accelsched/scheduling/detail/call_listener.hpp>

namespace accelsched::io {

/// An observer that lets a host outlive `std::bad_alloc` in a scheduler with nothing lost. It keeps
/// a snapshot and the calls since, and takes a new snapshot when the calls outnumber the nodes,
/// allocations and jobs. The policies must answer the same when they are shown the same again.
class Safeguard : public detail::CallListener {
 public:
  /// `next` is the host's own observer, if it has one.
  explicit Safeguard(Observer* next = nullptr);
  Safeguard(const Safeguard&) = delete;
  Safeguard& operator=(const Safeguard&) = delete;
  ~Safeguard() override;

  /// The scheduler as it was before the call that ran out of memory, to replace it with. If there
  /// is still too little memory it throws, and can be called again.
  [[nodiscard]] Scheduler recover();

 private:
  struct Journal;

  void before(const detail::SchedulerCore& core, const detail::calls::Any& call) override;
  void after(const detail::SchedulerCore& core, const detail::calls::Any& call,
             const detail::Reply& reply) noexcept override;

  std::unique_ptr<Journal> journal_;
};

}  // namespace accelsched::io
