#pragma once

// The stored form of the public value types.

#include <accelsched/resource/detail/stored.hpp>
#include <accelsched/scheduling/detail/stored.hpp>
#include <accelsched/scheduling/options.hpp>

namespace accelsched::detail {

/// By number, so new enumerators go at the end.
template <auto Last>
struct StoredUpTo {
  using Enum = decltype(Last);
  using Number = std::underlying_type_t<Enum>;

  static void save(Writer& out, Enum value) { out(static_cast<Number>(value)); }
  static void load(Reader& in, Enum& value) {
    value = static_cast<Enum>(in.take<Number>());
    Reader::expect(value <= Last, "a choice is out of range");
  }
};

// clang-format off
template <> struct Stored<Unit> : StoredUpTo<Unit::bytes> {};
template <> struct Stored<Health> : StoredUpTo<Health::failed> {};
template <> struct Stored<PciePath> : StoredUpTo<PciePath::board> {};
template <> struct Stored<OwnerId> : StoredUpTo<OwnerId{UINT64_MAX}> {};
template <> struct Stored<AllocationClass> : StoredUpTo<AllocationClass::revocable> {};
template <> struct Stored<Spacing> : StoredUpTo<Spacing::strict_spread> {};
template <> struct Stored<OnFailure> : StoredUpTo<OnFailure::carry_on> {};
template <> struct Stored<JobState> : StoredUpTo<JobState::gone> {};
template <> struct Stored<Cause> : StoredUpTo<Cause::unrepaired> {};
template <> struct Stored<Reclaim::Answer> : StoredUpTo<Reclaim::Answer::declined> {};
template <> struct Stored<JobEvent::Kind> : StoredUpTo<JobEvent::Kind::abandoned> {};
// clang-format on

/// Stores a struct as these of its members, written `it.name`.
#define ACCELSCHED_STORED_AS(Type, ...)                                   \
  template <>                                                             \
  struct Stored<Type> {                                                   \
    static void fields(auto& archive, auto& it) { archive(__VA_ARGS__); } \
  }

template <>
struct Stored<Duration> {
  static void save(Writer& out, Duration duration) { out(duration.count()); }
  static void load(Reader& in, Duration& duration) {
    duration = Duration{in.take<Duration::rep>()};
    expect_valid(duration, "a duration");
  }
};

template <>
struct Stored<Amount> {
  static void save(Writer& out, Amount amount) { out(amount.unit(), amount.units()); }
  static void load(Reader& in, Amount& amount) {
    const auto unit = in.take<Unit>();
    amount = Amount::from_units(in.take<std::int64_t>(), unit);
  }
};

ACCELSCHED_STORED_AS(Resource, it.name, it.amount);

template <>
struct Stored<ResourceVector> {
  static void save(Writer& out, const ResourceVector& all) {
    out(all.cpus(), all.memory(), std::vector<Resource>{all.named().begin(), all.named().end()});
  }
  static void load(Reader& in, ResourceVector& all) {
    all = {cpus(in.take<Quantity>()), memory(in.take<Bytes>())};
    for (const Resource& named : in.take<std::vector<Resource>>()) all.set(named);
  }
};

template <>
struct Stored<DeviceSet> {
  static void save(Writer& out, DeviceSet set) { out(set.bits()); }
  static void load(Reader& in, DeviceSet& set) {
    set = DeviceSet::from_bits(in.take<std::uint64_t>());
  }
};

template <>
struct Stored<DeviceRequests> {
  static void save(Writer& out, const DeviceRequests& all) {
    out(std::vector<DeviceRequest>{all.begin(), all.end()});
  }
  static void load(Reader& in, DeviceRequests& all) {
    for (DeviceRequest& request : in.take<std::vector<DeviceRequest>>())
      all.add(std::move(request));
  }
};

ACCELSCHED_STORED_AS(LabelRule, it.key, it.values, it.negated);

template <class Part>
struct Stored<Replacement<Part>> {
  static void save(Writer& out, const Replacement<Part>& part) {
    out(part == std::nullopt ? std::optional<Part>{} : std::optional<Part>{std::in_place, part});
  }
  static void load(Reader& in, Replacement<Part>& part) {
    if (auto given = in.take<std::optional<Part>>()) part = std::move(*given);
  }
};

ACCELSCHED_STORED_AS(Fallback, it.resources, it.devices, it.labels);
ACCELSCHED_STORED_AS(Request, it.resources, it.devices, it.labels, it.fallbacks);
ACCELSCHED_STORED_AS(Role, it.name, it.request, it.count, it.max_count, it.equal_per_node,
                     it.per_node, it.ranked);
ACCELSCHED_STORED_AS(Gang, it.roles, it.spacing, it.one_gpu_model, it.required_level,
                     it.preferred_level);

template <>
struct Stored<DeviceLinks> {
  static void save(Writer& out, const DeviceLinks& links) {
    out(links.extent());
    for (std::size_t a = 0; a < links.extent(); ++a) {
      out(links.numa_node(a));
      for (std::size_t b = 0; b < a; ++b)
        out(links.between(a, b).nvlinks, links.between(a, b).pcie);
    }
  }
  static void load(Reader& in, DeviceLinks& links) {
    for (std::size_t a = 0, extent = in.take_length(); a < extent; ++a) {
      if (const auto node = in.take<std::optional<std::uint16_t>>()) links.set_numa_node(a, *node);
      for (std::size_t b = 0; b < a; ++b)
        links.connect(a, b, {in.take<std::uint8_t>(), in.take<PciePath>()});
    }
  }
};

ACCELSCHED_STORED_AS(Device, it.kind, it.address, it.model, it.memory, it.capability.major,
                     it.capability.minor, it.health);
ACCELSCHED_STORED_AS(NodeSpec, it.name, it.resources, it.devices, it.labels, it.links);
ACCELSCHED_STORED_AS(NodeState, it.free, it.free_shares, it.cordoned);
ACCELSCHED_STORED_AS(DeviceGrant, it.devices, it.share);
ACCELSCHED_STORED_AS(Placement, it.node, it.resources, it.grants, it.wish, it.revision);
ACCELSCHED_STORED_AS(AllocationTerms, it.owner, it.allocation_class);
ACCELSCHED_STORED_AS(Member, it.role, it.placement);

ACCELSCHED_STORED_AS(RunId, it.job, it.attempt);
ACCELSCHED_STORED_AS(JobTerms, it.queue, it.priority, it.limit, it.not_before, it.on_failure,
                     it.max_retries, it.preemptible, it.min_run_time, it.grace,
                     it.checkpoint_interval, it.best_effort, it.lends, it.key);
ACCELSCHED_STORED_AS(Start, it.run, it.members, it.allocations, it.joins, it.revocable);
ACCELSCHED_STORED_AS(Stop, it.run, it.allocations, it.cause, it.leaves_job);
ACCELSCHED_STORED_AS(Reclaim, it.id, it.run, it.allocations, it.whole, it.cause, it.deadline,
                     it.enforced, it.for_job, it.answer);
ACCELSCHED_STORED_AS(Offer, it.id, it.framework, it.node, it.firm, it.revocable, it.expires,
                     it.closes);
ACCELSCHED_STORED_AS(Decisions, it.stops, it.starts, it.reclaims, it.withdrawn, it.rescinded,
                     it.offers);
ACCELSCHED_STORED_AS(JobEvent, it.kind, it.time, it.run, it.cause);
ACCELSCHED_STORED_AS(FrameworkSpec, it.queue, it.min_offer, it.wants_devices, it.accepts_revocable);
ACCELSCHED_STORED_AS(UseReading, it.time, it.used);
ACCELSCHED_STORED_AS(Drain, it.for_job, it.room, it.nodes, it.ready_by, it.evict, it.move, it.wait,
                     it.must_move, it.lost);
// Those that are waiting or running are counted again.
ACCELSCHED_STORED_AS(SchedulerCounters, it.submitted, it.started, it.backfilled, it.reclaimed,
                     it.requeued, it.finished, it.abandoned, it.ignored);

}  // namespace accelsched::detail
