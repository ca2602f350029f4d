#pragma once

// The CUDA runtime's calls, in plain types. None of them creates a context.

#include <array>
#include <cstddef>
#include <string>

namespace accelsched::probe::cuda {

using Status = int;
inline constexpr Status success = 0;
inline constexpr Status stub_library = 34;
inline constexpr Status insufficient_driver = 35;
inline constexpr Status devices_unavailable = 46;
inline constexpr Status no_device = 100;
inline constexpr Status invalid_device = 101;
inline constexpr Status system_not_ready = 802;
inline constexpr Status driver_mismatch = 803;
inline constexpr Status compatibility_refused = 804;

inline constexpr int mode_prohibited = 2;
inline constexpr int mode_exclusive_process = 3;

struct Properties {
  std::string name{};
  std::array<unsigned char, 16> uuid{};
  std::size_t memory = 0;
  int major = 0;
  int minor = 0;
};

/// In a build without the toolkit, `header_version` is 0 and there are no functions.
struct Calls {
  int header_version = 0;
  Status (*runtime_version)(int*) = nullptr;
  Status (*driver_version)(int*) = nullptr;
  Status (*count)(int*) = nullptr;
  Status (*properties)(Properties*, int) = nullptr;
  Status (*pci_address)(char*, int size, int) = nullptr;
  Status (*compute_mode)(int*, int) = nullptr;
  Status (*numa_node)(int*, int) = nullptr;
  Status (*peer_access)(int*, int, int) = nullptr;
  Status (*peer_rank)(int*, int, int) = nullptr;
};

Calls linked();

}  // namespace accelsched::probe::cuda
