#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace accelsched::io {

inline constexpr std::size_t max_file_size = std::size_t{1} << 30U;

/// The file as it is, with no decoding.
std::string read_bytes(const std::filesystem::path& path);

}  // namespace accelsched::io
