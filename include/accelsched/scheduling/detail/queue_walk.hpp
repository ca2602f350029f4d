#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include <accelsched/scheduling/detail/queues.hpp>

namespace accelsched::detail {

/// Hands out the waiting jobs in order. Each queue keeps a heap of its children, so that shares are
/// compared again after every start at a cost that follows the depth of the tree.
class QueueWalk {
 public:
  void begin(const Queues& queues, Time now) {
    queues_ = &queues;
    now_ = now;
    branches_.resize(queues.size());
    lines_ = 0;
    last_ = nullptr;
    open(queues.root());
  }

  /// How many queues have jobs of their own in line.
  [[nodiscard]] std::size_t line_count() const { return lines_; }

  /// Null at the end. The job may leave its line before the next call.
  Job* next() {
    for (const Queue* queue = last_; queue != nullptr; queue = queue->parent) reseat_top(*queue);
    last_ = nullptr;
    shares_changed_ = false;
    const Queue* queue = &queues_->root();
    if (branch_of(*queue).heap.empty()) return nullptr;
    while (branch_of(*queue).heap.front().queue != queue)
      queue = branch_of(*queue).heap.front().queue;
    last_ = queue;
    return (branch_of(*queue).cursor++)->job;
  }

  /// The last job has started.
  void note_start() { shares_changed_ = true; }

  /// The last job did not start. Once that is so of `allowance` jobs, its line is left.
  void note_skip(std::size_t allowance) {
    Branch& branch = branch_of(*last_);
    if (++branch.skipped >= allowance) branch.cursor = last_->line.end();
  }

 private:
  /// A child, or the queue itself for its own line.
  struct Entry {
    Standing standing;
    Ticket head;
    const Queue* queue;
  };

  struct Branch {
    std::vector<Entry> heap;
    std::set<Ticket>::const_iterator cursor;
    std::size_t skipped = 0;
  };

  struct GoesLater {
    bool operator()(const Entry& a, const Entry& b) const {
      return a.standing != b.standing ? a.standing > b.standing : b.head < a.head;
    }
  };

  Branch& branch_of(const Queue& queue) { return branches_[queue.number]; }

  void open(const Queue& queue) {
    Branch& branch = branch_of(queue);
    branch.heap.clear();
    branch.cursor = queue.line.begin();
    branch.skipped = 0;
    if (!queue.line.empty()) {
      ++lines_;
      branch.heap.push_back({queues_->standing_of_own_jobs(queue, now_), *branch.cursor, &queue});
    }
    for (const Queue* child : queue.children) {
      if (child->waiting == 0) continue;
      open(*child);
      const std::vector<Entry>& below = branch_of(*child).heap;
      if (below.empty()) continue;
      branch.heap.push_back({queues_->standing_of(*child, now_), below.front().head, child});
    }
    std::make_heap(branch.heap.begin(), branch.heap.end(), GoesLater{});
  }

  /// Puts the entry that gave the last job where its next one belongs.
  void reseat_top(const Queue& queue) {
    Branch& branch = branch_of(queue);
    std::vector<Entry>& heap = branch.heap;
    std::pop_heap(heap.begin(), heap.end(), GoesLater{});
    Entry& entry = heap.back();
    const bool is_own = entry.queue == &queue;
    if (is_own ? branch.cursor == queue.line.end() : branch_of(*entry.queue).heap.empty()) {
      return heap.pop_back();
    }
    entry.head = is_own ? *branch.cursor : branch_of(*entry.queue).heap.front().head;
    if (shares_changed_) {
      entry.standing = is_own ? queues_->standing_of_own_jobs(queue, now_)
                              : queues_->standing_of(*entry.queue, now_);
    }
    std::push_heap(heap.begin(), heap.end(), GoesLater{});
  }

  const Queues* queues_ = nullptr;
  Time now_{};
  std::vector<Branch> branches_;  // by the queue's number
  std::size_t lines_ = 0;
  const Queue* last_ = nullptr;
  bool shares_changed_ = false;
};

}  // namespace accelsched::detail
