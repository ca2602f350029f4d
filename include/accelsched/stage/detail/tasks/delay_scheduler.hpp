#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <accelsched/stage/detail/tasks/locality_index.hpp>

namespace accelsched::detail::stages {

/// Delay scheduling for one stage: how far from their data its tasks may run by now.
class DelayScheduler {
 public:
  explicit DelayScheduler(LocalityIndex index) : index_(std::move(index)) {}

  [[nodiscard]] LocalityIndex& index() { return index_; }

  /// The stage has become ready, so its wait begins at the nearest level.
  void start(Time now) {
    restart_at(Locality::executor, now);
    index_.build();
  }

  /// The waits of the levels add up, and a level at which no task could run is left at once.
  Locality allowed_level(Time now, const LocalityWaits& waits) {
    index_.catch_up();
    for (; level_ != Locality::any; level_ = static_cast<Locality>(index_of(level_) + 1)) {
      if (!index_.could_run_at(level_)) {
        since_ = now;
      } else if (now >= widens_at(waits)) {
        since_ = widens_at(waits);
      } else {
        break;
      }
    }
    return level_;
  }

  /// When the next level is allowed. The allowed level must not be `any` yet.
  [[nodiscard]] Time widens_at(const LocalityWaits& waits) const {
    return since_ + std::array{waits.executor, waits.host, waits.rack}[index_of(level_)];
  }

  /// Whether the stage's last turn ended with it turning down a slot that was too far away.
  [[nodiscard]] bool has_declined() const { return has_declined_; }
  void set_declined(bool has_declined) { has_declined_ = has_declined; }

  /// A task with preferences has launched. True if it is the stage's first in this cycle.
  bool note_launch(Locality level) {
    const bool is_first = !nearest_launch_;
    nearest_launch_ = std::min(nearest_launch_.value_or(Locality::any), level);
    return is_first;
  }

  /// Ends a cycle with a launch. Unless the stage declined a slot, its wait starts afresh from the
  /// nearest level that it launched at.
  void end_cycle(Time now) noexcept {
    const Locality nearest = *std::exchange(nearest_launch_, std::nullopt);
    if (!has_declined_) restart_at(nearest, now);
  }

 private:
  void restart_at(Locality level, Time now) {
    level_ = level;
    since_ = now;
  }

  LocalityIndex index_;
  Locality level_ = Locality::executor;
  /// When the wait at `level_` began.
  Time since_{};
  std::optional<Locality> nearest_launch_;
  bool has_declined_ = false;
};

}  // namespace accelsched::detail::stages
