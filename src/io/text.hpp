#pragma once

// Cutting text into lines and words, and quoting it in messages.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>

#include "numbers.hpp"

namespace accelsched::io {

/// A line of a file that has something on it.
struct Line {
  /// Counted from 1.
  std::size_t number = 0;
  /// Trimmed, and never empty.
  std::string_view text;
};

/// Takes one line off `rest`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& rest);

/// The lines that are not blank, each cut at `comment` if one is given. They point into the file.
std::vector<Line> lines_of(const TextFile& file, std::string_view comment = {});

/// The number of the line that holds the byte at `offset`.
std::size_t line_at(const TextFile& file, std::ptrdiff_t offset);

/// The file without what terminals and web pages add: escape codes, no-break spaces, and marks
/// that have no width.
TextFile as_plain_text(const TextFile& file);

/// Without the spaces, tabs and line ends at either end.
std::string_view trimmed(std::string_view text);
/// Only ASCII letters change, whatever the locale.
std::string lower_case(std::string_view text);
/// In lower case, and without spaces, dots, dashes and underscores, to find names that nearly
/// match.
std::string loose_spelling(std::string_view name);
/// In Unicode's composed form (NFC), so that names which look the same are equal.
std::string composed(std::string_view name);
bool contains(std::string_view text, std::string_view part);

/// Split at runs of blanks.
std::vector<std::string_view> words_of(std::string_view text);
/// Split at each separator, and trimmed. Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Split at any of the separators, trimmed and `composed`. Empty pieces are left out.
std::vector<std::string> names_in(std::string_view text, std::string_view separators);

/// "a, b, c"
std::string joined(std::span<const std::string_view> parts, std::string_view separator = ", ");
std::string joined(std::span<const std::string> parts, std::string_view separator = ", ");

/// How `printable` spells what it escapes.
enum class Escapes : std::uint8_t {
  /// `\x1b`, also for a byte that is not UTF-8. Tabs and line feeds are kept.
  c,
  /// As an event log spells it, so that the user can search the log for it: `\u001b`, and `\uef80`
  /// to `\uefff` for bytes that are not UTF-8. Tabs and line feeds are escaped too.
  json,
};

/// The text, safe for a terminal. Control characters, marks that reorder or break a line, and
/// bytes that are not UTF-8 become escapes.
std::string printable(std::string_view text, Escapes escapes = Escapes::c);

/// In quotes, printable and cut short, for a message.
std::string shown(std::string_view text, Escapes escapes = Escapes::c);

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
