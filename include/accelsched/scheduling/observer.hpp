#pragma once

#include <cstdint>
#include <optional>

#include <accelsched/scheduling/decisions.hpp>

namespace accelsched {

namespace detail {
class CallListener;
}

struct JobEvent {
  enum class Kind : std::uint8_t {
    submitted,
    started,
    grew,
    reclaimed,  ///< it was asked to give something back
    accepted,   ///< it has answered a reclaim so
    declined,
    shrank,
    requeued,
    finished,
    abandoned,  ///< it is gone without having finished
  };

  Kind kind = Kind::submitted;
  Time time{};
  /// The attempt is 0 before the first start.
  RunId run{};
  std::optional<Cause> cause{};
};

/// Since the scheduler was made, but for the first two.
struct SchedulerCounters {
  std::uint64_t waiting = 0;
  std::uint64_t running = 0;
  std::uint64_t submitted = 0;
  std::uint64_t started = 0;
  /// Starts that passed a blocked job.
  std::uint64_t backfilled = 0;
  std::uint64_t reclaimed = 0;
  std::uint64_t requeued = 0;
  std::uint64_t finished = 0;
  std::uint64_t abandoned = 0;
  /// Late and repeated events.
  std::uint64_t ignored = 0;
};

/// Hears, at the end of each `decide`, what has happened since the last. It may not change the
/// scheduler. If it throws, the next `decide` returns the decisions and goes on with the next
/// event.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_event(const JobEvent& /*event*/) {}
  virtual void on_counters(Time /*now*/, const SchedulerCounters& /*counters*/) {}

 private:
  friend class detail::CallListener;
  bool is_call_listener_ = false;
};

}  // namespace accelsched
