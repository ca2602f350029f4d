#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include <accelsched/stage/detail/stages/stage_dag.hpp>

namespace accelsched::detail::stages {

/// Limits the fleets whose executors will hold output, since those cannot be given back until it
/// has been read. So room is left for the fleets of the stages that must follow.
class FleetCeilings {
 public:
  /// `rules` is null unless allocation is dynamic.
  FleetCeilings(const DynamicAllocation* rules, const Fleets& fleets,
                const ExecutorTable& executors, const OutputTracker& outputs, const StageDag& dag)
      : rules_(rules), fleets_(fleets), executors_(executors), outputs_(outputs), dag_(dag) {}

  void update() {
    const auto is_over = [&](StageId id) {
      return dag_.find(id) == nullptr || !dag_.is_wanted(id);
    };
    std::erase_if(squeezes_, [&](const Squeeze& it) { return is_over(it.stage); });
    if (favoured_ && is_over(*favoured_)) favoured_.reset();
    const bool shares_cap = rules_->max_executors != SIZE_MAX && fleets_.all().size() > 1;
    const bool is_stale = seen_ != dag_.version() || outlooks_.size() != fleets_.all().size() ||
                          !executors_.use_caches();
    if (shares_cap && is_stale) look_ahead();
  }

  /// The highest that the fleet's target should be, as of the last `update`.
  [[nodiscard]] std::size_t of(const Fleet& fleet) const {
    std::size_t ceiling = under_cap(fleet);
    for (const Squeeze& squeeze : squeezes_) {
      if (squeeze.fleet == &fleet) ceiling = std::min(ceiling, squeeze.ceiling);
    }
    return ceiling;
  }

  /// Keeps the fleet that low until the stage has ended.
  void squeeze(const Fleet& fleet, std::size_t ceiling, StageId stage) {
    squeezes_.push_back({&fleet, ceiling, stage});
  }

  /// The room that has been made for a stage goes to its fleet, and not to the reruns that it
  /// causes.
  void favour(StageId stage) { favoured_ = stage; }
  [[nodiscard]] const Fleet* favoured_fleet() const {
    return favoured_ ? &dag_.find(*favoured_)->task_class().fleet() : nullptr;
  }

  /// The fewest of the fleet's executors that the stage's input can be on. A barrier stage's output
  /// is made on many at once.
  [[nodiscard]] std::size_t tightest_for(StageId reader, const Fleet& fleet) const {
    std::size_t least = floor_of(fleet);
    dag_.for_each_input(reader, [&](const TaskSet& input) {
      if (&input.task_class().fleet() == &fleet && pins(input))
        least = std::max(least, least_for(input));
    });
    return least;
  }

  [[nodiscard]] bool has_cramped_stages() const { return !cramped_.empty(); }

  /// Whether the stage cannot fit under the cap beside its own input, unless the driver moves that.
  [[nodiscard]] bool is_hopeless(const TaskSet& stage) const {
    if (!cramped_.contains(stage.id())) return false;
    return executors_with(stage, [&](const Fleet& fleet) {
             const auto is_counted = [&](NodeId id) {
               return executors_[id.slot].fleet == &fleet &&
                      executors_[id.slot].standing != Standing::uncounted;
             };
             std::size_t held = floor_of(fleet);
             dag_.for_each_input(stage.id(), [&](const TaskSet& input) {
               if (pins(input))
                 held = std::max(held, outputs_.count_stores(input.id(), is_counted));
             });
             return std::min(held, tightest_for(stage.id(), fleet));
           }) > rules_->max_executors;
  }

 private:
  /// What the graphs hold in store for a fleet.
  struct Outlook {
    /// It holds needed output, or will.
    bool is_pinned = false;
    /// The executors without which some stage cannot start, and those that its widest could use.
    std::size_t least = 0;
    std::size_t most = 0;
  };

  struct Squeeze {
    const Fleet* fleet = nullptr;
    std::size_t ceiling = 0;
    StageId stage{};
  };

  [[nodiscard]] bool pins(const TaskSet& stage) const {
    return stage.size() != 0 && outputs_.is_on_executors(stage.id()) &&
           outputs_.is_needed(stage.id());
  }

  [[nodiscard]] std::size_t floor_of(const Fleet& fleet) const {
    return fleet.is_default() ? rules_->min_executors : 0;
  }

  static std::size_t least_for(const TaskSet& stage) {
    return stage.task_class().executors_for(std::min(stage.min_slots(), stage.size()));
  }

  /// The executors that the stage needs to start, and those that `held_by` gives for each other
  /// fleet.
  template <class Count>
  [[nodiscard]] std::size_t executors_with(const TaskSet& stage, Count held_by) const {
    std::size_t sum = least_for(stage);
    for (const Fleet& fleet : fleets_.all())
      sum += &fleet != &stage.task_class().fleet() ? held_by(fleet) : 0;
    return sum;
  }

  void look_ahead() {
    cramped_.clear();
    seen_ = dag_.version();
    outlooks_.assign(fleets_.all().size(), {});
    dag_.for_each_linked([&](const TaskSet& stage) {
      const TaskClass& task_class = stage.task_class();
      Outlook& outlook = outlooks_[task_class.fleet().index()];
      outlook.is_pinned = outlook.is_pinned || pins(stage);
      if (!dag_.is_wanted(stage.id())) return;
      const auto tightest = [&](const Fleet& fleet) { return tightest_for(stage.id(), fleet); };
      if (executors_with(stage, tightest) > rules_->max_executors)
        return static_cast<void>(cramped_.insert(stage.id()));
      outlook.least = std::max(outlook.least, least_for(stage));
      outlook.most = std::max(outlook.most, task_class.executors_for(stage.size()));
    });
  }

  /// Each other fleet is left what it can use, up to an equal part of the cap.
  [[nodiscard]] std::size_t under_cap(const Fleet& fleet) const {
    if (outlooks_.empty() || !outlooks_[fleet.index()].is_pinned) return SIZE_MAX;
    const auto involved = std::ranges::count_if(
        outlooks_, [](const Outlook& it) { return it.is_pinned || it.least != 0; });
    const std::size_t equal_part = rules_->max_executors / static_cast<std::size_t>(involved);
    std::size_t left = rules_->max_executors;
    for (const Fleet& other : fleets_.all()) {
      const Outlook& outlook = outlooks_[other.index()];
      const std::size_t held = outlook.is_pinned ? executors_.size_of(other).total() : 0;
      const std::size_t kept =
          std::max({outlook.least, std::min(outlook.most, equal_part), held, floor_of(other)});
      if (&other != &fleet) left -= std::min(left, kept);
    }
    return std::max({left, floor_of(fleet), std::size_t{1}});
  }

  const DynamicAllocation* rules_;
  const Fleets& fleets_;
  const ExecutorTable& executors_;
  const OutputTracker& outputs_;
  const StageDag& dag_;

  /// By the fleet's index; empty unless fleets share a cap. They are as of the dag's version
  /// `seen_`.
  std::vector<Outlook> outlooks_;
  /// The stages that do not fit under the cap while their input stays where it was made.
  std::set<StageId> cramped_;
  std::uint64_t seen_ = 0;
  std::vector<Squeeze> squeezes_;
  std::optional<StageId> favoured_;
};

}  // namespace accelsched::detail::stages
