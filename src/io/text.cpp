#include "text.hpp"

#include <algorithm>
#include <locale>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/locale/utf.hpp>

namespace accelsched::io {
namespace {

namespace utf = boost::locale::utf;

constexpr auto is_space = [](char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
};

/// Whether a terminal would obey the character rather than show it.
bool is_control(utf::code_point code) {
  const bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < ' ' || (code > '~' && code < 0xa0) || moves_text;
}

std::string escaped(utf::code_point code, Escapes escapes) {
  const bool is_short = escapes == Escapes::c && code <= 0xff;
  return is_short ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

}  // namespace

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(line.size());
  if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::vector<Line> lines_of(const TextFile& file, std::string_view comment) {
  std::vector<Line> lines;
  std::string_view rest = file.text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view text = take_line(rest);
    if (!comment.empty()) text = text.substr(0, text.find(comment));
    if (!trimmed(text).empty()) lines.push_back({number, trimmed(text)});
  }
  return lines;
}

std::size_t line_at(const TextFile& file, std::ptrdiff_t offset) {
  const auto end = file.text.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(file.text));
  return static_cast<std::size_t>(std::count(file.text.begin(), end, '\n')) + 1;
}

TextFile as_plain_text(const TextFile& file) {
  TextFile plain{.name = file.name};
  std::string_view rest = file.text;
  // A terminal's escape code is ESC, `[`, its parameters, and one letter.
  for (std::size_t code = 0; (code = rest.find("\x1b[")) != std::string_view::npos;) {
    plain.text += rest.substr(0, code);
    const std::size_t letter = rest.find_first_not_of("0123456789;?", code + 2);
    rest.remove_prefix(letter == std::string_view::npos ? rest.size() : letter + 1);
  }
  plain.text += rest;
  // What copying leaves of an underline's codes; a byte order mark; a space of no width.
  for (const char* mark : {"[4m", "[0m", "\ufeff", "\u200b"})
    boost::replace_all(plain.text, mark, "");
  boost::replace_all(plain.text, "\u00a0", " ");
  return plain;
}

std::string_view trimmed(std::string_view text) { return boost::trim_copy_if(text, is_space); }

std::string lower_case(std::string_view text) {
  static const auto& ascii = std::use_facet<std::ctype<char>>(std::locale::classic());
  std::string lower{text};
  ascii.tolower(lower.data(), lower.data() + lower.size());
  return lower;
}

std::string loose_spelling(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char letter) { return contains(" ._-", {&letter, 1}); });
  return letters;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  text = trimmed(text);
  if (!text.empty()) boost::split(words, text, is_space, boost::token_compress_on);
  return words;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  boost::split(pieces, text, [&](char letter) { return letter == separator; });
  std::transform(pieces.begin(), pieces.end(), pieces.begin(), trimmed);
  return pieces;
}

std::string joined(std::span<const std::string_view> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string printable(std::string_view text, Escapes escapes) {
  std::string safe;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const char* const first = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == utf::illegal || code == utf::incomplete) {
      const utf::code_point byte = static_cast<unsigned char>(*first);
      safe += escaped(escapes == Escapes::json ? 0xef00 + byte : byte, escapes);
      next = first + 1;
    } else if (!is_control(code) || (escapes == Escapes::c && (code == '\n' || code == '\t'))) {
      safe.append(first, next);
    } else {
      safe += escaped(code, escapes);
    }
  }
  return safe;
}

std::string shown(std::string_view text, Escapes escapes) {
  std::size_t most = 40;
  while (most < text.size() && most > 0 && utf::utf_traits<char>::is_trail(text[most])) --most;
  return '\'' + printable(text.substr(0, most), escapes) + (text.size() > most ? "...'" : "'");
}

}  // namespace accelsched::io
