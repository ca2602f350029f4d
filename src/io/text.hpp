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

/// Takes one line off `rest`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& rest);

/// The lines with anything on them, before `comment` if one is given. They point into the file.
std::vector<Line> lines_of(const TextFile& file, std::string_view comment = {});

/// The number of the line that holds that byte.
std::size_t line_at(const TextFile& file, std::ptrdiff_t offset);

/// The file without what terminals and web pages add: escape codes, no-break spaces, and marks
/// that have no width.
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

/// With `\x1b` for each control character but tabs and line feeds, so that a terminal obeys none.
std::string printable(std::string_view text);

/// In quotes, printable and cut short, for a message.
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
