#pragma once

#include <list>

#include "client/watcher.hpp"
#include "control/controller.hpp"

namespace accelsched::kube {

/// Everything that lasts for one term as the leader. It must outlive its calls.
class Term {
 public:
  Term(Api& api, const Settings& settings);

  /// Decides only while nothing may be missing from the mirror.
  void step(Time now);

  [[nodiscard]] bool is_current() const;
  [[nodiscard]] std::string metrics() const { return controller_.metrics(); }

 private:
  Mirror mirror_;
  std::list<Watcher> watchers_;
  Controller controller_;
};

}  // namespace accelsched::kube
