#pragma once

#include <chrono>

namespace accelsched::benchmarks {

/// For benchmarks that time two things in one run, to report their ratio.
template <class Work>
double seconds_for(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace accelsched::benchmarks
