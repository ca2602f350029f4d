#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/scheduling/detail/jobs/job.hpp>

namespace accelsched::detail {

/// The members that a run lacks of its minimum, as a class of their own. If the gang must stay in
/// one network domain, they are tied by labels to that of the survivors.
inline JobClass missing_members_of(const Job& job, const Cluster& cluster, Meter& meter,
                                   const SchedulerOptions& options) {
  const Gang& gang = job.gang();
  const Labels& home = cluster.node(job.run->members.front().placement.node).labels();
  const std::vector<std::size_t> counts = count_by_role(gang, job.run->members);
  JobClass missing{.gang = {.spacing = gang.spacing, .one_gpu_model = gang.one_gpu_model}};
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const Role& role = gang.roles[at];
    Role lacking{.request = role.request, .count = role.count - std::min(role.count, counts[at])};
    for (const std::string& level : levels_down_to(gang.required_level, options)) {
      const auto label = home.find(level);
      if (label != home.end()) lacking.request.labels.push_back({level, {label->second}});
    }
    missing.gang.roles.push_back(std::move(lacking));
  }
  missing.demand = meter.demand_of(missing.gang);
  return missing;
}

}  // namespace accelsched::detail
