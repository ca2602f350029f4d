#pragma once

// What `Scheduler` and `StageScheduler` both have around their engines.

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include <accelsched/scheduling/time.hpp>

namespace accelsched::detail {

/// The latest time that the host has given.
class Clock {
 public:
  [[nodiscard]] Time now() const { return now_; }

  /// A time before the latest one counts as that one. Throws if the time is out of range.
  void advance_to(Time time) {
    expect_valid(time, "the time");
    now_ = std::max(now_, time);
  }

 private:
  Time now_ = min_time;
};

/// The decisions that the host has yet to collect. `Decided` has a `next_call`.
template <class Decided>
class BasicOutbox {
 public:
  [[nodiscard]] Decided& pending() { return pending_; }
  [[nodiscard]] const Decided& pending() const { return pending_; }

  /// Asks the host to call `decide` again, no later than `time`.
  void wake_at(Time time) {
    pending_.next_call = std::min(pending_.next_call.value_or(never), time);
  }
  void cancel_wake() { pending_.next_call.reset(); }

  /// Hands the decisions over, and starts afresh.
  Decided collect() { return std::exchange(pending_, {}); }

 private:
  Decided pending_;
};

/// Refuses every call once memory has run out in one, so that nothing half changed is ever used.
class OutOfMemoryLatch {
 public:
  /// `message` is the text of the `Error` that refuses a call. It must outlive the latch.
  explicit OutOfMemoryLatch(const char* message) : message_(message) {}

  [[nodiscard]] bool has_tripped() const { return has_tripped_; }

  void expect_not_tripped() const {
    if (has_tripped_) throw Error(message_);
  }

  /// Runs a change, and trips if it throws `std::bad_alloc`.
  template <class Change>
  decltype(auto) guard(Change&& change) {
    expect_not_tripped();
    try {
      return change();
    } catch (const std::bad_alloc&) {
      has_tripped_ = true;
      throw;
    }
  }

 private:
  const char* message_;
  bool has_tripped_ = false;
};

}  // namespace accelsched::detail
