#pragma once

#include <accelsched/detail/archive.hpp>
#include <accelsched/placement/policies/compose.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE std::string join_states(const std::vector<std::string>& states) {
  return save_learned(weighted_sum_title, states);
}

ACCELSCHED_INLINE std::vector<std::string> split_states(std::string_view state, std::size_t parts) {
  std::vector<std::string> states;
  restore_learned(weighted_sum_title, state, states);
  states.resize(parts);
  return states;
}

}  // namespace accelsched::detail
