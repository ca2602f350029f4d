#include "support/failing_memory.hpp"

#include <cstdint>
#include <cstdlib>

namespace accelsched::testing {
namespace {

thread_local std::size_t allocations_left = SIZE_MAX;
thread_local std::ptrdiff_t blocks = 0;

void* allocate(std::size_t size) noexcept {
  if (allocations_left == 0) return nullptr;
  --allocations_left;
  ++blocks;
  return std::malloc(size != 0 ? size : 1);
}

void release(void* memory) noexcept {
  if (memory != nullptr) --blocks;
  std::free(memory);
}

}  // namespace

std::ptrdiff_t blocks_in_use() { return blocks; }

FailingMemory::FailingMemory(std::size_t allowed) { allocations_left = allowed; }
FailingMemory::~FailingMemory() { allocations_left = SIZE_MAX; }

}  // namespace accelsched::testing

void* operator new(std::size_t size) {
  if (void* memory = accelsched::testing::allocate(size)) return memory;
  throw std::bad_alloc{};
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return accelsched::testing::allocate(size);
}
void operator delete(void* memory) noexcept { accelsched::testing::release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  accelsched::testing::release(memory);
}
