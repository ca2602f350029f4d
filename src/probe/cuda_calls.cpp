#include "cuda_calls.hpp"

#ifdef ACCELSCHED_WITH_CUDA
#include <cuda_runtime_api.h>

#include <cstring>

namespace accelsched::probe::cuda {
namespace {

static_assert(success == cudaSuccess && stub_library == cudaErrorStubLibrary &&
              insufficient_driver == cudaErrorInsufficientDriver &&
              devices_unavailable == cudaErrorDevicesUnavailable &&
              no_device == cudaErrorNoDevice && invalid_device == cudaErrorInvalidDevice &&
              system_not_ready == cudaErrorSystemNotReady &&
              driver_mismatch == cudaErrorSystemDriverMismatch &&
              compatibility_refused == cudaErrorCompatNotSupportedOnDevice);
static_assert(mode_prohibited == cudaComputeModeProhibited &&
              mode_exclusive_process == cudaComputeModeExclusiveProcess);

template <auto function, class... Arguments>
Status call(Arguments... arguments) {
  return function(arguments...);
}

template <cudaDeviceAttr which>
Status attribute(int* value, int device) {
  return cudaDeviceGetAttribute(value, which, device);
}

Status properties(Properties* into, int device) {
  cudaDeviceProp all{};
  const Status status = cudaGetDeviceProperties(&all, device);
  if (status != success) return status;
  *into = {.name = all.name, .memory = all.totalGlobalMem, .major = all.major, .minor = all.minor};
  std::memcpy(into->uuid.data(), all.uuid.bytes, into->uuid.size());
  return success;
}

Status peer_rank(int* rank, int from, int to) {
  return cudaDeviceGetP2PAttribute(rank, cudaDevP2PAttrPerformanceRank, from, to);
}

}  // namespace

Calls linked() {
  return {.header_version = CUDART_VERSION,
          .runtime_version = call<cudaRuntimeGetVersion>,
          .driver_version = call<cudaDriverGetVersion>,
          .count = call<cudaGetDeviceCount>,
          .properties = properties,
          .pci_address = call<cudaDeviceGetPCIBusId>,
          .compute_mode = attribute<cudaDevAttrComputeMode>,
          .numa_node = attribute<cudaDevAttrHostNumaId>,
          .peer_access = call<cudaDeviceCanAccessPeer>,
          .peer_rank = peer_rank};
}

}  // namespace accelsched::probe::cuda

#else

accelsched::probe::cuda::Calls accelsched::probe::cuda::linked() { return {}; }

#endif
