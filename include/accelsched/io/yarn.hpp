#pragma once

// YARN's resource types, and what it makes of a request.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>

namespace accelsched::io {

/// The limits are for one container, and in `units`.
struct YarnResourceType {
  std::string units{};
  std::int64_t minimum = 0;
  /// If unset, YARN's default: 8,192 MiB, 4 vcores, and no limit on other types.
  std::optional<std::int64_t> maximum{};
  /// Only the Fair Scheduler uses it. Zero means no rounding.
  std::int64_t increment = 0;

  friend bool operator==(const YarnResourceType&, const YarnResourceType&) = default;
};

enum class YarnScheduler : std::uint8_t {
  capacity,  ///< with `DominantResourceCalculator`: rounds up to the minimum's multiples
  capacity_memory_only,  ///< with `DefaultResourceCalculator`: grants memory and one vcore
  fair,                  ///< rounds up to the increment's multiples
};

struct YarnConf {
  std::map<std::string, YarnResourceType, std::less<>> types{
      {"memory-mb", {.units = "Mi", .minimum = 1024, .increment = 1024}},
      {"vcores", {.minimum = 1, .increment = 1}}};
  YarnScheduler scheduler = YarnScheduler::capacity;
  /// The files name no calculator that is known. `capacity` is then taken, though YARN's default
  /// counts memory alone.
  bool assumes_calculator = false;
  /// About settings that have no effect.
  std::vector<std::string> warnings{};
};

/// By type, in the units of each: `memory-mb`, `vcores`, `yarn.io/gpu`.
using YarnResources = std::map<std::string, std::int64_t, std::less<>>;

/// Any of `resource-types.xml`, `yarn-site.xml` and `capacity-scheduler.xml`; a later file
/// overrides an earlier one. Throws `FileError`.
YarnConf parse_yarn_conf(std::span<const TextFile> files);

/// The container that YARN grants. Every type has an entry, raised to its minimum even if it was
/// not asked for. Throws `InvalidInput` for an unknown type, or an amount that YARN rejects.
YarnResources normalise_yarn_request(const YarnResources& request, const YarnConf& yarn);

/// `5G` or `1500m` in other units, rounded down. Unlike Spark's, `m` is a thousandth and `G` is
/// decimal. Throws `InvalidInput`.
std::int64_t parse_yarn_amount(std::string_view text, std::string_view units);

}  // namespace accelsched::io
