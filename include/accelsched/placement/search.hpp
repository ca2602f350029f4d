#pragma once

#include <cstdint>

namespace accelsched {

/// How a placer finds its nodes. Both give the same decisions.
enum class Search : std::uint8_t {
  index,  ///< Keeps an index, so that a call costs in proportion to what has changed.
  scan,   ///< Looks at every node for every request. It is the reference, and uses little memory.
};

}  // namespace accelsched
