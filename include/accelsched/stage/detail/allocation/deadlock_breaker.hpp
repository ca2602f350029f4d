#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/allocation/executor_releaser.hpp>

namespace accelsched::detail::stages {

/// What is in the way of a stage's executors.
enum class Obstacle : std::uint8_t {
  cap,           ///< the application's other fleets fill `max_executors`
  cluster,       ///< they may be what fills the cluster
  applications,  ///< other applications are stuck as well, and may wait for any of its executors
};

/// When nothing runs and a stage cannot get its executors, gives back some that hold needed output.
/// That output is made again on the others, which costs less than the end of the graph would.
class DeadlockBreaker {
 public:
  DeadlockBreaker(const DynamicAllocation* rules, const Fleets& fleets,
                  const ExecutorTable& executors, const OutputTracker& outputs,
                  const StageQueue& queue, const StageDag& dag, FleetCeilings& ceilings,
                  const ExecutorTargets& targets, ExecutorReleaser& releaser)
      : rules_(rules),
        fleets_(fleets),
        executors_(executors),
        outputs_(outputs),
        queue_(queue),
        dag_(dag),
        ceilings_(ceilings),
        targets_(targets),
        releaser_(releaser) {}

  /// The oldest stage that waits for executors that are asked for, if nothing runs meanwhile.
  [[nodiscard]] const TaskSet* stalled_stage() const {
    if (rules_ == nullptr || queue_.running_tasks() != 0) return nullptr;
    const Backlog::Waiter* oldest = nullptr;
    for (const Backlog& backlog : queue_.backlogs()) {
      if (targets_.missing_of(backlog.task_class->fleet()) == 0) continue;
      for (const Backlog::Waiter& waiter : backlog.waiters) {
        if (waiter.stage->has_capacity()) return nullptr;  // it only waits for its data's executor
        if (oldest == nullptr || waiter.sequence < oldest->sequence) oldest = &waiter;
      }
    }
    return oldest != nullptr ? oldest->stage : nullptr;
  }

  /// Takes the cheapest step that has not been tried. False if there is none.
  bool make_room_for(const TaskSet& stage, Obstacle obstacle) {
    if (rules_ == nullptr || queue_.running_tasks() != 0 || ceilings_.is_hopeless(stage))
      return false;
    if (records_.ensure(stage.id()).steps == max_steps || !take_step(stage, obstacle)) return false;
    ++records_[stage.id()].steps;
    ceilings_.favour(stage.id());
    return true;
  }

 private:
  /// Two stages of a graph that cannot finish could otherwise undo each other's work for ever. This
  /// many halvings are enough for any fleet.
  static constexpr unsigned max_steps = 16;
  static constexpr unsigned max_yields = 4;

  struct Record {
    unsigned steps = 0;
    unsigned yields = 0;
  };

  bool take_step(const TaskSet& stage, Obstacle obstacle) {
    std::vector<Holders> all;
    std::vector<NodeId> spare;
    std::vector<NodeId> unusable;
    for (const Fleet& fleet : fleets_.all()) {
      const Holders holders = survey(fleet, obstacle, spare);
      std::ranges::copy_if(holders.executors, std::back_inserter(unusable),
                           [&](NodeId id) { return executors_[id.slot].capacity.cordoned; });
      if (obstacle == Obstacle::applications || &fleet != &stage.task_class().fleet())
        all.push_back(holders);
    }
    if (!spare.empty()) return give_back(spare);
    if (!unusable.empty()) return give_back(unusable);
    std::ranges::stable_sort(all, std::greater{},
                             [](const Holders& it) { return it.executors.size(); });
    for (Holders& holders : all) {
      if (shrink(holders, stage.id())) return true;
    }
    return obstacle != Obstacle::cluster && empty(all, stage.id(), obstacle);
  }

  /// A fleet's executors that hold needed output and no cached data, the one with the least first.
  struct Holders {
    const Fleet* fleet = nullptr;
    std::vector<NodeId> executors{};
  };

  /// Adds to `spare` the executors that only wait for their idle timeout.
  Holders survey(const Fleet& fleet, Obstacle obstacle, std::vector<NodeId>& spare) const {
    const Cluster& cluster = executors_.cluster();
    Holders holders{&fleet};
    std::size_t active = executors_.size_of(fleet).active;
    for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
      const Executor& executor = executors_[slot];
      if (executor.fleet != &fleet || executor.has_cached_data ||
          (obstacle == Obstacle::cap && executor.standing == Standing::uncounted))
        continue;
      if (outputs_.needed_outputs_on(cluster.id_at(slot)) != 0) {
        holders.executors.push_back(cluster.id_at(slot));
      } else if (executor.standing == Standing::active && active > targets_.target_of(fleet)) {
        spare.push_back(cluster.id_at(slot));
        --active;
      }
    }
    std::ranges::stable_sort(holders.executors, {},
                             [&](NodeId id) { return outputs_.needed_outputs_on(id); });
    return holders;
  }

  /// Down to the fleet's ceiling, or to half if it is there already.
  bool shrink(Holders& holders, StageId stage) {
    const std::size_t count = holders.executors.size();
    const std::size_t ceiling = ceilings_.of(*holders.fleet);
    const std::size_t kept =
        std::max({ceiling < count ? ceiling : count / 2,
                  ceilings_.tightest_for(stage, *holders.fleet), std::size_t{1}});
    if (kept >= count) return false;
    ceilings_.squeeze(*holders.fleet, kept, stage);
    holders.executors.resize(count - kept);
    return give_back(holders.executors);
  }

  /// The last step lets another graph or application go first. Whether another application
  /// can use the room is not known, so it gets only a few chances.
  bool empty(const std::vector<Holders>& all, StageId stage, Obstacle obstacle) {
    if (obstacle == Obstacle::applications && records_[stage].yields == max_yields) return false;
    std::vector<NodeId> chosen;
    for (const Holders& holders : all) {
      // Input that would only be made again on this fleet is not worth giving up.
      const auto is_input = [&](StageId writer) {
        return dag_.reads(stage, writer) &&
               &dag_.find(writer)->task_class().fleet() == holders.fleet;
      };
      for (const NodeId id : holders.executors) {
        if (obstacle == Obstacle::applications ||
            std::ranges::none_of(outputs_.stages_on(id.slot), is_input))
          chosen.push_back(id);
      }
    }
    if (chosen.empty()) return false;
    if (obstacle == Obstacle::applications) ++records_[stage].yields;
    return give_back(chosen);
  }

  bool give_back(const std::vector<NodeId>& chosen) {
    for (const NodeId id : chosen) releaser_.release(id.slot);
    return true;
  }

  const DynamicAllocation* rules_;
  const Fleets& fleets_;
  const ExecutorTable& executors_;
  const OutputTracker& outputs_;
  const StageQueue& queue_;
  const StageDag& dag_;
  FleetCeilings& ceilings_;
  const ExecutorTargets& targets_;
  ExecutorReleaser& releaser_;
  PerStage<Record> records_;
};

}  // namespace accelsched::detail::stages
