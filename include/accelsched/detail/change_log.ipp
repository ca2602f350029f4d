#pragma once

#include <algorithm>

#include <accelsched/detail/change_log.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE ChangeLog& ChangeLog::operator=(ChangeLog other) noexcept {
  links_ = std::move(other.links_);
  newest_ = other.newest_;
  oldest_ = other.oldest_;
  now_ = std::max(now_, other.now_);
  for (std::size_t row = 0; row < links_.size(); ++row) touch(row);
  return *this;
}

ACCELSCHED_INLINE void ChangeLog::skip_to(Cursor now) {
  now_ = std::max(now_, now);
  for (auto row = newest_; row != none; row = links_[row].older) links_[row].changed = now_;
}

ACCELSCHED_INLINE void ChangeLog::grow(std::size_t rows) { links_.resize(rows); }

}  // namespace accelsched::detail
