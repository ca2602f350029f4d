#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/progress.hpp>
#include <accelsched/stage/detail/targets.hpp>

namespace accelsched::detail::stages {

/// Gives back executors, and parts of them, that are no longer needed.
class Returns {
 public:
  Returns(Books& books, Targets& targets, Progress& progress)
      : books_(books), targets_(targets), progress_(progress) {}

  /// Leaves the targets up to date.
  void run() {
    shelves_.resize(books_.fleets.all().size());
    do {
      targets_.update();
      stirs_seen_ =
          books_.executors.stirs.visit_since(stirs_seen_, [this](auto slot) { file(slot); });
      has_returned_ = false;
      for (const std::uint32_t slot : std::exchange(spent_, {})) release(slot);
      if (books_.dynamic == nullptr || has_returned_) continue;
      for (Fleet& fleet : books_.fleets.all()) {
        release_idle(fleet);
        if (!has_returned_ && !targets_.is_awaited(fleet)) shrink_spare(fleet);
      }
    } while (has_returned_);
  }

  /// An executor that is past its time and still needed calls for nothing.
  void ask_for_call() const {
    for (const Shelf& shelf : shelves_) {
      const auto next = shelf.idle.upper_bound({books_.now, UINT32_MAX});
      if (next != shelf.idle.end()) books_.call_by(next->first);
    }
  }

 private:
  /// One fleet's executors.
  struct Shelf {
    /// By when they are due to go.
    std::set<std::pair<Time, std::uint32_t>> idle{};
    /// The idle ones that hold no data.
    std::set<std::uint32_t> bare{};
    /// In fine grain, those that may have something to spare.
    std::set<std::uint32_t> spare{};
  };

  struct Filing {
    Shelf* shelf = nullptr;
    std::optional<Time> due{};
  };

  [[nodiscard]] static bool holds_output(const Executor& executor) {
    return std::any_of(executor.outputs.begin(), executor.outputs.end(),
                       [](const StageRun* stage) { return stage->is_retained; });
  }
  [[nodiscard]] static bool holds_data(const Executor& executor) {
    return executor.has_cached_data || holds_output(executor);
  }

  [[nodiscard]] bool is_fine() const {
    return books_.dynamic != nullptr && books_.dynamic->grain == Grain::fine;
  }

  /// Nothing if a timeout that applies never runs out.
  [[nodiscard]] std::optional<Time> due_of(const Executor& executor) const {
    const DynamicAllocation& rules = *books_.dynamic;
    std::optional<Duration> longest =
        is_fine() && executor.has_run ? Duration{} : rules.idle_timeout;
    const auto extend = [&](std::optional<Duration> timeout) {
      longest = longest && timeout ? std::optional{std::max(*longest, *timeout)} : std::nullopt;
    };
    if (executor.has_cached_data) extend(rules.cached_timeout);
    if (holds_output(executor)) extend(rules.shuffle_timeout);
    return longest ? std::optional{executor.idle_since + *longest} : std::nullopt;
  }

  void unfile(std::uint32_t slot) {
    if (slot >= filings_.size()) filings_.resize(slot + 1);
    const Filing filing = std::exchange(filings_[slot], {});
    if (filing.shelf == nullptr) return;
    if (filing.due) filing.shelf->idle.erase({*filing.due, slot});
    filing.shelf->bare.erase(slot);
    filing.shelf->spare.erase(slot);
  }

  void file(std::uint32_t slot) {
    unfile(slot);
    const Executor& executor = books_.executors[slot];
    if (executor.fleet == nullptr || (executor.running != 0 && !is_fine())) return;
    const bool is_bare = executor.running == 0 && !holds_data(executor);
    // One that was excluded on arrival stays, or its replacements could come and go for ever.
    if (is_bare && (executor.is_shrunk || (executor.size.cordoned && executor.has_run))) {
      return spent_.push_back(slot);
    }
    if (books_.dynamic == nullptr || executor.is_claimed) return;
    Shelf& shelf = shelves_[executor.fleet->index()];
    filings_[slot] = {&shelf, executor.running == 0 ? due_of(executor) : std::nullopt};
    if (filings_[slot].due) shelf.idle.emplace(*filings_[slot].due, slot);
    if (is_bare) shelf.bare.insert(slot);
    if (is_fine() && executor.has_run && !is_bare) shelf.spare.insert(slot);
  }

  void release_idle(const Fleet& fleet) {
    Shelf& shelf = shelves_[fleet.index()];
    for (auto next = shelf.idle.begin(); next != shelf.idle.end() && next->first <= books_.now;) {
      if (targets_.is_starting()) {
        targets_.leave_start();
        targets_.update();
      }
      const std::uint32_t slot = (next++)->second;
      if (books_.executors[slot].is_shrunk || fleet.whole > targets_.of(fleet)) {
        release(slot);
      } else if (!is_fine()) {
        break;
      }
    }
    if (!has_returned_ && targets_.is_crowded() && !shelf.bare.empty() &&
        fleet.whole > targets_.of(fleet)) {
      release(*shelf.bare.rbegin());
    }
  }

  void release(std::uint32_t slot) {
    const ExecutorId id = books_.executors.cluster().id_at(slot);
    unfile(slot);
    books_.decisions.releases.push_back({id, books_.executors[slot].names[0]});
    progress_.remove(id);
    has_returned_ = true;
  }

  void shrink_spare(const Fleet& fleet) {
    const std::size_t floor = fleet.index() == 0 ? books_.dynamic->min_executors : 0;
    std::set<std::uint32_t>& spare = shelves_[fleet.index()].spare;
    for (auto next = spare.begin(); next != spare.end();) {
      const std::uint32_t slot = *next;
      const bool may_shrink = books_.executors[slot].is_shrunk || fleet.whole > floor;
      next = may_shrink ? spare.erase(next) : std::next(next);
      if (may_shrink) shrink(books_.executors.cluster().id_at(slot));
    }
  }

  void shrink(ExecutorId id) {
    const std::vector<Books::Holder> tasks = books_.tasks_on(id);
    NodeState spare = books_.executors.cluster().state(id);
    // What some task does not name, it may be using all the same, as it does the heap.
    ResourceVector{spare.free}.for_each([&](std::string_view name, Amount amount) {
      const auto names_it = [&](const Books::Holder& each) {
        return each.stage->work->task.resources.units_of(name) != 0;
      };
      if (name == cpus_name || (!tasks.empty() && !holds_data(books_.executors[id.slot]) &&
                                std::all_of(tasks.begin(), tasks.end(), names_it))) {
        return;
      }
      spare.free.set({std::string(name), Amount::from_units(0, amount.unit())});
    });
    const auto is_zero = [](Quantity share) { return share.is_zero(); };
    if (spare.free.empty() &&
        std::all_of(spare.free_shares.begin(), spare.free_shares.end(), is_zero)) {
      return;
    }
    books_.executors.shrink(id, spare);
    for (const auto& [stage, task] : tasks) {
      if (std::exchange(stage->tasks[task].is_counted, false)) --stage->counted;
      books_.refile(*stage);
    }
    const Executor& executor = books_.executors[id.slot];
    const auto& shares = executor.size.free_shares;
    books_.decisions.shrinks.push_back({id,
                                        executor.size.free + executor.fleet->profile.overhead,
                                        {shares.begin(), shares.end()}});
    has_returned_ = true;
  }

  Books& books_;
  Targets& targets_;
  Progress& progress_;
  std::deque<Shelf> shelves_;
  std::vector<Filing> filings_;
  /// Idle executors that no task will use again.
  std::vector<std::uint32_t> spent_;
  ChangeLog::Cursor stirs_seen_ = 0;
  bool has_returned_ = false;
};

}  // namespace accelsched::detail::stages
