#pragma once

// Pieces of line-based text.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>

namespace accelsched::io {

struct Line {
  std::size_t number = 0;
  /// Trimmed, and never empty.
  std::string_view text;
};

/// The lines with anything on them, before `comment` if one is given. They point into the file.
std::vector<Line> lines_of(const TextFile& file, std::string_view comment = {});

/// The number of the line that holds that byte.
std::size_t line_at(const TextFile& file, std::ptrdiff_t offset);

/// Throws if the file is larger than any file of settings should be: 4 MiB.
void expect_settings_size(const TextFile& file);

/// The file without what terminals and web pages add: escape codes and no-break spaces.
TextFile as_plain_text(const TextFile& file);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
bool contains(std::string_view text, std::string_view part);

/// Split at runs of blanks.
std::vector<std::string_view> words_of(std::string_view text);
/// Split at each separator, and trimmed. Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Empty unless the text is digits alone, and at most `most`.
std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most);

/// In quotes and cut short, for a message.
std::string shown(std::string_view text);

/// Runs `read`, and gives the file and line to any `InvalidInput` that it throws.
template <class Read>
auto at_line(const TextFile& file, std::size_t line, Read read) {
  try {
    return read();
  } catch (const FileError&) {
    throw;
  } catch (const InvalidInput& error) {
    throw FileError(file.name, line, 0, error.what());
  }
}

}  // namespace accelsched::io
