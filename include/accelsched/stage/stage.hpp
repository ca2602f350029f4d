#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/cluster/handles.hpp>
#include <accelsched/stage/profile.hpp>

namespace accelsched {

/// The most tasks that a stage may have. A barrier stage is limited to `max_gang_size`.
inline constexpr std::size_t max_tasks_per_stage = 10'000'000;

/// How many stages of graphs that are over `StageScheduler::status` still knows.
inline constexpr std::size_t remembered_stages = 10'000;

/// Names a stage of one `StageScheduler`. Once the stage's graph is over, it never names another.
using StageId = Handle<struct StageTag>;

/// One attempt at one task. Events name the attempt, so that a late event cannot reach the next.
struct TaskId {
  /// The stage that the task belongs to.
  StageId stage{};
  /// The task's position in its stage, from 0.
  std::uint32_t index = 0;
  /// How often the task has been launched, this time included.
  std::uint32_t attempt = 0;

  /// Compares the fields in order.
  friend constexpr auto operator<=>(TaskId, TaskId) = default;
};

/// Where a task's data is, by name. The wider parts that are left empty are taken from the
/// executors that are there when the stage becomes ready.
struct DataLocation {
  /// The name of an executor that holds the data, or empty.
  std::string executor{};
  /// A host that holds the data, or empty.
  std::string host{};
  /// A rack that holds the data, or empty.
  std::string rack{};

  /// Equal if every field is.
  friend bool operator==(const DataLocation&, const DataLocation&) = default;
};

/// A set of tasks that all need the same resources.
struct Stage {
  /// What messages, and the `after` lists of its graph, call it. It may be empty.
  std::string name{};
  /// How many tasks it has, up to `max_tasks_per_stage`. With none, it finishes as soon as its
  /// inputs have.
  std::size_t tasks = 1;
  /// What its tasks and their executors need. By default, `StageSchedulerOptions::profile`.
  std::optional<ResourceProfile> profile{};
  /// The names of the stages in the same graph that must finish first.
  std::vector<std::string> after{};
  /// Whether the tasks start together, and start again together if one fails.
  bool barrier = false;
  /// Where the tasks would like to run: empty, or one list for each task. A barrier stage ignores
  /// them, and goes on the fewest racks and hosts.
  std::vector<std::vector<DataLocation>> preferences{};
  /// Whether later stages read its output from its executors, as in a shuffle. A task then runs
  /// again if its executor goes while they still need it.
  bool keeps_output = true;
  /// The name of the pool that it shares slots in: see `PoolSpec`.
  std::string pool{};
  /// Stages that were submitted earlier, and must finish first. Each must be `retained`, or in a
  /// graph that is not over.
  std::vector<StageId> inputs{};
  /// Whether the stage and its output are kept until `StageScheduler::release`, for stages that
  /// have yet to be submitted.
  bool retained = false;

  /// Equal if every field is.
  friend bool operator==(const Stage&, const Stage&) = default;
};

namespace detail {
struct GraphBuilder;
}

/// Stages whose `after` lists have been checked. Make one with `graph_of`, from `graph.hpp`.
class StageGraph {
 public:
  /// A graph of one stage. Throws `InvalidInput` if the stage comes after another.
  StageGraph(Stage stage) : inputs_(1) {
    if (!stage.after.empty()) {
      throw InvalidInput("stage '" + stage.name + "' comes after '" + stage.after.front() +
                         "', so the two must be submitted in one graph");
    }
    stages_.push_back(std::move(stage));
  }

  /// The stages, in the order given.
  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }
  /// The positions of the stages that must finish before the one at that position.
  [[nodiscard]] std::span<const std::size_t> inputs_of(std::size_t stage) const {
    return inputs_.at(stage);
  }

 private:
  friend struct detail::GraphBuilder;
  StageGraph() = default;

  std::vector<Stage> stages_;
  std::vector<std::vector<std::size_t>> inputs_;
};

}  // namespace accelsched
