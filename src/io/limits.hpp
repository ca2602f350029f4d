#pragma once

// The limits that several readers share; see docs/limits.md. Each is checked before the memory for
// it is taken.

#include <algorithm>
#include <cstddef>
#include <string>

#include <accelsched/io/files.hpp>

namespace accelsched::io {

inline constexpr std::size_t max_settings_mib = 4;
inline constexpr std::size_t max_listing_mib = 16;
inline constexpr std::size_t max_nesting = 32;

inline bool is_within(const TextFile& file, std::size_t mebibytes) {
  return file.text.size() <= mebibytes << 20U;
}

inline void expect_within(const TextFile& file, std::size_t mebibytes) {
  if (is_within(file, mebibytes)) return;
  throw FileError(file.name, "is larger than " + std::to_string(mebibytes) + " MiB");
}

/// Bounds the memory for a table or log, where each line becomes a record many times its size.
inline void expect_few_enough_lines(const TextFile& file) {
  constexpr std::ptrdiff_t max_lines = 20'000'000;
  if (std::ssize(file.text) <= max_lines) return;
  for (const char end : {'\n', '\r'}) {
    if (std::count(file.text.begin(), file.text.end(), end) > max_lines)
      throw FileError(file.name, "has over 20 million lines");
  }
}

/// How many records to make room for. Blank lines cannot make that more than the bytes allow.
inline std::size_t most_rows_in(const TextFile& file, std::size_t shortest_row) {
  const auto lines = static_cast<std::size_t>(std::count(file.text.begin(), file.text.end(), '\n'));
  return std::min(lines, file.text.size() / shortest_row);
}

inline void expect_cluster_size(std::size_t nodes, std::size_t gpus) {
  if (nodes > 1'000'000) throw InvalidInput("a cluster has at most a million nodes");
  if (gpus > 8'000'000) throw InvalidInput("a cluster has at most 8 million GPUs");
}

}  // namespace accelsched::io
