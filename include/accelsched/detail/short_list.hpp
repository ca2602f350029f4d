#pragma once

#include <cstddef>

#include <boost/container/small_vector.hpp>

namespace accelsched::detail {

/// A vector that holds its first `Inline` values without allocating. Where it is a public member,
/// users may rely on the operations of `std::vector`, but not on the type.
template <class Value, std::size_t Inline>
using ShortList = boost::container::small_vector<Value, Inline>;

}  // namespace accelsched::detail
