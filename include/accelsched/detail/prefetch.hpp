#pragma once

#include <cstddef>

namespace accelsched::detail {

/// Starts loading an object that is about to be read, so that several misses overlap.
template <class Object>
void prefetch(const Object* object) {
  constexpr std::size_t cache_line = 64;
  const auto* bytes = reinterpret_cast<const char*>(object);
  for (std::size_t at = 0; at < sizeof(Object); at += cache_line) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + sizeof(Object) - 1);
}

}  // namespace accelsched::detail
