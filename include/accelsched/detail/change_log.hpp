#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace accelsched::detail {

/// Rows of a table, ordered by when each last changed.
///
/// A row stands in the log once, so the log never outgrows the table, and a reader that has been
/// away for long pays for no row twice. Readers keep their own cursors: the log does not know them.
class ChangeLog {
 public:
  using Cursor = std::uint64_t;

  ChangeLog() = default;
  ChangeLog(const ChangeLog&) = default;
  ChangeLog(ChangeLog&&) = default;
  ~ChangeLog() = default;

  /// The table has been replaced, so this log's readers are told that every row has changed.
  ChangeLog& operator=(ChangeLog other) noexcept {
    links_ = std::move(other.links_);
    newest_ = other.newest_;
    oldest_ = other.oldest_;
    now_ = std::max(now_, other.now_);
    for (std::size_t row = 0; row < links_.size(); ++row) touch(row);
    return *this;
  }

  /// Makes room for rows below `rows`, so that touching them cannot throw.
  void reserve(std::size_t rows) {
    if (rows > links_.size()) links_.resize(rows);
  }

  void touch(std::size_t row) {
    reserve(row + 1);
    forget(row);
    const auto self = static_cast<std::uint32_t>(row);
    links_[row] = {.changed = ++now_, .older = newest_, .newer = none};
    (newest_ == none ? oldest_ : links_[newest_].newer) = self;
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

  [[nodiscard]] Cursor now() const { return now_; }
  /// For a table that carries on from a stored one. A reader of that one who was behind is told
  /// that every row has changed.
  void skip_to(Cursor now) {
    now_ = std::max(now_, now);
    for (auto row = newest_; row != none; row = links_[row].older) links_[row].changed = now_;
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

  std::vector<Link> links_;
  std::uint32_t newest_ = none;
  std::uint32_t oldest_ = none;
  Cursor now_ = 0;
};

}  // namespace accelsched::detail
