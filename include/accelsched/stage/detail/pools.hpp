#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <accelsched/stage/detail/stage_run.hpp>

namespace accelsched::detail::stages {

struct Pool {
  /// Running tasks if the pool is fair, and the order of submission.
  using Place = std::pair<std::size_t, std::uint64_t>;

  PoolSpec spec{};
  bool is_listed = false;
  std::size_t stages = 0;
  std::size_t running = 0;
  /// The ready stages that have waiting tasks. They are kept by work, so that a pass can skip all
  /// those of a work for which there is no room.
  std::map<const Work*, std::map<Place, StageRun*>> lines{};
  /// In this pass, those up to here have started all that they can.
  std::optional<Place> passed{};

  [[nodiscard]] StageRun* next(std::uint64_t round) const {
    const std::pair<const Place, StageRun*>* first = nullptr;
    for (const auto& [work, line] : lines) {
      if (work->closed_in == round) continue;
      const auto at = passed ? line.upper_bound(*passed) : line.begin();
      if (at != line.end() && (first == nullptr || at->first < first->first)) first = &*at;
    }
    return first != nullptr ? first->second : nullptr;
  }

  [[nodiscard]] bool is_needy() const { return running < spec.min_share; }

  [[nodiscard]] bool comes_before(const Pool& other) const {
    if (is_needy() != other.is_needy()) return is_needy();
    const Wide mine = Wide{running} * (is_needy() ? other.spec.min_share : other.spec.weight);
    const Wide theirs = Wide{other.running} * (is_needy() ? spec.min_share : spec.weight);
    return mine != theirs ? mine < theirs : spec.name < other.spec.name;
  }
};

/// The order in which stages get slots.
class Pools {
 public:
  explicit Pools(const std::vector<PoolSpec>& specs) {
    for (const PoolSpec& spec : specs) {
      if (spec.weight == 0) throw InvalidInput("pool '" + spec.name + "' has a weight of zero");
      if (by_name_.try_emplace(spec.name, Pool{spec, true}).second) continue;
      throw InvalidInput("pool '" + spec.name + "' is listed twice");
    }
  }

  Pool& take(const std::string& name) {
    Pool& pool = by_name_.try_emplace(name, Pool{{.name = name}}).first->second;
    ++pool.stages;
    return pool;
  }

  void let_go(Pool& pool) {
    if (--pool.stages == 0 && !pool.is_listed) by_name_.erase(by_name_.find(pool.spec.name));
  }

  /// Puts the stage where it belongs now, which may be out of line.
  void refile(StageRun& stage) {
    Pool& pool = *stage.pool;
    std::optional<std::size_t> place;
    if (stage.is_ready && stage.waiting() != 0) {
      place = pool.spec.order == PoolOrder::fair ? stage.running : 0;
    }
    const std::optional<std::size_t> before = std::exchange(stage.place_in_line, place);
    if (before == place) return;
    if (pool.lines.empty()) waiting_.push_back(&pool);
    Work& work = *stage.work;
    auto& line = pool.lines[&work];
    if (before) line.erase({*before, stage.sequence});
    if (place) line.emplace(Pool::Place{*place, stage.sequence}, &stage);
    if (before && place) return;

    const Work::Waiter waiter{stage.least(), stage.sequence, &stage};
    if (place) {
      if (work.waiters.empty()) ++waiting_works_;
      work.waiters.insert(waiter);
      work.sequences.insert(stage.sequence);
      return;
    }
    work.waiters.erase(waiter);
    work.sequences.erase(stage.sequence);
    if (work.waiters.empty()) --waiting_works_;
    if (line.empty()) pool.lines.erase(&work);
    if (pool.lines.empty()) std::erase(waiting_, &pool);
  }

  [[nodiscard]] std::size_t waiting_works() const { return waiting_works_; }

  void start_pass() {
    for (Pool* pool : waiting_) pool->passed.reset();
  }

  /// The stage whose turn it is, or null.
  [[nodiscard]] StageRun* next(std::uint64_t round) const {
    StageRun* best = nullptr;
    for (const Pool* pool : waiting_) {
      if (best != nullptr && !pool->comes_before(*best->pool)) continue;
      if (StageRun* stage = pool->next(round)) best = stage;
    }
    return best;
  }

  /// The stage whose turn it was can start no more in this pass.
  static void pass_over(const StageRun& stage) {
    stage.pool->passed = {*stage.place_in_line, stage.sequence};
  }

 private:
  std::map<std::string, Pool> by_name_;
  std::vector<Pool*> waiting_;
  std::size_t waiting_works_ = 0;
};

}  // namespace accelsched::detail::stages
