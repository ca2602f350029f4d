#pragma once

#include <string>

#include "launcher.hpp"

namespace accelsched::kube {

/// Hosts a `Scheduler`: reports to it what changes in the mirror, and carries out its decisions. It
/// keeps nothing that it could not rebuild from the API server, and must outlive its calls.
class Controller {
 public:
  /// Throws `InvalidInput` if a setting is wrong.
  Controller(Api& api, Mirror& mirror, const Settings& settings);

  /// One round. The mirror must be current.
  void step(Time now);

  /// In Prometheus' text format.
  [[nodiscard]] std::string metrics() const;

 private:
  void follow(const Changes& changes);
  void follow_pods(const std::set<std::string>& uids);
  void settle();
  void decide();
  void do_chores();

  Mirror& mirror_;
  Site site_;
  Writer writer_;
  Reporter reporter_;
  Queues queues_{site_};
  Setbacks setbacks_{site_};
  Runs runs_{site_, queues_};
  Nodes nodes_{site_, runs_};
  Groups groups_{{site_, nodes_, queues_, runs_, setbacks_, reporter_}};
  Evictor evictor_{{site_, runs_, groups_, setbacks_, writer_, reporter_}};
  Launcher launcher_{{site_, runs_, evictor_, setbacks_, writer_, reporter_}};
  Time next_chores_{};
};

}  // namespace accelsched::kube
