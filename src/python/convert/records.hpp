#pragma once

// The fields of each record. To add one, name it here and in its dataclass.

#include <accelsched/cluster/outcome.hpp>
#include <accelsched/io/openb.hpp>
#include <accelsched/placement/policies/idle_device_reserve.hpp>
#include <accelsched/probe/node.hpp>
#include <accelsched/scheduling/autoscaling.hpp>
#include <accelsched/sim/conformance.hpp>

#include "amounts.hpp"
#include "words.hpp"

namespace accelsched::python {

// Requests and nodes

ACCELSCHED_RECORD(NodeId, "NodeId", slot, generation);
ACCELSCHED_RECORD(AllocationId, "AllocationId", slot, generation);
ACCELSCHED_RECORD(ProbeFinding, "ProbeFinding", found, by_host);
ACCELSCHED_RECORD(Device, "Device", kind, address, model, memory, capability, health, finding,
                  exclusive, part_of_card);
ACCELSCHED_RECORD(DeviceLink, "DeviceLink", nvlinks, pcie);
ACCELSCHED_RECORD(DeviceRequest, "DeviceRequest", kind, count, share, memory, models, min_memory,
                  min_capability, linked, one_numa_node);
ACCELSCHED_RECORD(LabelRule, "LabelRule", key, values, negated, above, below, at_least, at_most,
                  any_of);
ACCELSCHED_RECORD(Fallback, "Fallback", resources, devices, labels);
ACCELSCHED_RECORD(Request, "Request", resources, devices, labels, fallbacks, tolerations);
ACCELSCHED_RECORD(NodeSpec, "NodeSpec", name, resources, devices, labels, links, taints);
ACCELSCHED_RECORD(NodeState, "NodeState", free, free_shares, cordoned);
ACCELSCHED_RECORD(io::Task, "Task", name, request);

template <>
struct Convert<DeviceRequests> : ConvertList<DeviceRequests, DeviceRequest> {};
template <>
struct Convert<NodeState::Shares> : ConvertList<NodeState::Shares, Quantity> {};

/// None keeps the request's own part.
template <class Part>
struct Convert<detail::Replacement<Part>> {
  using Replacement = detail::Replacement<Part>;
  static Replacement read(nb::handle given, Label label) {
    return given.is_none() ? Replacement{std::nullopt}
                           : Replacement{from_python<Part>(given, label)};
  }
  static nb::object write(const Replacement& value) {
    return value == Replacement{std::nullopt} ? nb::none() : to_python<Part>(value);
  }
};

template <>
struct Convert<Node> {
  static constexpr auto name = Record<NodeSpec>::name;
  static nb::object write(const Node& value) { return to_python(value.spec()); }
};

// Placements

ACCELSCHED_RECORD(DeviceGrant, "DeviceGrant", devices, share);
ACCELSCHED_RECORD(Placement, "Placement", node, resources, grants, wish, revision);
ACCELSCHED_RECORD(AllocationTerms, "AllocationTerms", owner, allocation_class);
ACCELSCHED_RECORD(Allocation, "Allocation", id, placement, terms);
ACCELSCHED_RECORD(Shortfall, "Shortfall", rule, resource, detail, needed, best, nodes, wish);
ACCELSCHED_RECORD(Refusal, "Refusal", shortfalls);

template <>
struct Convert<Placement::Grants> : ConvertList<Placement::Grants, DeviceGrant> {};
template <>
struct Convert<Refusal::Shortfalls> : ConvertList<Refusal::Shortfalls, Shortfall> {};

template <class Value>
struct Convert<Outcome<Value>> {
  static constexpr auto name = Convert<Value>::name + const_name(" | Refusal");
  static nb::object write(const Outcome<Value>& value) {
    return value ? to_python(*value) : to_python(value.refusal());
  }
};

// Policies and orders

ACCELSCHED_RECORD(DeviceGroup, "DeviceGroup", kind, model, memory, capability, members, healthy,
                  type, exclusive, part_of_card);
ACCELSCHED_RECORD(Domain, "Domain", level, nodes, idle_nodes, devices, free_devices, idle_devices);
ACCELSCHED_RECORD(IdleDeviceReserve, "IdleDeviceReserve", per_device, kind);
ACCELSCHED_RECORD(sim::Conformance, "Conformance", deterministic, safe_to_index, problems, hooks);
ACCELSCHED_RECORD(JobFacts, "JobFacts", submitted, priority, limit, members, devices, cpus, ageing);
ACCELSCHED_RECORD(FairSharing, "FairSharing", half_life, history_weight);
ACCELSCHED_RECORD(Balanced, "Balanced", max_handicap, scale);
ACCELSCHED_RECORD(Fair, "Fair", half_life, history_weight, within_queue);
ACCELSCHED_RECORD(Multifactor, "Multifactor", age_weight, size_weight, priority_weight, max_age,
                  full_size, half_life);

template <>
inline constexpr bool is_passed_over<AnyOrder> = true;

// Gangs

ACCELSCHED_RECORD(Segment, "Segment", size, level);
ACCELSCHED_RECORD(Role, "Role", name, request, count, max_count, equal_per_node, per_node, ranked,
                  segment, required_level);
ACCELSCHED_RECORD(Gang, "Gang", roles, spacing, one_gpu_model, required_level, preferred_level,
                  spread_level);
ACCELSCHED_RECORD(Member, "Member", role, placement, segment);
ACCELSCHED_RECORD(Rank, "Rank", host, rank, size, local_rank, local_size, cross_rank, cross_size,
                  host_rank, host_count, member, role, role_rank, role_size, gpus, threads, port,
                  allocation, executor);
ACCELSCHED_RECORD(EnvironmentOptions, "EnvironmentOptions", address, port, visibility,
                  network_interface, elastic, run_id, restart_count, max_restarts, controller);

// The scheduler's settings

ACCELSCHED_RECORD(Backfill, "Backfill", depth, reservations, trials, trial_period);
ACCELSCHED_RECORD(Preemption, "Preemption", for_priority, for_guarantees, min_run_time,
                  max_stops_per_job, for_fair_share);
ACCELSCHED_RECORD(Lending, "Lending", estimator, controller, resources, history);
ACCELSCHED_RECORD(FixedEstimator, "FixedEstimator", slack_fraction);
ACCELSCHED_RECORD(MeasuringEstimator, "MeasuringEstimator", margin, warm_up);
ACCELSCHED_RECORD(DemandDefragOptions, "DemandDefrag", patience, patience_power, small_job,
                  max_jobs, lost_work_cost, requeue_cost, must_move, interval);
ACCELSCHED_RECORD(PeriodicDefragOptions, "PeriodicDefrag", interval, nodes_per_hour, max_draining,
                  max_whole, graceful, retirement);
ACCELSCHED_RECORD(DisruptionBudget, "DisruptionBudget", max_draining_nodes, max_stops_per_job,
                  lost_hours_per_day);
ACCELSCHED_RECORD(SchedulerOptions, "SchedulerOptions", backfill, preemption, levels, grace,
                  enforce_limits, start_timeout, repair_timeout, enforce_quota_changes, lending,
                  offers, defrag, disruption, observer, use_caches, ageing, confirm_stops);

template <>
inline constexpr bool is_passed_over<Backfill> = true;
template <>
inline constexpr bool is_passed_over<Defrag> = true;
template <>
inline constexpr bool is_passed_over<Estimator> = true;
template <>
inline constexpr bool is_passed_over<QosController> = true;
template <>
inline constexpr bool is_passed_over<Observer*> = true;
template <>
inline constexpr bool is_passed_over<OfferOptions> = true;
template <>
inline constexpr bool is_passed_over<std::vector<Offer>> = true;
template <>
inline constexpr bool is_passed_over<std::vector<OfferId>> = true;

// Jobs, queues and decisions

ACCELSCHED_RECORD(JobId, "JobId", slot, generation);
ACCELSCHED_RECORD(ReclaimId, "ReclaimId", slot, generation);
ACCELSCHED_RECORD(ReservationId, "ReservationId", slot, generation);
ACCELSCHED_RECORD(RunId, "RunId", job, attempt);
ACCELSCHED_RECORD(JobTerms, "JobTerms", queue, priority, limit, not_before, on_failure, max_retries,
                  preemptible, min_run_time, grace, checkpoint_interval, best_effort, lends, key,
                  after, may_preempt, held);
ACCELSCHED_RECORD(JobUpdate, "JobUpdate", priority, limit, removes_limit, queue, role, count,
                  max_count);
ACCELSCHED_RECORD(AdoptedMember, "AdoptedMember", node, devices, role);
ACCELSCHED_RECORD(Adoption, "Adoption", gang, members, terms, since, is_foreign);
ACCELSCHED_RECORD(QueueSpec, "QueueSpec", name, weight, guarantee, limit, borrows, lends);
ACCELSCHED_RECORD(QueueStatus, "QueueStatus", used, borrowed, share, past_share, waiting, running,
                  unknown_resources);
ACCELSCHED_RECORD(ReservationSpec, "ReservationSpec", name, queue, nodes, count, each, start, end,
                  evicts, lends);
ACCELSCHED_RECORD(Maintenance, "Maintenance", name, nodes, start, end, enforced);
ACCELSCHED_RECORD(DeviceUse, "DeviceUse", device, share);
ACCELSCHED_RECORD(UseSample, "UseSample", resources, devices);
ACCELSCHED_RECORD(Start, "Start", run, members, allocations, joins, revocable, on_trial);
ACCELSCHED_RECORD(Reclaim, "Reclaim", id, run, allocations, whole, cause, deadline, enforced,
                  for_job, answer);
ACCELSCHED_RECORD(Stop, "Stop", run, allocations, cause, leaves_job, reclaim);
ACCELSCHED_RECORD(Decisions, "Decisions", stops, starts, reclaims, withdrawn, rescinded, offers,
                  next_call, abandoned);
ACCELSCHED_RECORD(JobEnding, "JobEnding", time, cause);
ACCELSCHED_RECORD(JobStatus, "JobStatus", state, gang, terms, submitted, waited, run, started,
                  is_revocable, is_foreign, is_stopping, reclaims, missing, repair_by, awaits,
                  paused_until, failures, times_preempted, ending, is_on_trial);
ACCELSCHED_RECORD(WaitSummary, "WaitSummary", jobs, mean, median, p90, longest);
ACCELSCHED_RECORD(QuotaShortfall, "QuotaShortfall", queue, resource, needed, available, kept_idle);
ACCELSCHED_RECORD(Wait, "Wait", reason, refusal, quota, behind, reservation, estimated_start,
                  held_for, is_on_offer, is_paused);
ACCELSCHED_RECORD(UnknownName, "UnknownName", kind, name, used_by, suggestion);
ACCELSCHED_RECORD(JobEvent, "JobEvent", kind, time, run, cause, waited);
ACCELSCHED_RECORD(SchedulerCounters, "SchedulerCounters", waiting, running, submitted, started,
                  backfilled, reclaimed, requeued, finished, abandoned, ignored);
ACCELSCHED_RECORD(NodeType, "NodeType", node, price, min, max, nodes_per_domain);
ACCELSCHED_RECORD(ScalingOptions, "ScalingOptions", type_label, max_moves);
ACCELSCHED_RECORD(JobMove, "JobMove", job, to);
ACCELSCHED_RECORD(SpareNode, "SpareNode", node, moves);
ACCELSCHED_RECORD(ScalingAdvice, "ScalingAdvice", add, price, starts, unhelped, remove);

// Stages

ACCELSCHED_RECORD(StageId, "StageId", slot, generation);
ACCELSCHED_RECORD(ExecutorId, "ExecutorId", slot, generation);
ACCELSCHED_RECORD(TaskId, "TaskId", stage, index, attempt);
ACCELSCHED_RECORD(ResourceProfile, "ResourceProfile", executor, task, overhead);
ACCELSCHED_RECORD(DataLocation, "DataLocation", executor, host, rack);
ACCELSCHED_RECORD(Stage, "Stage", name, tasks, profile, after, barrier, preferences, keeps_output,
                  pool, inputs, retained);
ACCELSCHED_RECORD(ExecutorSpec, "ExecutorSpec", name, host, rack, address, fleet, resources,
                  devices, links, labels);
ACCELSCHED_RECORD(Exclusion, "Exclusion", host, executor, device);
ACCELSCHED_RECORD(UpfrontAllocation, "UpfrontAllocation", executors);
ACCELSCHED_RECORD(DynamicAllocation, "DynamicAllocation", grain, min_executors, initial_executors,
                  max_executors, max_executors_per_profile, ratio, ramp, backlog_timeout,
                  sustained_backlog_timeout, idle_timeout, cached_timeout, shuffle_timeout);
ACCELSCHED_RECORD(LocalityWaits, "LocalityWaits", executor, host, rack);
ACCELSCHED_RECORD(ExclusionRules, "ExclusionRules", failures, devices_per_executor,
                  executors_per_host, timeout);
ACCELSCHED_RECORD(Speculation, "Speculation", quantile, multiplier, min_run_time);
ACCELSCHED_RECORD(PoolSpec, "PoolSpec", name, order, weight, min_share);
ACCELSCHED_RECORD(StageSchedulerOptions, "StageSchedulerOptions", profile, driver, supply, reuse,
                  locality, exclusion, pools, has_shuffle_service, max_failures, executor_timeout,
                  use_caches, max_executor_losses, max_fetch_failures, speculation);
ACCELSCHED_RECORD(BarrierPeers, "BarrierPeers", peers, ranks);
ACCELSCHED_RECORD(Launch, "Launch", task, executor, node, devices, locality, barrier, stage_name,
                  is_speculative);
ACCELSCHED_RECORD(TaskKill, "TaskKill", task, executor);
ACCELSCHED_RECORD(StageEnd, "StageEnd", stage, result, message);
ACCELSCHED_RECORD(ExecutorRelease, "ExecutorRelease", executor, name);
ACCELSCHED_RECORD(ExecutorShrink, "ExecutorShrink", executor, resources, shares);
ACCELSCHED_RECORD(ExecutorDemand, "ExecutorDemand", fleet, container, overhead, target, missing,
                  together);
ACCELSCHED_RECORD(StageDecisions, "StageDecisions", kills, launches, ends, shrinks, releases,
                  demands, next_call);
ACCELSCHED_RECORD(StageStatus, "StageStatus", waiting, running, finished, awaits, speculative,
                  result);

template <>
inline constexpr bool is_passed_over<std::shared_ptr<const BarrierPeers>> = true;

/// None stands for `GivenExecutors`.
ACCELSCHED_CONVERT(Supply, "Supply");

/// The tasks of a barrier stage share one `BarrierPeers` in Python too, or n would cost n squared.
template <>
struct Convert<std::vector<Launch>> {
  static nb::object write(const std::vector<Launch>& launches);
};

// Probes

ACCELSCHED_RECORD(probe::MigInstance, "MigInstance", uuid, index, profile, gpu_instance,
                  compute_instance, memory, free_memory, health, fault, ordinal);
ACCELSCHED_RECORD(probe::NicLink, "NicLink", nic, pcie);
ACCELSCHED_RECORD(probe::Gpu, "Gpu", uuid, index, pci_address, model, memory, capability,
                  free_memory, utilisation_percent, numa_node, cpu_affinity, nearest_nics,
                  nvlink_domain, health, fault, compute_mode, mig_mode, mig_instances,
                  reserved_memory, ordinal, is_fabric_ready, is_unidentified, nics);
ACCELSCHED_RECORD(probe::GpuLink, "GpuLink", a, b, nvlinks, pcie, peer_access, peer_rank);
ACCELSCHED_RECORD(probe::Inventory, "Inventory", gpus, links, reason, warnings, is_partial);
ACCELSCHED_RECORD(probe::Changes, "DeviceChanges", added, lost, failed, recovered, affected,
                  cordoned);

}  // namespace accelsched::python
