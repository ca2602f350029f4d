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
  /// The ready stages that have waiting tasks.
  std::map<Place, StageRun*> line{};
  /// In this pass, those up to here have started all that they can.
  std::optional<Place> passed{};

  [[nodiscard]] StageRun* next() const {
    const auto at = passed ? line.upper_bound(*passed) : line.begin();
    return at != line.end() ? at->second : nullptr;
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
    if (before) pool.line.erase({*before, stage.sequence});
    if (place) pool.line.emplace(Pool::Place{*place, stage.sequence}, &stage);
    if (before && place) return;

    const Work::Waiter waiter{stage.least(), stage.sequence, &stage};
    std::set<Work::Waiter>& waiters = stage.work->waiters;
    if (place) {
      waiters.insert(waiter);
      if (waiters.size() == 1) ++waiting_works_;
      if (pool.line.size() == 1) waiting_.push_back(&pool);
    } else {
      waiters.erase(waiter);
      if (waiters.empty()) --waiting_works_;
      if (pool.line.empty()) std::erase(waiting_, &pool);
    }
  }

  [[nodiscard]] std::size_t waiting_works() const { return waiting_works_; }

  void start_pass() {
    for (Pool* pool : waiting_) pool->passed.reset();
  }

  /// The stage whose turn it is, or null.
  [[nodiscard]] StageRun* next() const {
    StageRun* best = nullptr;
    for (const Pool* pool : waiting_) {
      if (best != nullptr && !pool->comes_before(*best->pool)) continue;
      if (StageRun* stage = pool->next()) best = stage;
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
