#pragma once

// How Slurm writes GPUs, other resources and features. Each reader throws `InvalidInput`.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/resource/device.hpp>
#include <accelsched/resource/labels.hpp>

namespace accelsched::io::slurm {

/// The model as the library names it: `1g.10gb` is the instance `MIG 1g.10gb`.
std::string model_named(std::string_view type);

/// What a node has: `gpu:a100:4(S:0-1),shard:a100:16`.
struct Gres {
  /// Each model, which may be empty, and how many there are.
  std::vector<std::pair<std::string, std::size_t>> gpus{};
  std::size_t shards = 0;
};
Gres read_gres(std::string_view text);

/// A job's totals: `cpu=16,gres/gpu:a100=8,gres/gpu=8,mem=200G,node=2`.
struct Tres {
  Quantity cpus{};
  Bytes memory{};
  std::size_t nodes = 0;
  std::size_t shards = 0;
  /// The plain count, and the sum of those by model. They are the same GPUs.
  std::size_t plain_gpus = 0;
  std::size_t typed_gpus = 0;
  std::vector<std::string> models{};
  bool is_given = false;

  /// `value` is a count, or for memory a size in MiB unless it has a unit.
  void add(std::string_view name, std::string_view value);
};
Tres read_tres(std::string_view text);

/// The rules for `a100&(rack1|rack2)`. Counts, and brackets that keep a job's nodes alike, are read
/// as plain alternatives.
LabelSelector read_constraint(std::string_view text);

}  // namespace accelsched::io::slurm
