#pragma once

#include <cstdint>

namespace accelsched {

/// How a placer finds its nodes. Both give the same decisions.
enum class Search : std::uint8_t {
  index,
  scan,  ///< looks at every node for every request; the reference, and keeps next to nothing
};

}  // namespace accelsched
