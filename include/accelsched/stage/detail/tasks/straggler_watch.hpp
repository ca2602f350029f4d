#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/detail/wide.hpp>
#include <accelsched/stage/options.hpp>

namespace accelsched::detail::stages {

/// Finds the tasks of one stage that have run far longer than the others did, by Spark's rule. It
/// watches only tasks that have a single attempt running.
class StragglerWatch {
 public:
  StragglerWatch(const Speculation& rules, std::size_t tasks) : rules_(rules), starts_(tasks) {}

  /// The start of the attempt in the task's row. It may change only while the task is not watched.
  [[nodiscard]] Time& start_of(std::uint32_t task) { return starts_[task]; }

  void watch(std::uint32_t task) { timely_.emplace(starts_[task], task); }
  void unwatch(std::uint32_t task) {
    timely_.erase({starts_[task], task});
    stragglers_.erase(task);
  }

  void note_success(Duration taken) {
    shorter_.push(taken);
    longer_.push(shorter_.top());
    shorter_.pop();
    if (longer_.size() <= shorter_.size() + 1) return;
    shorter_.push(longer_.top());
    longer_.pop();
  }

  /// Brings `stragglers` up to date, and returns when there may be another.
  std::optional<Time> review(Time now, std::size_t finished) {
    const Wide enough = Wide{starts_.size()} * rules_.quantile.units() / Quantity::units_per_whole;
    if (longer_.empty() || finished < enough) return std::nullopt;
    const Wide scaled =
        Wide{longer_.top().count()} * rules_.multiplier.units() / Quantity::units_per_whole;
    const Duration limit =
        std::max(Duration{static_cast<Duration::rep>(std::min<Wide>(scaled, max_duration.count()))},
                 rules_.min_run_time);
    for (; !timely_.empty() && now - timely_.begin()->first > limit; timely_.erase(timely_.begin()))
      stragglers_.insert(timely_.begin()->second);
    return timely_.empty() ? std::nullopt
                           : std::optional{timely_.begin()->first + limit + Duration{1}};
  }

  /// Those that wait for a second attempt.
  [[nodiscard]] const std::set<std::uint32_t>& stragglers() const { return stragglers_; }

 private:
  Speculation rules_;
  /// By task.
  std::vector<Time> starts_;
  std::set<std::pair<Time, std::uint32_t>> timely_;
  std::set<std::uint32_t> stragglers_;
  /// The two halves of the successful attempts' durations. The median is the top of `longer_`.
  std::priority_queue<Duration> shorter_;
  std::priority_queue<Duration, std::vector<Duration>, std::greater<>> longer_;
};

}  // namespace accelsched::detail::stages
