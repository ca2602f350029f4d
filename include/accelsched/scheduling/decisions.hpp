#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <accelsched/scheduling/offer.hpp>

namespace accelsched {

using ReclaimId = Handle<struct ReclaimTag>;

/// Why resources are taken back.
enum class Cause : std::uint8_t {
  priority,     ///< for a more urgent job
  guarantee,    ///< for a queue below its guarantee
  reservation,  ///< the node is reserved for another queue
  revoked,      ///< firm work needs what it had borrowed
  maintenance,
  quota,  ///< its queue's limit has been lowered
  defragmentation,
  time_limit,
  cancelled,
  failed,
  node_lost,
  device_failed,
  start_timeout,
  unrepaired,  ///< a gang stayed below its minimum for too long
};

constexpr std::string_view to_string(Cause cause) {
  switch (cause) {
    case Cause::priority: return "priority";
    case Cause::guarantee: return "guarantee";
    case Cause::reservation: return "reservation";
    case Cause::revoked: return "revoked";
    case Cause::maintenance: return "maintenance";
    case Cause::quota: return "quota";
    case Cause::defragmentation: return "defragmentation";
    case Cause::time_limit: return "time_limit";
    case Cause::cancelled: return "cancelled";
    case Cause::failed: return "failed";
    case Cause::node_lost: return "node_lost";
    case Cause::device_failed: return "device_failed";
    case Cause::start_timeout: return "start_timeout";
    case Cause::unrepaired: return "unrepaired";
  }
  return "unknown";
}

/// Launch these members. Their resources are held already.
struct Start {
  RunId run{};
  Members members{};
  /// One for each member.
  std::vector<AllocationId> allocations{};
  /// True if they join a run that is under way.
  bool joins = false;
  /// True if the run is on borrowed resources, which firm work can take back.
  bool revocable = false;

  friend bool operator==(const Start&, const Start&) = default;
};

/// Give these back by then, for this reason; and report it with `Scheduler::vacated`.
struct Reclaim {
  enum class Answer : std::uint8_t { none, accepted, declined };

  ReclaimId id{};
  RunId run{};
  std::vector<AllocationId> allocations{};
  /// True if the whole run is to stop.
  bool whole = true;
  Cause cause = Cause::priority;
  Time deadline{};
  /// Whether a `Stop` follows at the deadline. If not, it is only a request.
  bool enforced = true;
  /// The job that the room was first wanted for.
  std::optional<JobId> for_job{};
  Answer answer = Answer::none;

  friend bool operator==(const Reclaim&, const Reclaim&) = default;
};

/// Kill these members now. Their resources count as free already.
struct Stop {
  RunId run{};
  std::vector<AllocationId> allocations{};
  Cause cause = Cause::cancelled;
  /// `running` if other members go on.
  JobState leaves_job = JobState::gone;

  friend bool operator==(const Stop&, const Stop&) = default;
};

/// To be carried out in this order.
struct Decisions {
  std::vector<Stop> stops{};
  std::vector<Start> starts{};
  std::vector<Reclaim> reclaims{};
  /// Reclaims that are no longer needed. Those members may run on.
  std::vector<ReclaimId> withdrawn{};
  std::vector<OfferId> rescinded{};
  std::vector<Offer> offers{};
  /// When to call `decide` again if nothing happens before.
  std::optional<Time> next_call{};

  friend bool operator==(const Decisions&, const Decisions&) = default;
};

}  // namespace accelsched
