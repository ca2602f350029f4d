#pragma once

namespace accelsched::detail {

/// How a type is written to a snapshot; see archive.hpp. Classes befriend it through this header.
template <class Type>
struct Stored;

}  // namespace accelsched::detail
