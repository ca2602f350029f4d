#pragma once

#include <compare>
#include <cstdint>
#include <optional>  // declares std::hash, and is far lighter than <functional>

namespace accelsched {

/// Names a row of a table. The generation tells the row's occupants apart, so a handle that has
/// outlived its subject never reaches the next one.
template <class Tag>
struct Handle {
  std::uint32_t slot = 0;
  std::uint32_t generation = 0;

  friend constexpr auto operator<=>(Handle, Handle) = default;
};

using NodeId = Handle<struct NodeTag>;
using AllocationId = Handle<struct AllocationTag>;

/// Whoever an allocation is charged to: a job, a queue, a user. The host picks the numbers.
enum class OwnerId : std::uint64_t {};

}  // namespace accelsched

template <class Tag>
struct std::hash<accelsched::Handle<Tag>> {
  std::size_t operator()(accelsched::Handle<Tag> handle) const noexcept {
    return std::hash<std::uint64_t>{}(std::uint64_t{handle.generation} << 32U | handle.slot);
  }
};
