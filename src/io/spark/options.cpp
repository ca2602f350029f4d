#include <accelsched/io/spark.hpp>

#include "application.hpp"

namespace accelsched::io {
namespace spark {
namespace {

constexpr Duration millisecond{1};
constexpr Duration second = std::chrono::seconds{1};
const std::string dynamic_prefix = "spark.dynamicAllocation.";

/// Spark's way to say "never" is the largest number that a key can hold.
std::optional<Duration> unless_endless(std::optional<Duration> timeout) {
  return timeout && *timeout >= second * INT32_MAX ? std::nullopt : timeout;
}

void read_counts(const Settings& settings, DynamicAllocation& allocation) {
  const auto most = settings.whole(dynamic_prefix + "maxExecutors", 1);
  if (most) allocation.max_executors_per_profile = *most;
  allocation.min_executors = settings.whole(dynamic_prefix + "minExecutors").value_or(0);
  for (const std::string& key :
       {dynamic_prefix + "minExecutors", dynamic_prefix + "initialExecutors",
        std::string("spark.executor.instances")}) {
    const std::size_t count = settings.whole(key).value_or(0);
    if (count > allocation.max_executors_per_profile) {
      settings.fail(
          key, "is above " + dynamic_prefix + "maxExecutors, which is " + std::to_string(*most));
    }
    allocation.initial_executors = std::max(allocation.initial_executors, count);
  }
}

/// Whether output outlives its executor: through a shuffle service or, with shuffle tracking off,
/// through a storage plug-in or migration on decommissioning.
bool has_shuffle_service(const Settings& settings) {
  const auto is_on = [&](const std::string& key) { return settings.flag(key).value_or(false); };
  if (is_on("spark.shuffle.service.enabled")) return true;
  return !settings.flag(dynamic_prefix + "shuffleTracking.enabled").value_or(true) &&
         (settings.has("spark.shuffle.sort.io.plugin.class") ||
          (is_on("spark.decommission.enabled") &&
           is_on("spark.storage.decommission.shuffleBlocks.enabled")));
}

void read_timeouts(const Settings& settings, DynamicAllocation& allocation) {
  const auto backlog = [&](const std::string& name, Duration otherwise) {
    const Duration timeout = settings.time(dynamic_prefix + name, second).value_or(otherwise);
    if (timeout < second) settings.fail(dynamic_prefix + name, "must be at least 1s");
    return timeout;
  };
  allocation.backlog_timeout = backlog("schedulerBacklogTimeout", second);
  allocation.sustained_backlog_timeout =
      backlog("sustainedSchedulerBacklogTimeout", allocation.backlog_timeout);
  allocation.idle_timeout = unless_endless(
      settings.time(dynamic_prefix + "executorIdleTimeout", second).value_or(60 * second));
  allocation.cached_timeout =
      unless_endless(settings.time(dynamic_prefix + "cachedExecutorIdleTimeout", second));

  if (has_shuffle_service(settings)) return;
  const std::string tracking = dynamic_prefix + "shuffleTracking.enabled";
  if (!settings.flag(tracking).value_or(true)) {
    settings.fail(tracking,
                  "dynamic allocation would lose shuffle output; set this or "
                  "spark.shuffle.service.enabled to true");
  }
  allocation.shuffle_timeout =
      unless_endless(settings.time(dynamic_prefix + "shuffleTracking.timeout", millisecond));
}

DynamicAllocation dynamic_allocation_of(const Settings& settings) {
  DynamicAllocation allocation{.ramp = Ramp::doubling};
  read_counts(settings, allocation);
  read_timeouts(settings, allocation);
  const std::string key = dynamic_prefix + "executorAllocationRatio";
  const double ratio = settings.real(key).value_or(1);
  if (ratio < 1e-9 || ratio > 1) settings.fail(key, "must be above 0 and at most 1");
  allocation.ratio = ratio;
  return allocation;
}

Supply supply_of(const Settings& settings, const Application& application) {
  if (settings.flag(dynamic_prefix + "enabled").value_or(false))
    return dynamic_allocation_of(settings);
  const auto instances = settings.whole("spark.executor.instances");
  if (application.master == SparkMaster::yarn || application.master == SparkMaster::kubernetes) {
    return UpfrontAllocation{instances.value_or(2)};
  }
  if (application.master == SparkMaster::unknown && instances) return UpfrontAllocation{*instances};
  const auto all_cores = settings.whole("spark.cores.max", 1);
  const auto cores = settings.whole("spark.executor.cores", 1);
  if (!all_cores || !cores) return GivenExecutors{};
  if (*all_cores < *cores) settings.fail("spark.cores.max", "is below spark.executor.cores");
  return UpfrontAllocation{*all_cores / *cores};
}

LocalityWaits locality_of(const Settings& settings) {
  const std::string key = "spark.locality.wait";
  const Duration usual = settings.time(key, millisecond).value_or(3 * second);
  const auto wait = [&](const char* level) {
    return settings.time(key + level, millisecond).value_or(usual);
  };
  return {wait(".process"), wait(".node"), wait(".rack")};
}

/// This library's exclusions hold for the whole application. So where Spark has both, its
/// application-wide settings are taken over its per-stage ones.
ExclusionRules exclusion_of(const Settings& settings, std::uint32_t max_failures) {
  const std::string prefix = "spark.excludeOnFailure.";
  const bool enabled = settings.flag(prefix + "enabled").value_or(false);
  const bool widely = settings.flag(prefix + "application.enabled").value_or(enabled);
  const bool narrowly = settings.flag(prefix + "taskAndStage.enabled").value_or(enabled);
  if (!widely && !narrowly)
    return {.failures = 0, .devices_per_executor = 0, .executors_per_host = 0};
  const std::string attempts = prefix + "task.maxTaskAttemptsPerNode";
  if (settings.whole(attempts, 1).value_or(2) >= max_failures) {
    settings.fail(attempts, "must be below spark.task.maxFailures, or one bad node fails the job");
  }
  const std::string scope = prefix + (widely ? "application." : "stage.");
  return {.failures = settings.whole(scope + "maxFailedTasksPerExecutor", 1).value_or(2),
          .executors_per_host = settings.whole(scope + "maxFailedExecutorsPerNode", 1).value_or(2),
          .timeout = settings.time(prefix + "timeout", millisecond).value_or(3600 * second)};
}

std::optional<Speculation> speculation_of(const Settings& settings) {
  const std::string key = "spark.speculation";
  if (!settings.flag(key).value_or(false)) return std::nullopt;
  Speculation rules;
  if (const auto quantile = settings.real(key + ".quantile")) {
    if (*quantile > 1) settings.fail(key + ".quantile", "must be at most 1");
    rules.quantile = *quantile;
  }
  if (const auto multiplier = settings.real(key + ".multiplier")) rules.multiplier = *multiplier;
  rules.min_run_time =
      settings.time(key + ".minTaskRuntime", millisecond).value_or(rules.min_run_time);
  return rules;
}

Duration barrier_wait_of(const Settings& settings) {
  const std::string prefix = "spark.scheduler.barrier.maxConcurrentTasksCheck.";
  const Duration interval = settings.time(prefix + "interval", second).value_or(15 * second);
  const std::int64_t checks = settings.whole(prefix + "maxFailures", 1).value_or(40);
  return std::min(interval, max_duration / checks) * checks;
}

}  // namespace

StageSchedulerOptions read_options(const Settings& settings, const Application& application) {
  const std::uint32_t max_failures = settings.whole("spark.task.maxFailures", 1).value_or(4);
  return {.profile = application.profile,
          .driver = application.driver,
          .supply = supply_of(settings, application),
          .locality = locality_of(settings),
          .exclusion = exclusion_of(settings, max_failures),
          .has_shuffle_service = has_shuffle_service(settings),
          .max_failures = max_failures,
          .executor_timeout = barrier_wait_of(settings),
          .max_fetch_failures = settings.whole("spark.stage.maxConsecutiveAttempts", 1).value_or(4),
          .speculation = speculation_of(settings)};
}

}  // namespace spark

StageSchedulerOptions stage_options_of(const SparkConf& conf) {
  const spark::Settings settings{conf};
  return read_options(settings, read_application(settings));
}

ResourceProfile with_spark_defaults(ResourceProfile profile, const SparkConf& conf) {
  const ResourceProfile defaults = read_application(spark::Settings{conf}).profile;
  const auto inherit = [](ResourceVector& own, const ResourceVector& from) {
    if (own.cpus().is_zero()) own.set(cpus(from.cpus()));
    if (own.memory().is_zero()) own.set(memory(from.memory()));
  };
  inherit(profile.task.resources, defaults.task.resources);
  if (profile.executor) {
    inherit(profile.executor->resources, defaults.executor->resources);
    inherit(profile.overhead, defaults.overhead);
  }
  return profile;
}

}  // namespace accelsched::io
