#pragma once

#include <optional>
#include <set>
#include <span>

#include <accelsched/detail/config.hpp>
#include <accelsched/scheduling/defrag.hpp>

namespace accelsched {

/// Settings for `PeriodicDefrag`.
struct PeriodicDefragOptions {
  /// How often it may begin new drains.
  Duration interval = std::chrono::minutes{10};
  /// The rate at which it begins them. A drain counts each of its nodes that is in use. One of
  /// several nodes begins whole, and the next then waits that much longer.
  Quantity nodes_per_hour = 1;
  /// The most nodes that may be draining at once. A job that needs more gets no drain.
  std::size_t max_draining = SIZE_MAX;
  /// No drain begins once this many nodes, other than its own, are empty or draining.
  std::size_t max_whole = 2;
  /// Whether each job may first run to the end of its minimum run time, and of `retirement`.
  bool graceful = true;
  /// How long after its start a job is left alone, if `graceful` is set.
  Duration retirement{};
};

/// HTCondor's way: at a steady rate it empties the nodes that lose the least.
///
/// Each drain is for a blocked job that needs more than half a node, and for which enough is free
/// but scattered. The room is kept for that job, so with no such job nothing is stopped.
class PeriodicDefrag {
 public:
  /// Throws `InvalidInput` if a duration is out of range, or the interval is zero.
  explicit PeriodicDefrag(PeriodicDefragOptions options = {});

  /// Keeps the drains under way, and begins as many more as the rate allows.
  DefragPlan operator()(DefragView& view);

  /// When its next cycle is, and how far it is behind or ahead of its rate, for a snapshot.
  [[nodiscard]] std::string save() const;
  /// Carries on from `save`. Another policy's state is ignored.
  void restore(std::string_view state);

 private:
  static constexpr std::string_view title = "periodic defrag 1";

  /// One node, in the unit of `credit_`.
  static constexpr detail::Wide one_node =
      detail::Wide{Quantity::units_per_whole} * Duration{std::chrono::hours{1}}.count();

  /// Plans each drain under way again, since runs may have entered or left its room.
  void keep_drains(DefragView& view, DefragPlan& plan) const;

  /// Begins drains for as long as the credit and the caps allow.
  void add_drains(DefragView& view, DefragPlan& plan);

  /// Drains the cheapest room on those nodes, or on any. Its `ready_by` is when the last run in the
  /// way has retired.
  [[nodiscard]] std::optional<Drain> drain_for(DefragView& view, const BlockedJob& job,
                                               std::span<const NodeId> nodes) const;

  /// When the run may be asked to stop, or will have ended by itself.
  [[nodiscard]] Time retired_at(const RunFacts& run, Time now) const;

  /// Asks for a review when the drain's runs have retired, if it is waiting for that.
  static void review_when_ready(const Drain& drain, DefragPlan& plan);

  /// The size of all that is free on the nodes that take work.
  static double free_size(const Cluster& cluster);

  static std::set<NodeId> empty_nodes(const Cluster& cluster);

  PeriodicDefragOptions options_;
  std::optional<Time> next_cycle_;
  /// The nodes that the rate allows now. It is negative after a drain of more than that.
  detail::Wide credit_ = 0;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/scheduling/periodic_defrag.ipp>
#endif
