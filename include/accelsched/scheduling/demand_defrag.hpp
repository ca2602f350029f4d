#pragma once

#include <map>
#include <optional>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/scheduling/defrag.hpp>

namespace accelsched {

/// Settings for `DemandDefrag`.
struct DemandDefragOptions {
  /// How long a job that needs up to one node waits before anything is drained for it.
  Duration patience = std::chrono::hours{14};
  /// A job of n nodes waits n to this power times as long, since its room costs others far more.
  std::uint8_t patience_power = 5;
  /// Jobs that need no more than this part of a node find room by themselves.
  Quantity small_job = 0.5;
  /// How many jobs may have a drain at once.
  std::size_t max_jobs = 16;
  /// What lost work costs, where the same room lying idle for as long costs 1. Lower evicts
  /// sooner.
  Quantity lost_work_cost = 0.02;
  /// The extra loss, as running time, of a job that has to queue again rather than move.
  Duration requeue_cost = std::chrono::minutes{5};
  /// Whether it stops only jobs that have somewhere to go.
  bool must_move = false;
  /// How often it looks again while any job is blocked.
  Duration interval = std::chrono::minutes{10};
};

/// Drains only for large jobs that have waited long, and only the room that they need.
///
/// It weighs room that lies idle while it waits against work that is lost if it evicts. Where
/// limits say when runs will end, it picks the cheapest moment. Where they do not, it waits until
/// the idle room has cost as much as evicting would, and then evicts.
class DemandDefrag {
 public:
  /// Throws `InvalidInput` if a duration is out of range, or the interval is zero.
  explicit DemandDefrag(DemandDefragOptions options = {});

  /// Plans a drain for each blocked job that has waited long enough.
  DefragPlan operator()(DefragView& view);

  /// What each drain has cost so far, for a snapshot.
  [[nodiscard]] std::string save() const;
  /// Carries on from `save`. Another policy's state is ignored.
  void restore(std::string_view state);

 private:
  static constexpr std::string_view title = "demand defrag 1";

  /// What one drain has cost by waiting: `idle` is the size of its room that is free, and `spent`
  /// adds that up over time, until `as_of`.
  struct IdleCost {
    std::vector<NodeId> nodes{};
    Time as_of{};
    double idle = 0;
    double spent = 0;

    static void fields(auto& archive, auto& it) { archive(it.nodes, it.as_of, it.idle, it.spent); }
  };

  [[nodiscard]] bool is_due(const BlockedJob& job, Time now) const;

  /// Only a smaller job is stopped, so that no two jobs can take turns at evicting each other.
  [[nodiscard]] std::optional<double> eviction_cost(const BlockedJob& job, const RunFacts& run,
                                                    Time now, Time at) const;

  std::optional<Drain> drain_for(DefragView& view, const BlockedJob& job, IdleCost& waited) const;

  /// When to evict whatever is left in the way.
  [[nodiscard]] Time moment_for(const BlockedJob& job, const std::vector<RunFacts>& runs,
                                const IdleCost& waited, Time now) const;

  DemandDefragOptions options_;
  std::map<JobId, IdleCost> idle_costs_;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/scheduling/demand_defrag.ipp>
#endif
