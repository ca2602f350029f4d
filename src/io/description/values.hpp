#pragma once

// The fields of each public value type, for snapshots and event logs alike. See
// detail/description.hpp. A field that is added here needs `.since` with a snapshot version that no
// release has written yet.

#include <accelsched/cluster/node.hpp>
#include <accelsched/cluster/node_state.hpp>
#include <accelsched/resource/detail/stored.hpp>
#include <accelsched/scheduling/adoption.hpp>
#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/queue.hpp>

#include "words.hpp"

namespace accelsched::detail {

// Requests and gangs. `DeviceRequest` is in resource/detail/stored.hpp, since policies save it.

constexpr auto description(Of<Resource> /*type*/) {
  return FieldList{
      Required<&Resource::name>{"name"},
      Required<&Resource::amount>{"amount"},
  };
}

constexpr auto description(Of<LabelRule> /*type*/) {
  return FieldList{
      Field<&LabelRule::key>{"key"},
      Field<&LabelRule::values>{"values"},
      Field<&LabelRule::negated>{"negated"},
      Field<&LabelRule::above>{.name = "above", .since = 2},
      Field<&LabelRule::below>{.name = "below", .since = 2},
      Field<&LabelRule::at_least>{.name = "at_least", .since = 2},
      Field<&LabelRule::at_most>{.name = "at_most", .since = 2},
      Field<&LabelRule::any_of>{.name = "any_of", .since = 2},
  };
}

constexpr auto description(Of<Fallback> /*type*/) {
  return FieldList{
      Flattened<&Fallback::resources>{},
      Flattened<&Fallback::devices>{},
      Flattened<&Fallback::labels>{},
  };
}

constexpr auto description(Of<Request> /*type*/) {
  return FieldList{
      Flattened<&Request::resources>{},
      Flattened<&Request::devices>{},
      Flattened<&Request::labels>{},
      Field<&Request::fallbacks>{"fallbacks"},
      Field<&Request::tolerations>{.name = "tolerations", .since = 2},
  };
}

constexpr auto description(Of<Segment> /*type*/) {
  return FieldList{Field<&Segment::size>{"size"}, Field<&Segment::level>{"level"}};
}

constexpr auto description(Of<Role> /*type*/) {
  return FieldList{
      Field<&Role::name>{"role"},
      Flattened<&Role::request>{},
      Field<&Role::count>{"count"},
      Field<&Role::max_count>{"max_count"},
      Field<&Role::equal_per_node>{"equal_per_node"},
      Field<&Role::per_node>{"per_node"},
      Field<&Role::ranked>{"ranked"},
      Field<&Role::segment>{.name = "segment", .since = 2},
      Field<&Role::required_level>{.name = "required_level", .since = 2},
  };
}

constexpr auto description(Of<Gang> /*type*/) {
  return FieldList{
      Field<&Gang::roles>{"roles"},
      Field<&Gang::spacing>{"spacing"},
      Field<&Gang::one_gpu_model>{"one_gpu_model"},
      Field<&Gang::required_level>{"required_level"},
      Field<&Gang::preferred_level>{"preferred_level"},
      Field<&Gang::spread_level>{.name = "spread_level", .since = 2},
  };
}

// Nodes and allocations

constexpr auto description(Of<ProbeFinding> /*type*/) {
  return FieldList{
      Field<&ProbeFinding::found>{"found"},
      Field<&ProbeFinding::by_host>{"by_host"},
  };
}

constexpr auto description(Of<Device> /*type*/) {
  return FieldList{
      Field<&Device::kind>{"kind"},
      Field<&Device::address>{"address"},
      Field<&Device::model>{"model"},
      Field<&Device::memory>{"memory"},
      Field<&Device::capability>{"capability"},
      Field<&Device::health>{"health"},
      Field<&Device::finding>{.name = "finding", .since = 2},
      Field<&Device::exclusive>{.name = "exclusive", .since = 2},
      Field<&Device::part_of_card>{.name = "part_of_card", .since = 2},
  };
}

constexpr auto description(Of<DeviceLink> /*type*/) {
  return FieldList{
      Field<&DeviceLink::nvlinks>{"nvlinks"},
      Field<&DeviceLink::pcie>{"pcie"},
  };
}

constexpr auto description(Of<NodeSpec> /*type*/) {
  return FieldList{
      Required<&NodeSpec::name>{"node"}, Flattened<&NodeSpec::resources>{},
      Flattened<&NodeSpec::devices>{},   Field<&NodeSpec::labels>{"labels"},
      Flattened<&NodeSpec::links>{},     Field<&NodeSpec::taints>{.name = "taints", .since = 2},
  };
}

constexpr auto description(Of<NodeState> /*type*/) {
  return StoredFields<&NodeState::free, &NodeState::free_shares, &NodeState::cordoned>{};
}

constexpr auto description(Of<DeviceGrant> /*type*/) {
  return FieldList{
      Required<&DeviceGrant::devices>{"devices"},
      Field<&DeviceGrant::share>{"share"},
  };
}

constexpr auto description(Of<Placement> /*type*/) {
  return FieldList{
      StoredOnly<&Placement::node>{},      Flattened<&Placement::resources>{},
      Field<&Placement::grants>{"grants"}, Field<&Placement::wish>{"wish"},
      StoredOnly<&Placement::revision>{},
  };
}

constexpr auto description(Of<AllocationTerms> /*type*/) {
  return StoredFields<&AllocationTerms::owner, &AllocationTerms::allocation_class>{};
}

constexpr auto description(Of<Member> /*type*/) {
  return FieldList{
      Field<&Member::role>{"role"},
      Flattened<&Member::placement>{},
      Field<&Member::segment>{.name = "segment", .since = 2},
  };
}

// Jobs, queues and reservations

constexpr auto description(Of<RunId> /*type*/) {
  return FieldList{
      Required<&RunId::job>{"job"},
      Field<&RunId::attempt>{"attempt"},
  };
}

constexpr auto description(Of<JobTerms> /*type*/) {
  return FieldList{
      Field<&JobTerms::queue>{"queue"},
      Field<&JobTerms::priority>{"priority"},
      Field<&JobTerms::limit>{"limit"},
      Field<&JobTerms::not_before>{"not_before"},
      Field<&JobTerms::on_failure>{"on_failure"},
      Field<&JobTerms::max_retries>{"max_retries"},
      Field<&JobTerms::preemptible>{"preemptible"},
      Field<&JobTerms::min_run_time>{"min_run_time"},
      Field<&JobTerms::grace>{"grace"},
      Field<&JobTerms::checkpoint_interval>{"checkpoint_interval"},
      Field<&JobTerms::best_effort>{"best_effort"},
      Field<&JobTerms::lends>{"lends"},
      Field<&JobTerms::key>{"key"},
      Field<&JobTerms::after>{.name = "after", .since = 2},
      Field<&JobTerms::may_preempt>{.name = "may_preempt", .since = 2},
      Field<&JobTerms::held>{.name = "held", .since = 2},
  };
}

constexpr auto description(Of<JobUpdate> /*type*/) {
  return FieldList{
      Field<&JobUpdate::priority>{"priority"},   Field<&JobUpdate::limit>{"limit"},
      Omitted<&JobUpdate::removes_limit>{},      Field<&JobUpdate::queue>{"queue"},
      Field<&JobUpdate::role>{"role"},           Field<&JobUpdate::count>{"count"},
      Field<&JobUpdate::max_count>{"max_count"},
  };
}

constexpr auto description(Of<AdoptedMember> /*type*/) {
  return FieldList{
      Required<&AdoptedMember::node>{"node"},
      Field<&AdoptedMember::devices>{"devices"},
      Field<&AdoptedMember::role>{"role"},
  };
}

constexpr auto description(Of<Adoption> /*type*/) {
  return FieldList{
      Flattened<&Adoption::gang>{},
      Required<&Adoption::members>{"members"},
      Flattened<&Adoption::terms>{},
      Field<&Adoption::since>{"since"},
      Field<&Adoption::is_foreign>{"foreign"},
  };
}

constexpr auto description(Of<QueueSpec> /*type*/) {
  return FieldList{
      Required<&QueueSpec::name>{"queue"},       Field<&QueueSpec::weight>{"weight"},
      Field<&QueueSpec::guarantee>{"guarantee"}, Field<&QueueSpec::limit>{"limit"},
      Field<&QueueSpec::borrows>{"borrows"},     Field<&QueueSpec::lends>{"lends"},
  };
}

constexpr auto description(Of<ReservationSpec> /*type*/) {
  return FieldList{
      Field<&ReservationSpec::name>{"name"},   Field<&ReservationSpec::queue>{"queue"},
      Field<&ReservationSpec::nodes>{"nodes"}, Field<&ReservationSpec::count>{"count"},
      Field<&ReservationSpec::each>{"each"},   Field<&ReservationSpec::start>{"start"},
      Field<&ReservationSpec::end>{"end"},     Field<&ReservationSpec::evicts>{"evicts"},
      Field<&ReservationSpec::lends>{"lends"},
  };
}

constexpr auto description(Of<Maintenance> /*type*/) {
  return FieldList{
      Field<&Maintenance::name>{"name"},         Required<&Maintenance::nodes>{"nodes"},
      Required<&Maintenance::start>{"start"},    Field<&Maintenance::end>{"end"},
      Field<&Maintenance::enforced>{"enforced"},
  };
}

// Offers and lending

constexpr auto description(Of<FrameworkSpec> /*type*/) {
  return FieldList{
      Required<&FrameworkSpec::queue>{"framework"},
      Field<&FrameworkSpec::min_offer>{"min_offer"},
      Field<&FrameworkSpec::wants_devices>{"wants_devices"},
      Field<&FrameworkSpec::accepts_revocable>{"accepts_revocable"},
  };
}

constexpr auto description(Of<OfferedTask> /*type*/) {
  return FieldList{
      Flattened<&OfferedTask::firm>{},
      Field<&OfferedTask::revocable>{"revocable"},
      Flattened<&OfferedTask::terms>{},
  };
}

constexpr auto description(Of<DeviceUse> /*type*/) {
  return FieldList{
      Required<&DeviceUse::device>{"device"},
      Required<&DeviceUse::share>{"share"},
  };
}

constexpr auto description(Of<UseSample> /*type*/) {
  return FieldList{
      Field<&UseSample::resources>{"use"},
      Field<&UseSample::devices>{"devices"},
  };
}

constexpr auto description(Of<UseReading> /*type*/) {
  return StoredFields<&UseReading::time, &UseReading::used>{};
}

// Decisions. A log holds them with names in place of handles: see log/decisions.hpp.

constexpr auto description(Of<Start> /*type*/) {
  return FieldList{StoredOnly<&Start::run>{},         StoredOnly<&Start::members>{},
                   StoredOnly<&Start::allocations>{}, StoredOnly<&Start::joins>{},
                   StoredOnly<&Start::revocable>{},   StoredOnly<&Start::on_trial>{.since = 2}};
}

constexpr auto description(Of<Stop> /*type*/) {
  return FieldList{StoredOnly<&Stop::run>{}, StoredOnly<&Stop::allocations>{},
                   StoredOnly<&Stop::cause>{}, StoredOnly<&Stop::leaves_job>{},
                   StoredOnly<&Stop::reclaim>{.since = 2}};
}

constexpr auto description(Of<Reclaim> /*type*/) {
  return StoredFields<&Reclaim::id, &Reclaim::run, &Reclaim::allocations, &Reclaim::whole,
                      &Reclaim::cause, &Reclaim::deadline, &Reclaim::enforced, &Reclaim::for_job,
                      &Reclaim::answer>{};
}

constexpr auto description(Of<Offer> /*type*/) {
  return StoredFields<&Offer::id, &Offer::framework, &Offer::node, &Offer::firm, &Offer::revocable,
                      &Offer::expires, &Offer::closes>{};
}

/// `next_call` is worked out by the `decide` that returns them.
constexpr auto description(Of<Decisions> /*type*/) {
  return FieldList{
      StoredOnly<&Decisions::stops>{},     StoredOnly<&Decisions::starts>{},
      StoredOnly<&Decisions::reclaims>{},  StoredOnly<&Decisions::withdrawn>{},
      StoredOnly<&Decisions::rescinded>{}, StoredOnly<&Decisions::offers>{},
      Omitted<&Decisions::next_call>{},    StoredOnly<&Decisions::abandoned>{.since = 2},
  };
}

constexpr auto description(Of<Drain> /*type*/) {
  return StoredFields<&Drain::for_job, &Drain::room, &Drain::nodes, &Drain::ready_by, &Drain::evict,
                      &Drain::move, &Drain::wait, &Drain::must_move, &Drain::lost>{};
}

// What an observer hears

constexpr auto description(Of<JobEvent> /*type*/) {
  return FieldList{StoredOnly<&JobEvent::kind>{}, StoredOnly<&JobEvent::time>{},
                   StoredOnly<&JobEvent::run>{}, StoredOnly<&JobEvent::cause>{},
                   StoredOnly<&JobEvent::waited>{.since = 2}};
}

/// A restore counts the waiting and running jobs again.
constexpr auto description(Of<SchedulerCounters> /*type*/) {
  return FieldList{
      Omitted<&SchedulerCounters::waiting>{},       Omitted<&SchedulerCounters::running>{},
      StoredOnly<&SchedulerCounters::submitted>{},  StoredOnly<&SchedulerCounters::started>{},
      StoredOnly<&SchedulerCounters::backfilled>{}, StoredOnly<&SchedulerCounters::reclaimed>{},
      StoredOnly<&SchedulerCounters::requeued>{},   StoredOnly<&SchedulerCounters::finished>{},
      StoredOnly<&SchedulerCounters::abandoned>{},  StoredOnly<&SchedulerCounters::ignored>{},
  };
}

}  // namespace accelsched::detail
