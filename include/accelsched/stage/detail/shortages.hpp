#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/barriers.hpp>
#include <accelsched/stage/detail/progress.hpp>

namespace accelsched::detail::stages {

/// Watches the stages that could not start even on idle executors, so that none of them hangs.
class Shortages {
 public:
  Shortages(Books& books, Exclusions& exclusions, Progress& progress)
      : books_(books), exclusions_(exclusions), progress_(progress) {}

  void review() {
    std::vector<StageEnd> verdicts;
    // The last review's list stays until all are judged, since the policy may throw.
    const auto earlier = std::ssize(short_);
    for (Work& work : books_.works.all()) {
      if (work.waiters.empty() || (!work.is_barrier && work.running != 0)) continue;
      for (auto waiter = work.waiters.rbegin();
           waiter != work.waiters.rend() && waiter->least > work.capacity(); ++waiter) {
        if (auto verdict = judge(*waiter->stage)) verdicts.push_back(std::move(*verdict));
      }
    }
    for (const StageId id : std::span{short_.begin(), short_.begin() + earlier}) {
      StageRun* stage = books_.stages.find(id);
      if (stage != nullptr && stage->least() <= stage->work->capacity()) stage->short_since.reset();
    }
    short_.erase(short_.begin(), short_.begin() + earlier);
    for (StageEnd& verdict : verdicts) {
      StageRun* stage = books_.stages.find(verdict.stage);
      if (stage != nullptr && stage->is_wanted)
        progress_.end(*stage, verdict.result, std::move(verdict.message));
    }
  }

  void ask_for_call() const {
    for (const StageId id : short_) {
      const StageRun* stage = books_.stages.find(id);
      if (stage == nullptr || !stage->short_since) continue;
      books_.call_by(*stage->short_since + books_.options.executor_timeout);
    }
  }

 private:
  std::optional<StageEnd> judge(StageRun& stage) {
    Work& work = *stage.work;
    if (auto cause = work.is_barrier ? why_never(stage) : std::nullopt) {
      return StageEnd{stage.id, StageEnd::Result::impossible, std::move(*cause)};
    }
    const bool is_expecting = work.fleet->missing != 0;
    if (!is_expecting && exclusions_.pardon_within(work.widest().reach())) {
      books_.is_disturbed = true;
      return std::nullopt;
    }
    if (!can_time_out(stage)) {
      stage.short_since.reset();
      return std::nullopt;
    }
    if (!stage.short_since) stage.short_since = books_.now;
    short_.push_back(stage.id);
    if (books_.now < *stage.short_since + books_.options.executor_timeout) return std::nullopt;
    return StageEnd{stage.id, StageEnd::Result::timed_out,
                    "after " + in_seconds(books_.now - *stage.short_since) +
                        " s its executors have room for " + std::to_string(work.capacity()) +
                        " of " + std::to_string(stage.least()) + " tasks, and " +
                        std::to_string(work.fleet->missing) + " more are asked for"};
  }

  /// Waiting for a busy cluster is no fault, and nor is waiting under the cap for other stages. But
  /// with nothing running, the executors that hold the stage's input may be what is in its way.
  [[nodiscard]] bool can_time_out(const StageRun& stage) const {
    const Work& work = *stage.work;
    if (books_.is_given) return work.is_barrier;
    if (work.fleet->missing == 0) return books_.running == 0 && !work.fleet->is_ramping;
    const auto is_held = [](const StageRun* input) { return !input->outputs.empty(); };
    return work.is_barrier ||
           (books_.running == 0 && std::any_of(stage.inputs.begin(), stage.inputs.end(), is_held));
  }

  /// Judged by the most executors that it can be given; in a given pool, by those that are there
  /// when it first finds any.
  std::optional<std::string> why_never(StageRun& stage) const {
    Work& work = *stage.work;
    if (books_.is_given) {
      const std::vector<Fleet*>& fleets = work.fleets();
      const auto has_any = [](const Fleet* fleet) { return fleet->supply + fleet->burden != 0; };
      if (stage.is_judged || std::none_of(fleets.begin(), fleets.end(), has_any))
        return std::nullopt;
      const auto placed = work.widest().reach().gang_placer().place(Barriers::gang_for(stage));
      stage.is_judged = placed || !placed.refusal().is_permanent();
      if (stage.is_judged) return std::nullopt;
      return to_string(placed.refusal());
    }
    const std::size_t most = most_executors(*work.fleet);
    if (work.executors_for(stage.least()) <= most) return std::nullopt;
    return "at most " + std::to_string(most) + " executors have room for " +
           std::to_string(most * work.slots.count) + " of " + std::to_string(stage.least()) +
           " tasks, limited by " + work.slots.limited_by;
  }

  [[nodiscard]] std::size_t most_executors(const Fleet& fleet) const {
    const DynamicAllocation* rules = books_.dynamic;
    if (rules == nullptr) return std::get<UpfrontAllocation>(books_.options.supply).executors;
    return std::min(rules->max_executors_per_profile,
                    rules->max_executors - (fleet.index() == 0 ? 0 : rules->min_executors));
  }

  Books& books_;
  Exclusions& exclusions_;
  Progress& progress_;
  std::vector<StageId> short_;
};

}  // namespace accelsched::detail::stages
