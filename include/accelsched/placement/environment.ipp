#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/placement/environment.hpp>

namespace accelsched::detail {

ACCELSCHED_INLINE Environment common_environment(std::span<const Rank> ranks, std::size_t at,
                                                 GpuVisibility visibility) {
  if (at >= ranks.size() || ranks[at].rank != at || ranks[at].size != ranks.size()) {
    throw InvalidInput("rank " + std::to_string(at) + " is not in a whole list of ranks");
  }
  if (visibility == GpuVisibility::unset || ranks[at].role_size == 0) return {};
  std::vector<std::string> visible;
  for (const Rank& peer : ranks.subspan(at - ranks[at].local_rank, ranks[at].local_size)) {
    // CUDA sees nothing if a device is listed twice, and may see only the first MIG instance.
    if (peer.gpus.size() != 1 || peer.gpus[0].starts_with("MIG-")) break;
    if (std::find(visible.begin(), visible.end(), peer.gpus[0]) != visible.end()) break;
    visible.push_back(peer.gpus[0]);
  }
  if (visibility == GpuVisibility::own || visible.size() != ranks[at].local_size)
    visible = ranks[at].gpus;
  std::string list;
  for (const std::string& gpu : visible) list.append(list.empty() ? "" : ",").append(gpu);
  // Addresses that are indices come from nvidia-smi, which counts in this order.
  return {{"CUDA_VISIBLE_DEVICES", list}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}};
}

}  // namespace accelsched::detail

namespace accelsched {

ACCELSCHED_INLINE Environment horovod_environment(std::span<const Rank> ranks, std::size_t at,
                                                  const EnvironmentOptions& options) {
  Environment set = detail::common_environment(ranks, at, options.visibility);
  const Rank& rank = ranks[at];
  set["HOROVOD_HOSTNAME"] = rank.host;
  set["HOROVOD_RANK"] = std::to_string(rank.rank);
  set["HOROVOD_SIZE"] = std::to_string(rank.size);
  set["HOROVOD_LOCAL_RANK"] = std::to_string(rank.local_rank);
  set["HOROVOD_LOCAL_SIZE"] = std::to_string(rank.local_size);
  set["HOROVOD_CROSS_RANK"] = std::to_string(rank.cross_rank);
  set["HOROVOD_CROSS_SIZE"] = std::to_string(rank.cross_size);
  set["HOROVOD_CONTROLLER"] = set["HOROVOD_CPU_OPERATIONS"] = "gloo";
  set["HOROVOD_GLOO_RENDEZVOUS_ADDR"] = options.address.empty() ? ranks[0].host : options.address;
  set["HOROVOD_GLOO_RENDEZVOUS_PORT"] = std::to_string(options.port);
  if (!options.network_interface.empty()) {
    set["HOROVOD_GLOO_IFACE"] = set["NCCL_SOCKET_IFNAME"] = options.network_interface;
  }
  if (options.elastic) set["HOROVOD_ELASTIC"] = '1';
  set["PYTHONUNBUFFERED"] = '1';
  return set;
}

ACCELSCHED_INLINE Environment torchrun_environment(std::span<const Rank> ranks, std::size_t at,
                                                   const EnvironmentOptions& options) {
  Environment set = detail::common_environment(ranks, at, options.visibility);
  const Rank& rank = ranks[at];
  const bool has_role = rank.role_size != 0;
  set["RANK"] = std::to_string(rank.rank);
  set["WORLD_SIZE"] = std::to_string(rank.size);
  set["LOCAL_RANK"] = std::to_string(rank.local_rank);
  set["LOCAL_WORLD_SIZE"] = std::to_string(rank.local_size);
  set["GROUP_RANK"] = std::to_string(rank.host_rank);
  set["GROUP_WORLD_SIZE"] = std::to_string(rank.host_count);
  set["ROLE_NAME"] = rank.role.empty() ? "default" : rank.role;
  set["ROLE_RANK"] = std::to_string(has_role ? rank.role_rank : rank.rank);
  set["ROLE_WORLD_SIZE"] = std::to_string(has_role ? rank.role_size : rank.size);
  set["MASTER_ADDR"] = options.address.empty() ? ranks[0].host : options.address;
  set["MASTER_PORT"] = std::to_string(options.port);
  set["TORCHELASTIC_RUN_ID"] = options.run_id;
  set["TORCHELASTIC_RESTART_COUNT"] = std::to_string(options.restart_count);
  set["TORCHELASTIC_MAX_RESTARTS"] = std::to_string(options.max_restarts);
  set["TORCHELASTIC_USE_AGENT_STORE"] = "False";
  return set;
}

}  // namespace accelsched
