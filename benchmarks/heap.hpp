#pragma once

#include <cstddef>
#include <cstdlib>
#include <optional>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace accelsched::benchmarks {

/// What the process holds from the allocator, with its overheads; nothing where that is not known.
inline std::optional<double> heap_bytes() {
#ifdef __GLIBC__
  const auto info = mallinfo2();
  return static_cast<double>(info.uordblks + info.hblkhd);
#else
  return std::nullopt;
#endif
}

}  // namespace accelsched::benchmarks
