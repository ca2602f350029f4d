#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/stage/detail/books.hpp>

namespace accelsched::detail::stages {

/// Works out how many executors each fleet should have, and tells the host.
class Targets {
 public:
  explicit Targets(Books& books) : books_(books) {}

  [[nodiscard]] std::size_t of(const Fleet& fleet) const { return plans_[fleet.index()].target; }
  /// Whether a task waits that could use the fleet's executors.
  [[nodiscard]] bool is_awaited(const Fleet& fleet) const {
    return plans_[fleet.index()].is_awaited;
  }
  /// How many executors must go before every fleet can reach its target under the cap.
  [[nodiscard]] std::size_t excess() const { return excess_; }

  /// From now on the initial number of executors no longer holds.
  void leave_start() {
    if (std::exchange(is_starting_, false)) update();
  }

  void update() {
    std::deque<Fleet>& fleets = books_.fleets.all();
    plans_.resize(fleets.size());
    measure();
    if (books_.dynamic == nullptr) {
      plans_[0].target = std::get<UpfrontAllocation>(books_.options.supply).executors;
      fleets[0].missing = less(plans_[0].target, fleets[0].supply);
      return;
    }
    for (Fleet& fleet : fleets) {
      follow_need(fleet, plans_[fleet.index()]);
      fleet.is_ramping = plans_[fleet.index()].rises_at.has_value();
    }
    share_cap();
  }

  void announce() {
    for (const Fleet& fleet : books_.fleets.all()) {
      Plan& plan = plans_[fleet.index()];
      if (plan.rises_at) books_.call_by(*plan.rises_at);
      const std::array now{plan.target, fleet.missing,
                           std::min(less(plan.together, fleet.supply), fleet.missing)};
      if (std::exchange(plan.announced, now) == now && !plan.must_repeat) continue;
      plan.must_repeat = false;
      books_.decisions.demands.push_back(
          {fleet.id, fleet.container, fleet.profile.overhead, now[0], now[1], now[2]});
    }
  }

  /// The host counts an arrival against what is missing. If that stays the same, it must be told.
  void note_arrival(const Fleet& fleet) {
    if (fleet.index() < plans_.size()) plans_[fleet.index()].must_repeat = true;
  }

 private:
  /// One executor, in the units that tasks are added up in. Shares of it round down.
  static constexpr Wide executor_units = Wide{Quantity::units_per_whole} << 48U;

  struct Plan {
    Wide load = 0;
    /// For its largest waiting barrier stage.
    std::size_t together = 0;
    bool has_backlog = false;
    bool is_awaited = false;

    /// What it would have without the overall cap, and what it gets.
    std::size_t wish = 0;
    std::size_t target = 0;
    std::size_t step = 1;
    std::optional<Time> rises_at{};
    /// The sequence number of its oldest waiting stage.
    std::uint64_t oldest = UINT64_MAX;

    std::array<std::size_t, 3> announced{};
    bool must_repeat = false;
  };

  static std::size_t less(std::size_t a, std::size_t b) { return a - std::min(a, b); }

  void measure() {
    for (Plan& plan : plans_) {
      plan.load = 0;
      plan.together = 0;
      plan.oldest = UINT64_MAX;
      plan.has_backlog = plan.is_awaited = false;
    }
    for (const Work& work : books_.works.all()) {
      Plan& plan = plans_[work.fleet->index()];
      const Quantity ratio =
          books_.dynamic == nullptr || work.is_barrier ? 1 : books_.dynamic->ratio;
      plan.load += Wide{work.load} * ratio.units() * ((std::uint64_t{1} << 48U) / work.slots.count);
      if (work.waiters.empty()) continue;
      plan.has_backlog = true;
      plan.oldest = std::min(plan.oldest, *work.sequences.begin());
      for (const Fleet* fleet : work.fleets()) plans_[fleet->index()].is_awaited = true;
      if (!work.is_barrier) continue;
      plan.together = std::max(plan.together, work.executors_for(work.waiters.rbegin()->least));
    }
  }

  [[nodiscard]] std::size_t floor_of(const Fleet& fleet) const {
    const DynamicAllocation& rules = *books_.dynamic;
    if (fleet.index() != 0) return 0;
    return std::max(rules.min_executors,
                    is_starting_ && books_.submissions == 0 ? rules.initial_executors : 0);
  }

  void follow_need(const Fleet& fleet, Plan& plan) {
    const DynamicAllocation& rules = *books_.dynamic;
    const auto needed = static_cast<std::size_t>((plan.load + executor_units - 1) / executor_units);
    const std::size_t goal = std::min(
        {std::max(needed, floor_of(fleet)), rules.max_executors, rules.max_executors_per_profile});
    // What is there already, and what a barrier needs, takes no ramp.
    const std::size_t at_once = std::max({plan.wish, fleet.supply, plan.together, floor_of(fleet)});
    plan.wish = rules.ramp == Ramp::straight ? goal : std::min(goal, at_once);
    if (plan.wish < goal && plan.has_backlog) {
      if (!plan.rises_at) plan.rises_at = books_.now + rules.backlog_timeout;
      if (*plan.rises_at > books_.now) return;
      plan.wish += std::min(plan.step, goal - plan.wish);
      plan.step *= 2;
      plan.rises_at = books_.now + rules.sustained_backlog_timeout;
      if (plan.wish < goal) return;
    }
    plan.step = 1;
    plan.rises_at.reset();
  }

  /// By its oldest waiting stage, each fleet gets the least that is any use to it, and then the
  /// rest of its wish. A barrier that does not fit gets nothing, so that two of them cannot each
  /// hold half.
  void share_cap() {
    std::size_t left = books_.dynamic->max_executors;
    std::size_t vacant = left;
    order_.clear();
    for (Fleet& fleet : books_.fleets.all()) {
      order_.push_back(&fleet);
      vacant = less(vacant, fleet.supply + fleet.burden);
    }
    std::sort(order_.begin(), order_.end(), [&](const Fleet* a, const Fleet* b) {
      return std::pair{plans_[a->index()].oldest, a->id} <
             std::pair{plans_[b->index()].oldest, b->id};
    });
    for (const Fleet* fleet : order_) {
      Plan& plan = plans_[fleet->index()];
      left -= plan.target = std::min(floor_of(*fleet), plan.wish);
    }
    const auto raise = [&](Plan& plan, std::size_t to) {
      const std::size_t more = std::min(less(to, plan.target), left);
      plan.target += more;
      left -= more;
    };
    for (const Fleet* fleet : order_) {
      Plan& plan = plans_[fleet->index()];
      const std::size_t least = std::min(std::max<std::size_t>(plan.together, 1), plan.wish);
      if (less(least, plan.target) <= left) raise(plan, least);
    }
    const std::size_t all_vacant = vacant;
    std::size_t all_lacking = 0;
    for (Fleet* fleet : order_) {
      Plan& plan = plans_[fleet->index()];
      if (plan.target >= std::min(plan.together, plan.wish)) raise(plan, plan.wish);
      const std::size_t lacks = less(plan.target, fleet->supply);
      const bool is_enough = fleet->supply + vacant >= std::min(plan.together, plan.target);
      vacant -= fleet->missing = is_enough ? std::min(lacks, vacant) : 0;
      all_lacking += lacks;
    }
    excess_ = less(all_lacking, all_vacant);
  }

  Books& books_;
  std::vector<Plan> plans_;
  std::vector<Fleet*> order_;
  bool is_starting_ = true;
  std::size_t excess_ = 0;
};

}  // namespace accelsched::detail::stages
