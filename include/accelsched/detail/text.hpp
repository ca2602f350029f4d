#pragma once

#include <cstddef>
#include <string_view>

namespace accelsched::detail {

/// `a == b` for the short names on the hot path, where calling `memcmp` costs more than comparing.
constexpr bool same_name(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t at = 0; at < a.size(); ++at) {
    if (a[at] != b[at]) return false;
  }
  return true;
}

}  // namespace accelsched::detail
