#include <accelsched/io/spark.hpp>
#include <accelsched/stage/slots.hpp>

#include "support/catch.hpp"
#include "support/spark.hpp"

namespace accelsched::testing {
namespace {

using namespace std::chrono_literals;

const std::string dynamic = "dynamicAllocation.enabled true";

StageSchedulerOptions options_of(std::initializer_list<std::string> lines) {
  return io::stage_options_of(spark_conf(lines));
}

DynamicAllocation allocation_of(std::initializer_list<std::string> lines) {
  return std::get<DynamicAllocation>(options_of(lines).supply);
}

Bytes heap_of(const std::string& size) {
  return options_of({"executor.memory " + size}).profile.executor->resources.memory();
}

Bytes container_memory_of(std::initializer_list<std::string> lines) {
  return container_of(options_of(lines).profile).resources.memory();
}

}  // namespace

TEST_CASE("A configuration gives the default profile, and a driver with no GPU") {
  const StageSchedulerOptions options =
      options_of({"executor.cores 8", "executor.memory 20g", "executor.resource.gpu.amount 2",
                  "task.cpus 2", "task.resource.gpu.amount 0.5"});
  CHECK(options.profile == ResourceProfile{Request{{cpus(8), memory(20_GiB)}, gpu(2)},
                                           {{cpus(2)}, gpu(0.5)},
                                           {memory(2_GiB)}});
  CHECK(options.driver == Request{{cpus(1), memory(1408_MiB)}});
  CHECK(options_of({"driver.resource.gpu.amount 1"}).driver.devices == DeviceRequests{gpu(1)});
}

TEST_CASE("On YARN the driver's container is the application master's, except in cluster mode") {
  CHECK(options_of({"master yarn", "driver.memory 8g", "yarn.am.cores 2"}).driver ==
        Request{{cpus(2), memory(896_MiB)}});
  CHECK(options_of({"master yarn", "driver.memory 8g", "submit.deployMode cluster"}).driver ==
        Request{{cpus(1), memory(9011_MiB)}});
  CHECK(options_of({"master yarn", "yarn.am.resource.yarn.io/gpu.amount 1"}).driver.devices ==
        DeviceRequests{gpu(1)});
}

TEST_CASE("An executor whose cores are not known gets enough for its GPUs") {
  const StageSchedulerOptions options = options_of(
      {"master spark://m:7077", "executor.resource.gpu.amount 2", "task.resource.gpu.amount 0.5"});
  CHECK(slots_of(options.profile).count == 4);
}

TEST_CASE("Executor memory") {
  CHECK(heap_of("4G") == 4096_MiB);
  CHECK(heap_of("4gb") == 4096_MiB);
  CHECK(io::parse_spark_size("512") == 512_MiB);
  CHECK(io::parse_spark_size("1536k") == 1_MiB);
  CHECK_THROWS_WITH(heap_of("1.5g"), mentions("app.conf:1: spark.executor.memory: '1.5g'"));
  CHECK_THROWS_AS(heap_of("4Gi"), io::FileError);
}

TEST_CASE("A container is the heap and a tenth more, or 384 MiB more") {
  CHECK(container_memory_of({"executor.memory 1g"}) == 1408_MiB);
  CHECK(container_memory_of({"executor.memory 8g"}) == 9011_MiB);
}

TEST_CASE("Overhead, off-heap and Python memory add to the container") {
  CHECK(container_memory_of({"executor.memoryOverhead 100"}) == 1124_MiB);
  CHECK(container_memory_of({"executor.memoryOverheadFactor 0.5"}) == 1536_MiB);
  CHECK(container_memory_of({"executor.minMemoryOverhead 1g"}) == 2_GiB);
  CHECK(container_memory_of({"memory.offHeap.size 1g"}) == 1408_MiB);
  CHECK(container_memory_of({"memory.offHeap.size 1g", "memory.offHeap.enabled true"}) == 2432_MiB);
  CHECK(container_memory_of({"executor.pyspark.memory 1g"}) == 1408_MiB);
  CHECK(container_memory_of({"executor.pyspark.memory 1g", "yarn.isPython true"}) == 2432_MiB);
}

TEST_CASE("Python on Kubernetes gets 40% of overhead in cluster mode alone") {
  const auto memory_in = [](const std::string& mode) {
    return container_memory_of({"master k8s://c", "executor.memory 10g",
                                "kubernetes.resource.type python", "submit.deployMode " + mode});
  };
  CHECK(memory_in("cluster") == 14_GiB);
  CHECK(memory_in("client") == 11_GiB);
}

TEST_CASE("A full profile inherits cores and the default overhead, but no device") {
  const io::SparkConf conf =
      spark_conf({"executor.cores 4", "executor.memory 2g", "executor.resource.gpu.amount 1",
                  "task.cpus 2", "task.resource.gpu.amount 1"});
  CHECK(io::with_spark_defaults({Request{{memory(32_GiB)}}, {}}, conf) ==
        ResourceProfile{Request{{cpus(4), memory(32_GiB)}}, {{cpus(2)}}, {memory(384_MiB)}});
  CHECK(io::with_spark_defaults({.task = {.devices = gpu(0.7)}}, conf) ==
        ResourceProfile{.task = {{cpus(2)}, gpu(0.7)}});
}

TEST_CASE("Without dynamic allocation, the master decides how many executors there are") {
  CHECK(options_of({"master yarn"}).supply == Supply{UpfrontAllocation{2}});
  CHECK(options_of({"executor.instances +7"}).supply == Supply{UpfrontAllocation{7}});
  CHECK(options_of({"master spark://m", "executor.instances 7"}).supply ==
        Supply{GivenExecutors{}});
  CHECK(options_of({"master spark://m", "cores.max 14", "executor.cores 4"}).supply ==
        Supply{UpfrontAllocation{3}});
}

TEST_CASE("The start is the largest of the minimum, the initial and the instances") {
  const DynamicAllocation allocation = allocation_of(
      {dynamic, "dynamicAllocation.minExecutors 2", "dynamicAllocation.initialExecutors 1",
       "executor.instances 5", "dynamicAllocation.executorAllocationRatio 0.5"});
  CHECK(allocation == DynamicAllocation{.min_executors = 2,
                                        .initial_executors = 5,
                                        .ratio = 0.5,
                                        .ramp = Ramp::doubling,
                                        .shuffle_timeout = {}});
}

TEST_CASE("Dynamic allocation takes its cap and timeouts from the configuration") {
  const DynamicAllocation allocation = allocation_of(
      {dynamic, "dynamicAllocation.maxExecutors 9", "dynamicAllocation.executorIdleTimeout 3",
       "dynamicAllocation.schedulerBacklogTimeout 5s",
       "dynamicAllocation.cachedExecutorIdleTimeout 2147483647s",
       "dynamicAllocation.shuffleTracking.timeout 1h"});
  CHECK(allocation == DynamicAllocation{.max_executors_per_profile = 9,
                                        .ramp = Ramp::doubling,
                                        .backlog_timeout = 5s,
                                        .sustained_backlog_timeout = 5s,
                                        .idle_timeout = 3s,
                                        .shuffle_timeout = 1h});
  CHECK(options_of({dynamic, "shuffle.service.enabled true"}).has_shuffle_service);
}

TEST_CASE("Locality waits, exclusion and retries come from the configuration") {
  const StageSchedulerOptions options = options_of(
      {"locality.wait 3", "locality.wait.rack 1s", "task.maxFailures 8",
       "excludeOnFailure.enabled TRUE", "excludeOnFailure.application.maxFailedTasksPerExecutor 3",
       "excludeOnFailure.timeout 5min", "scheduler.barrier.maxConcurrentTasksCheck.maxFailures 2"});
  CHECK(options.locality == LocalityWaits{3ms, 3ms, 1s});
  CHECK(options.exclusion == ExclusionRules{.failures = 3, .timeout = 5min});
  CHECK(options.max_failures == 8);
  CHECK(options.executor_timeout == 30s);
  CHECK(options_of({}).exclusion == ExclusionRules{0, 0, 0});
  CHECK_THROWS_WITH(options_of({"excludeOnFailure.enabled true", "task.maxFailures 2"}),
                    mentions("must be below spark.task.maxFailures"));
}

TEST_CASE("A setting that Spark refuses is named, with its line and the cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"task.cpus 0.5", "not a whole number from 1"},
      {"task.cpus 5", "set spark.executor.cores=5"},
      {"executor.instances 2 # two", "a comment needs a line of its own"},
      {"executor.instances 4294967296", "not a whole number"},
      {"executor.memory \"4g\"", "quotes are part of the value"},
      {"executor.memory -1g", "is not a size"},
      {"executor.memory 8589934592", "above 1 PiB"},
      {"executor.memoryOverheadFactor NaN", "not a number"},
      {"executor.resource.gpu 1", "set spark.executor.resource.gpu.amount=1 instead"},
      {"executor.resource.gpu.discoveryScript ./find", "set spark.executor.resource.gpu.amount=N"},
      {"executor.resource.nvidia.com/gpu.amount 2", "set spark.executor.resource.gpu.amount=2"},
      {"executor.resource.gpu.amount 65", "limit of 64"},
      {"task.resource.gpu.amount -1", "not a number"},
      {"task.resource.gpu.amount 1e999", "not a number"},
      {"yarn.executor.resource.memory-mb.amount 9", "set spark.executor.memory=9"},
      {"yarn.am.resource.tpu 1", "set spark.yarn.am.resource.tpu.amount=1"},
      {"yarn.executor.resource.tpu.amount 1.5", "not a whole number"},
      {"master yarn-cluster", "is not yarn"},
      {"submit.deployMode Cluster", "not client or cluster"},
      {"excludeOnFailure.enabled yes", "not true or false"},
      {"dynamicAllocation.minExecutors 11", "above spark.dynamicAllocation.maxExecutors"},
      {"dynamicAllocation.executorAllocationRatio 0", "above 0"},
      {"dynamicAllocation.schedulerBacklogTimeout 500ms", "at least 1s"},
      {"dynamicAllocation.shuffleTracking.enabled false", "spark.shuffle.service.enabled"},
  }));
  const std::string place = "app.conf:4: spark." + line.substr(0, line.find(' ')) + ": ";
  CHECK_THROWS_WITH(
      options_of({dynamic, "dynamicAllocation.maxExecutors 10", "executor.cores 4", line}),
      mentions(place) && mentions(cause));
}

}  // namespace accelsched::testing
