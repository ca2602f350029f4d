#pragma once

#include <accelsched/probe/live.hpp>

#include "cuda_calls.hpp"

namespace accelsched::probe::cuda {

/// Means that this runtime cannot list the GPUs, though other programs may well be able to use
/// them.
class Unavailable : public DriverError {
 public:
  using DriverError::DriverError;
};

/// The visible GPUs in CUDA's order. Its ordinals are not `nvidia-smi`'s, so none has an index.
Inventory read(const Calls& calls);

}  // namespace accelsched::probe::cuda
