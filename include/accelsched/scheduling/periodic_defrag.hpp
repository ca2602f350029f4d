#pragma once

#include <optional>
#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/scheduling/defrag.hpp>

namespace accelsched {

/// Settings for `PeriodicDefrag`.
struct PeriodicDefragOptions {
  /// How often it may begin new drains.
  Duration interval = std::chrono::minutes{10};
  /// The rate at which it begins them.
  Quantity nodes_per_hour = 1;
  /// The most nodes that may be draining at once.
  std::size_t max_draining = SIZE_MAX;
  /// No drain begins once this many nodes are empty or draining.
  std::size_t max_whole = 2;
  /// Whether each job may first run to the end of its minimum run time, and of `retirement`.
  bool graceful = true;
  /// How long after its start a job is left alone, if `graceful` is set.
  Duration retirement{};
};

/// HTCondor's way: at a steady rate it empties the nodes that lose the least, whatever is waiting.
class PeriodicDefrag {
 public:
  /// Throws `InvalidInput` if a duration is out of range, or the interval is zero.
  explicit PeriodicDefrag(PeriodicDefragOptions options = {});

  /// Keeps the drains under way, and begins as many more as the rate allows.
  DefragPlan operator()(DefragView& view);

  /// When its next cycle is, and the part of a node carried over, for a snapshot.
  [[nodiscard]] std::string save() const;
  /// Carries on from `save`. Another policy's state is ignored.
  void restore(std::string_view state);

 private:
  static constexpr std::string_view title = "periodic defrag 1";

  void add_drains(const DefragView& view, std::size_t allowed, std::vector<Drain>& drains) const;

  static bool is_full(const Node& node, const NodeState& state);

  [[nodiscard]] Drain drain_of(NodeId node, const std::vector<RunFacts>& runs, Time now) const;

  PeriodicDefragOptions options_;
  std::optional<Time> next_cycle_;
  detail::Wide credit_ = 0;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/scheduling/periodic_defrag.ipp>
#endif
