#pragma once

// What a defragmentation policy sees and says. A size is a dominant share of the cluster, counted
// in its GPUs, or in its CPUs if it has none.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/policy.hpp>
#include <accelsched/scheduling/job.hpp>

namespace accelsched {

struct RunFacts {
  JobId job{};
  double size = 0;
  std::int32_t priority = 0;
  Time started{};
  /// The running time that stopping it now would lose.
  Duration unsaved{};
  /// By its limit, unless that has passed.
  std::optional<Time> end{};
  Duration grace{};
  /// Until when its minimum run time shields it.
  Time safe_until{};
  bool preemptible = true;
  /// Whether there seems to be room for it elsewhere. Worked out only for `clearance`.
  bool can_move = false;
};

struct BlockedJob {
  JobId job{};
  double size = 0;
  /// How many of the nodes that suit it it would fill: 0.5 for four GPUs of eight.
  double nodes = 0;
  std::int32_t priority = 0;
  Time waiting_since{};
};

/// Room for a job, and the runs that are in it.
struct Clearance {
  Members room{};
  std::vector<RunFacts> in_the_way{};
};

/// Room that is being emptied: for a job, or else whole nodes for nobody in particular.
struct Drain {
  std::optional<JobId> for_job{};
  /// For a job, from a `Clearance`. Only this much is kept.
  Members room{};
  /// The whole nodes; or, filled in by the scheduler, those of `room`.
  std::vector<NodeId> nodes{};
  /// Until then, work that ends in time may still start in a job's room. Evictions are due then.
  Time ready_by{};

  /// The runs to stop. The scheduler lists under `move` those for which it keeps room elsewhere,
  /// and under `wait` those that it may not stop or that the budget does not cover.
  std::vector<JobId> evict{};
  std::vector<JobId> move{};
  std::vector<JobId> wait{};
  /// If set, none is stopped unless all can move.
  bool must_move = false;
  /// Filled in by the scheduler: the work that stopping them loses, in size times seconds.
  double lost = 0;
};

struct DefragPlan {
  /// All that should be under way. One that is left out is called off; one of whole nodes ends by
  /// itself when they are empty, and one for a job when that starts or goes.
  std::vector<Drain> drains{};
  /// When to be asked again, besides when a drain ends. If unset, as soon as any job is blocked.
  std::optional<Time> review_at{};
};

namespace detail {
class SchedulerDefragView;
}

/// Valid only during the call.
class DefragView {
 public:
  /// The cost of getting a run out of the way, in size times seconds; nothing if it must stay.
  using Price = std::function<std::optional<double>(const RunFacts&)>;

  virtual ~DefragView() = default;

  [[nodiscard]] virtual Time now() const = 0;
  [[nodiscard]] virtual const Cluster& cluster() const = 0;
  [[nodiscard]] virtual std::vector<RunFacts> runs_on(NodeId node) const = 0;
  /// Those that have a drain, and then in order the first few that wait for each distinct
  /// request, wherever they are in the queue. Jobs that wait for quota are left out.
  [[nodiscard]] virtual std::vector<BlockedJob> blocked() const = 0;
  /// Those under way.
  [[nodiscard]] virtual std::vector<Drain> drains() const = 0;

  /// The cheapest room for a blocked job on those nodes, or if none are given, on any. It keeps
  /// clear of the other drains, and of what earlier calls have found.
  [[nodiscard]] virtual std::optional<Clearance> clearance(JobId job, const Price& price,
                                                           std::span<const NodeId> nodes) = 0;

 private:
  // Only the library derives from it, so that it can gain functions.
  friend class detail::SchedulerDefragView;
  DefragView() = default;
};

/// Any policy, or none. A policy is called as `DefragPlan(DefragView&)`. One that keeps state
/// between calls may have `save` and `restore`, as a placement policy may.
class Defrag {
 public:
  Defrag() = default;

  template <class Type>
  requires(!std::same_as<Type, Defrag> && std::is_invocable_r_v<DefragPlan, Type&, DefragView&>)
      Defrag(Type policy)
      : plan_(std::move(policy)),
        save_([](const Planning& held) { return hooks::save(*held.target<Type>()); }),
        restore_([](Planning& held, std::string_view state) {
          hooks::restore(*held.target<Type>(), state);
        }) {}

  explicit operator bool() const { return static_cast<bool>(plan_); }
  DefragPlan operator()(DefragView& view) const { return plan_(view); }

  [[nodiscard]] std::string save() const { return plan_ ? save_(plan_) : std::string{}; }
  void restore(std::string_view state) {
    if (plan_) restore_(plan_, state);
  }

 private:
  using Planning = std::function<DefragPlan(DefragView&)>;

  Planning plan_;
  std::string (*save_)(const Planning&) = nullptr;
  void (*restore_)(Planning&, std::string_view) = nullptr;
};

/// Limits on any policy.
struct DisruptionBudget {
  std::size_t max_draining_nodes = SIZE_MAX;
  /// After this many, a job counts as not preemptible, so that a long one does get to its end.
  std::uint32_t max_stops_per_job = 3;
  /// The work that evictions may lose, in size times hours. It builds up evenly, to a day's worth.
  std::optional<double> lost_hours_per_day{};
};

}  // namespace accelsched
