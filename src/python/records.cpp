// What the records' methods leave to the library.

#include "bind.hpp"
#include "module.hpp"

namespace accelsched::python {
namespace {

template <class... Types>
std::string text_of(const nb::object& record) {
  return std::visit([](const auto& held) { return to_string(held); },
                    from_python<std::variant<Types...>>(record, {"record"}));
}

template <class... Types>
nb::object defaults_of() {
  return nb::make_tuple(to_python(Types{})...);
}

template <class... Enums>
nb::object words_of() {
  return to_python(std::map<std::string, std::vector<std::string>>{
      {Convert<Enums>::name.text, Convert<Enums>::words()}...});
}

}  // namespace

void bind_records(nb::module_& module) {
  function(
      module, "device_request",
      [](const std::string& kind, Amount amount) {
        if (amount.unit() == Unit::bytes) return device(kind, Bytes::from_units(amount.units()));
        return device(kind, Quantity::from_units(amount.units()));
      },
      "Whole devices, a fraction of one, or that much of one's memory.", "kind"_a, "amount"_a);
  function(
      module, "gpus",
      [](int count, const std::string& model, Bytes memory) { return gpus(count, model, memory); },
      "So many equal GPUs.", "gpus"_a, "model"_a, "gpu_memory"_a);
  function(module, "node_named", &node_named, "Matches just these nodes.", "names"_a);
  function(module, "any_of", &any_of, "Matches the nodes that meet some term.", "terms"_a);
  function(module, "text_of", &text_of<Refusal, Shortfall, Wait, QuotaShortfall, UnknownName>,
           "The library's sentence about a refusal, a wait or an unknown name.", "record"_a);
  function(
      module, "is_permanent", [](const Refusal& refusal) { return refusal.is_permanent(); },
      "Whether no amount of waiting would help.", "refusal"_a);

  // The tests hold the dataclasses and the literals to these two.
  module.def(
      "default_records",
      defaults_of<
          NodeId, ProbeFinding, Device, DeviceLink, DeviceLinks, DeviceRequest, LabelRule, Fallback,
          Request, NodeSpec, NodeState, io::Task, DeviceGrant, Placement, AllocationTerms,
          Allocation, Shortfall, Refusal, DeviceGroup, Domain, IdleDeviceReserve, sim::Conformance,
          JobFacts, FairSharing, Balanced, Fair, Multifactor, Segment, Role, Gang, Member, Rank,
          EnvironmentOptions, Backfill, Preemption, Lending, FixedEstimator, MeasuringEstimator,
          DemandDefragOptions, PeriodicDefragOptions, DisruptionBudget, SchedulerOptions, RunId,
          JobTerms, JobUpdate, AdoptedMember, Adoption, QueueSpec, QueueStatus, ReservationSpec,
          Maintenance, DeviceUse, UseSample, Start, Reclaim, Stop, Decisions, JobEnding, JobStatus,
          WaitSummary, QuotaShortfall, Wait, UnknownName, JobEvent, SchedulerCounters, NodeType,
          ScalingOptions, JobMove, SpareNode, ScalingAdvice, TaskId, ResourceProfile, DataLocation,
          Stage, ExecutorSpec, Exclusion, UpfrontAllocation, DynamicAllocation, LocalityWaits,
          ExclusionRules, Speculation, PoolSpec, StageSchedulerOptions, BarrierPeers, TaskKill,
          StageEnd, ExecutorRelease, ExecutorShrink, ExecutorDemand, StageDecisions, StageStatus,
          probe::MigInstance, probe::NicLink, probe::Gpu, probe::GpuLink, probe::Inventory,
          probe::Changes>,
      "Each record, with the defaults that it has in C++.");
  module.def(
      "words",
      words_of<Health, PciePath, AllocationClass, Rule, Spacing, GpuVisibility, HorovodController,
               OnFailure, JobState, Cause, Reclaim::Answer, JobEvent::Kind, Wait::Reason,
               UnknownName::Kind, Locality, StageEnd::Result, StageStatus::Awaits, Ramp, Grain,
               Reuse, PoolOrder, probe::ComputeMode, probe::Sources>,
      "The words of each enumeration.");
}

}  // namespace accelsched::python
