#pragma once

#include <cstddef>
#include <new>

namespace accelsched::testing {

/// While it lives, this thread's allocations fail once `allowed` of them have been made.
class FailingMemory {
 public:
  explicit FailingMemory(std::size_t allowed);
  FailingMemory(const FailingMemory&) = delete;
  FailingMemory& operator=(const FailingMemory&) = delete;
  ~FailingMemory();
};

/// How many blocks of memory this thread has allocated, less those that it has freed.
std::ptrdiff_t blocks_in_use();

/// Whether `action` threw for want of memory.
template <class Action>
bool runs_out_after(std::size_t allowed, Action action) {
  try {
    const FailingMemory memory{allowed};
    action();
    return false;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

}  // namespace accelsched::testing
