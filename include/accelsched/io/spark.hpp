#pragma once

// What a Spark application's configuration and files mean; see docs/spark-configuration.md.

#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/spark_conf.hpp>
#include <accelsched/stage/options.hpp>

namespace accelsched::io {

/// The options that match a configuration, but for the pools, which have a file of their own.
/// Throws `InvalidInput` for what Spark would refuse; it is a `FileError` if the setting came from
/// a file.
StageSchedulerOptions stage_options_of(const SparkConf& conf);

/// Fills in the CPUs, memory and overhead that `profile` leaves at zero. As in Spark, no device is
/// inherited, and the overhead is that of the configuration's heap, not the profile's.
ResourceProfile with_spark_defaults(ResourceProfile profile, const SparkConf& conf);

/// What `parse_spark_pools` found in a file.
struct SparkPools {
  /// The pools, for `StageSchedulerOptions::pools`.
  std::vector<PoolSpec> pools{};
  /// One for each bad value, which leaves the default in place.
  std::vector<std::string> warnings{};
};

/// Reads `fairscheduler.xml`. Throws `FileError`.
SparkPools parse_spark_pools(const TextFile& file);

/// What a discovery script printed. It must name `wanted.kind` and list at least `wanted.count`
/// addresses; all of them are kept. Throws `FileError`.
std::vector<Device> parse_spark_discovery(const TextFile& output, const DeviceRequest& wanted);

/// The devices that a resources file gives to `spark.executor`, `spark.driver` or `spark.worker`.
/// Throws `FileError`.
std::vector<Device> parse_spark_resources(const TextFile& file, std::string_view component);

}  // namespace accelsched::io
