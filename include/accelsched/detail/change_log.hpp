#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <accelsched/detail/config.hpp>

namespace accelsched::detail {

/// The rows of a table, ordered by when each last changed.
///
/// Each row appears at most once, so the log never outgrows the table, and a reader visits a row
/// once however often it has changed. Readers keep their own cursors.
class ChangeLog {
 public:
  using Cursor = std::uint64_t;

  ChangeLog() = default;
  ChangeLog(const ChangeLog&) = default;
  ChangeLog(ChangeLog&&) = default;
  ~ChangeLog() = default;

  /// Replaces the table. Readers of this log then see every row as changed.
  ChangeLog& operator=(ChangeLog other) noexcept;

  /// Makes room for rows below `rows`, so that touching them cannot throw.
  void reserve(std::size_t rows) {
    if (rows > links_.size()) grow(rows);
  }

  /// Records that `row` has changed.
  void touch(std::size_t row) {
    reserve(row + 1);
    const auto self = static_cast<std::uint32_t>(row);
    Link* const links = links_.data();
    Link& link = links[row];
    const bool is_listed = std::exchange(link.changed, ++now_) != 0;
    if (is_listed) {
      if (link.newer == none) return;
      (link.older == none ? oldest_ : links[link.older].newer) = link.newer;
      links[link.newer].older = link.older;
    }
    link.older = newest_;
    link.newer = none;
    (newest_ == none ? oldest_ : links[newest_].newer) = self;
    newest_ = self;
  }

  /// Takes the row out of the log, if it is in it.
  void forget(std::size_t row) {
    if (row >= links_.size() || links_[row].changed == 0) return;
    Link& link = links_[row];
    (link.older == none ? oldest_ : links_[link.older].newer) = link.newer;
    (link.newer == none ? newest_ : links_[link.newer].older) = link.older;
    link.changed = 0;
  }

  /// The cursor of a reader who has seen every change.
  [[nodiscard]] Cursor now() const { return now_; }
  /// Advances the clock to that of a restored table. A reader of the stored table who was behind
  /// sees every row as changed.
  void skip_to(Cursor now);

  /// Whether the row has been touched after `since`.
  [[nodiscard]] bool has_changed(std::size_t row, Cursor since) const {
    return row < links_.size() && links_[row].changed > since;
  }

  /// The row untouched for longest. The log must not be empty.
  [[nodiscard]] std::uint32_t oldest() const { return oldest_; }

  /// Visits the rows touched after `since`, newest first. Returns the cursor for the next call.
  template <class Visit>
  Cursor visit_since(Cursor since, Visit&& visit) const {
    for (auto row = newest_; row != none && links_[row].changed > since; row = links_[row].older) {
      visit(row);
    }
    return now_;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  struct Link {
    Cursor changed = 0;
    std::uint32_t older = none;
    std::uint32_t newer = none;
  };

  void grow(std::size_t rows);

  std::vector<Link> links_;
  std::uint32_t newest_ = none;
  std::uint32_t oldest_ = none;
  Cursor now_ = 0;
};

}  // namespace accelsched::detail

#ifndef ACCELSCHED_COMPILED
#include <accelsched/detail/change_log.ipp>
#endif
