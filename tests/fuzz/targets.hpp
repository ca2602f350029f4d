#pragma once

#include <span>
#include <string_view>

#include <accelsched/io/files.hpp>

namespace accelsched::fuzz {

struct Target {
  std::string_view name;
  /// Files under `tests/`, with spaces between them.
  std::string_view seeds;
  /// May throw `InvalidInput`. Any other exception is a finding.
  void (*read)(const io::TextFile&);
};

std::span<const Target> targets();

}  // namespace accelsched::fuzz
