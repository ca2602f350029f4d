#pragma once

// What a launcher sets for each process of a collective.

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include <accelsched/detail/config.hpp>
#include <accelsched/placement/ranks.hpp>

namespace accelsched {

/// Environment variables, by name.
using Environment = std::map<std::string, std::string>;

/// What goes into CUDA_VISIBLE_DEVICES.
enum class GpuVisibility : std::uint8_t {
  /// The GPUs of all the host's ranks, in order, so that `set_device(local_rank)` finds the right
  /// one. That takes one unshared, whole GPU for each rank; on any other host, it is as `own`.
  by_local_rank,
  own,    ///< Only the rank's own GPUs.
  unset,  ///< The variable is left out, as it always is for ranks made from a host list.
};

/// The settings of `horovod_environment` and `torchrun_environment`.
struct EnvironmentOptions {
  /// Where the processes meet. By default, the host of rank 0.
  std::string address{};
  /// The port at `address`; torchrun's default.
  std::uint16_t port = 29500;
  /// Which GPUs each process sees.
  GpuVisibility visibility = GpuVisibility::by_local_rank;
  /// Horovod only: the network interface for Gloo and NCCL. If empty, they choose.
  std::string network_interface{};
  /// Horovod only: whether the job is elastic.
  bool elastic = false;
  /// torchrun only: the job's id.
  std::string run_id = "none";
  /// torchrun only: how often the workers have been restarted so far.
  std::size_t restart_count = 0;
  /// torchrun only: how often they may be.
  std::size_t max_restarts = 0;
};

namespace detail {

/// Checks the ranks, and returns the variables that select GPUs.
Environment common_environment(std::span<const Rank> ranks, std::size_t at,
                               GpuVisibility visibility);

}  // namespace detail

/// What `horovodrun --gloo` would set for `ranks[at]`. The host runs the rendezvous server. Throws
/// `InvalidInput` unless `ranks` is a whole list that includes `at`.
Environment horovod_environment(std::span<const Rank> ranks, std::size_t at,
                                const EnvironmentOptions& options = {});

/// What `torchrun` would set for `ranks[at]`. Rank 0 runs the store. Throws `InvalidInput` unless
/// `ranks` is a whole list that includes `at`.
Environment torchrun_environment(std::span<const Rank> ranks, std::size_t at,
                                 const EnvironmentOptions& options = {});

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/environment.ipp>
#endif
