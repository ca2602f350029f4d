#pragma once

#include <string>

#include <accelsched/scheduling/options.hpp>

namespace accelsched::kube {

/// What the command line chooses.
struct Settings {
  SchedulerOptions scheduler{};
  std::string order = "priority";
  std::string policy = "lookahead";
  /// Where the Lease and the queues' ConfigMap are.
  std::string home_namespace = "default";
  /// The DRA driver whose devices are GPUs.
  std::string dra_driver = "gpu.nvidia.com";
  /// How long a run that has been let go may last without another of its pods being bound.
  Duration bind_timeout = std::chrono::seconds{60};
  bool is_dry_run = false;
};

}  // namespace accelsched::kube
