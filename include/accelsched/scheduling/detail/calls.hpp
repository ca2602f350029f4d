#pragma once

// Every call that changes a scheduler, as a value, so that it can be recorded and made again.
// `Scheduler` and `OfferDesk` say what each means.

#include <optional>
#include <variant>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/cluster/outcome.hpp>
#include <accelsched/scheduling/decisions.hpp>
#include <accelsched/scheduling/lending.hpp>
#include <accelsched/scheduling/queue.hpp>

namespace accelsched::detail {
namespace calls {

// clang-format off
struct Decide              { Time now{}; };

struct Submit              { Time now{}; Gang gang{}; JobTerms terms{}; };
struct Cancel              { Time now{}; JobId job{}; };
struct Started             { Time now{}; RunId run{}; };
struct Finished            { Time now{}; RunId run{}; };
struct Failed              { Time now{}; RunId run{}; };
struct MemberFailed        { Time now{}; AllocationId member{}; };
struct MemberFinished      { Time now{}; AllocationId member{}; };
struct Trim                { Time now{}; AllocationId member{}; Placement kept{}; };
struct ReportUse           { Time now{}; AllocationId member{}; UseSample sample{}; };
struct Vacated             { Time now{}; ReclaimId reclaim{}; };
struct AnswerReclaim       { Time now{}; ReclaimId reclaim{}; bool accepts = false; };

struct AddNode             { NodeSpec spec{}; };
struct ResizeNode          { Time now{}; NodeId node{}; NodeSpec spec{}; };
struct SetCordoned         { NodeId node{}; bool cordoned = false; };
struct LoseNode            { Time now{}; NodeId node{}; };
struct FailDevice          { Time now{}; NodeId node{}; std::size_t device = 0; };
struct RestoreDevice       { NodeId node{}; std::size_t device = 0; };

struct SetQueue            { QueueSpec spec{}; };
struct Reserve             { Time now{}; ReservationSpec spec{}; };
struct ScheduleMaintenance { Time now{}; Maintenance window{}; };
struct CancelReservation   { ReservationId reservation{}; };

struct AddFramework        { FrameworkSpec spec{}; };
struct RemoveFramework     { FrameworkId framework{}; };
struct Suppress            { FrameworkId framework{}; };
struct Revive              { FrameworkId framework{}; };
struct Declare             { Time now{}; FrameworkId framework{}; Request largest{};
                             std::int32_t priority = 0; };
struct Retract             { FrameworkId framework{}; };
struct Accept              { Time now{}; OfferId offer{}; std::vector<OfferedTask> tasks{};
                             Duration refuse_for = default_refuse_for; };
struct Decline             { Time now{}; OfferId offer{}; Duration refuse_for = default_refuse_for; };
// clang-format on

using Any = std::variant<Decide, Submit, Cancel, Started, Finished, Failed, MemberFailed,
                         MemberFinished, Trim, ReportUse, Vacated, AnswerReclaim, AddNode,
                         ResizeNode, SetCordoned, LoseNode, FailDevice, RestoreDevice, SetQueue,
                         Reserve, ScheduleMaintenance, CancelReservation, AddFramework,
                         RemoveFramework, Suppress, Revive, Declare, Retract, Accept, Decline>;

}  // namespace calls

/// The call threw, and changed nothing.
struct Rejected {};
/// The call threw part of the way through.
struct Interrupted {};

/// How a call ended, or what it returned.
using Reply = std::variant<Rejected, Interrupted, const bool*, const JobId*, const NodeId*,
                           const FrameworkId*, const Decisions*, const std::optional<Refusal>*,
                           const Outcome<ReservationId>*, const Outcome<std::vector<Start>>*>;

}  // namespace accelsched::detail
