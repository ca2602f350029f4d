#pragma once

#include <cstddef>

#include <accelsched/detail/change_log.hpp>

namespace accelsched::detail::stages {

/// Tells a cache which executors to look at again. Each cache keeps its own cursor.
///
/// With caches off, the log says that every executor has just changed, so its readers scan them
/// all and trust nothing that they remember.
class ExecutorLog {
 public:
  using Cursor = ChangeLog::Cursor;

  explicit ExecutorLog(bool use_caches) : use_caches_(use_caches) {}

  void touch(std::size_t slot) { log_.touch(slot); }

  [[nodiscard]] Cursor now() const { return log_.now(); }
  [[nodiscard]] bool has_changed_since(Cursor since) const {
    return !use_caches_ || since != log_.now();
  }

  /// Visits the slots touched after `since`, newest first. Returns the cursor for the next call.
  template <class Visit>
  Cursor visit_since(Cursor since, Visit&& visit) const {
    return log_.visit_since(use_caches_ ? since : 0, visit);
  }

  /// Visits just the slots touched after `since`, even with caches off: for a reader whose rule is
  /// to act on changes, rather than one that saves work by them.
  template <class Visit>
  void visit_touched_since(Cursor since, Visit&& visit) const {
    log_.visit_since(since, visit);
  }

 private:
  ChangeLog log_;
  bool use_caches_;
};

}  // namespace accelsched::detail::stages
