#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include <accelsched/io/file_error.hpp>

namespace accelsched::io {

/// Text in UTF-8, and the name that error messages give it.
struct TextFile {
  /// The file's path, or any name for text that comes from no file.
  std::string name{};
  /// The whole content.
  std::string text{};
};

/// Reads a file of up to 1 GiB in UTF-8, or in UTF-16 with a byte order mark. The mark is dropped.
/// It may be gzipped. Throws `FileError` for anything else.
TextFile read_text(const std::filesystem::path& path);

/// Replaces the file in one step, so that a failure leaves the old one, or none. A link is
/// followed. A pipe, a device or standard output is simply written to. Throws `FileError`.
void write_text(const std::filesystem::path& path, std::string_view text);

/// As `write_text`, to each file's name. None is replaced until all have been written out.
void write_texts(std::span<const TextFile> files);

}  // namespace accelsched::io
