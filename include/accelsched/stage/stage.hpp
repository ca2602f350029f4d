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

inline constexpr std::size_t max_tasks_per_stage = 10'000'000;

using StageId = Handle<struct StageTag>;

/// One go at one task. Events name it, so that a late one cannot reach the next go.
struct TaskId {
  StageId stage{};
  std::uint32_t index = 0;
  /// From 1.
  std::uint32_t attempt = 0;

  friend constexpr auto operator<=>(TaskId, TaskId) = default;
};

/// Where a task's data is, by name. The wider parts that are left empty are taken from the
/// executors that are there when the stage becomes ready.
struct DataLocation {
  std::string executor{};
  std::string host{};
  std::string rack{};

  friend bool operator==(const DataLocation&, const DataLocation&) = default;
};

/// Tasks that all need the same.
struct Stage {
  std::string name{};
  std::size_t tasks = 1;
  /// By default, the application's.
  std::optional<ResourceProfile> profile{};
  /// The names of the stages in the same graph that must finish first.
  std::vector<std::string> after{};
  /// The tasks start together, and start again together if one fails.
  bool barrier = false;
  /// Empty, or a list for each task. A barrier stage follows the network instead.
  std::vector<std::vector<DataLocation>> preferences{};
  /// Whether later stages read its output from its executors, as in a shuffle. A task then runs
  /// again if its executor goes while they still need it.
  bool keeps_output = true;
  std::string pool{};

  friend bool operator==(const Stage&, const Stage&) = default;
};

namespace detail {
struct GraphBuilder;
}

/// Stages whose `after` lists have been checked. Make one with `graph_of`, from `graph.hpp`.
class StageGraph {
 public:
  /// A stage on its own.
  StageGraph(Stage stage) : inputs_(1) {
    if (!stage.after.empty()) {
      throw InvalidInput("stage '" + stage.name + "' comes after '" + stage.after.front() +
                         "', so the two must be submitted in one graph");
    }
    stages_.push_back(std::move(stage));
  }

  /// In the order given.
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
