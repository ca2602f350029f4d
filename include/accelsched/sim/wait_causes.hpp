#pragma once

// Why jobs waited and GPUs were idle in a replay.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <accelsched/scheduling/time.hpp>

namespace accelsched::sim {

/// What keeps a job waiting, or a GPU idle.
enum class WaitCause : std::uint8_t {
  no_room,        ///< the job's nodes have too little free, even in total
  fragmentation,  ///< they have enough, in the wrong pieces; or no waiting job fits on the idle GPU
  quota,          ///< there is room, and a queue's quota forbids its use
  booking,        ///< there is room, and it is kept for a job that is ahead
  no_demand,      ///< for a GPU: no waiting job could use its node
};

/// An amount for each `WaitCause`, by its number.
using ByCause = std::array<double, 5>;

/// The enumerator's name.
constexpr std::string_view to_string(WaitCause cause) {
  switch (cause) {
    case WaitCause::no_room: return "no_room";
    case WaitCause::fragmentation: return "fragmentation";
    case WaitCause::quota: return "quota";
    case WaitCause::booking: return "booking";
    case WaitCause::no_demand: return "no_demand";
  }
  return "unknown";
}

/// One job that was asked why it waits. A short replay asks all of them after every event. A long
/// one asks some thousands at random, so its shares of the causes are right to a few percent.
struct WaitSample {
  /// The job's position in the log.
  std::size_t job = 0;
  /// The answer.
  WaitCause cause = WaitCause::no_room;
  /// The seconds of waiting that the sample stands for.
  double seconds = 0;
};

/// One look at the idle GPUs, taken as a `WaitSample` is.
struct IdleSample {
  /// When the state that was looked at began.
  Time from{};
  /// When it ended.
  Time until{};
  /// The GPU-seconds that the sample stands for.
  ByCause gpu_seconds{};
};

/// A span of time for which one job waited for one reason.
struct WaitSpell {
  /// When it began.
  Time from{};
  /// When it ended.
  Time until{};
  /// The kind of reason.
  WaitCause cause = WaitCause::no_room;
  /// The scheduler's words at its beginning.
  std::string reason{};
  /// The position in the log of the job for which the room or the quota was kept.
  std::optional<std::size_t> behind{};
};

}  // namespace accelsched::sim
