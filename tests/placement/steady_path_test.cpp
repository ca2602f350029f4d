// A program of its own, because it replaces the global allocator to count calls.

#include <cstdio>
#include <cstdlib>
#include <new>

#include <accelsched/accelsched.hpp>

namespace {

std::size_t allocations = 0;

using namespace accelsched;

/// Fills the cluster with a repeating mix until tasks are refused, and empties it, again and again.
/// Returns the allocations made by the last rounds, when every table has reached its size.
template <Policy Chooser>
std::size_t allocations_once_warm(Chooser policy) {
  Cluster cluster;
  for (int node = 0; node < 12; ++node) {
    cluster.add_node({.name = std::to_string(node),
                      .resources = {cpus(48), memory(256_GiB), resource("licences", 4)},
                      .devices = gpus(node % 2 == 0 ? 8 : 4, "A100", 40_GiB)});
  }
  const std::vector<Request> mix{{{cpus(4), memory(8_GiB)}, gpu(0.3)},
                                 {{cpus(8), resource("licences", 1)}, gpu(1)},
                                 {{cpus(2)}, gpu(18_GiB)},
                                 {{cpus(16)}, gpu(4)},
                                 {{cpus(6)}}};
  Placer placer{cluster, std::move(policy)};
  std::vector<AllocationId> running;
  std::size_t when_warm = 0;
  for (int round = 0; round < 100; ++round) {
    if (round == 90) when_warm = allocations;  // 9,000 requests in; the next epoch is at 16,384
    for (std::size_t task = 0; task < 100; ++task) {
      const auto placed = placer.place(mix[task % mix.size()]);
      if (placed) running.push_back(*cluster.commit(*placed));
    }
    for (; !running.empty(); running.pop_back()) cluster.release(running.back());
  }
  return allocations - when_warm;
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}

int main() {
  const std::size_t best_fit = allocations_once_warm(BestFit{});
  const std::size_t lookahead = allocations_once_warm(Lookahead{{.epoch_length = 1'000'000}});
  std::printf("allocations once warm: best-fit %zu, lookahead %zu\n", best_fit, lookahead);
  const bool counter_works = allocations > 0;
  return counter_works && best_fit == 0 && lookahead == 0 ? 0 : 1;
}
