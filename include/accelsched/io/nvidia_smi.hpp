#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <accelsched/io/files.hpp>
#include <accelsched/probe/probe.hpp>

namespace accelsched::io {

/// How to read saved output of `nvidia-smi`.
struct NvidiaSmiOptions {
  /// The names that were given to `--query-gpu`, for a CSV without a header.
  std::vector<std::string> columns{};
};

/// Merges one machine's saved outputs of `nvidia-smi`: `topo -m`, `-L`, `--query-gpu` and `-q -x`,
/// each known by its content. Throws `FileError` for any other, or if they contradict each other.
probe::Inventory parse_nvidia_smi(std::span<const TextFile> files,
                                  const NvidiaSmiOptions& options = {});

/// A probe that reads those files afresh each time.
std::unique_ptr<probe::Probe> saved_probe(std::vector<std::filesystem::path> paths,
                                          NvidiaSmiOptions options = {});

}  // namespace accelsched::io
