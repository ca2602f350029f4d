#pragma once

#include <cstdint>

#include <accelsched/scheduling/scheduler.hpp>

#include "../objects/mirror.hpp"
#include "../settings.hpp"

namespace accelsched::kube {

/// What has been done since this process became the leader.
struct Tally {
  std::uint64_t pods_placed = 0;
  std::uint64_t runs_preempted = 0;
  std::uint64_t runs_undone = 0;
};

/// What all parts of the controller share.
class Site {
 public:
  Site(const Settings& given, const Mirror& cluster);

  [[nodiscard]] const Scheduler& scheduler() const { return scheduler_; }

  /// The scheduler, for a call that makes a decision due.
  Scheduler& report() {
    next_decision_ = now;
    return scheduler_;
  }

  [[nodiscard]] bool is_decision_due() const { return next_decision_ && now >= *next_decision_; }
  Decisions decide();
  std::optional<Wait> why(JobId job) { return scheduler_.why(job); }

  const Settings& settings;
  const Mirror& mirror;
  /// The network levels, widest first.
  const std::vector<std::string> levels;
  Time now{};
  Tally tally{};

 private:
  Scheduler scheduler_;
  std::optional<Time> next_decision_;
};

}  // namespace accelsched::kube
