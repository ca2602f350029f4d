#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <accelsched/scheduling/detail/cycle/scheduling_cycle.hpp>

namespace accelsched::detail {

/// Grows the elastic gangs.
class GangGrower {
 public:
  struct Parts {
    const RunIndex& runs;
    JobLauncher& launcher;
    SchedulingCycle& cycle;
  };

  explicit GangGrower(Parts parts) : parts_(parts) {}

  /// Lets the elastic runs take what is left. If there are many, they take turns over several
  /// calls. Returns whether any has grown.
  bool run() {
    bool has_grown = false;
    const JobList& growing = parts_.runs.below_maximum();
    const std::size_t tries = std::min(growing.size(), max_growths_tried);
    for (std::size_t tried = 0; tried < tries && !growing.empty(); ++tried) {
      const auto next = last_grown_ ? growing.upper_bound(*last_grown_) : growing.end();
      last_grown_ = next != growing.end() ? *next : *growing.begin();
      Job& job = *last_grown_->job;
      has_grown =
          (!parts_.cycle.keeps_quota_from(job) && parts_.launcher.try_grow(job)) || has_grown;
    }
    if (tries < max_growths_tried) last_grown_.reset();
    return has_grown;
  }

 private:
  template <class>
  friend struct Stored;

  static constexpr std::size_t max_growths_tried = 64;

  Parts parts_;
  /// Where the last `run` stopped. The job may have gone since, so only its position is compared.
  std::optional<QueuePosition> last_grown_;
};

}  // namespace accelsched::detail
