#pragma once

#include <algorithm>

#include <accelsched/resource/totals.hpp>

namespace accelsched {

ACCELSCHED_INLINE bool Totals::is_zero() const {
  return cpus_.is_zero() && memory_.is_zero() &&
         std::all_of(others_.begin(), others_.end(),
                     [](const Entry& entry) { return entry.total.is_zero(); });
}

ACCELSCHED_INLINE Total& Totals::add_other(std::string_view name) {
  return others_.emplace_back(Entry{{}, std::string(name)}).total;
}

}  // namespace accelsched
