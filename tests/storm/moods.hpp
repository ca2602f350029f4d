#pragma once

// Policies that call `sulk` before they answer, so that a test can make them throw.

#include <functional>
#include <string>
#include <string_view>

#include <accelsched/placement/policies/lookahead.hpp>
#include <accelsched/scheduling/options.hpp>

namespace accelsched::storm {

struct Tantrum {};

struct MoodyLookahead : Lookahead {
  std::function<void()> sulk{};

  Score score(const Candidate& candidate) {
    sulk();
    return Lookahead::score(candidate);
  }
};

struct MoodyDefrag {
  Defrag policy{};
  std::function<void()> sulk{};

  DefragPlan operator()(DefragView& view) const {
    sulk();
    return policy(view);
  }
  [[nodiscard]] std::string save() const { return policy.save(); }
  void restore(std::string_view state) { policy.restore(state); }
};

/// Makes the defragmentation policy, the estimator and the controller moody.
inline void make_moody(SchedulerOptions& options, const std::function<void()>& sulk) {
  if (options.defrag) options.defrag = MoodyDefrag{options.defrag, sulk};
  if (!options.lending) return;
  options.lending->estimator = [sulk,
                                estimate = options.lending->estimator](const UseHistory& use) {
    sulk();
    return estimate(use);
  };
  options.lending->controller = [sulk](const LoanShortage& shortage) {
    sulk();
    return FewestBorrowers{}(shortage);
  };
}

}  // namespace accelsched::storm
