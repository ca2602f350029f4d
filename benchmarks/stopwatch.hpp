#pragma once

#include <chrono>
#include <ctime>

namespace accelsched::benchmarks {

/// For benchmarks that time two things in one run, to report their ratio.
template <class Work>
double seconds_for(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Processor time, which leaves out the time that the machine gives to other programs.
template <class Work>
double cpu_seconds_for(Work&& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace accelsched::benchmarks
