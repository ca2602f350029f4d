#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <accelsched/scheduling/offer.hpp>

namespace accelsched {

/// Names one `Reclaim`.
using ReclaimId = Handle<struct ReclaimTag>;

/// Why resources are taken back.
enum class Cause : std::uint8_t {
  priority,         ///< for a more urgent job
  guarantee,        ///< for a queue below its guarantee
  reservation,      ///< the node is reserved for another queue
  revoked,          ///< firm work needs what it had borrowed
  maintenance,      ///< the node is closed for maintenance
  quota,            ///< its queue's limit has been lowered
  defragmentation,  ///< a defragmentation policy is emptying its room
  time_limit,       ///< it has passed its limit, and `enforce_limits` is set
  cancelled,        ///< the host has cancelled the job
  failed,           ///< the run, or one of its members, has failed
  node_lost,        ///< a member's node has gone
  device_failed,    ///< a member's device has failed
  start_timeout,    ///< the host did not report it as `started` in time
  unrepaired,       ///< a gang stayed below its minimum for too long
  elastic,          ///< a waiting job needs what an elastic gang has beyond its minimum
  fair_share,       ///< for a queue with a smaller weighted share
  resized,          ///< `Scheduler::update` has lowered the gang's maximum
  taken_back,       ///< the host could not carry out its start
  dependency,       ///< a job that it was to run after has not succeeded
  trial,            ///< it ran on trial, and a job ahead of it can now start
};

/// The enumerator's name, as logs have it.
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
    case Cause::elastic: return "elastic";
    case Cause::fair_share: return "fair_share";
    case Cause::resized: return "resized";
    case Cause::taken_back: return "taken_back";
    case Cause::dependency: return "dependency";
    case Cause::trial: return "trial";
  }
  return "unknown";
}

/// An order to launch members of a job. Their resources are allocated already.
struct Start {
  /// The run to name in `started`, `finished` and `failed`.
  RunId run{};
  /// The role, node and devices of each member to launch.
  Members members{};
  /// `allocations[i]` names `members[i]` in later events and decisions.
  std::vector<AllocationId> allocations{};
  /// True if the members join a run that is under way, to repair or grow it.
  bool joins = false;
  /// True if the run is on borrowed resources, which firm work can take back.
  bool revocable = false;
  /// True if the run starts ahead of its turn, and may be stopped for that: see `Backfill::trials`.
  bool on_trial = false;

  friend bool operator==(const Start&, const Start&) = default;
};

/// Asks a job to give members back by a deadline. The host reports that with `Scheduler::vacated`.
struct Reclaim {
  /// What the job has said, through `Scheduler::answer`.
  enum class Answer : std::uint8_t {
    none,      ///< it has not answered
    accepted,  ///< it will stop by the deadline
    declined,  ///< it will not; an enforced reclaim stops it all the same
  };

  /// The id to pass to `vacated` and `answer`.
  ReclaimId id{};
  /// The run that is asked.
  RunId run{};
  /// The members that are to stop, in order of id.
  std::vector<AllocationId> allocations{};
  /// True if the whole run is to stop.
  bool whole = true;
  /// Why they are asked back.
  Cause cause = Cause::priority;
  /// When they must have stopped.
  Time deadline{};
  /// Whether a `Stop` follows at the deadline. If not, it is only a request.
  bool enforced = true;
  /// The job that the room was first wanted for.
  std::optional<JobId> for_job{};
  /// The job's answer so far.
  Answer answer = Answer::none;

  friend bool operator==(const Reclaim&, const Reclaim&) = default;
};

/// An order to kill members at once. Their resources count as free already, unless it has a
/// `reclaim`.
struct Stop {
  /// The run that the members belong to.
  RunId run{};
  /// The members to kill.
  std::vector<AllocationId> allocations{};
  /// Why they are stopped.
  Cause cause = Cause::cancelled;
  /// `running` if other members go on, `waiting` if the job is requeued, and otherwise `gone`.
  JobState leaves_job = JobState::gone;
  /// Set under `SchedulerOptions::confirm_stops`. The members keep their room, and the job counts
  /// as running, until the host passes this to `Scheduler::vacated`.
  std::optional<ReclaimId> reclaim{};

  friend bool operator==(const Stop&, const Stop&) = default;
};

/// The result of one `Scheduler::decide`. The host carries the lists out in this order.
struct Decisions {
  /// Members to kill. They come first, since the starts may reuse their resources.
  std::vector<Stop> stops{};
  /// Members to launch.
  std::vector<Start> starts{};
  /// New requests to give members back.
  std::vector<Reclaim> reclaims{};
  /// Reclaims that are no longer needed. Those members may run on.
  std::vector<ReclaimId> withdrawn{};
  /// Offers that can no longer be accepted.
  std::vector<OfferId> rescinded{};
  /// New offers to pass to their frameworks.
  std::vector<Offer> offers{};
  /// When to call `decide` again if nothing happens before.
  std::optional<Time> next_call{};
  /// Waiting jobs that are gone, because one of their `JobTerms::after` has not succeeded.
  std::vector<JobId> abandoned{};

  friend bool operator==(const Decisions&, const Decisions&) = default;
};

}  // namespace accelsched
