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

/// The cluster manager that `spark.master` names.
enum class SparkMaster : std::uint8_t {
  /// None is named, or one that is not below.
  unknown,
  /// Spark's own master.
  standalone,
  /// Hadoop's YARN.
  yarn,
  /// Kubernetes, with a pod for each executor.
  kubernetes,
  /// Apache Mesos.
  mesos,
};

/// The cluster that an application is planned for.
struct SparkPlanOptions {
  /// YARN's settings. With them `spark.master` defaults to `yarn`; without them nothing is rounded.
  std::optional<YarnConf> yarn{};
  /// The nodes to fill with executors. They are taken to be empty, and all for this application.
  std::vector<NodeSpec> nodes{};
};

/// What an application will get. Devices are counted with the other resources, under their kind.
struct SparkPlan {
  /// The resources of a driver or an executor.
  struct Container {
    /// What Spark asks for, with the overhead.
    ResourceVector requested{};
    /// What the cluster manager gives, after its rounding.
    ResourceVector granted{};
  };

  /// A node with as many executors as fit.
  struct FilledNode {
    /// The node's name.
    std::string name{};
    /// Whether the driver or the application master is on it too.
    bool has_driver = false;
    /// How many executors it holds.
    std::size_t executors = 0;
    /// How many tasks those executors run at once.
    std::size_t slots = 0;
    /// The resource that keeps one more executor out.
    std::string limited_by{};
    /// What is left over.
    ResourceVector idle{};
  };

  /// The cluster manager.
  SparkMaster master = SparkMaster::unknown;
  /// Whether the driver runs in the cluster, and not where it was submitted.
  bool cluster_mode = false;
  /// The driver's container; in YARN's client mode, the application master's.
  Container driver{};
  /// One executor's container. It lists no CPUs if it takes all of its node's.
  Container executor{};
  /// The tasks that one executor runs at once. Spark counts in doubles, so this may be one below
  /// `slots_of`.
  Slots slots{};
  /// How many executors are asked for at the start. If unset, all that fit.
  std::optional<std::size_t> initial_executors{};
  /// One for each node given. The driver is on the node where it costs the fewest executors.
  std::vector<FilledNode> nodes{};
  /// Likely mistakes that Spark accepts, each with what to set instead.
  std::vector<std::string> warnings{};
};

/// Works out the containers, slots and executors that a configuration will get. Throws
/// `InvalidInput` for what Spark or YARN would refuse.
SparkPlan plan_spark(SparkConf conf, const SparkPlanOptions& options = {});

}  // namespace accelsched::io
