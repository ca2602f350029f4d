#pragma once

#include <accelsched/scheduling/detail/calls.hpp>
#include <accelsched/scheduling/observer.hpp>

namespace accelsched::detail {

struct Engine;

/// An observer that also sees each call as it is made. It passes everything on to the next.
class Tap : public Observer {
 public:
  /// Null unless the observer is one.
  static Tap* of(Observer* observer) {
    return observer != nullptr && observer->is_tap_ ? static_cast<Tap*>(observer) : nullptr;
  }

  void on_event(const JobEvent& event) override {
    if (next_ != nullptr) next_->on_event(event);
  }
  void on_counters(Time now, const SchedulerCounters& counters) override {
    if (next_ != nullptr) next_->on_counters(now, counters);
  }

 protected:
  explicit Tap(Observer* next) : next_(next) { is_tap_ = true; }

 private:
  friend class Reception;

  /// If it throws, the call is not made, and no tap hears of its end.
  virtual void before(const Engine& engine, const calls::Any& call) = 0;
  virtual void after(const Engine& engine, const calls::Any& call, const Reply& reply) noexcept = 0;

  Observer* next_;
};

}  // namespace accelsched::detail
