#include "site.hpp"

#include <algorithm>

#include <accelsched/sim/policies.hpp>
#include <accelsched/sim/replay.hpp>

namespace accelsched::kube {
namespace {

/// NVLink domains are the narrowest level, unless the operator has put them elsewhere.
std::vector<std::string> with_nvlink(std::vector<std::string> levels) {
  const std::string key{io::nvlink_domain_key};
  std::ranges::replace(levels, std::string("nvlink"), key);
  if (std::ranges::count(levels, key) == 0) levels.push_back(key);
  return levels;
}

Scheduler scheduler_for(const Settings& settings, const std::vector<std::string>& levels) {
  SchedulerOptions options = settings.scheduler;
  options.levels = levels;
  // A pod's grace period begins with its eviction, and it holds its room until it has gone. With no
  // grace at all, no reclaim would say who the room is for.
  options.grace = Duration{1};
  options.confirm_stops = true;
  return Scheduler{options, sim::make_order(settings.order), sim::make_policy(settings.policy, {})};
}

}  // namespace

Site::Site(const Settings& given, const Mirror& cluster)
    : settings(given),
      mirror(cluster),
      levels(with_nvlink(given.scheduler.levels)),
      scheduler_(scheduler_for(given, levels)) {}

Decisions Site::decide() {
  Decisions decisions = scheduler_.decide(now);
  next_decision_ = decisions.next_call;
  return decisions;
}

}  // namespace accelsched::kube
