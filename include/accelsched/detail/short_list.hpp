#pragma once

#include <cstddef>

#include <boost/container/small_vector.hpp>

namespace accelsched::detail {

/// For public members. Users may count on the operations of `std::vector`, but not on the type.
template <class Value, std::size_t Inline>
using ShortList = boost::container::small_vector<Value, Inline>;

}  // namespace accelsched::detail
