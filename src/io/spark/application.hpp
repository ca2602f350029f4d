#pragma once

#include <accelsched/io/spark_plan.hpp>
#include <accelsched/stage/options.hpp>

#include "settings.hpp"

namespace accelsched::io::spark {

/// The containers and tasks that a configuration describes, checked as Spark checks them.
struct Application {
  SparkMaster master = SparkMaster::unknown;
  bool cluster_mode = false;
  bool is_python = false;
  /// Otherwise an executor takes all of a worker's, and `profile` has just enough for its slots.
  bool knows_cores = false;
  ResourceProfile profile;
  Slots slots;
  /// With its overhead.
  Request driver;

  /// Whether the driver's container holds only YARN's application master.
  [[nodiscard]] bool has_separate_am() const {
    return master == SparkMaster::yarn && !cluster_mode;
  }
  /// Who owns the `spark.yarn.OWNER.resource.` keys of the driver's container.
  [[nodiscard]] std::string yarn_driver() const { return cluster_mode ? "driver" : "am"; }
};

Application read_application(const Settings& settings);

StageSchedulerOptions read_options(const Settings& settings, const Application& application);

}  // namespace accelsched::io::spark
