#pragma once

#include <deque>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/progress.hpp>
#include <accelsched/stage/detail/surplus.hpp>
#include <accelsched/stage/detail/targets.hpp>

namespace accelsched::detail::stages {

/// Gives back executors, and parts of them, that are no longer needed or are in the way.
class Returns {
 public:
  Returns(Books& books, Targets& targets, Progress& progress)
      : books_(books), targets_(targets), progress_(progress) {}

  /// Leaves the targets up to date.
  void run() {
    if (shelves_.size() != 2 * books_.fleets.all().size()) {
      shelves_.resize(2 * books_.fleets.all().size());
      stirs_seen_ = 0;  // there may now be rivals for the cap
    }
    do {
      targets_.update();
      stirs_seen_ =
          books_.executors.stirs.visit_since(stirs_seen_, [this](auto slot) { file(slot); });
      has_changed_ = false;
      for (const std::uint32_t slot : std::exchange(spent_, {})) release(slot);
      if (books_.dynamic == nullptr) continue;
      for (const Fleet& fleet : books_.fleets.all()) {
        if (!has_changed_) release_idle(fleet);
        if (!has_changed_ && !targets_.is_awaited(fleet)) shrink_spare(fleet);
      }
      if (!has_changed_) reinstate();
      if (!has_changed_) retire();
    } while (has_changed_);
  }

  /// An executor that is past its time and still needed calls for nothing.
  void ask_for_call() const {
    for (const Shelf& shelf : shelves_) {
      const auto next = shelf.idle.upper_bound({books_.now, UINT32_MAX});
      if (next != shelf.idle.end()) books_.call_by(next->first);
    }
  }

 private:
  /// Those of a fleet's executors that count toward its target, or those that do not.
  struct Shelf {
    /// By when they are due to go.
    std::set<std::pair<Time, std::uint32_t>> idle{};
    /// In fine grain, those that may have something to spare.
    std::set<std::uint32_t> spare{};
    /// Under a cap that fleets share, those that hold no data, by their running tasks.
    std::set<std::pair<std::uint32_t, std::uint32_t>> dispensable{};
  };

  struct Filing {
    Shelf* shelf = nullptr;
    std::optional<Time> due{};
    std::uint32_t running = 0;
  };

  Shelf& shelf_of(const Fleet& fleet, bool counts) {
    return shelves_[2 * fleet.index() + (counts ? 0 : 1)];
  }

  void unfile(std::uint32_t slot) {
    if (slot >= filings_.size()) filings_.resize(slot + 1);
    if (filings_[slot].shelf == nullptr) return;
    const Filing filing = std::exchange(filings_[slot], {});
    if (filing.due) filing.shelf->idle.erase({*filing.due, slot});
    filing.shelf->spare.erase(slot);
    filing.shelf->dispensable.erase({filing.running, slot});
  }

  void file(std::uint32_t slot) {
    unfile(slot);
    const Executor& executor = books_.executors[slot];
    if (executor.fleet == nullptr) return;
    const bool is_idle = executor.running == 0;
    const bool counts = executor.standing == Standing::supply;
    if (is_idle && !counts && !holds_data(executor)) return spent_.push_back(slot);
    const DynamicAllocation* rules = books_.dynamic;
    if (rules == nullptr) return;
    const bool may_shrink = rules->grain == Grain::fine && executor.has_run && !executor.is_claimed;
    const bool has_rivals = rules->max_executors != SIZE_MAX && shelves_.size() > 2;
    if (!is_idle && !may_shrink && !has_rivals) return;

    Shelf& shelf = shelf_of(*executor.fleet, counts);
    const std::optional<Time> due =
        is_idle && !executor.is_claimed ? due_of(executor, *rules) : std::nullopt;
    filings_[slot] = {&shelf, due, executor.running};
    if (due) shelf.idle.emplace(*due, slot);
    if (may_shrink && (!is_idle || holds_data(executor))) shelf.spare.insert(slot);
    if (has_rivals && !holds_data(executor)) shelf.dispensable.emplace(executor.running, slot);
  }

  void release_idle(const Fleet& fleet) {
    for (const bool counts : {false, true}) {
      const auto& idle = shelf_of(fleet, counts).idle;
      while (!idle.empty() && idle.begin()->first <= books_.now) {
        targets_.leave_start();
        if (counts && fleet.supply <= targets_.of(fleet)) break;
        release(idle.begin()->second);
      }
    }
  }

  void release(std::uint32_t slot) {
    const NodeId id = books_.executors.cluster().id_at(slot);
    unfile(slot);
    books_.decisions.releases.push_back({as_executor(id), books_.executors[slot].names[0]});
    progress_.remove(id);
    has_changed_ = true;
  }

  void shrink_spare(const Fleet& fleet) {
    const std::size_t floor = fleet.index() == 0 ? books_.dynamic->min_executors : 0;
    for (const bool counts : {false, true}) {
      std::set<std::uint32_t>& spare = shelf_of(fleet, counts).spare;
      while (!spare.empty() && (!counts || fleet.supply > floor)) {
        shrink(books_.executors.cluster().id_at(spare.extract(spare.begin()).value()));
      }
    }
  }

  void shrink(NodeId id) {
    const Executor& executor = books_.executors[id.slot];
    const std::vector<Books::Holder> tasks = books_.tasks_on(id);
    const auto surplus = surplus_of(executor, books_.executors.cluster().state(id), tasks);
    if (!surplus) return;
    books_.executors.shrink(id, *surplus);
    for (const auto& [stage, task] : tasks) {
      if (std::exchange(stage->tasks[task].is_counted, false)) --stage->counted;
      books_.refile(*stage);
    }
    const auto& shares = executor.size.free_shares;
    books_.decisions.shrinks.push_back({as_executor(id),
                                        executor.size.free + executor.fleet->profile.overhead,
                                        {shares.begin(), shares.end()}});
    has_changed_ = true;
  }

  /// Executors above their fleet's target take no more tasks, if another fleet needs their place
  /// under the cap. They go when they are empty.
  void retire() {
    for (const Fleet& fleet : books_.fleets.all()) {
      const auto& dispensable = shelf_of(fleet, true).dispensable;
      while (retiring_.size() < targets_.excess() && fleet.supply > targets_.of(fleet) &&
             !dispensable.empty()) {
        const std::uint32_t slot = dispensable.begin()->second;
        unfile(slot);
        retiring_.push_back(books_.executors.cluster().id_at(slot));
        books_.executors.set_retiring(retiring_.back(), true);
        has_changed_ = books_.is_disturbed = true;
      }
    }
  }

  void reinstate() {
    std::erase_if(retiring_, [&](NodeId id) { return !books_.executors.cluster().contains(id); });
    std::size_t left = retiring_.size();
    std::erase_if(retiring_, [&](NodeId id) {
      const Executor& executor = books_.executors[id.slot];
      if (left <= targets_.excess() && executor.fleet->supply >= targets_.of(*executor.fleet) &&
          !holds_data(executor)) {
        return false;
      }
      --left;
      books_.executors.set_retiring(id, false);
      has_changed_ = books_.is_disturbed = true;
      return true;
    });
  }

  Books& books_;
  Targets& targets_;
  Progress& progress_;
  std::deque<Shelf> shelves_;
  std::vector<Filing> filings_;
  /// Idle executors that no task will use again.
  std::vector<std::uint32_t> spent_;
  std::vector<NodeId> retiring_;
  ChangeLog::Cursor stirs_seen_ = 0;
  bool has_changed_ = false;
};

}  // namespace accelsched::detail::stages
