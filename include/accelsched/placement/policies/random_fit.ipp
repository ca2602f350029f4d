#pragma once

#include <accelsched/detail/archive.hpp>
#include <accelsched/placement/policies/random_fit.hpp>

namespace accelsched {

ACCELSCHED_INLINE std::string RandomFit::save() const { return detail::save_learned(title, draw_); }

ACCELSCHED_INLINE void RandomFit::restore(std::string_view state) {
  detail::restore_learned(title, state, draw_);
}

}  // namespace accelsched
