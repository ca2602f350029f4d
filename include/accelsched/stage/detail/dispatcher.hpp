#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/stage/detail/tasks.hpp>

namespace accelsched::detail::stages {

enum class Try : std::uint8_t {
  launched,
  full,      ///< there is no room for any stage of the same work
  declined,  ///< there is room, but not for this stage
};

/// Chooses the next task of an ordinary stage, and where it goes.
class Dispatcher {
 public:
  Dispatcher(Books& books, Tasks& tasks) : books_(books), tasks_(tasks) {}

  Try launch_next(StageRun& stage) {
    const std::optional<Seat> seat = best_seat(*stage.work);
    if (!seat) return Try::full;
    if (!stage.retries.empty() && retry(stage, *seat)) return Try::launched;
    Vicinity* vicinity = stage.vicinity.get();
    const Locality allowed = vicinity != nullptr
                                 ? vicinity->allowed(books_.now, books_.options.locality)
                                 : Locality::any;
    const auto launch_near = [&](Locality level) {
      const auto match = level <= allowed ? vicinity->match(level) : std::nullopt;
      if (match) launch_wisher(stage, match->task, {match->pick}, level);
      return match.has_value();
    };
    if (vicinity != nullptr && (launch_near(Locality::executor) || launch_near(Locality::host))) {
      return Try::launched;
    }
    if (!stage.queue.empty()) {
      launch(stage, stage.queue.back(), *seat);
      stage.queue.pop_back();
      return Try::launched;
    }
    if (vicinity == nullptr || !vicinity->any_task()) return Try::declined;
    if (launch_near(Locality::rack)) return Try::launched;
    if (allowed == Locality::any) {
      launch_wisher(stage, *vicinity->any_task(), *seat, Locality::any);
      return Try::launched;
    }
    stage.has_declined = true;
    books_.call_by(vicinity->widens_at(books_.options.locality));
    return Try::declined;
  }

  /// A task keeps off the executors that it has failed on, unless no other could ever take it.
  NodeMask allowed_for(StageRun& stage, std::uint32_t task) const {
    NodeMask others = NodeMask::all_but();
    std::size_t capacity = stage.work->capacity();
    for (const NodeId id : stage.failures[task]) {
      if (!books_.executors.cluster().contains(id) || !others.allows(id)) continue;
      others.forbid(id);
      capacity -= stage.work->capacity_of(id.slot);
    }
    return capacity != 0 ? others : NodeMask::all_but();
  }

  /// A stage that has launched near its data, and turned nothing down, starts its wait afresh.
  void end_pass() {
    for (StageRun* stage : placed_wishers_) {
      const Locality nearest = *std::exchange(stage->nearest, std::nullopt);
      if (!stage->has_declined) stage->vicinity->reset(nearest, books_.now);
    }
    placed_wishers_.clear();
  }

 private:
  struct Seat {
    Pick pick{};
    /// Set if the pick is that lookout's best.
    Lookout* lookout = nullptr;
  };

  static std::optional<Seat> best_seat(Work& work) {
    for (Lookout& lookout : work.lookouts) {
      if (const auto pick = lookout.best()) return Seat{*pick, &lookout};
    }
    return std::nullopt;
  }

  bool retry(StageRun& stage, const Seat& best) {
    Work& work = *stage.work;
    for (auto task = stage.retries.begin(); task != stage.retries.end(); ++task) {
      const NodeMask others = allowed_for(stage, *task);
      std::optional<Seat> seat;
      if (others.allows({best.pick.tie.slot()})) seat = best;
      for (Lookout& lookout : work.lookouts) {
        if (const auto pick = seat ? std::nullopt : lookout.best_within(others)) seat = {*pick};
      }
      if (!seat) continue;
      launch(stage, *task, *seat);
      stage.retries.erase(task);
      return true;
    }
    return false;
  }

  void launch_wisher(StageRun& stage, std::uint32_t task, const Seat& seat, Locality locality) {
    launch(stage, task, seat, locality);
    if (!stage.nearest) placed_wishers_.push_back(&stage);
    stage.nearest = std::min(stage.nearest.value_or(Locality::any), locality);
  }

  void launch(StageRun& stage, std::uint32_t task, const Seat& seat,
              Locality locality = Locality::any) {
    const Cluster& cluster = books_.executors.cluster();
    const Request& request = stage.work->task;
    const std::size_t slot = seat.pick.tie.slot();
    Placement placement = placement_on(cluster.node_at(slot)->hardware(),
                                       {request.resources, request.devices}, seat.pick.devices);
    placement.node = cluster.id_at(slot);
    const auto walk = [&](auto visit) { scan_census(cluster, visit); };
    books_.policy.observe(request, detail::census_of(cluster.slot_count(), walk));
    tasks_.launch(stage, task, placement, locality);
    if (seat.lookout != nullptr) seat.lookout->note_taken(seat.pick);
    stage.has_declined = false;
    books_.refile(stage);
  }

  Books& books_;
  Tasks& tasks_;
  std::vector<StageRun*> placed_wishers_;
};

}  // namespace accelsched::detail::stages
