#pragma once

#include <vector>

#include <accelsched/placement/policies/fgd.hpp>
#include <accelsched/sim/workload.hpp>

namespace accelsched::benchmarks {

inline Fgd fgd_for(const sim::Workload& workload) {
  std::vector<Request> requests;
  requests.reserve(workload.tasks.size());
  for (const io::Task& task : workload.tasks) requests.push_back(task.request);
  return Fgd{requests};
}

}  // namespace accelsched::benchmarks
