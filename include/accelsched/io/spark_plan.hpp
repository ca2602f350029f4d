#pragma once

// What Spark 4 and its cluster manager make of a configuration.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <accelsched/cluster/node.hpp>
#include <accelsched/io/spark_conf.hpp>
#include <accelsched/io/yarn.hpp>
#include <accelsched/stage/slots.hpp>

namespace accelsched::io {

enum class SparkMaster : std::uint8_t { unknown, standalone, yarn, kubernetes, mesos };

struct SparkPlanOptions {
  /// Without it, nothing is rounded. With it, `spark.master` defaults to `yarn`.
  std::optional<YarnConf> yarn{};
  /// Taken to be empty, and all for this application.
  std::vector<NodeSpec> nodes{};
};

/// Devices are counted with the other resources, under their kind.
struct SparkPlan {
  struct Container {
    ResourceVector requested{};
    ResourceVector granted{};
  };

  /// A node with as many executors as fit.
  struct FilledNode {
    std::string name{};
    bool has_driver = false;
    std::size_t executors = 0;
    /// Of those executors together.
    std::size_t slots = 0;
    /// What keeps one more executor out.
    std::string limited_by{};
    ResourceVector idle{};
  };

  SparkMaster master = SparkMaster::unknown;
  /// Otherwise the driver runs where it was submitted.
  bool cluster_mode = false;
  /// In YARN's client mode, the application master.
  Container driver{};
  /// It has no CPUs if it takes all of its node's.
  Container executor{};
  /// By Spark's arithmetic, which is in doubles: it may be one below `slots_of`.
  Slots slots{};
  /// How many executors are asked for at the start. If unset, all that fit.
  std::optional<std::size_t> initial_executors{};
  /// The driver is on the node where it costs the fewest executors.
  std::vector<FilledNode> nodes{};
  /// Likely mistakes that Spark accepts, each with what to set instead.
  std::vector<std::string> warnings{};
};

/// Throws `InvalidInput` for what Spark or YARN would refuse.
SparkPlan plan_spark(SparkConf conf, const SparkPlanOptions& options = {});

}  // namespace accelsched::io
