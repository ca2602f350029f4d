#pragma once

// Policies that call `sulk` before they answer, so that a test can make them throw.

#include <functional>
#include <string>
#include <string_view>

#include <accelsched/placement/policies/lookahead.hpp>
#include <accelsched/scheduling/defrag.hpp>

namespace accelsched::testing {

struct Tantrum {};

struct MoodyLookahead : Lookahead {
  std::function<void()> sulk{};

  Score score(const Candidate& candidate) {
    sulk();
    return Lookahead::score(candidate);
  }
};

/// It stops at a set time, so that the storm can end.
struct MoodyDefrag {
  Defrag policy{};
  std::function<void()> sulk{};
  Time until{};

  DefragPlan operator()(DefragView& view) const {
    sulk();
    return view.now() < until ? policy(view) : DefragPlan{};
  }
  [[nodiscard]] std::string save() const { return policy.save(); }
  void restore(std::string_view state) { policy.restore(state); }
};

}  // namespace accelsched::testing
