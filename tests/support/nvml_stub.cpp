// Behaves like the toolkit's stub of libnvidia-ml.so.1.

#include <cstdio>

// NOLINTNEXTLINE(readability-identifier-naming): NVML's symbol
extern "C" unsigned nvmlInit_v2() {
  std::puts("!!! This is only a stub of NVML !!!");
  return 9;
}
