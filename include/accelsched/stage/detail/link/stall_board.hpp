#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <accelsched/scheduling/scheduler.hpp>

namespace accelsched::detail::stages {

/// How the links of one `Scheduler` tell each other that their applications run nothing, and will
/// give nothing back until they get executors. So a deadlock can be told from a busy cluster.
class StallBoard {
 public:
  explicit StallBoard(Scheduler& scheduler) : scheduler_(&scheduler) {}

  /// Replaces this link's entries: its running jobs if it is stalled, and otherwise none. Returns
  /// whether they have changed.
  bool post(std::set<JobId> jobs) {
    if (jobs == own_) return false;
    std::set<JobId>& board = stalled_jobs_of(*scheduler_);
    for (const JobId job : own_) board.erase(job);
    own_ = std::move(jobs);
    board.insert(own_.begin(), own_.end());
    judged_.clear();
    return true;
  }

  [[nodiscard]] bool has_others() const {
    return stalled_jobs_of(*scheduler_).size() > own_.size();
  }

  /// Whether the waiting job cannot start until a stalled application gives something back.
  bool is_deadlocked(JobId job, const std::string& queue) {
    const std::set<JobId>& board = stalled_jobs_of(*scheduler_);
    if (board.empty()) return false;
    const bool is_all_stalled = scheduler_->counters().running <= board.size();
    const bool is_queue_stalled =
        !own_.empty() && scheduler_->status(queue).running <= stalled_in(queue);
    // Asking why may look at every node, so it is done only when the answer could matter.
    if (std::exchange(judged_, board) == board && !is_all_stalled && !is_queue_stalled)
      return false;
    const std::optional<Wait> wait = scheduler_->why(job);
    if (!wait) return false;
    switch (wait->reason) {
      case Wait::Reason::quota:
        return is_all_stalled || (is_queue_stalled && wait->quota && wait->quota->queue == queue);
      case Wait::Reason::resources: return is_all_stalled || !fits_beside(board, job);
      case Wait::Reason::reservation:
      case Wait::Reason::turn:
        return is_all_stalled && wait->reservation.empty() && !wait->is_on_offer;
      default: return false;
    }
  }

 private:
  [[nodiscard]] std::size_t stalled_in(const std::string& queue) const {
    if (!has_others()) return own_.size();
    return static_cast<std::size_t>(
        std::ranges::count_if(stalled_jobs_of(*scheduler_), [&](JobId job) {
          return queue.empty() ||
                 (scheduler_->status(job).terms.queue + '/').starts_with(queue + '/');
        }));
  }

  [[nodiscard]] bool fits_beside(const std::set<JobId>& staying, JobId job) const {
    Cluster cluster = scheduler_->cluster();
    for (const JobId other : scheduler_->jobs()) {
      if (staying.contains(other)) continue;
      for (const AllocationId id : scheduler_->allocations(other)) cluster.release(id);
    }
    return GangPlacer{cluster}.try_place(scheduler_->status(job).gang).has_value();
  }

  Scheduler* scheduler_;
  std::set<JobId> own_;
  /// The board when `is_deadlocked` last looked.
  std::set<JobId> judged_;
};

}  // namespace accelsched::detail::stages
