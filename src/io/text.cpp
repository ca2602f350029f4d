#include "text.hpp"

#include <algorithm>
#include <charconv>

namespace accelsched::io {
namespace {

constexpr std::string_view blanks = " \t\r\n";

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
  for (std::string_view rest = file.text; !rest.empty();) {
    if (rest.starts_with("\x1b[")) {
      const std::size_t last = rest.find_first_not_of("0123456789;?", 2);
      rest.remove_prefix(last == std::string_view::npos ? rest.size() : last + 1);
    } else if (rest.starts_with("[4m") || rest.starts_with("[0m") ||
               rest.starts_with("\xef\xbb\xbf") || rest.starts_with("\xe2\x80\x8b")) {
      rest.remove_prefix(3);  // what copying leaves of an escape code, or a mark with no width
    } else if (rest.starts_with("\xc2\xa0")) {
      plain.text += ' ';
      rest.remove_prefix(2);
    } else {
      const std::string_view run = rest.substr(0, rest.find_first_of("\x1b[\xef\xe2\xc2", 1));
      plain.text += run;
      rest.remove_prefix(run.size());
    }
  }
  return plain;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(blanks)));
  }
  return words;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return pieces;
}

std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most) {
  std::uint64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || value > most) return std::nullopt;
  return value;
}

std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string safe;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_c1 = code >> 5U == 4 && safe.ends_with('\xc2');  // U+0080 to U+009F
    if (is_c1) safe.pop_back();
    if (is_c1 || code == 0x7f || (code < ' ' && letter != '\n' && letter != '\t')) {
      safe += {'\\', 'x', digits[code / 16U], digits[code % 16U]};
    } else {
      safe += letter;
    }
  }
  return safe;
}

std::string shown(std::string_view text) {
  std::size_t most = 40;
  const auto is_inside_letter = [&] { return (static_cast<unsigned char>(text[most]) >> 6U) == 2; };
  while (most < text.size() && most > 0 && is_inside_letter()) --most;
  return '\'' + printable(text.substr(0, most)) + (text.size() > most ? "...'" : "'");
}

}  // namespace accelsched::io
