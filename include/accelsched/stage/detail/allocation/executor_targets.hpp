#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <accelsched/detail/wide.hpp>
#include <accelsched/stage/detail/allocation/fleet_ceilings.hpp>
#include <accelsched/stage/detail/outbox.hpp>
#include <accelsched/stage/detail/stages/stage_queue.hpp>

namespace accelsched::detail::stages {

/// Works out how many executors each fleet should have, and tells the host, as Spark's
/// `ExecutorAllocationManager` does. With `GivenExecutors` it is never updated.
class ExecutorTargets {
 public:
  ExecutorTargets(const Supply& supply, const Clock& clock, const Fleets& fleets,
                  const ExecutorTable& executors, const StageQueue& queue, FleetCeilings& ceilings,
                  Outbox& outbox)
      : supply_(supply),
        dynamic_(std::get_if<DynamicAllocation>(&supply)),
        clock_(clock),
        fleets_(fleets),
        executors_(executors),
        queue_(queue),
        ceilings_(ceilings),
        outbox_(outbox) {}

  // As of the last `update`

  [[nodiscard]] std::size_t target_of(const Fleet& fleet) const {
    return plans_[fleet.index()].target;
  }
  /// Whether a task waits that could use the fleet's executors.
  [[nodiscard]] bool is_awaited(const Fleet& fleet) const {
    return plans_[fleet.index()].need.is_awaited;
  }
  /// How many executors are asked for and have not come.
  [[nodiscard]] std::size_t missing_of(const Fleet& fleet) const {
    return fleet.index() < plans_.size() ? plans_[fleet.index()].missing : 0;
  }
  /// Whether more will be asked for when a backlog timeout runs out.
  [[nodiscard]] bool is_ramping(const Fleet& fleet) const {
    return plans_[fleet.index()].rises_at.has_value();
  }
  /// Whether any fleet has executors on the way, or will ask for more.
  [[nodiscard]] bool expects_executors() const {
    return std::ranges::any_of(plans_,
                               [](const Plan& it) { return it.missing != 0 || it.rises_at; });
  }

  /// How many executors must go before every fleet can reach its target under the cap.
  [[nodiscard]] std::size_t excess() const { return excess_; }

  /// The highest that the fleet's target can ever be.
  [[nodiscard]] std::size_t max_target_of(const Fleet& fleet) const {
    if (dynamic_ == nullptr) return std::get<UpfrontAllocation>(supply_).executors;
    return std::min(dynamic_->max_executors_per_profile,
                    dynamic_->max_executors - (fleet.is_default() ? 0 : dynamic_->min_executors));
  }

  void update() {
    plans_.resize(fleets_.all().size());
    if (dynamic_ != nullptr) ceilings_.update();
    measure_needs();
    if (dynamic_ == nullptr) {
      const Fleet& only = fleets_.default_fleet();
      plans_[0].target = max_target_of(only);
      plans_[0].missing = shortfall(plans_[0].target, active_in(only));
      return;
    }
    for (const Fleet& fleet : fleets_.all()) ramp_up(fleet, plans_[fleet.index()]);
    share_cap();
  }

  /// An executor has been idle for its timeout, so `initial_executors` holds no longer.
  void end_initial_phase() {
    if (std::exchange(is_initial_phase_, false)) update();
  }

  /// The host takes an arrival off what is missing. If the number stays the same all the same, the
  /// demand has to be sent again.
  void note_arrival(const Fleet& fleet) {
    if (fleet.index() < plans_.size()) plans_[fleet.index()].must_resend = true;
  }

  /// Sends the demands that have changed, and asks for a call when a ramp next rises.
  void send_demands() {
    for (const Fleet& fleet : fleets_.all()) {
      Plan& plan = plans_[fleet.index()];
      if (plan.rises_at) outbox_.wake_at(*plan.rises_at);
      const Counts counts{plan.target, plan.missing,
                          std::min(shortfall(plan.need.together, active_in(fleet)), plan.missing)};
      if (std::exchange(plan.sent, counts) == counts && !plan.must_resend) continue;
      plan.must_resend = false;
      outbox_.pending().demands.push_back({fleet.id, fleet.container, fleet.profile.overhead,
                                           counts.target, counts.missing, counts.together});
    }
  }

 private:
  /// Tasks are added up as shares of an executor, in fixed point. A task's share rounds down.
  static constexpr std::uint64_t shares_per_executor = std::uint64_t{1} << 48U;
  /// One executor, when each share has also been multiplied by the allocation ratio.
  static constexpr Wide one_executor = Wide{Quantity::units_per_whole} * shares_per_executor;

  /// What the stages ask of a fleet.
  struct Need {
    Wide load = 0;
    /// The executors that its largest queued barrier stage needs.
    std::size_t together = 0;
    /// The sequence number of its oldest queued stage, or zero if the fleet is favoured.
    std::uint64_t oldest = UINT64_MAX;
    /// A stage of its own is queued, or has a straggler.
    bool has_backlog = false;
    /// A straggler runs on it, and its second attempt needs another executor.
    bool needs_two = false;
    /// A stage that may use it is queued.
    bool is_awaited = false;
  };

  /// The numbers of an `ExecutorDemand`.
  struct Counts {
    std::size_t target = 0;
    std::size_t missing = 0;
    std::size_t together = 0;

    friend bool operator==(const Counts&, const Counts&) = default;
  };

  struct Plan {
    Need need{};
    /// What the fleet would have if it did not share `max_executors` with others.
    std::size_t uncapped = 0;
    std::size_t target = 0;
    std::size_t missing = 0;
    /// For `Ramp::doubling`: the size and time of the next rise.
    std::size_t step = 1;
    std::optional<Time> rises_at{};

    Counts sent{};
    bool must_resend = false;
  };

  static std::size_t shortfall(std::size_t wanted, std::size_t there) {
    return wanted - std::min(wanted, there);
  }

  [[nodiscard]] std::size_t active_in(const Fleet& fleet) const {
    return executors_.size_of(fleet).active;
  }

  [[nodiscard]] std::size_t floor_of(const Fleet& fleet) const {
    if (!fleet.is_default()) return 0;
    const bool is_initial = is_initial_phase_ && !queue_.has_had_stages();
    return std::max(dynamic_->min_executors, is_initial ? dynamic_->initial_executors : 0);
  }

  void measure_needs() {
    for (Plan& plan : plans_) plan.need = {};
    for (const Backlog& backlog : queue_.backlogs()) {
      ceilings_.has_cramped_stages() ? add_needs(without_hopeless(backlog)) : add_needs(backlog);
    }
  }

  /// Executors for such a stage would sit idle, and could keep the other stages from theirs.
  [[nodiscard]] Backlog without_hopeless(const Backlog& backlog) const {
    Backlog rest = backlog;
    for (const Backlog::Waiter& waiter : backlog.waiters) {
      if (!ceilings_.is_hopeless(*waiter.stage)) continue;
      rest.waiters.erase(waiter);
      rest.sequences.erase(waiter.sequence);
      rest.load -= waiter.stage->waiting();
    }
    return rest;
  }

  void add_needs(const Backlog& backlog) {
    const TaskClass& task_class = *backlog.task_class;
    Need& need = plans_[task_class.fleet().index()].need;
    const Quantity ratio = dynamic_ == nullptr || task_class.is_barrier() ? 1 : dynamic_->ratio;
    need.load +=
        Wide{backlog.load} * ratio.units() * (shares_per_executor / task_class.slots().count);
    if (backlog.stragglers != 0) {
      need.has_backlog = true;
      need.needs_two = need.needs_two || backlog.load > backlog.stragglers;
    }
    if (backlog.waiters.empty()) return;
    if (&task_class.fleet() == ceilings_.favoured_fleet()) need.oldest = 0;
    need.has_backlog = true;
    need.oldest = std::min(need.oldest, *backlog.sequences.begin());
    for (const Fleet* fleet : task_class.eligible_fleets()) {
      plans_[fleet->index()].need.is_awaited = true;
    }
    if (!task_class.is_barrier()) return;
    const std::size_t largest = backlog.waiters.rbegin()->min_slots;
    need.together = std::max(need.together, task_class.executors_for(largest));
  }

  /// Moves `uncapped` toward what the load needs: down at once, and up as the ramp allows.
  void ramp_up(const Fleet& fleet, Plan& plan) {
    const DynamicAllocation& rules = *dynamic_;
    const Time now = clock_.now();
    const auto for_load =
        static_cast<std::size_t>((plan.need.load + one_executor - 1) / one_executor);
    const std::size_t needed =
        std::min(std::max<std::size_t>(for_load, plan.need.needs_two ? 2 : 0),
                 std::max(ceilings_.of(fleet), plan.need.together));
    const std::size_t goal = std::min(
        {std::max(needed, floor_of(fleet)), rules.max_executors, rules.max_executors_per_profile});
    // Executors that are there already, and those that a barrier stage needs, wait for no ramp.
    const std::size_t at_once =
        std::max({plan.uncapped, active_in(fleet), plan.need.together, floor_of(fleet)});
    plan.uncapped = rules.ramp == Ramp::straight ? goal : std::min(goal, at_once);
    if (plan.uncapped < goal && plan.need.has_backlog) {
      if (!plan.rises_at) plan.rises_at = now + rules.backlog_timeout;
      if (*plan.rises_at > now) return;
      plan.uncapped += std::min(plan.step, goal - plan.uncapped);
      plan.step *= 2;
      plan.rises_at = now + rules.sustained_backlog_timeout;
      if (plan.uncapped < goal) return;
    }
    plan.step = 1;
    plan.rises_at.reset();
  }

  /// Divides `max_executors` among the fleets, the one with the oldest queued stage first. Each
  /// gets its floor, then the least that is any use to it, and then the rest. A fleet whose barrier
  /// stage does not fit gets nothing, so that two such stages cannot each hold half of the cap.
  void share_cap() {
    std::size_t left = dynamic_->max_executors;
    std::size_t vacant = left;
    by_age_.clear();
    for (const Fleet& fleet : fleets_.all()) {
      by_age_.push_back(&fleet);
      vacant = shortfall(vacant, executors_.size_of(fleet).total());
    }
    std::sort(by_age_.begin(), by_age_.end(), [&](const Fleet* a, const Fleet* b) {
      return std::pair{plans_[a->index()].need.oldest, a->id} <
             std::pair{plans_[b->index()].need.oldest, b->id};
    });
    for (const Fleet* fleet : by_age_) {
      Plan& plan = plans_[fleet->index()];
      left -= plan.target = std::min(floor_of(*fleet), plan.uncapped);
    }
    const auto raise = [&](Plan& plan, std::size_t to) {
      const std::size_t more = std::min(shortfall(to, plan.target), left);
      plan.target += more;
      left -= more;
    };
    for (const Fleet* fleet : by_age_) {
      Plan& plan = plans_[fleet->index()];
      const std::size_t least =
          std::min(std::max<std::size_t>(plan.need.together, 1), plan.uncapped);
      if (shortfall(least, plan.target) <= left) raise(plan, least);
    }
    // Executors above their own fleet's target still fill the cap, so only vacancies are asked for.
    const std::size_t all_vacant = vacant;
    std::size_t all_lacking = 0;
    for (const Fleet* fleet : by_age_) {
      Plan& plan = plans_[fleet->index()];
      if (plan.target >= std::min(plan.need.together, plan.uncapped)) raise(plan, plan.uncapped);
      const std::size_t active = active_in(*fleet);
      const std::size_t lacking = shortfall(plan.target, active);
      const bool is_enough = active + vacant >= std::min(plan.need.together, plan.target);
      vacant -= plan.missing = is_enough ? std::min(lacking, vacant) : 0;
      all_lacking += lacking;
    }
    excess_ = shortfall(all_lacking, all_vacant);
  }

  const Supply& supply_;
  /// Null under any other supply.
  const DynamicAllocation* dynamic_;
  const Clock& clock_;
  const Fleets& fleets_;
  const ExecutorTable& executors_;
  const StageQueue& queue_;
  FleetCeilings& ceilings_;
  Outbox& outbox_;

  /// By the fleet's index.
  std::vector<Plan> plans_;
  /// Scratch space for `share_cap`.
  std::vector<const Fleet*> by_age_;
  bool is_initial_phase_ = true;
  std::size_t excess_ = 0;
};

}  // namespace accelsched::detail::stages
