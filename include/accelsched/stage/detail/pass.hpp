#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include <accelsched/stage/detail/barriers.hpp>
#include <accelsched/stage/detail/dispatcher.hpp>

namespace accelsched::detail::stages {

/// Gives out the free slots, one at a time, in the pools' order.
///
/// The first stage in line that can start nothing *gathers*: it claims executors, which then take
/// no other task. So it waits no longer than the tasks that were running on them.
class Pass {
 public:
  Pass(Books& books, Tasks& tasks)
      : books_(books), dispatcher_(books, tasks), barriers_(books, tasks) {}

  /// The policy is asked only between launches, so if it throws, the pass has merely ended early.
  void run() {
    try {
      serve_all();
    } catch (...) {
      dispatcher_.end_pass();
      throw;
    }
    dispatcher_.end_pass();
  }

 private:
  void serve_all() {
    ++round_;
    for (const Fleet& fleet : books_.fleets.all()) {
      if (fleet.gatherer != nullptr) serve_gatherer(*fleet.gatherer);
    }
    books_.pools.start_pass();
    while (StageRun* stage = books_.pools.next(round_)) {
      const Try outcome = stage->work->is_barrier ? serve_barrier(*stage) : serve(*stage);
      if (outcome != Try::launched) Pools::pass_over(*stage);
      if (outcome == Try::full) stage->work->closed_in = round_;
    }
  }

  Try serve(StageRun& stage) {
    const Try outcome = dispatcher_.launch_next(stage);
    if (outcome != Try::full) return outcome;
    stage.has_declined = false;
    // Only tasks of another size can keep taking the room before it is enough.
    block(stage, stage.running == 0 && books_.pools.waiting_works() > 1);
    return outcome;
  }

  Try serve_barrier(StageRun& stage) {
    const std::vector<Fleet*>& fleets = stage.work->fleets();
    const auto is_taken = [](const Fleet* fleet) { return fleet->gatherer != nullptr; };
    if (std::any_of(fleets.begin(), fleets.end(), is_taken)) return Try::full;
    if (barriers_.try_launch(stage)) return Try::launched;
    if (stage.work->capacity() < stage.least()) return Try::declined;
    stage.is_judged = true;
    block(stage, true);
    return stage.work->widest().best() ? Try::declined : Try::full;
  }

  /// Notes that the stage found its executors full. It gathers only if it is the first to.
  void block(StageRun& stage, bool wants_to_gather) {
    bool is_first = true;
    for (Fleet* fleet : stage.work->fleets()) {
      is_first = std::exchange(fleet->blocked_in, round_) != round_ && is_first &&
                 fleet->gatherer == nullptr;
    }
    if (is_first && wants_to_gather) gather(stage);
  }

  void serve_gatherer(StageRun& stage) {
    Work& work = *stage.work;
    if (work.is_barrier && barriers_.try_launch(stage)) return;
    const ChangeLog::Cursor resizes = books_.executors.resizes.now();
    if (std::exchange(stage.claims_checked_at, resizes) == resizes && work.is_barrier) return;
    const Cluster& cluster = books_.executors.cluster();
    std::size_t capacity = 0;
    bool has_room = false;
    for (const NodeId id : stage.claims) {
      if (!cluster.contains(id)) continue;
      capacity += work.capacity_of(id.slot);
      has_room = has_room || work.widest().room_on(id.slot, cluster.state(id)) >= stage.least();
    }
    const bool can_start = has_room && !work.is_barrier;
    if (capacity >= stage.least() && !can_start) return;
    books_.drop_claims(stage);
    can_start ? static_cast<void>(dispatcher_.launch_next(stage)) : gather(stage);
  }

  /// Claims those executors that have most of their slots free already.
  void gather(StageRun& stage) {
    Work& work = *stage.work;
    if (work.capacity() < stage.least()) return;
    const Cluster& cluster = books_.executors.cluster();
    const bool has_only_retries = stage.waiting() == stage.retries.size();
    const NodeMask usable = has_only_retries ? dispatcher_.allowed_for(stage, stage.retries.front())
                                             : NodeMask::all_but();
    std::vector<std::tuple<std::ptrdiff_t, std::uint32_t, std::size_t>> ranked;
    for (std::size_t slot = 0; slot < cluster.slot_count(); ++slot) {
      if (work.capacity_of(slot) == 0 || books_.executors[slot].is_claimed ||
          !usable.allows(cluster.id_at(slot)))
        continue;
      const std::size_t room = work.widest().room_on(slot, cluster.state_at(slot));
      ranked.emplace_back(-static_cast<std::ptrdiff_t>(room), books_.executors[slot].running, slot);
    }
    const auto last =
        ranked.begin() + static_cast<std::ptrdiff_t>(std::min(stage.least(), ranked.size()));
    std::partial_sort(ranked.begin(), last, ranked.end());
    std::size_t capacity = 0;
    for (auto best = ranked.begin(); best != last && capacity < stage.least(); ++best) {
      const std::size_t slot = std::get<2>(*best);
      capacity += work.capacity_of(slot);
      books_.executors.set_claimed(slot, true);
      stage.claims.push_back(cluster.id_at(slot));
    }
    if (stage.claims.empty()) return;
    for (Fleet* fleet : work.fleets()) fleet->gatherer = &stage;
  }

  Books& books_;
  Dispatcher dispatcher_;
  Barriers barriers_;
  std::uint64_t round_ = 0;
};

}  // namespace accelsched::detail::stages
